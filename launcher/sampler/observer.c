/* Chooses how a run is sampled: by perf events where they open, and else by the shim's timers. */
#include "launcher/sampler/observer.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "launcher/sampler/alloc_observer.h"
#include "launcher/sampler/perf_source.h"
#include "launcher/sampler/timer_source.h"
#include "launcher/sampler/wait_observer.h"
#include "launcher/session/session.h"

struct sampling {
    struct session *session;
    struct collector *collector;
    event_list events;
    struct perf_source *perf; /* while it samples */
    bool by_timers;
    bool with_interpreters; /* which the shim samples, whatever samples the rest */
    uint64_t polled_t;
    struct perf_settings settings;
    bool of_whole_run; /* so the run's CPU time is what there was to sample */
};

static struct sampling *sampling_new(struct session *session, uint32_t stream, struct perf_settings settings)
{
    struct sampling *sampling = xcalloc(1, sizeof *sampling);
    *sampling = (struct sampling){session, collector_new(&session->writer, session->objects, stream),
                                  .settings = settings};
    return sampling;
}

static bool open_source(struct sampling *sampling, const struct counter_target *targets, size_t target_count,
                        struct error *err)
{
    sampling->perf = perf_source_open(sampling->collector, &sampling->settings, targets, target_count, err);
    if (sampling->perf)
        session_watch(sampling->session, perf_source_fd(sampling->perf));
    return sampling->perf != NULL;
}

static bool open_perf(struct sampling *sampling, const char *event, struct error *err)
{
    events_free(&sampling->events);
    if (!events_parse(event, SYSFS_ROOT, &sampling->events, err))
        return false;
    sampling->settings.event = sampling->events.items;
    /* The events are the launcher's own, but count nothing until its child executes the command. */
    const struct counter_target self = {.cpu = -1, .inherit = INHERIT_ALL, .from_exec = true};
    return open_source(sampling, &self, 1, err);
}

static void start_timers(struct sampling *sampling, const struct error *why)
{
    const struct perf_settings *settings = &sampling->settings;
    struct channel_settings *shim = &sampling->session->shared->settings;
    sampling->by_timers = true;
    shim->timer_period_ns = (uint32_t)(NS_PER_SECOND / settings->rate_hz);
    shim->timer_stack_bytes = settings->stack_bytes;
    collector_note(sampling->collector, "sampled by CPU-time timers, because %s", why->message);
    collector_note(sampling->collector,
                   "timers miss static programs, and count time in the kernel as the caller's");
    collector_begin(sampling->collector, &(struct profile_header){.event = "cpu-clock",
                                                                  .source = "timer",
                                                                  .unit = WEIGHT_NS,
                                                                  .rate_hz = settings->rate_hz,
                                                                  .stack_bytes = settings->stack_bytes});
}

/* Timers stand in only for an event that means time. Any other would be a different profile. */
static bool start(struct sampling *sampling, struct error *err)
{
    const char *event = sampling->session->options->profile_event;
    if (event ? open_perf(sampling, event, err)
              : open_perf(sampling, "cycles", err) || open_perf(sampling, "cpu-clock", err))
        return true;
    if (event && !text_starts_with(event, "cpu-clock") && !text_starts_with(event, "task-clock"))
        return fail(err, "cannot sample %s: %s", event, err->message);
    if (!sampling->session->shared)
        return fail(err, "%s; and without the shim there are no timers to sample by", err->message);
    start_timers(sampling, err);
    return true;
}

/* Interpreters' threads are sampled at times, so their samples can stand in only for an event that is one. */
static const char *why_interpreters_are_unread(const struct sampling *sampling)
{
    const char *event = sampling->session->options->profile_event;
    if (!sampling->session->shared)
        return "its own frames are read by the shim, which this run has not";
    if (event && sampling->perf && !event_is_clock(sampling->settings.event->parts) &&
        !text_equal(event, "cycles"))
        return "its own frames are read only when time or cycles are sampled";
    return NULL;
}

static void start_interpreters(struct sampling *sampling)
{
    struct interpreters *interpreters = collector_interpreters(sampling->collector);
    if (sampling->session->options->profile_native ||
        (interpreters->why_unread = why_interpreters_are_unread(sampling)))
        return;
    interpreters->why_unread = "its own frames are read by the shim, which it did not load";
    interpreters->beside_perf = sampling->perf != NULL;
    sampling->with_interpreters = true;
    struct channel_settings *shim = &sampling->session->shared->settings;
    shim->interpreter_period_ns = (uint32_t)(NS_PER_SECOND / sampling->settings.rate_hz);
    shim->timer_stack_bytes = sampling->settings.stack_bytes;
    /* It costs several percent on a virtual machine, so only a rate that was asked for gets it. */
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    shim->interpreter_fast_clock =
        sampling->perf && *sampling->session->options->profile && shim->interpreter_period_ns < tick.tv_nsec;
}

