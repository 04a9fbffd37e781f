/* From a raw sample to a row of a block: unwind, number the stack, and count what went wrong. */
#include "launcher/sampler/collector.h"

#include "common/base/clock.h"
#include "common/base/file.h"
#include "launcher/sampler/moved_code.h"
#include "launcher/sampler/stack_table.h"
#include "launcher/sampler/system_symbols.h"
#include "launcher/session/session.h"

#include <stdarg.h>

enum { BLOCK_ROWS = 1 << 16, MOST_REWALKS = 8 };
#define BLOCK_AGE_NS (500 * NS_PER_MS)

struct collector {
    struct wire_writer *writer;
    uint32_t stream;
    struct collector *first;   /* itself, unless it is beside another */
    uint32_t streams, besides; /* of the first: how many have begun, and how many were made beside it */
    bool has_begun;
    string_list notes;
    bool weighs_cpu_time;
    struct tasks tasks;
    struct stack_table table;
    struct interpreters interpreters;
    struct unwinder *unwinder;
    inspect_function *inspect;
    void *inspect_context;
    VEC(struct stored_frame) frames; /* of the sample in hand, outermost first */
    struct buffer chain;
    uint64_t began_unix_ns;
    uint64_t samples, weight, lost, cut, broken, torn, throttled;
    uint64_t running_ns, throttled_ns, unsampled_ns;
};

struct collector *collector_new(struct wire_writer *writer, struct object_table *objects, uint32_t stream)
{
    struct collector *collector = xcalloc(1, sizeof *collector);
    collector->writer = writer;
    collector->streams = stream;
    collector->first = collector;
    collector->running_ns = collector->unsampled_ns = UNMEASURED;
    collector->unwinder = unwinder_new(UNWIND_CACHED);
    collector->began_unix_ns = clock_read_ns(CLOCK_REALTIME);
    tasks_init(&collector->tasks, objects);
    stack_table_init(&collector->table);
    interpreters_init(&collector->interpreters, writer);
    return collector;
}

struct collector *collector_beside(struct collector *first)
{
    struct collector *collector = collector_new(first->writer, first->tasks.files.objects, 0);
    collector->first = first;
    collector->interpreters.functions.series = ++first->besides;
    return collector;
}

void collector_free(struct collector *collector)
{
    if (!collector)
        return;
    string_list_free(&collector->notes);
    unwinder_free(collector->unwinder);
    tasks_free(&collector->tasks);
    stack_table_free(&collector->table);
    interpreters_free(&collector->interpreters);
    VEC_FREE(&collector->frames);
    buffer_free(&collector->chain);
    free(collector);
}

struct tasks *collector_tasks(struct collector *collector)
{
    return &collector->tasks;
}

struct interpreters *collector_interpreters(struct collector *collector)
{
    return &collector->interpreters;
}

void collector_inspect(struct collector *collector, inspect_function *inspect, void *context)
{
    collector->inspect = inspect;
    collector->inspect_context = context;
}

void collector_note(struct collector *collector, const char *format, ...)
{
    char note[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    VEC_PUSH(&collector->notes, xstrdup(note));
}

static struct packer *begin_record(struct collector *collector, const char *type)
{
    struct packer *p = wire_begin(collector->writer, type);
    if (collector->stream)
        pack_u64(p, "stream", collector->stream);
    return p;
}

void collector_begin(struct collector *collector, const struct profile_header *header)
{
    collector->stream = collector->first->streams++;
    collector->has_begun = true;
    collector->weighs_cpu_time = header->kind == STREAM_CPU && header->unit == WEIGHT_NS;
    collector->interpreters.weighs_ns = header->unit == WEIGHT_NS;
    collector->interpreters.rate_hz = header->rate_hz;
    struct packer *p = begin_record(collector, "profile");
    pack_string(p, "kind", stream_kinds[header->kind].name);
    pack_string(p, "event", header->event);
    pack_string(p, "source", header->source);
    pack_string(p, "unit", weight_units[header->unit].name);
    if (header->rate_hz)
        pack_u64(p, "rate_hz", header->rate_hz);
    if (header->period)
        pack_u64(p, "period", header->period);
    pack_u64(p, "stack_bytes", header->stack_bytes);
    pack_bool(p, "kernel", header->kernel);
    pack_array(p, "notes");
    VEC_EACH (note, &collector->notes)
        pack_string(p, NULL, *note);
    wire_end(collector->writer);
}

static void write_block(struct collector *collector)
{
    if (collector->table.block.samples.count == 0)
        return;
    sample_block_pack(&collector->table.block, begin_record(collector, "samples"));
    wire_end(collector->writer);
    sample_block_advance(&collector->table.block);
}

static void announce(struct collector *collector, struct thread *thread, const struct raw_sample *sample)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/task/%u/comm", sample->pid, sample->tid);
    thread->announced = true;
    if (!thread->name[0] && !file_read_short(path, thread->name, sizeof thread->name))
        return;
    struct packer *p = wire_begin(collector->writer, "thread");
    pack_u64(p, "t", sample->t);
    pack_u64(p, "pid", sample->pid);
    pack_u64(p, "tid", sample->tid);
    pack_string(p, "name", thread->name);
    wire_end(collector->writer);
}

