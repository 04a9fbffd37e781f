/* perf record: samples a command, running processes or whole CPUs into a recording. */
#include "common/base/text.h"
#include "launcher/background/recorder.h"
#include "launcher/compat/commands.h"
#include "launcher/compat/perf.h"
#include "launcher/perf/sysfs.h"
#include "launcher/record/output.h"
#include "launcher/supervise/signals.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PERF_RATE_HZ = 4000 };

struct settings {
    struct scope_options scope;
    struct run_options run;
    const char *frequency, *call_graph;
    uint64_t period;
    bool callers, quiet, sample_cpu;
};

#define AT(field) offsetof(struct settings, field)
static const struct option_spec options[] = {
    {'e', "event", OPTION_LIST, AT(run.events), "EVENT,...", "Sample on these, not on CPU time"},
    {'F', "freq", OPTION_TEXT, AT(frequency), "HZ",
     "Take HZ samples a second, or 'max'; the default is 4000"},
    {'c', "count", OPTION_COUNT, AT(period), "N", "Take a sample every N events"},
    {'g', NULL, OPTION_FLAG, AT(callers), NULL, "Record call stacks, with or without frame pointers"},
    {0, "call-graph", OPTION_TEXT, AT(call_graph), "fp|dwarf[,BYTES]",
     "Record call stacks by frame pointers alone, or by unwinding a copy of the stack"},
    {'o', "output", OPTION_TEXT, AT(run.output), "FILE",
     "Write to FILE, not perf.data; the last becomes FILE.old"},
    {0, "sample-cpu", OPTION_FLAG, AT(sample_cpu), NULL, "Have 'perf script' show CPUs, as it does after -a"},
    {'q', "quiet", OPTION_FLAG, AT(quiet), NULL, "Print no summary or warning"},
    {0},
};

static const struct command_spec spec = {
    .name = "assay perf record",
    .operands = "[COMMAND...]",
    .about =
        "Sample, as perf record does. The file is a recording for 'perf report', 'perf script' and the rest "
        "of assay; the real perf cannot read it.",
    .examples =
        "assay perf record -F 999 -g ./bench\nassay perf record -a -e context-switches -o cs.data sleep 5",
    .options = options,
    .shared_options = perf_scope_specs,
    .shared_offset = AT(scope),
    .options_come_first = true,
};

struct job {
    struct settings *settings;
    struct recorder_plan plan;
    event_list sampled;
    struct watch watch;
};

static bool settle_rate(const struct settings *settings, struct perf_settings *sampling, struct error *err)
{
    sampling->period = settings->period;
    sampling->rate_hz = settings->period ? 0 : PERF_RATE_HZ;
    if (!settings->frequency)
        return true;
    if (settings->period)
        return fail(err, "-F and -c cannot go together");
    /* The kernel's own limit brings this down. */
    const char *rate = text_equal(settings->frequency, "max") ? "100000" : settings->frequency;
    return (text_to_u64(rate, &sampling->rate_hz) && sampling->rate_hz > 0) ||
           fail(err, "-F needs a rate in Hz, not '%s'", rate);
}

static bool settle_stacks(const struct settings *settings, struct perf_settings *sampling, struct error *err)
{
    const char *method = settings->call_graph ? settings->call_graph : settings->callers ? "dwarf" : "no";
    uint64_t bytes = text_equal(method, "dwarf") ? DEFAULT_STACK_BYTES : 0;
    sampling->innermost_only = text_equal(method, "no");
    if (text_starts_with(method, "dwarf,") && (!text_to_u64(strchr(method, ',') + 1, &bytes) || !bytes))
        return fail(err, "--call-graph %s: the size must be a number of bytes", method);
    sampling->stack_bytes = bytes < MAX_PROFILE_STACK_BYTES ? (uint32_t)bytes : MAX_PROFILE_STACK_BYTES;
    return bytes || sampling->innermost_only || text_equal(method, "fp") ||
           fail(err, "--call-graph takes fp or dwarf, not '%s'", method);
}

/* As in perf, the clock takes the place of cycles on a machine that cannot count them. */
static bool settle_events(const struct settings *settings, event_list *events, struct error *err)
{
    VEC_EACH (list, &settings->run.events)
        if (!events_parse(*list, SYSFS_ROOT, events, err))
            return false;
    VEC_EACH (event, events) {
        struct perf_event_attr *attr = event->parts;
        if (event->part_count && attr->type == PERF_TYPE_HARDWARE &&
            attr->config == PERF_COUNT_HW_CPU_CYCLES && !sysfs_has_core_pmu(SYSFS_ROOT)) {
            *attr = (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                             .config = PERF_COUNT_SW_CPU_CLOCK,
                                             .exclude_user = attr->exclude_user,
                                             .exclude_kernel = attr->exclude_kernel};
            char *clock = xformat("cpu-clock%s", strchrnul(event->name, ':'));
            if (!settings->quiet)
                warn_user("this machine has no hardware counters, so %s is sampled in place of %s", clock,
                          event->name);
            free(event->name);
            event->name = clock;
        }
    }
    return events->count || events_parse("cpu-clock", SYSFS_ROOT, events, err);
}

