/* Walks a run's profile records. Samples are decoded a block at a time and never kept. */
#include "analyzer/profile/run_samples.h"

#include "analyzer/recording/recording.h"
#include "common/base/text.h"

#include <elf.h>

struct loader {
    struct run_samples *samples;
    struct string_pool *strings;
    struct sample_block block;
    uint64_t last_stack;
    bool refused_block;
    uint64_t recorded, seen; /* samples, by `profile_end` and in the blocks */
};

bool run_is_profiled(const struct run *run)
{
    struct wire_reader reader;
    struct wire_record record;
    wire_reader_init(&reader, run->bytes, run->size);
    bool found = wire_next_of_type(&reader, "profile", &record);
    wire_reader_free(&reader);
    return found;
}

size_t run_stream_count(const struct run *run)
{
    struct wire_reader reader;
    wire_reader_init(&reader, run->bytes, run->size);
    size_t count = 0;
    for (struct wire_record record; wire_next_of_type(&reader, "profile", &record);)
        count += wire_u64(record.body, "stream", 0) == count;
    wire_reader_free(&reader);
    return count;
}

static bool is_in_stream(const struct run_samples *samples, const wire_value *body)
{
    return wire_u64(body, "stream", 0) == samples->stream;
}

static const char *text_or(struct string_pool *strings, const wire_value *value, const char *fallback)
{
    const char *text = facts_intern(strings, value);
    return text ? text : fallback;
}

static const struct process *process_of(const struct run *run, const wire_value *body, uint64_t default_t)
{
    return run_process_at(run, (uint32_t)wire_u64(body, "pid", 0), wire_u64(body, "t", default_t));
}

static void read_profile(struct loader *loader, const wire_value *body)
{
    struct sampling *sampling = &loader->samples->sampling;
    sampling->event = text_or(loader->strings, wire_get(body, "event"), sampling->event);
    sampling->source = text_or(loader->strings, wire_get(body, "source"), sampling->source);
    sampling->rate_hz = wire_u64(body, "rate_hz", UNMEASURED);
    loader->samples->sampling.timed = wire_equals(wire_get(body, "unit"), "ns");
    loader->samples->has_kernel = wire_bool(body, "kernel");
    wire_as_strings(wire_get(body, "notes"), &sampling->notes);
}

bool run_samples_unpack(struct sample_block *block, const wire_value *record)
{
    /* The densest that a recorder writes is the deepest stack, all new, for each sample's few bytes. */
    enum { MOST_ROWS_PER_BYTE = 1024, LEAST_RECORD_BYTES = 64 };
    size_t stored;
    wire_as_bytes(wire_get(record, "data"), &stored);
    uint64_t rows =
        wire_u64(record, "frames", 0) + wire_u64(record, "stacks", 0) + wire_u64(record, "count", 0);
    struct error ignored;
    return rows / MOST_ROWS_PER_BYTE <= stored + LEAST_RECORD_BYTES &&
           sample_block_unpack(block, record, &ignored);
}

static void read_block(struct loader *loader, const wire_value *body)
{
    struct run_samples *samples = loader->samples;
    struct sampling *sampling = &samples->sampling;
    struct sample_block *block = &loader->block;
    if (!run_samples_unpack(block, body)) {
        loader->refused_block = true;
        return;
    }
    if (block->first_stack == loader->last_stack + 1)
        loader->last_stack += block->stacks.count;
    loader->seen += block->samples.count;
    VEC_EACH (sample, &block->samples) {
        const struct process *process = run_process_at(samples->run, sample->pid, sample->t);
        sampling->lost += !process;
        if (!process || !run_selects_at(samples->run, process, sample->t))
            continue;
        tally_add(&sampling->all, (struct tally){1, sample->weight});
        if (sample->flags & SAMPLE_CUT)
            sampling->truncated++;
        else if ((sample->flags & SAMPLE_BROKEN) || sample->stack > loader->last_stack)
            sampling->broken++;
    }
}

