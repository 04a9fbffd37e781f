/* Chooses and walks a run's streams. Samples are decoded a block at a time and never kept. */
#include "analyzer/profile/stream.h"

#include "analyzer/recording/recording.h"
#include "common/base/text.h"
#include "common/wire/simulation.h"

#include <sys/param.h>

const struct stack_flaw stack_flaws[STACK_FLAWS] = {
    {SAMPLE_CUT, "truncated", "cut", "[truncated]"},
    {SAMPLE_BROKEN, "broken", "broken", "[unknown caller]"},
    {SAMPLE_TORN, "torn", "torn", "[unreadable interpreter stack]"},
};

static bool streams_are_alike(const struct stream *a, const struct stream *b)
{
    return a->kind == b->kind && a->is_simulated == b->is_simulated && a->unit == b->unit &&
           (a->unit != WEIGHT_EVENTS || text_equal(a->event, b->event));
}

/* A sum of CPU time says how much of it was not sampled. One of events cannot. */
bool streams_can_be_added(const struct stream *a, const struct stream *b, struct error *err)
{
    if (!streams_are_alike(a, b))
        return fail(err, "samples of %s cannot be added to samples of %s; choose with --event or --name",
                    b->event, a->event);
    return a->user_only == b->user_only || stream_is_cpu_time(a) ||
           fail(err, "samples of %s cannot be added, as only some runs have the kernel's; choose with --name",
                a->event);
}

bool streams_can_be_compared(const struct stream *base, const struct stream *head, struct error *err)
{
    enum { NEGLIGIBLE_PART = 10 };
    if (!streams_are_alike(base, head))
        return fail(err, "the base has samples of %s and the head of %s; choose with --kind and --event",
                    base->event, head->event);
    const struct stream *narrow = base->user_only ? base : head;
    return base->user_only == head->user_only ||
           (stream_is_cpu_time(narrow) && narrow->unsampled_ns <= narrow->all.weight / NEGLIGIBLE_PART) ||
           fail(err, "the scopes differ: %s was sampled in user space only in the %s",
                stream_quantity(narrow), narrow == base ? "base" : "head");
}

const char *stream_quantity(const struct stream *stream)
{
    return stream->unit == WEIGHT_EVENTS ? stream->event : stream_kinds[stream->kind].quantity;
}

bool run_is_profiled(const struct run *run)
{
    return run->profile.streams.count > 0;
}

/* Cycles stand for time if they cover user space, and there is a CPU time to share out among them. */
static bool has_cycles_as_time(const struct run *run, const struct stored_stream *stored)
{
    const char *event = stored->event + (text_starts_with(stored->event, "cpu-") ? strlen("cpu-") : 0);
    const char *modifiers = strchrnul(event, ':');
    return stored->kind == STREAM_CPU && stored->unit == WEIGHT_EVENTS && text_starts_with(event, "cycles") &&
           event + strlen("cycles") == modifiers && (!strchr(modifiers, 'k') || strchr(modifiers, 'u')) &&
           usage_cpu_ns(&run->usage) != UNMEASURED;
}

bool stream_matches(const struct run *run, const struct stored_stream *stored,
                    const struct stream_query *query)
{
    return stored->kind < STREAM_KINDS && (!query->kind || stored->kind == stream_kind_named(query->kind)) &&
           (!query->event || text_equal(stored->event, query->event)) &&
           (!query->cpu_time || has_cycles_as_time(run, stored) ||
            (stored->kind == STREAM_CPU && stored->unit == WEIGHT_NS));
}

const struct stored_stream *run_stream(const struct run *run, const struct stream_query *query)
{
    const struct stored_stream *found = NULL;
    size_t skip = query->skip;
    VEC_EACH (stored, &run->profile.streams) {
        if (!stream_matches(run, stored, query))
            continue;
        if (skip)
            skip--;
        else if (!found || (found->kind != STREAM_CPU && stored->kind == STREAM_CPU))
            found = stored;
    }
    return found;
}