static bool settle(struct job *job, const struct operands *command, struct error *err)
{
    struct settings *settings = job->settings;
    if (text_equal(settings->run.output, "-"))
        return fail(err, "-o - is not supported: name a file");
    if (!perf_settle_scope(&settings->scope, command, err) ||
        !settle_rate(settings, &job->plan.sampling, err) ||
        !settle_stacks(settings, &job->plan.sampling, err))
        return false;
    if (job->plan.sampling.innermost_only)
        VEC_PUSH(&settings->run.meta, "perf.flat=true");
    job->plan.sampling.with_cpu = true;
    if (settings->sample_cpu || settings->scope.all_cpus || settings->scope.cpus)
        VEC_PUSH(&settings->run.meta, "perf.cpus=true");
    job->plan.command = command->words.count ? command->words.items : NULL;
    return settle_events(settings, &job->sampled, err);
}

/* Sets `old` to where the file went, if it did. The caller frees it. */
static bool keep_previous(const char *path, char **old, struct error *err)
{
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode) || info.st_size == 0)
        return true;
    *old = xformat("%s.old", path);
    if (rename(path, *old) == 0)
        return true;
    error_set(err, "cannot rename %s to %s: %s", path, *old, strerror(errno));
    free(*old);
    return false;
}

static void summarise(const struct recorder *recorder, const char *path)
{
    struct stat info;
    if (stat(path, &info) == 0)
        fprintf(stderr, "[ perf record: Captured and wrote %.3f MB %s (%" PRIu64 " samples) ]\n",
                (double)info.st_size / (1 << 20), path, recorder_sample_count(recorder));
}

static bool record_scope(struct job *job, struct error *err)
{
    const struct run_options *run = &job->settings->run;
    struct run_output output;
    char *old = NULL;
    if (!command_output_check(run->output, job->plan.command, OUTPUT_UNCHECKED, err) ||
        !keep_previous(run->output, &old, err))
        return false;
    bool opened = run_output_open(&output, run, "perf", err);
    job->plan.output = &output;
    struct recorder *recorder = opened ? recorder_start(&job->plan, err) : NULL;
    bool began = recorder && watch_release_command(&job->watch, err);
    run_output_drop_earlier(&output);
    bool whole = began && recorder_run(recorder, &job->watch, err) && recorder_seal(recorder, err);
    if (whole && !job->settings->quiet)
        summarise(recorder, output.path);
    recorder_free(recorder);
    job->plan.output = NULL;
    run_output_close(&output, began);
    if (old && !began)
        rename(old, run->output);
    free(old);
    return whole;
}

static bool record(struct job *job, struct error *err)
{
    struct scope scope;
    bool recorded = watch_open(&job->watch, err) &&
                    (!job->plan.command || watch_hold_command(&job->watch, job->plan.command, err));
    if (recorded) {
        job->plan.scope = &scope;
        recorded =
            scope_open(&scope, &job->settings->scope, job->watch.command, err) && record_scope(job, err);
        job->plan.scope = NULL;
        scope_close(&scope);
    }
    watch_end_command(&job->watch);
    watch_close(&job->watch);
    return recorded;
}

int perf_record_main(int argc, char **argv)
{
    struct settings settings = {.run = {.output = "perf.data", .force = true, .no_shim = true}};
    struct job job = {&settings,
                      {.options = &settings.run, .counted = &(event_list){0}, .sampled = &job.sampled}};
    struct operands operands;
    struct error err;
    int status;
    if (perf_read_options(&spec, argc, argv, &settings, &operands, &status))
        status = !settle(&job, &operands, &err) ? error_report(&err, PERF_USAGE)
                 : !record(&job, &err)          ? error_report(&err, PERF_FAILED)
                                                : STATUS_DONE;
    events_free(&job.sampled);
    VEC_FREE(&settings.run.meta);
    options_free(&spec, &settings, &operands);
    if (status == STATUS_DONE && (job.watch.signal || WIFSIGNALED(job.watch.status)))
        signals_die_of(job.watch.signal ? job.watch.signal : WTERMSIG(job.watch.status));
    return status == STATUS_DONE ? WEXITSTATUS(job.watch.status) : status;
}
