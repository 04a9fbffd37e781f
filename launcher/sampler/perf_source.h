/* Samples with perf_event_open, and feeds a collector in order of time. */
#pragma once

#include "launcher/perf/counters.h"
#include "launcher/sampler/collector.h"
#include "launcher/session/options.h"

enum { DEFAULT_STACK_BYTES = 32 << 10 };

struct perf_settings {
    const struct event *event;
    uint64_t rate_hz, period; /* one of them is 0 */
    uint32_t stack_bytes;     /* 0 leaves only the callers that frame pointers give */
    bool innermost_only;      /* no callers at all */
    bool with_cpu;            /* each sample says where it was taken */
    bool pausable;            /* it takes a second event on each CPU */
    /* If not NULL, sees each record before the collector does, and returns false to drop it. */
    bool (*admit)(void *context, const struct perf_event_header *record);
    void *admit_context;
};

/* The rate and the stack copy that `--profile` and `--profile-stack` ask for. */
struct perf_settings perf_settings_of(const struct run_options *options);

struct perf_source;

/* Starts sampling and writes the profile's header. The targets must inherit and start alike. Leaves out the
 * kernel, shrinks the rings and lowers the rate as far as it must, with a note. A target that has ended is
 * skipped. Returns NULL, with the cause in errno too, and having written nothing, if it cannot sample. */
struct perf_source *perf_source_open(struct collector *collector, const struct perf_settings *settings,
                                     const struct counter_target *targets, size_t target_count,
                                     struct error *err);

/* Readable when a ring is half full. */
int perf_source_fd(const struct perf_source *source);

/* Delivers the records from before `t`, which must have passed. The first is for each time that the source
 * is readable and for each tick; the second makes way for a sample from elsewhere. */
void perf_source_drain(struct perf_source *source, uint64_t t);
void perf_source_catch_up(struct perf_source *source, uint64_t t);

/* Stops or resumes the samples of a `pausable` clock, and returns whether they are now stopped. News of tasks
 * and mappings keeps coming, and a process that is started meanwhile is sampled from its exec. */
bool perf_source_pause(struct perf_source *source, bool paused);

/* Stops sampling, drains, and frees the source, which may be NULL. */
void perf_source_close(struct perf_source *source);
