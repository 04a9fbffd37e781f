/* Rewrites a run's blocks with new numbers: a frame that is left out makes its stack that of its caller. */
#include "analyzer/seal/filter.h"

#include "analyzer/profile/jit.h"
#include "analyzer/profile/stream.h"
#include "analyzer/seal/referrers.h"
#include "analyzer/symbols/sealed.h"
#include "analyzer/symbols/store.h"
#include "common/base/text.h"

/* From the numbers that were read to those that are written; a frame that is left out has 0. */
struct renumbering {
    uint64_t number;
    VEC(uint32_t) frames, stacks;
    struct sample_block out;
    uint64_t dropped, dropped_flawed[STACK_FLAWS];
};

struct function_filter {
    struct symbols *symbols;
    struct pattern *unwanted;
    struct int_map dropped_processes;
    struct filter_removals removals;
    /* Of interpreted and JIT functions: the names of those that stay, and "FILE:LINE" for the others. */
    struct string_pool kept_names, removed_definitions;
    const struct run *run;
    VEC(struct renumbering *) streams; /* of that run */
    struct code_tables code;
    struct int_map kept_stacks, kept_functions; /* in the processes that stay; the latter by id */
    struct sample_block in;
};

struct function_filter *function_filter_new(struct symbols *symbols, struct pattern *unwanted)
{
    struct function_filter *filter = xcalloc(1, sizeof *filter);
    filter->symbols = symbols;
    filter->unwanted = unwanted;
    return filter;
}

static void forget_run(struct function_filter *filter)
{
    VEC_EACH (item, &filter->streams) {
        struct renumbering *stream = *item;
        VEC_FREE(&stream->frames);
        VEC_FREE(&stream->stacks);
        sample_block_free(&stream->out);
        free(stream);
    }
    VEC_FREE(&filter->streams);
    code_tables_free(&filter->code);
    int_map_free(&filter->kept_functions);
}

void function_filter_free(struct function_filter *filter)
{
    if (!filter)
        return;
    forget_run(filter);
    sample_block_free(&filter->in);
    int_map_free(&filter->dropped_processes);
    string_pool_free(&filter->removals.functions);
    string_pool_free(&filter->removals.methods);
    string_pool_free(&filter->kept_names);
    string_pool_free(&filter->removed_definitions);
    free(filter);
}

void function_filter_drop_process(struct function_filter *filter, const struct process *process)
{
    *int_map_slot(&filter->dropped_processes, (uintptr_t)process) = 1;
}

const struct filter_removals *function_filter_removals(const struct function_filter *filter)
{
    return &filter->removals;
}

static bool is_dropped(const struct function_filter *filter, uint64_t pid, uint64_t t)
{
    return int_map_find(&filter->dropped_processes, (uintptr_t)run_process_at(filter->run, (uint32_t)pid, t));
}

static bool removes(struct function_filter *filter, struct string_pool *removed, const char *name)
{
    bool matches = name && filter->unwanted && pattern_matches(filter->unwanted, name);
    if (matches)
        string_pool_intern(removed, name);
    return matches;
}

static bool removes_function(void *context, const char *mangled)
{
    struct function_filter *filter = context;
    return mangled && removes(filter, &filter->removals.functions,
                              symbol_display_name(store_strings(filter->symbols), mangled));
}

static char *definition_key(const char *file, uint32_t line)
{
    return xformat("%s:%u", path_base_name(file), line);
}

/* Notes the outcome for the function's sealed source, which comes later. */
static bool decide_script(struct function_filter *filter, const struct function *function, bool removed)
{
    if (!removed)
        string_pool_intern(&filter->kept_names, function->name);
    if (removed && function->file)
        string_pool_take(&filter->removed_definitions, definition_key(function->file, function->line));
    return removed;
}

/* The pattern may be meant for the runtime's name of a method, or for the one that reports show. */
static bool removes_method(struct function_filter *filter, const char *name)
{
    struct function function = function_of_method(store_strings(filter->symbols), &(struct symbol){name},
                                                  NULL, (struct definition){0});
    return decide_script(filter, &function,
                         removes(filter, &filter->removals.methods, name) ||
                             removes(filter, &filter->removals.methods, function.name));
}

static bool removes_named(struct function_filter *filter, uint64_t id)
{
    const uint64_t *index = int_map_find(&filter->run->profile.function_by_id, id);
    if (!index || !int_map_find(&filter->kept_functions, id))
        return true;
    const struct stored_function *stored = &filter->run->profile.functions.items[*index];
    return decide_script(filter, &(struct function){stored->name, .file = stored->file, .line = stored->line},
                         removes(filter, &filter->removals.functions, stored->name));
}

