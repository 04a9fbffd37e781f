/* The two exports that spell stacks out as text: folded stacks, and a row for each sample. */
#include "analyzer/profile/call_tree.h"
#include "analyzer/render/escape.h"
#include "analyzer/render/export/export.h"

#include <inttypes.h>
#include <string.h>

struct folder {
    const struct profile *profile;
    struct call_tree tree;
    char **names; /* by function */
    function_list path;
    struct buffer stack, row;
    FILE *out;
};

static struct folder folder_new(const struct export_request *request, FILE *out)
{
    const struct profile *profile = request->profile;
    struct folder folder = {profile, call_tree_build(profile, request->inlined),
                            xcalloc(profile->functions.count, sizeof(char *)), .out = out};
    for (size_t i = 0; i < profile->functions.count; i++) {
        struct buffer name = {0};
        escape_terminal(&name, profile->functions.items[i].name);
        folder.names[i] = buffer_take(&name);
        /* The format has no way to escape its separator, which Java's and Rust's names have. */
        for (char *at = folder.names[i]; (at = strchr(at, ';'));)
            *at = ':';
    }
    return folder;
}

static void folder_free(struct folder *folder)
{
    for (size_t i = 0; i < folder->profile->functions.count; i++)
        free(folder->names[i]);
    free(folder->names);
    call_tree_free(&folder->tree);
    VEC_FREE(&folder->path);
    buffer_free(&folder->stack);
    buffer_free(&folder->row);
}

/* Valid until the next call. */
static const char *fold(struct folder *folder, uint32_t node)
{
    call_tree_path(&folder->tree, node, &folder->path);
    buffer_truncate(&folder->stack, 0);
    VEC_EACH (function, &folder->path) {
        if (function > folder->path.items)
            buffer_putc(&folder->stack, ';');
        buffer_puts(&folder->stack, folder->names[*function]);
    }
    return buffer_text(&folder->stack);
}

bool export_folded(const struct export_request *request, FILE *out, struct error *err)
{
    (void)err;
    struct folder folder = folder_new(request, out);
    bool even = stream_is_even(&request->profile->stream);
    for (uint32_t node = 0; (node = call_tree_next(&folder.tree, node)) != PROFILE_NONE;) {
        struct tally self = folder.tree.nodes.items[node].self;
        if (self.samples)
            fprintf(out, "%s %" PRIu64 "\n", fold(&folder, node), even ? self.samples : self.weight);
    }
    folder_free(&folder);
    return true;
}

static void write_sample(void *context, const struct profile_sample *sample)
{
    struct folder *folder = context;
    const struct profile *profile = folder->profile;
    const struct profile_thread *thread = &profile->threads.items[sample->thread];
    const struct profile_location *at =
        &profile->locations.items[profile->stacks.items[sample->stack].location];
    const struct profile_frame *frames = &profile->frames.items[at->first_frame];
    const struct profile_frame *innermost = &frames[at->frame_count - 1];
    const struct function *function = &profile->functions.items[frames->function];
    struct buffer *row = &folder->row;
    buffer_truncate(row, 0);
    csv_add_text(row, thread->run->name);
    csv_add_text(row, thread->run->id);
    if (thread->run->start_t != UNMEASURED)
        buffer_printf(row, "%" PRId64, (int64_t)(sample->t - thread->run->start_t));
    buffer_printf(row, ",%" PRIu32 ",%" PRIu32 ",", thread->process->pid, thread->tid);
    csv_add_text(row, thread->process->name);
    csv_add_text(row, thread->name);
    buffer_printf(row, "%" PRIu64 ",", sample->weight);
    csv_add_text(row, function->name);
    csv_add_text(row, function->object);
    if (function->kind != CODE_INTERPRETED)
        buffer_printf(row, "0x%" PRIx64, at->addr);
    buffer_putc(row, ',');
    csv_add_text(row, innermost->file);
    if (innermost->line)
        buffer_printf(row, "%" PRIu32, innermost->line);
    buffer_puts(row, sample->truncated ? ",true," : ",false,");
    escape_csv(row, fold(folder, folder->tree.node_of_stack[sample->stack]), true);
    buffer_putc(row, '\n');
    fwrite(row->data, 1, row->size, folder->out);
}

bool export_samples(const struct export_request *request, FILE *out, struct error *err)
{
    (void)err;
    struct folder folder = folder_new(request, out);
    const struct stream *stream = &request->profile->stream;
    fputs("name,run,time_ns,pid,tid,process,thread,", out);
    if (stream->unit != WEIGHT_EVENTS)
        fprintf(out, "%s_", stream_kinds[stream->kind].name);
    fprintf(out, "%s,function,object,address,file,line,truncated,stack\n", weight_units[stream->unit].name);
    profile_each_sample(request->profile, write_sample, &folder);
    folder_free(&folder);
    return true;
}
