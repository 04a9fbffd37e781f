/* Rewrites a run's blocks with new numbers: a frame that is left out makes its stack that of its caller. */
#include "analyzer/seal/filter.h"

#include "analyzer/profile/run_samples.h"
#include "analyzer/symbols/sealed.h"
#include "analyzer/symbols/store.h"
#include "common/base/text.h"

/* From the numbers that were read to those that are written; a frame that is left out has 0. */
struct renumbering {
    struct run_samples samples;
    VEC(uint32_t) frames, stacks;
    struct sample_block out;
    uint64_t dropped, dropped_cut, dropped_broken;
};

struct function_filter {
    struct symbols *symbols;
    struct pattern *unwanted;
    struct int_map dropped_processes;
    struct filter_removals removals;
    const struct run *run;
    VEC(struct renumbering *) streams; /* of that run */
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
        run_samples_free(&stream->samples);
        VEC_FREE(&stream->frames);
        VEC_FREE(&stream->stacks);
        sample_block_free(&stream->out);
        free(stream);
    }
    VEC_FREE(&filter->streams);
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
                              store_name(filter->symbols, &(struct symbol){mangled}, "").name);
}

static bool removes_frame(struct function_filter *filter, const struct run_samples *samples,
                          const struct stored_frame *frame, uint64_t t)
{
    if (!filter->unwanted)
        return false;
    if (frame->kind == FRAME_JIT) {
        const struct jit_method *method =
            jit_table_find(&samples->jit, frame->owner, frame->address, t, &ALL_TIME);
        return method && removes(filter, &filter->removals.methods, method->symbol.name);
    }
    if (frame->kind == FRAME_KERNEL || frame->kind == FRAME_VDSO) {
        const struct symbol *symbol =
            symbol_list_find(frame->kind == FRAME_KERNEL ? &samples->kernel : &samples->vdso, frame->address);
        return symbol && removes_function(filter, symbol->name);
    }
    const struct object *object = frame->kind == FRAME_FILE ? run_object(filter->run, frame->owner) : NULL;
    if (!object)
        return false;
    const struct source_call *calls;
    struct place place =
        known_place(store_object(filter->symbols, filter->run, object), frame->address, &calls);
    return removes_function(filter, place.function.name);
}

static struct renumbering *stream_of(struct function_filter *filter, const wire_value *body)
{
    uint64_t number = wire_u64(body, "stream", 0);
    VEC_EACH (stream, &filter->streams)
        if ((*stream)->samples.stream == number)
            return *stream;
    struct renumbering *stream = xcalloc(1, sizeof *stream);
    run_samples_read(&stream->samples, filter->run, number, store_strings(filter->symbols));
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
        bool removed = removes_frame(filter, &stream->samples, frame, t);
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

static bool rewrite_block(struct function_filter *filter, const wire_value *body, struct wire_writer *out)
{
    struct renumbering *stream = stream_of(filter, body);
    if (!run_samples_unpack(&filter->in, body))
        return true;
    if (filter->in.first_frame == stream->frames.count && filter->in.first_stack == stream->stacks.count)
        renumber_stacks(filter, stream);
    VEC_EACH (sample, &filter->in.samples) {
        if (is_dropped(filter, sample->pid, sample->t)) {
            filter->removals.samples++;
            stream->dropped++;
            stream->dropped_cut += !!(sample->flags & SAMPLE_CUT);
            stream->dropped_broken += !!(sample->flags & SAMPLE_BROKEN);
            continue;
        }
        bool known = sample->stack < stream->stacks.count;
        sample->stack = known ? stream->stacks.items[sample->stack] : 0;
        sample->flags |= known ? 0 : SAMPLE_BROKEN;
        VEC_PUSH(&stream->out.samples, *sample);
    }
    struct packer *p = wire_begin(out, "samples");
    if (stream->samples.stream)
        pack_u64(p, "stream", stream->samples.stream);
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
    pack_members(p, body, (const char *[]){"type", "crc", "samples", "cut", "broken", "unsampled_ns", NULL});
    pack_reduced(p, body, "samples", stream->dropped);
    pack_reduced(p, body, "cut", stream->dropped_cut);
    pack_reduced(p, body, "broken", stream->dropped_broken);
    wire_end(out);
    return true;
}

static bool rewrite_sealed(struct function_filter *filter, const wire_value *body, enum facts_part part,
                           struct wire_writer *out)
{
    struct facts facts = {0};
    bool changed = filter->unwanted && sealed_read(body, part, store_strings(filter->symbols), &facts) &&
                   facts_remove(&facts, removes_function, filter);
    if (changed) {
        struct object object = sealed_object(body);
        sealed_write(out, &object, part, &facts, 0);
        free(object.path);
        free(object.build_id);
    }
    facts_free(&facts);
    return changed;
}

bool function_filter_record(struct function_filter *filter, const struct run *run,
                            const struct wire_record *record, struct wire_writer *out)
{
    const wire_value *body = record->body;
    if (sealed_part(record->type) != FACTS_PARTS)
        return rewrite_sealed(filter, body, sealed_part(record->type), out);
    if (run != filter->run)
        forget_run(filter);
    filter->run = run;
    if (text_equal(record->type, "samples"))
        return rewrite_block(filter, body, out);
    if (text_equal(record->type, "profile_end"))
        return rewrite_end(filter, body, out);
    bool is_method = text_equal(record->type, "jit");
    if ((is_method || text_equal(record->type, "thread")) &&
        is_dropped(filter, wire_u64(body, "pid", 0), wire_u64(body, "t", UINT64_MAX)))
        return true;
    if (!is_method && !text_equal(record->type, "symbol"))
        return false;
    return removes(filter, is_method ? &filter->removals.methods : &filter->removals.functions,
                   facts_intern(store_strings(filter->symbols), wire_get(body, "name")));
}