static bool removes_frame(struct function_filter *filter, const struct stored_frame *frame, uint64_t t)
{
    if (frame->kind == FRAME_NAMED)
        return removes_named(filter, frame->owner);
    if (!filter->unwanted)
        return false;
    if (frame->kind == FRAME_JIT) {
        const struct jit_method *method =
            jit_method_at(&filter->code, frame->owner, frame->address, t, &ALL_TIME);
        return method && removes_method(filter, method->symbol.name);
    }
    if (frame->kind == FRAME_KERNEL || frame->kind == FRAME_VDSO) {
        const struct symbol *symbol = symbol_list_find(
            frame->kind == FRAME_KERNEL ? &filter->code.kernel : &filter->code.vdso, frame->address);
        return symbol && removes_function(filter, symbol->name);
    }
    const struct object *object = frame->kind == FRAME_FILE ? run_object(filter->run, frame->owner) : NULL;
    if (!object)
        return false;
    const struct source_call *calls;
    struct place place =
        object_place(store_object(filter->symbols, filter->run, object), frame->address, &calls);
    return removes_function(filter, place.function.name);
}

static struct renumbering *stream_of(struct function_filter *filter, const wire_value *body)
{
    uint64_t number = wire_u64(body, "stream", 0);
    VEC_EACH (stream, &filter->streams)
        if ((*stream)->number == number)
            return *stream;
    struct renumbering *stream = xcalloc(1, sizeof *stream);
    stream->number = number;
    VEC_PUSH(&stream->frames, 0);
    VEC_PUSH(&stream->stacks, 0);
    stream->out.first_frame = stream->out.first_stack = 1;
    VEC_PUSH(&filter->streams, stream);
    return stream;
}

static void renumber_stacks(struct function_filter *filter, struct renumbering *stream)
{
    const struct sample_block *in = &filter->in;
    struct sample_block *out = &stream->out;
    uint64_t t = in->samples.count ? in->samples.items[in->samples.count - 1].t : 0;
    VEC_EACH (frame, &in->frames) {
        bool removed = removes_frame(filter, frame, t);
        VEC_PUSH(&stream->frames, removed ? 0 : out->first_frame + (uint32_t)out->frames.count);
        if (!removed)
            VEC_PUSH(&out->frames, *frame);
    }
    VEC_EACH (stack, &in->stacks) {
        struct stored_stack kept = {stream->stacks.items[stack->parent], stream->frames.items[stack->frame]};
        VEC_PUSH(&stream->stacks, kept.frame ? out->first_stack + (uint32_t)out->stacks.count : kept.parent);
        if (kept.frame)
            VEC_PUSH(&out->stacks, kept);
    }
}

static bool rewrite_block(struct function_filter *filter, const struct wire_record *record,
                          struct wire_writer *out)
{
    struct renumbering *stream = stream_of(filter, record->body);
    if (!stored_block_unpack(&(struct stored_block){record->bytes, record->size}, &filter->in))
        return true;
    if (filter->in.first_frame == stream->frames.count && filter->in.first_stack == stream->stacks.count)
        renumber_stacks(filter, stream);
    VEC_EACH (sample, &filter->in.samples) {
        if (is_dropped(filter, sample->pid, sample->t)) {
            filter->removals.samples++;
            stream->dropped++;
            for (size_t i = 0; i < STACK_FLAWS; i++)
                stream->dropped_flawed[i] += (sample->flags & stack_flaws[i].flag) != 0;
            continue;
        }
        bool known = sample->stack < stream->stacks.count;
        sample->stack = known ? stream->stacks.items[sample->stack] : 0;
        sample->flags |= known ? 0 : SAMPLE_BROKEN;
        VEC_PUSH(&stream->out.samples, *sample);
    }
    struct packer *p = wire_begin(out, "samples");
    if (stream->number)
        pack_u64(p, "stream", stream->number);
    sample_block_pack(&stream->out, p);
    wire_end(out);
    sample_block_advance(&stream->out);
    return true;
}

static void pack_reduced(struct packer *p, const wire_value *body, const char *key, uint64_t by)
{
    uint64_t count = wire_u64(body, key, 0);
    pack_u64(p, key, count > by ? count - by : 0);
}

/* The time that was not sampled is of the whole tree, and is no longer known. */
static bool rewrite_end(struct function_filter *filter, const wire_value *body, struct wire_writer *out)
{
    const struct renumbering *stream = stream_of(filter, body);
    if (!stream->dropped)
        return false;
    struct packer *p = wire_begin(out, "profile_end");
    pack_members(p, body,
                 (const char *[]){"type", "crc", "samples", "cut", "broken", "torn", "unsampled_ns", NULL});
    pack_reduced(p, body, "samples", stream->dropped);
    for (size_t i = 0; i < STACK_FLAWS; i++)
        pack_reduced(p, body, stack_flaws[i].word, stream->dropped_flawed[i]);
    wire_end(out);
    return true;
}