struct stream_query stream_query_for(const struct run *run, const struct stored_stream *stored)
{
    struct stream_query query = {stored->kind < STREAM_KINDS ? stream_kinds[stored->kind].name : "",
                                 stored->event};
    for (const struct stored_stream *earlier = run->profile.streams.items; earlier < stored; earlier++)
        query.skip += stream_matches(run, earlier, &query);
    return query;
}

bool stream_query_failed(const struct stream_query *query, const struct run *const *runs, size_t run_count,
                         struct error *err)
{
    enum stream_kind kind = query->kind ? stream_kind_named(query->kind) : STREAM_CPU;
    struct string_pool seen = {0};
    struct buffer present = {0};
    for (size_t i = 0; i < run_count; i++) {
        VEC_EACH (stored, &runs[i]->profile.streams) {
            char *name =
                xformat("%s (%s)", stored->event,
                        stored->kind < STREAM_KINDS ? stream_kinds[stored->kind].name : "of a newer assay");
            size_t known = seen.strings.count;
            if (string_pool_add(&seen, name, strlen(name)) == known)
                buffer_printf(&present, "%s%s", known ? ", " : "", name);
            free(name);
        }
    }
    const struct stream_kind_info *wanted = &stream_kinds[kind < STREAM_KINDS ? kind : STREAM_CPU];
    if (!present.size)
        error_set(err, "no samples were recorded; record again with %s", wanted->option);
    else if (query->event)
        error_set(err, "there are no samples of %s%s%s, only of %s", query->event,
                  query->kind ? " of kind " : "", query->kind ? query->kind : "", present.data);
    else
        error_set(err, "there are no samples of %s, only of %s; record again with %s", wanted->quantity,
                  present.data, wanted->option);
    string_pool_free(&seen);
    buffer_free(&present);
    return false;
}

void stream_count_sample(struct stream *stream, const struct stored_sample *sample)
{
    stream->lightest = stream->all.samples ? MIN(stream->lightest, sample->weight) : sample->weight;
    stream->heaviest = MAX(stream->heaviest, sample->weight);
    tally_add(&stream->all, (struct tally){1, sample->weight});
    for (size_t i = 0; sample->flags && i < STACK_FLAWS; i++)
        stream->flawed[i] += (sample->flags & stack_flaws[i].flag) != 0;
}