static void read_thread(struct loader *loader, const wire_value *body)
{
    const struct process *process = process_of(loader->samples->run, body, 0);
    if (process)
        *int_map_slot(&loader->samples->thread_names,
                      thread_key(process, (uint32_t)wire_u64(body, "tid", 0))) =
            (uintptr_t)facts_intern(loader->strings, wire_get(body, "name"));
}

static struct symbol symbol_from(struct loader *loader, const wire_value *body)
{
    return (struct symbol){text_or(loader->strings, wire_get(body, "name"), "[unknown]"),
                           wire_u64(body, "address", 0), wire_u64(body, "size_bytes", 0)};
}

static void read_symbol(struct loader *loader, const wire_value *body)
{
    struct run_samples *samples = loader->samples;
    symbol_list *space = wire_equals(wire_get(body, "space"), "vdso") ? &samples->vdso : &samples->kernel;
    VEC_PUSH(space, symbol_from(loader, body));
}

static uint64_t machine_of(const struct run *run)
{
    const char *arch = property_text(&run->conditions, "host.arch");
    return arch && text_equal(arch, "aarch64") ? EM_AARCH64 : EM_X86_64;
}

static void read_jit(struct loader *loader, const wire_value *body)
{
    struct jit_method method = {
        .symbol = symbol_from(loader, body),
        .pid = (uint32_t)wire_u64(body, "pid", 0),
        .t = wire_u64(body, "t", 0),
        .process = process_of(loader->samples->run, body, UINT64_MAX),
        .machine = machine_of(loader->samples->run),
    };
    method.code = wire_as_bytes(wire_get(body, "code"), &method.code_bytes);
    VEC_PUSH(&loader->samples->jit.methods, method);
}

static void read_span(struct loader *loader, const wire_value *body)
{
    span_table_add(&loader->samples->spans, body, loader->strings);
}

static void read_end(struct loader *loader, const wire_value *body)
{
    loader->samples->sampling.lost += wire_u64(body, "lost", 0);
    loader->samples->sampling.unsampled_ns = wire_u64(body, "unsampled_ns", UNMEASURED);
    loader->recorded = wire_u64(body, "samples", 0);
}

static const struct record_reader {
    const char *type;
    void (*read)(struct loader *loader, const wire_value *body);
    bool has_stream;
} readers[] = {
    {"profile", read_profile, true},
    {"samples", read_block, true},
    {"thread", read_thread},
    {"symbol", read_symbol},
    {"jit", read_jit},
    {"region_span", read_span},
    {"profile_end", read_end, true},
};

/* The recorder's figure is for the whole tree, so a selection needs its own. */
static void settle_unsampled(struct run_samples *samples)
{
    bool whole_tree = true;
    VEC_EACH (process, &samples->run->processes)
        whole_tree &= (*process)->selected;
    if (whole_tree)
        return;
    uint64_t cpu_ns = usage_cpu_ns(&samples->run->usage), sampled_ns = samples->sampling.all.weight;
    if (!samples->sampling.timed || cpu_ns == UNMEASURED)
        samples->sampling.unsampled_ns = UNMEASURED;
    else
        samples->sampling.unsampled_ns = cpu_ns > sampled_ns ? cpu_ns - sampled_ns : 0;
}

void run_samples_read(struct run_samples *samples, const struct run *run, uint64_t stream,
                      struct string_pool *strings)
{
    *samples = (struct run_samples){
        .run = run,
        .stream = stream,
        .sampling = {.event = "unknown",
                     .source = "unknown",
                     .rate_hz = UNMEASURED,
                     .unsampled_ns = UNMEASURED},
    };
    struct loader loader = {samples, strings};
    struct wire_reader reader;
    wire_reader_init(&reader, run->bytes, run->size);
    struct wire_record record;
    for (enum wire_step step; (step = wire_next(&reader, &record)) != WIRE_END;)
        for (size_t i = 0; step == WIRE_RECORD && i < COUNT_OF(readers); i++)
            if (text_equal(readers[i].type, record.type) &&
                (!readers[i].has_stream || is_in_stream(samples, record.body)))
                readers[i].read(&loader, record.body);
    wire_reader_free(&reader);
    sample_block_free(&loader.block);

