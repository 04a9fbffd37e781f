/* Writes a run from outside: the opening records, samples as they come, and the counts at the end. */
#include "launcher/background/recorder.h"

#include "common/base/clock.h"
#include "common/base/install.h"
#include "launcher/background/analyzer_call.h"
#include "launcher/background/counting.h"
#include "launcher/background/process_records.h"
#include "launcher/session/records.h"

#include <fcntl.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#define TICK_NS (100 * NS_PER_MS)

/* The samples of one event. */
struct stream {
    struct recorder *recorder;
    struct collector *collector;
    struct perf_source *source;
};

struct recorder {
    const struct recorder_plan *plan;
    struct wire_writer writer;
    struct process_records processes;
    struct counting *counting;
    struct stream *streams; /* one for each sampled event */
    int samples_fd;         /* readable when any stream is */
    uint64_t sample_count;
};

/* An idle CPU, and a task in the last moment of its exit, are no process. */
static bool admit_record(void *context, const struct perf_event_header *record)
{
    struct stream *stream = context;
    struct recorder *recorder = stream->recorder;
    if (record->type == PERF_RECORD_SAMPLE && *(const pid_t *)(record + 1) <= 0)
        return false;
    recorder->sample_count += record->type == PERF_RECORD_SAMPLE;
    process_records_take(&recorder->processes, record, stream == recorder->streams);
    return true;
}

static bool open_stream(struct recorder *recorder, uint32_t index, struct error *err)
{
    const struct scope *scope = recorder->plan->scope;
    struct stream *stream = &recorder->streams[index];
    *stream = (struct stream){recorder, collector_new(&recorder->writer, recorder->processes.objects, index)};
    struct perf_settings settings = recorder->plan->sampling;
    settings.event = &recorder->plan->sampled->items[index];
    settings.admit = admit_record;
    settings.admit_context = stream;
    stream->source =
        perf_source_open(stream->collector, &settings, scope->targets.items, scope->targets.count, err);
    if (!stream->source)
        return fail(err, "cannot sample %s: %s", settings.event->name, err->message);
    /* If this fails, the tick still drains it. */
    epoll_ctl(recorder->samples_fd, EPOLL_CTL_ADD, perf_source_fd(stream->source),
              &(struct epoll_event){.events = EPOLLIN});
    return true;
}

static bool is_of_command(const struct scope *scope)
{
    return scope->targets.items[0].from_exec;
}

static void write_start(struct recorder *recorder, uint64_t t)
{
    const struct recorder_plan *plan = recorder->plan;
    struct packer *p = wire_begin(&recorder->writer, "start");
    pack_u64(p, "t", t);
    if (is_of_command(plan->scope))
        pack_u64(p, "pid", (uint64_t)plan->scope->pids.items[0]);
    wire_end(&recorder->writer);
    records_unavailable(&recorder->writer, "shim",
                        "only 'assay run' preloads it, for GC figures and each process's usage");
    if (!is_of_command(plan->scope))
        records_unavailable(&recorder->writer, "tree_rss_bytes",
                            "this kind of recording does not measure it");
    VEC_EACH (pid, &plan->scope->pids) {
        if (is_of_command(plan->scope))
            process_records_expect(&recorder->processes, *pid, plan->command, t);
        else
            process_records_attach(&recorder->processes, *pid, t);
    }
}

static bool flush(struct recorder *recorder, struct error *err)
{
    return wire_flush(&recorder->writer) ||
           fail(err, "cannot write the recording: %s", strerror(recorder->writer.failure));
}

struct recorder *recorder_start(const struct recorder_plan *plan, struct error *err)
{
    struct recorder *recorder = xcalloc(1, sizeof *recorder);
    recorder->plan = plan;
    recorder->streams = xcalloc(plan->sampled->count, sizeof *recorder->streams);
    recorder->samples_fd = epoll_create1(EPOLL_CLOEXEC);
    wire_writer_init(&recorder->writer, plan->output_fd);
    recorder->processes = (struct process_records){&recorder->writer, object_table_new(&recorder->writer)};
    /* The environment of a process that was running already is not this one's. */
    char *const nothing[] = {NULL};
    records_open_run(&recorder->writer, plan->options, plan->command ? plan->command : nothing,
                     is_of_command(plan->scope) ? environ : nothing);
    recorder->counting = counting_open(plan->scope, plan->counted);
    uint64_t start_t = monotonic_ns();
    counting_update(recorder->counting);
    write_start(recorder, start_t);
    bool started = true;
    for (uint32_t i = 0; started && i < plan->sampled->count; i++)
        started = open_stream(recorder, i, err);
    if (started && flush(recorder, err))
        return recorder;
    recorder_free(recorder);
    return NULL;
}