/* Any runtime may have written a perf map unasked, and it is always in the same place. */
static void expect_perf_map(struct collector *collector, struct process *process)
{
    char path[32];
    snprintf(path, sizeof path, PERF_MAP_PATH, process->pid);
    jit_files_add(&collector->first->tasks.jit, process->pid, path, false, NULL);
    process->ran_jit_code = true;
}

static struct stored_frame stored_frame_of(struct collector *collector, const struct unwound_frame *frame,
                                           struct process *process)
{
    const struct code_range *range = frame->range;
    switch (range ? range->kind : FRAME_UNKNOWN) {
    case FRAME_FILE: {
        struct mapped_file *file = &collector->tasks.files.files.items[range->owner];
        file->sampled = true;
        return (struct stored_frame){FRAME_FILE, file->object, frame->address - range->bias};
    }
    case FRAME_VDSO:
        return (struct stored_frame){FRAME_VDSO, 0, frame->address - range->bias};
    case FRAME_JIT:
        if (!process->ran_jit_code)
            expect_perf_map(collector, process);
        return (struct stored_frame){FRAME_JIT, process->pid, frame->address};
    default:
        return (struct stored_frame){FRAME_UNKNOWN, 0, 0};
    }
}

static void add_native_frames(struct collector *collector, struct process *process,
                              const struct unwound *unwound)
{
    struct stored_frame *stored = collector->frames.items =
        vec_reserve(collector->frames.items, &collector->frames.capacity, unwound->count, sizeof *stored);
    collector->frames.count = unwound->count;
    for (size_t i = 0; i < unwound->count; i++)
        stored[unwound->count - 1 - i] = stored_frame_of(collector, &unwound->frames[i], process);
}

static void add_spliced_frames(struct collector *collector, struct process *process,
                               const struct named_stack *named, const struct unwound *unwound)
{
    struct splicer *splicer = &collector->interpreters.splicer;
    splicer_merge(splicer, named, unwound, &process->space, &collector->tasks.files);
    VEC_EACH (frame, &splicer->frames)
        VEC_PUSH(&collector->frames, frame->native
                                         ? stored_frame_of(collector, frame->native, process)
                                         : (struct stored_frame){FRAME_NAMED, frame->function, frame->line});
}

/* `innermost` has the address, and is the room for a stack of one frame. */
static struct unwound walk(struct collector *collector, const struct process *process,
                           const struct raw_sample *raw, struct unwound_frame *innermost)
{
    if (raw->callers == CALLERS_CHAINED)
        return unwinder_follow_chain(collector->unwinder, &process->space, raw->user);
    if (raw->callers == CALLERS_UNWOUND)
        return unwinder_walk(collector->unwinder, &process->space, raw->user);
    innermost->range = code_space_find(&process->space, innermost->address);
    return (struct unwound){innermost, 1, raw->callers == CALLERS_UNWANTED ? UNWIND_ROOT : UNWIND_BROKEN};
}