static void release(struct sampling *sampling)
{
    collector_free(sampling->collector);
    events_free(&sampling->events);
    free(sampling);
}

/* Each attaches an observer of its own if the options ask for its kind. Those come before this one, and so
 * finish first. */
static void (*const other_kinds[])(struct session *session,
                                   struct collector *first) = {wait_observer_attach, alloc_observer_attach};

static void *prepare(struct session *session)
{
    const struct run_options *options = session->options;
    if (!run_options_need_sampler(options))
        return NULL;
    struct sampling *sampling = sampling_new(session, 0, perf_settings_of(options));
    sampling->of_whole_run = true;
    sampling->settings.pausable = session->shared && !options->profile_native;
    struct error err;
    if (options->profile && start(sampling, &err))
        start_interpreters(sampling);
    else if (options->profile)
        session_unavailable(session, "profile", "%s", err.message);
    size_t observers = session->observers.count;
    for (size_t i = 0; i < COUNT_OF(other_kinds); i++)
        other_kinds[i](session, sampling->collector);
    /* Unless this is 0, runtimes name their compiled code, and regions are timed one by one. */
    bool is_sampled = sampling->perf || sampling->by_timers || session->observers.count > observers;
    if (session->shared)
        session->shared->settings.profile_hz =
            is_sampled ? run_options_profile_hz(options) ?: DEFAULT_RATE_HZ : 0;
    return sampling;
}

/* A sample that waits in the shim's ring must come before the kernel's news that its process has gone. The
 * ring has just been read, so whatever is in it came since the last turn. */
static uint64_t drain_limit(struct sampling *sampling)
{
    uint64_t last_t = sampling->polled_t;
    sampling->polled_t = monotonic_ns();
    struct channel_memory *shared = sampling->session->shared;
    bool waiting = collector_interpreters(sampling->collector)->announced && shared->head != shared->tail;
    return waiting ? last_t : sampling->polled_t;
}

static void poll_samples(void *state)
{
    struct sampling *sampling = state;
    if (!sampling->perf) {
        collector_tick(sampling->collector);
        return;
    }
    perf_source_drain(sampling->perf, drain_limit(sampling));
    struct interpreters *interpreters = collector_interpreters(sampling->collector);
    interpreters->perf_paused = perf_source_pause(
        sampling->perf, interpreters_sample_everything(interpreters, collector_tasks(sampling->collector),
                                                       sampling->polled_t));
}

static bool take_from_timers(struct sampling *sampling, const char *type, const wire_value *body)
{
    if (sampling->by_timers)
        return timer_source_deliver(sampling->collector, type, body);
    if (!sampling->with_interpreters ||
        !(text_equal(type, "timer_sample") || text_equal(type, "interpreter")))
        return false;
    uint64_t t = wire_u64(body, "t", 0);
    if (sampling->perf && t <= monotonic_ns())
        perf_source_catch_up(sampling->perf, t);
    return timer_source_deliver(sampling->collector, type, body);
}

static bool take_message(void *state, const char *type, const wire_value *body)
{
    struct sampling *sampling = state;
    if (!text_equal(type, "jit_file"))
        return take_from_timers(sampling, type, body);
    char *path = wire_string(body, "path");
    if (path)
        jit_files_add(&collector_tasks(sampling->collector)->jit, (uint32_t)wire_u64(body, "pid", 0), path,
                      wire_bool(body, "remove"), NULL);
    free(path);
    return true;
}

static void stop(void *state)
{
    struct sampling *sampling = state;
    if (sampling->perf)
        session_unwatch(sampling->session, perf_source_fd(sampling->perf));
    perf_source_close(sampling->perf);
    sampling->perf = NULL;
}

static void finish(void *state)
{
    struct sampling *sampling = state;
    struct session *session = sampling->session;
    if (sampling->by_timers || sampling->with_interpreters)
        collector_count_lost(sampling->collector, session->shared->samples_lost);
    const uint64_t *usage = session->outcome->usage.of;
    collector_finish(sampling->collector,
                     sampling->of_whole_run ? usage[USAGE_USER_NS] + usage[USAGE_SYS_NS] : UNMEASURED);
    collector_hold_files(sampling->collector, session);
    release(sampling);
}

const struct observer sampling_observer = {
    .prepare = prepare,
    .poll = poll_samples,
    .message = take_message,
    .stop = stop,
    .finish = finish,
};

bool sampling_attach(struct session *session, uint32_t stream, const struct perf_settings *settings,
                     const struct counter_target *targets, size_t target_count, struct error *err)
{
    struct sampling *sampling = sampling_new(session, stream, *settings);
    if (!open_source(sampling, targets, target_count, err)) {
        release(sampling);
        return fail(err, "cannot sample %s: %s", settings->event->name, err->message);
    }
    collector_interpreters(sampling->collector)->why_unread =
        "its own frames are read only under 'assay run' and 'assay bench'";
    session_attach(session, &sampling_observer, sampling);
    return true;
}