static void write_counts(struct recorder *recorder, int cpu)
{
    const event_list *events = recorder->plan->counted;
    struct packer *p = wire_begin(&recorder->writer, cpu == EVERY_CPU ? "counters" : "cpu");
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
    wire_end(&recorder->writer);
}

static void finish(struct recorder *recorder, const struct watch *watch)
{
    const struct recorder_plan *plan = recorder->plan;
    counting_update(recorder->counting);
    for (size_t i = 0; i < plan->sampled->count; i++) {
        perf_source_close(recorder->streams[i].source);
        recorder->streams[i].source = NULL;
    }
    uint64_t end_t = monotonic_ns();
    bool reaped = is_of_command(plan->scope) && watch->command_ended;
    struct usage usage =
        reaped ? usage_from_rusage(&watch->usage) : process_records_settle(&recorder->processes, end_t);
    if (reaped)
        process_records_reap(&recorder->processes, watch->command, watch->status, &usage, end_t);
    for (size_t i = 0; i < plan->sampled->count; i++)
        collector_finish(recorder->streams[i].collector, UNMEASURED);
    if (plan->counted->count) {
        write_counts(recorder, EVERY_CPU);
        VEC_EACH (target, &plan->scope->targets)
            if (target->cpu >= 0)
                write_counts(recorder, target->cpu);
    }
    records_close_run(&recorder->writer, end_t, reaped ? watch->status : -1, false, &usage);
}

bool recorder_run(struct recorder *recorder, struct watch *watch, struct error *err)
{
    size_t streams = recorder->plan->sampled->count;
    /* Counting alone needs no attention, so it does not disturb the machine. */
    while (watch_wait(watch, recorder->plan->scope, recorder->samples_fd, streams ? TICK_NS : INT64_MAX)) {
        for (size_t i = 0; i < streams; i++)
            perf_source_drain(recorder->streams[i].source);
        wire_flush(&recorder->writer);
    }
    finish(recorder, watch);
    return flush(recorder, err);
}

uint64_t recorder_sample_count(const struct recorder *recorder)
{
    return recorder->sample_count;
}

void recorder_seal(const struct recorder *recorder, const char *path)
{
    char *analyzer = install_path(ANALYZER_PROGRAM);
    struct stat info;
    bool sealable = recorder->plan->sampled->count && access(analyzer, X_OK) == 0 &&
                    fstat(recorder->plan->output_fd, &info) == 0 && S_ISREG(info.st_mode);
    free(analyzer);
    if (!sealable)
        return;
    string_list words = {0};
    VEC_PUSH(&words, xstrdup("seal"));
    for (size_t i = 0; i < recorder->plan->sampled->count; i++)
        VEC_EACH (file, &collector_tasks(recorder->streams[i].collector)->files.files)
            if (file->module && fcntl(file->fd, F_SETFD, 0) == 0)
                VEC_PUSH(&words, xformat("--held-fd=%d", file->fd));
    VEC_PUSH(&words, xstrdup("--"));
    VEC_PUSH(&words, xstrdup(path));
    analyzer_call(&words);
}

void recorder_free(struct recorder *recorder)
{
    if (!recorder)
        return;
    for (size_t i = 0; i < recorder->plan->sampled->count; i++) {
        perf_source_close(recorder->streams[i].source);
        collector_free(recorder->streams[i].collector);
    }
    free(recorder->streams);
    close(recorder->samples_fd);
    counting_close(recorder->counting);
    object_table_free(recorder->processes.objects);
    process_records_free(&recorder->processes);
    wire_writer_free(&recorder->writer);
    free(recorder);
}