/* Returns true if the process's code is not where the walk took it to be, which is then void. */
static bool correct_space(struct collector *collector, struct process *process, const struct raw_sample *raw,
                          const struct unwound *unwound)
{
    for (const struct unwound_frame *frame = unwound->frames; frame < unwound->frames + unwound->count;
         frame++)
        if (frame->range && frame->range->checks_left &&
            moved_code_check(&collector->tasks, &collector->first->tasks.jit, process, raw->tid,
                             frame->address))
            return true;
    return unwound->end == UNWIND_UNMAPPED && tasks_reread(&collector->tasks, process, raw->t);
}

/* False if the sample is to be dropped, because another stands for the same time. */
static bool add_user_frames(struct collector *collector, struct thread *thread, const struct raw_sample *raw,
                            struct stored_sample *sample)
{
    struct process *process = tasks_process(&collector->tasks, raw->pid);
    uint64_t pc = raw->user->registers.of[this_machine.pc];
    /* During an exec, the registers are still those of the program that has gone. */
    bool may_reread = raw->kernel_count == 0 || process->space.changes == 0 || thread->has_user_frames;
    if (!code_space_find(&process->space, pc) && may_reread)
        tasks_reread(&collector->tasks, process, raw->t);
    if (raw->kernel_count > 0 && !code_space_find(&process->space, pc))
        return true;

    if (raw->callers == CALLERS_UNWOUND && collector->inspect)
        collector->inspect(collector->inspect_context, &process->space, raw->user);
    struct unwound_frame innermost = {pc};
    struct unwound unwound = walk(collector, process, raw, &innermost);
    for (size_t i = 0; i < MOST_REWALKS && correct_space(collector, process, raw, &unwound); i++)
        unwound = walk(collector, process, raw, &innermost);
    thread->has_user_frames = true;
    for (const struct code_range *shim = unwound.frames->range;
         raw->starts_in_shim && unwound.count && unwound.frames->range == shim; unwound.count--)
        unwound.frames++;

    struct interpreters *interpreters = &collector->interpreters;
    const struct named_stack *named = raw->named;
    if (named ? !interpreters_keep_own_sample(interpreters, process, thread, &unwound, sample)
              : !interpreters_keep_perf_sample(interpreters, process, thread, &unwound, raw->kernel_count,
                                               sample))
        return false;
    sample->flags |= named ? named->flags : 0;
    /* An interpreter's stack reaches its root whether or not the native one does. */
    if (named && named->count) {
        add_spliced_frames(collector, process, named, &unwound);
    } else {
        add_native_frames(collector, process, &unwound);
        sample->flags |= unwound.end == UNWIND_ROOT  ? 0
                         : unwound.end == UNWIND_CUT ? SAMPLE_CUT
                                                     : SAMPLE_BROKEN;
    }
    return true;
}

struct stored_frame *collector_frames(struct collector *collector, const struct raw_sample *raw,
                                      struct stored_sample *sample, size_t *count)
{
    struct thread *thread = tasks_thread(&collector->tasks, raw->pid, raw->tid);
    if (!thread->announced)
        announce(collector, thread, raw);
    *sample = (struct stored_sample){
        .t = raw->t, .weight = raw->weight, .pid = raw->pid, .tid = raw->tid, .cpu = raw->cpu};
    collector->frames.count = 0;
    if (raw->user && (raw->callers != CALLERS_UNWANTED || raw->kernel_count == 0) &&
        !add_user_frames(collector, thread, raw, sample))
        return NULL;
    size_t kernel_count = raw->callers == CALLERS_UNWANTED && raw->kernel_count ? 1 : raw->kernel_count;
    for (size_t i = kernel_count; i-- > 0;)
        VEC_PUSH(&collector->frames, {FRAME_KERNEL, 0, raw->kernel_frames[i] - (i > 0)});
    if (collector->frames.count == 0)
        VEC_PUSH(&collector->frames, {FRAME_UNKNOWN, 0, 0});
    *count = collector->frames.count;
    return collector->frames.items;
}

void collector_store(struct collector *collector, const struct stored_frame *frames, size_t count,
                     struct stored_sample sample)
{
    struct stack_table *table = &collector->table;
    sample.stack = stack_table_number(table, frames, count);
    VEC_PUSH(&table->block.samples, sample);
    collector->samples++;
    collector->weight += sample.weight;
    collector->cut += (sample.flags & SAMPLE_CUT) != 0;
    collector->broken += (sample.flags & SAMPLE_BROKEN) != 0;
    collector->torn += (sample.flags & SAMPLE_TORN) != 0;
    if (table->block.samples.count >= BLOCK_ROWS || table->block.stacks.count >= BLOCK_ROWS)
        write_block(collector);
}

