/* Tells the shims to sample allocations, and notes beside the samples what they cannot show. */
#include "launcher/sampler/alloc_observer.h"

#include "common/base/text.h"
#include "common/wire/heap.h"
#include "launcher/sampler/alloc_coverage.h"
#include "launcher/sampler/alloc_source.h"
#include "launcher/sampler/perf_source.h"
#include "launcher/session/session.h"

#include <inttypes.h>
#include <sys/param.h>

#define UNAVAILABLE_KEY "profile_alloc"
enum { PAGE_BYTES = 4096 };

struct allocations {
    struct session *session;
    struct alloc_source source;
    struct alloc_coverage coverage;
    size_t ring_bytes, ready_bytes;
};

/* The first to touch a page of the ring pays for it, which would double the cost of a deep stack. */
static void ready_ring(struct allocations *allocations)
{
    const struct channel_memory *shared = allocations->session->shared;
    uint64_t wanted = MIN(4 * MIN(shared->head, allocations->ring_bytes), allocations->ring_bytes);
    for (; allocations->ready_bytes < wanted; allocations->ready_bytes += PAGE_BYTES)
        (void)*(const volatile char *)(shared->ring + allocations->ready_bytes);
}

static void poll_heap(void *state)
{
    struct allocations *allocations = state;
    struct alloc_source *source = &allocations->source;
    ready_ring(allocations);
    collector_tick(source->allocated);
    live_heap_sweep(&source->heap);
    allocations->session->shared->allocated_bytes = source->allocated_bytes;
    allocations->session->shared->peak_bytes = source->heap.peak_bytes;
}

static bool take_message(void *state, const char *type, const wire_value *body)
{
    struct allocations *allocations = state;
    alloc_coverage_message(&allocations->coverage, type, body);
    return alloc_source_deliver(&allocations->source, type, body);
}

static void loading(void *state, pid_t pid, uint64_t t, uint64_t object, const char *path)
{
    (void)pid, (void)t, (void)object;
    alloc_coverage_loading(&((struct allocations *)state)->coverage, path);
}

static void note_losses(struct allocations *allocations)
{
    const struct channel_memory *shared = allocations->session->shared;
    string_list *notes = &allocations->coverage.notes;
    if (allocations->source.unplaced_bytes)
        string_list_add(notes, "%s is counted as [unknown]: the program outran the recorder",
                        human_bytes((double)allocations->source.unplaced_bytes).text);
    if (shared->heap_events_lost)
        string_list_add(notes,
                        "the peak may be wrong: the recorder fell behind, and missed %" PRIu64 " changes",
                        (uint64_t)shared->heap_events_lost);
    if (shared->blocks_unfollowed)
        string_list_add(notes,
                        "the peak is too low: there was no room to follow %" PRIu64
                        " sampled blocks; give --profile-alloc more bytes",
                        (uint64_t)shared->blocks_unfollowed);
}

static void finish_stream(struct allocations *allocations, struct collector *collector)
{
    string_list_extend(&collector_interpreters(collector)->notes, &allocations->coverage.notes);
    collector_finish(collector, UNMEASURED);
    collector_hold_files(collector, allocations->session);
    collector_free(collector);
}

static void finish(void *state)
{
    struct allocations *allocations = state;
    struct session *session = allocations->session;
    struct alloc_source *source = &allocations->source;
    const string_list *notes = &allocations->coverage.notes;
    if (session->program)
        alloc_coverage_loading(&allocations->coverage, session->program);
    alloc_coverage_finish(&allocations->coverage);
    alloc_source_close(source);
    /* Nothing seen is a result only if nothing was out of sight. */
    if (!notes->count && allocations->coverage.sampled.strings.count)
        alloc_source_begin(source);
    if (!source->has_begun)
        session_unavailable(session, UNAVAILABLE_KEY, "%s",
                            notes->count ? notes->items[0] : "no program loaded assay's library");
    note_losses(allocations);
    finish_stream(allocations, source->allocated);
    finish_stream(allocations, source->peak);
    alloc_coverage_free(&allocations->coverage);
    free(allocations);
}

static const struct observer alloc_observer = {
    .poll = poll_heap, .message = take_message, .loading = loading, .finish = finish};

void alloc_observer_attach(struct session *session, struct collector *first)
{
    const struct run_options *options = session->options;
    if (!options->profile_alloc)
        return;
    if (!session->shared) {
        session_unavailable(session, UNAVAILABLE_KEY,
                            "allocations are seen by the shim, which this run has not");
        return;
    }
    struct channel_settings *shim = &session->shared->settings;
    shim->alloc_period_bytes = run_options_alloc_period_bytes(options);
    shim->alloc_interpreters = !options->profile_native;
    shim->timer_stack_bytes = perf_settings_of(options).stack_bytes;
    struct allocations *allocations = xcalloc(1, sizeof *allocations);
    allocations->session = session;
    allocations->ring_bytes = shim->ring_bytes;
    allocations->source = (struct alloc_source){
        collector_beside(first),
        collector_beside(first),
        {"allocated-bytes", "malloc", STREAM_ALLOC, WEIGHT_BYTES, .period = shim->alloc_period_bytes,
         .stack_bytes = shim->timer_stack_bytes},
    };
    session_attach(session, &alloc_observer, allocations);
}