/* A method that stays loses the names of those that were inlined in it and do not. */
static bool rewrite_method(struct function_filter *filter, const wire_value *body, struct wire_writer *out)
{
    const wire_value *functions = wire_get(body, "functions");
    if (!wire_count(functions))
        return false;
    struct packer *p = wire_begin(out, "jit");
    pack_members(p, body, (const char *[]){"type", "crc", "functions", NULL});
    pack_array(p, "functions");
    for (size_t i = 0; i < wire_count(functions); i++) {
        char *name = wire_string(wire_at(functions, i), "name");
        if (name && removes_method(filter, name))
            pack_null(p, NULL);
        else
            pack_value(p, NULL, wire_at(functions, i));
        free(name);
    }
    wire_end(out);
    return true;
}

static bool is_not_kept(void *context, const char *name)
{
    const struct function_filter *filter = context;
    return !name || string_pool_find(&filter->kept_names, name, strlen(name)) == STRING_POOL_MISSING;
}

/* The source of a module, or of an outer function, holds that of the functions within it. */
static bool remove_nested_source(const struct function_filter *filter, struct listing *listing)
{
    size_t kept = 0, margin = SIZE_MAX, before = listing->lines.count;
    VEC_EACH (line, &listing->lines) {
        size_t indent = line->text ? strspn(line->text, " ") : 0;
        if (margin != SIZE_MAX && (!line->text || !line->text[indent] || indent > margin))
            continue;
        char *key = definition_key(line->file ? line->file : "", line->line);
        bool removed =
            string_pool_find(&filter->removed_definitions, key, strlen(key)) != STRING_POOL_MISSING;
        free(key);
        margin = removed ? indent : SIZE_MAX;
        if (!removed)
            listing->lines.items[kept++] = *line;
    }
    listing->lines.count = kept;
    return kept < before;
}

bool function_filter_sealed(struct function_filter *filter, const struct sealed_record *record,
                            struct wire_writer *out)
{
    /* The name of a function's static data would give the function away. */
    if (filter->unwanted && text_equal(record->type, RECORD_REFERRERS))
        return true;
    struct object_code code = {0};
    bool of_scripts = is_script_object(&record->object);
    bool changed = (filter->unwanted || of_scripts) &&
                   sealed_read(record, store_strings(filter->symbols), &code) &&
                   object_code_remove(&code, of_scripts ? is_not_kept : removes_function, filter);
    VEC_EACH (listing, &code.listings)
        changed |= of_scripts && remove_nested_source(filter, *listing);
    if (changed)
        sealed_write(out, &record->object, sealed_part(record->type), &code, 0);
    object_code_free(&code);
    return changed;
}

/* A `function` record names no process, so only the samples tell whose it is. */
static void keep_functions(void *context, const struct stack_table *table, const struct stored_sample *sample,
                           const struct process *process)
{
    struct function_filter *filter = context;
    if (int_map_find(&filter->dropped_processes, (uintptr_t)process))
        return;
    for (uint32_t at = sample->stack; at && !(*int_map_slot(&filter->kept_stacks, at))++;
         at = table->stacks.items[at].parent) {
        const struct stored_frame *frame = &table->frames.items[table->stacks.items[at].frame];
        if (frame->kind == FRAME_NAMED)
            int_map_slot(&filter->kept_functions, frame->owner);
    }
}

static void begin_run(struct function_filter *filter, const struct run *run)
{
    forget_run(filter);
    filter->run = run;
    filter->code = code_tables_of(run);
    for (size_t i = 0; run->profile.functions.count && i < run->profile.streams.count; i++) {
        struct stream stream = stream_read(run, &run->profile.streams.items[i], keep_functions, filter);
        stream_free(&stream);
        int_map_free(&filter->kept_stacks);
    }
}

bool function_filter_record(struct function_filter *filter, const struct run *run,
                            const struct wire_record *record, struct wire_writer *out)
{
    const wire_value *body = record->body;
    if (run != filter->run)
        begin_run(filter, run);
    if (text_equal(record->type, "samples"))
        return rewrite_block(filter, record, out);
    if (text_equal(record->type, "profile_end"))
        return rewrite_end(filter, body, out);
    if (text_equal(record->type, "function"))
        return removes_named(filter, wire_u64(body, "id", 0));
    bool is_method = text_equal(record->type, "jit");
    char *name = is_method || text_equal(record->type, "symbol") ? wire_string(body, "name") : NULL;
    bool replaced = name && (is_method ? removes_method(filter, name) || rewrite_method(filter, body, out)
                                       : removes(filter, &filter->removals.functions, name));
    free(name);
    return replaced;
}