const uint64_t *collector_align_chain(struct collector *collector, const void *words, size_t count)
{
    buffer_truncate(&collector->chain, 0);
    buffer_append(&collector->chain, words, count * sizeof(uint64_t));
    return (const void *)collector->chain.data;
}

void collector_add(struct collector *collector, const struct raw_sample *raw)
{
    struct stored_sample sample;
    size_t count;
    const struct stored_frame *frames = collector_frames(collector, raw, &sample, &count);
    if (frames)
        collector_store(collector, frames, count, sample);
}

void collector_count_unsampled(struct collector *collector, uint64_t ns)
{
    collector->unsampled_ns = ns;
}

void collector_count_lost(struct collector *collector, uint64_t samples)
{
    collector->lost += samples;
}

void collector_count_throttled(struct collector *collector)
{
    collector->throttled++;
}

void collector_count_time(struct collector *collector, uint64_t running_ns, uint64_t throttled_ns)
{
    collector->running_ns = running_ns;
    collector->throttled_ns = throttled_ns;
}

void collector_tick(struct collector *collector)
{
    const struct sample_block *block = &collector->table.block;
    if (block->samples.count && monotonic_ns() - block->samples.items[0].t >= BLOCK_AGE_NS)
        write_block(collector);
}

static void collect_jit_files(struct collector *collector)
{
    struct collector *first = collector->first;
    if (first == collector) {
        jit_files_collect(&collector->tasks.jit, collector->writer, &collector->table.jit_frames,
                          collector->began_unix_ns);
        return;
    }
    VEC_EACH (file, &collector->tasks.jit.files)
        jit_files_add(&first->tasks.jit, file->pid, file->path, file->remove, NULL);
    VEC_EACH (frame, &collector->table.jit_frames)
        VEC_PUSH(&first->table.jit_frames, *frame);
}

void collector_finish(struct collector *collector, uint64_t cpu_ns)
{
    write_block(collector);
    uint64_t sampling_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    system_symbols_write_kernel(collector->writer, "/proc", getenv("ASSAY_CACHE"),
                                &collector->table.kernel_addresses);
    system_symbols_write_vdso(collector->writer, collector->tasks.vdso, &collector->table.vdso_addresses);
    collect_jit_files(collector);
    if (!collector->has_begun)
        return;

    interpreters_finish(&collector->interpreters, &collector->tasks.files);

    struct packer *p = begin_record(collector, "profile_end");
    pack_array(p, "notes");
    VEC_EACH (note, &collector->interpreters.notes)
        pack_string(p, NULL, *note);
    pack_close(p);
    pack_u64(p, "samples", collector->samples);
    pack_u64(p, "lost", collector->lost);
    pack_u64(p, "cut", collector->cut);
    pack_u64(p, "broken", collector->broken);
    pack_u64(p, "torn", collector->torn);
    pack_u64(p, "throttled", collector->throttled);
    pack_u64(p, "throttled_ns", collector->throttled_ns);
    if (collector->running_ns != UNMEASURED)
        pack_u64(p, "running_ns", collector->running_ns);
    if (collector->weighs_cpu_time && cpu_ns != UNMEASURED)
        collector->unsampled_ns = cpu_ns > collector->weight ? cpu_ns - collector->weight : 0;
    if (collector->unsampled_ns != UNMEASURED)
        pack_u64(p, "unsampled_ns", collector->unsampled_ns);
    uint64_t recorder_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    pack_u64(p, "recorder_ns", recorder_ns);
    pack_u64(p, "naming_ns", recorder_ns - sampling_ns);
    wire_end(collector->writer);
}

void collector_hold_files(struct collector *collector, struct session *session)
{
    VEC_EACH (file, &collector->tasks.files.files) {
        if (file->fd >= 0)
            session_hold_for_seal(session, file->fd);
        file->fd = -1;
    }
}