    if (loader.recorded > loader.seen)
        samples->sampling.lost += loader.recorded - loader.seen;
    if (loader.refused_block)
        VEC_PUSH(
            &samples->sampling.notes,
            xstrdup("some samples are left out: their records are malformed, or expand beyond the limit"));
    settle_unsampled(samples);
    VEC_SORT(&samples->kernel, symbol_order);
    VEC_SORT(&samples->vdso, symbol_order);
    jit_table_sort(&samples->jit);
    span_table_sort(&samples->spans);
}

void run_samples_free(struct run_samples *samples)
{
    string_list_free(&samples->sampling.notes);
    VEC_FREE(&samples->kernel);
    VEC_FREE(&samples->vdso);
    int_map_free(&samples->thread_names);
    VEC_FREE(&samples->jit.methods);
    span_table_free(&samples->spans);
}

/* So that memory does not grow with the size of the file. */
static void release_pages(const struct run *run)
{
    if (run->recording)
        file_view_release(&run->recording->file, (size_t)(run->bytes - run->recording->file.data), run->size);
}

static void extend_table(struct stack_table *table, const struct sample_block *block)
{
    if (block->first_frame != table->frames.count || block->first_stack != table->stacks.count)
        return;
    VEC_EACH (frame, &block->frames)
        VEC_PUSH(&table->frames, *frame);
    VEC_EACH (stack, &block->stacks)
        VEC_PUSH(&table->stacks, *stack);
}

void run_samples_each(const struct run_samples *samples, stored_sample_visitor *visit, void *context)
{
    struct stack_table table = {0};
    VEC_PUSH(&table.frames, {FRAME_UNKNOWN});
    VEC_PUSH(&table.stacks, {0});
    struct wire_reader reader;
    wire_reader_init(&reader, samples->run->bytes, samples->run->size);
    struct sample_block block = {0};
    for (struct wire_record record; wire_next_of_type(&reader, "samples", &record);) {
        if (!is_in_stream(samples, record.body) || !run_samples_unpack(&block, record.body))
            continue;
        extend_table(&table, &block);
        VEC_EACH (sample, &block.samples) {
            const struct process *process = run_process_at(samples->run, sample->pid, sample->t);
            if (sample->stack >= table.stacks.count) {
                sample->stack = 0;
                sample->flags |= SAMPLE_BROKEN;
            }
            if (process && run_selects_at(samples->run, process, sample->t))
                visit(context, &table, sample, process);
        }
    }
    sample_block_free(&block);
    wire_reader_free(&reader);
    VEC_FREE(&table.frames);
    VEC_FREE(&table.stacks);
    release_pages(samples->run);
}

void run_samples_methods(const struct run_samples *samples, method_list *methods)
{
    VEC_EACH (method, &samples->jit.methods)
        if (method->process && method->process->selected)
            VEC_PUSH(methods, {samples->run, method->process, method->symbol.name, method->symbol.link_addr,
                               method->symbol.size_bytes});
}

void profile_list_methods(const struct run *run, struct string_pool *names, method_list *methods)
{
    struct run_samples samples;
    run_samples_read(&samples, run, 0, names);
    run_samples_methods(&samples, methods);
    run_samples_free(&samples);
}

struct sampling run_sampling(const struct run *run, struct string_pool *names)
{
    struct run_samples samples;
    run_samples_read(&samples, run, 0, names);
    struct sampling sampling = samples.sampling;
    samples.sampling.notes = (string_list){0};
    run_samples_free(&samples);
    return sampling;
}
