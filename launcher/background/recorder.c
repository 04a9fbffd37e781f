/* Writes a run from outside: the opening records, samples as they come, and the counts at the end. */
#include "launcher/background/recorder.h"

#include "common/base/clock.h"
#include "launcher/background/counting.h"
#include "launcher/background/process_records.h"
#include "launcher/record/analyzer.h"
#include "launcher/sampler/observer.h"
#include "launcher/session/records.h"

#define TICK_NS (100 * NS_PER_MS)

struct recorder {
    const struct recorder_plan *plan;
    struct session session;
    struct outcome outcome;
    struct process_records processes;
    struct counting *counting;
    uint64_t sample_count;
};

/* An idle CPU, and a task in the last moment of its exit, are no process. */
static bool admit(struct recorder *recorder, const struct perf_event_header *record, bool follows_tree)
{
    if (record->type == PERF_RECORD_SAMPLE && *(const pid_t *)(record + 1) <= 0)
        return false;
    recorder->sample_count += record->type == PERF_RECORD_SAMPLE;
    process_records_take(&recorder->processes, record, follows_tree);
    return true;
}

static bool admit_first_stream(void *recorder, const struct perf_event_header *record)
{
    return admit(recorder, record, true);
}

static bool admit_other_stream(void *recorder, const struct perf_event_header *record)
{
    return admit(recorder, record, false);
}

static bool is_of_command(const struct scope *scope)
{
    return scope->targets.count && scope->targets.items[0].from_exec;
}

static void write_start(struct recorder *recorder, uint64_t t)
{
    const struct recorder_plan *plan = recorder->plan;
    struct packer *p = wire_begin(&recorder->session.writer, "start");
    pack_u64(p, "t", t);
    if (is_of_command(plan->scope))
        pack_u64(p, "pid", (uint64_t)plan->scope->pids.items[0]);
    wire_end(&recorder->session.writer);
    records_unavailable(&recorder->session.writer, "shim",
                        "only 'assay run' preloads it, for GC figures and each process's usage");
    if (!is_of_command(plan->scope))
        records_unavailable(&recorder->session.writer, "tree_rss_bytes",
                            "this kind of recording does not measure it");
    if (plan->refusal)
        records_unavailable(&recorder->session.writer, plan->options->profile ? "profile" : "counters",
                            plan->refusal);
    VEC_EACH (pid, &plan->scope->pids) {
        if (is_of_command(plan->scope))
            process_records_expect(&recorder->processes, *pid, plan->command, t);
        else
            process_records_attach(&recorder->processes, *pid, t);
    }
}

struct recorder *recorder_start(const struct recorder_plan *plan, struct error *err)
{
    static char *const no_command[] = {NULL};
    struct recorder *recorder = xcalloc(1, sizeof *recorder);
    struct session *session = &recorder->session;
    recorder->plan = plan;
    *session = (struct session){plan->options, plan->command ? plan->command : no_command,
                                .outcome = &recorder->outcome, .log_fd = -1};
    /* The environment of a process that was running already is not this one's. */
    string_list_add_all(&session->environment, is_of_command(plan->scope) ? environ : NULL);
    session_begin(session, plan->output->fd, NULL);
    recorder->processes = (struct process_records){&session->writer, session->objects, plan->descendants};
    recorder->counting = counting_open(plan->scope, plan->counted);
    uint64_t start_t = monotonic_ns();
    counting_update(recorder->counting);
    write_start(recorder, start_t);
    struct perf_settings settings = plan->sampling;
    settings.admit_context = recorder;
    bool started = true;
    for (uint32_t i = 0; started && i < plan->sampled->count; i++) {
        settings.event = &plan->sampled->items[i];
        settings.admit = i == 0 ? admit_first_stream : admit_other_stream;
        started = sampling_attach(session, i, &settings, plan->scope->targets.items,
                                  plan->scope->targets.count, err);
    }
    if (!started && (started = plan->descendants))
        records_unavailable(&session->writer, "profile", err->message);
    if (started && session_flush(session, plan->output->path, err))
        return recorder;
    recorder_free(recorder);
    return NULL;
}

static void write_counts(struct recorder *recorder, int cpu)
{
    const event_list *events = recorder->plan->counted;
    struct packer *p = wire_begin(&recorder->session.writer, cpu == EVERY_CPU ? "counters" : "cpu");
    if (cpu != EVERY_CPU)
        pack_u64(p, "cpu", (uint64_t)cpu);
    pack_map(p, "values");
    for (size_t i = 0; i < events->count; i++) {
        struct reading reading = counting_reading(recorder->counting, i, cpu);
        /* A cgroup that never came to this CPU caused no events there. */
        if (cpu != EVERY_CPU && !reading.reason && !reading.enabled_ns)
            reading.enabled_ns = reading.running_ns = 1;
        if (counting_covers(recorder->counting, i, cpu))
            pack_reading(p, events->items[i].name, &reading);
    }
    wire_end(&recorder->session.writer);
}

static void finish(struct recorder *recorder, const struct watch *watch)
{
    const struct recorder_plan *plan = recorder->plan;
    struct outcome *outcome = &recorder->outcome;
    counting_update(recorder->counting);
    session_stop_observers(&recorder->session);
    uint64_t end_t = monotonic_ns();
    bool reaped = is_of_command(plan->scope) && watch->command_ended;
    outcome->status = reaped ? watch->status : -1;
    outcome->usage =
        reaped ? usage_from_rusage(&watch->usage) : process_records_settle(&recorder->processes, end_t);
    if (reaped)
        records_reaped(&recorder->session.writer, end_t, watch->command, watch->status, &outcome->usage);
    if (plan->counted->count) {
        write_counts(recorder, EVERY_CPU);
        VEC_EACH (target, &plan->scope->targets)
            if (target->cpu >= 0)
                write_counts(recorder, target->cpu);
    }
    session_end(&recorder->session, end_t);
}

bool recorder_run(struct recorder *recorder, struct watch *watch, struct error *err)
{
    const struct recorder_plan *plan = recorder->plan;
    struct session *session = &recorder->session;
    /* Counting alone needs no attention, so it does not disturb the machine. */
    while (watch_wait(watch, plan->scope, session, plan->sampled->count ? TICK_NS : INT64_MAX)) {
        session_poll(session);
        wire_flush(&session->writer);
    }
    finish(recorder, watch);
    return session_flush(session, plan->output->path, err) && run_output_confirm(plan->output, err);
}

uint64_t recorder_sample_count(const struct recorder *recorder)
{
    return recorder->sample_count;
}

bool recorder_seal(const struct recorder *recorder, struct error *err)
{
    const struct recorder_plan *plan = recorder->plan;
    return !plan->sampled->count ||
           analyzer_seal(plan->output, &(struct seal_sources){&recorder->session.held_fds}, err);
}

void recorder_free(struct recorder *recorder)
{
    if (!recorder)
        return;
    session_finish_observers(&recorder->session);
    counting_close(recorder->counting);
    process_records_free(&recorder->processes);
    session_free(&recorder->session);
    free(recorder);
}