static void add_note(struct stream *stream, char *note)
{
    VEC_EACH (other, &stream->notes)
        if (text_equal(*other, note))
            return;
    VEC_PUSH(&stream->notes, note);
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

/* Weights are multiplied by `scale`. */
static struct stream walk(const struct run *run, const struct stored_stream *stored, double scale,
                          stored_sample_visitor *visit, void *context)
{
    struct stream stream = {stored->kind,
                            stored->unit,
                            stored->event,
                            .user_only = stored->kind == STREAM_CPU && !stored->kernel &&
                                         text_equal(stored->source, "perf"),
                            .is_simulated = text_equal(stored->source, SIMULATED_SOURCE),
                            .lost = stored->lost,
                            .throttled = stored->throttled,
                            .throttled_ns = stored->throttled_ns};
    struct stack_table table = {0};
    VEC_PUSH(&table.frames, {FRAME_UNKNOWN});
    VEC_PUSH(&table.stacks, {0});
    struct sample_block block = {0};
    uint64_t seen = 0;
    VEC_EACH (packed, &stored->blocks) {
        if (!stored_block_unpack(packed, &block)) {
            add_note(&stream,
                     "some samples are left out: their records are malformed, or expand beyond the limit");
            continue;
        }
        extend_table(&table, &block);
        seen += block.samples.count;
        VEC_EACH (sample, &block.samples) {
            const struct process *process = run_process_at(run, sample->pid, sample->t);
            stream.lost += !process;
            if (!process || !run_selects_at(run, process, sample->t))
                continue;
            if (sample->stack >= table.stacks.count)
                *sample = (struct stored_sample){sample->t, sample->weight, sample->pid, sample->tid,
                                                 0,         SAMPLE_BROKEN};
            if (scale != 1)
                sample->weight = (uint64_t)MIN((double)sample->weight * scale, (double)INT64_MAX);
            stream_count_sample(&stream, sample);
            if (visit)
                visit(context, &table, sample, process);
        }
    }
    stream.lost += stored->samples > seen ? stored->samples - seen : 0;
    sample_block_free(&block);
    VEC_FREE(&table.frames);
    VEC_FREE(&table.stacks);
    /* So that memory does not grow with the size of the file. */
    if (run->recording)
        file_view_release(&run->recording->file, run->range.offset, run->range.size);
    return stream;
}

/* The sampled cycles get only the time that they cover: not the kernel's if it is excluded, nor that when the
 * event had no counter or was paused, nor that of lost samples. */
static double ns_for_each_cycle(const struct run *run, const struct stored_stream *stored)
{
    struct stream cycles = walk(run, stored, 1, NULL, NULL);
    stream_free(&cycles);
    uint64_t cpu_ns = usage_cpu_ns(&run->usage), counted_ns = MIN(cpu_ns, stored->running_ns);
    if (!cycles.all.weight || !cpu_ns)
        return 0;
    counted_ns -= stored->throttled_ns == UNMEASURED ? 0 : MIN(counted_ns, stored->throttled_ns);
    double in_scope = stored->kernel ? 1 : (double)run->usage.of[USAGE_USER_NS] / (double)cpu_ns;
    double kept = (double)cycles.all.samples / ((double)cycles.all.samples + (double)cycles.lost);
    return (double)counted_ns * in_scope * kept / (double)cycles.all.weight;
}

struct stream stream_read(const struct run *run, const struct stored_stream *stored,
                          stored_sample_visitor *visit, void *context)
{
    bool of_cycles = has_cycles_as_time(run, stored), whole_tree = true;
    struct stream stream = walk(run, stored, of_cycles ? ns_for_each_cycle(run, stored) : 1, visit, context);
    if (of_cycles)
        stream.unit = WEIGHT_NS;
    VEC_EACH (process, &run->processes)
        whole_tree &= (*process)->selected;
    uint64_t cpu_ns = usage_cpu_ns(&run->usage);
    /* The recorder's figure is for the whole tree, so a selection needs its own. */
    if (whole_tree && !of_cycles)
        stream.unsampled_ns = stream.unit == WEIGHT_NS ? stored->unsampled_ns : UNMEASURED;
    else if (stream_is_cpu_time(&stream) && cpu_ns != UNMEASURED)
        stream.unsampled_ns = cpu_ns - MIN(cpu_ns, stream.all.weight);
    else
        stream.unsampled_ns = UNMEASURED;
    VEC_EACH (note, &stored->notes)
        add_note(&stream, *note);
    VEC_EACH (note, &stored->end_notes)
        add_note(&stream, *note);
    VEC_EACH (process, &run->processes) {
        const char *reason = unavailable_reason(&(*process)->unavailable, "profile");
        if (reason && stored->kind == STREAM_CPU)
            add_note(&stream, (char *)reason);
    }
    return stream;
}

static uint64_t sum_if_known(uint64_t a, uint64_t b)
{
    return a == UNMEASURED || b == UNMEASURED ? UNMEASURED : a + b;
}

void stream_add_losses(struct stream *sum, const struct stream *part)
{
    sum->lost += part->lost;
    sum->throttled += part->throttled;
    sum->throttled_ns = sum_if_known(sum->throttled_ns, part->throttled ? part->throttled_ns : 0);
    sum->unsampled_ns = sum_if_known(sum->unsampled_ns, part->unsampled_ns);
    VEC_EACH (note, &part->notes)
        add_note(sum, *note);
}

void stream_free(struct stream *stream)
{
    VEC_FREE(&stream->notes);
}
