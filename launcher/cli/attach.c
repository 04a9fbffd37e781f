/* assay-background attach PID...: records what runs below those processes, for `suite`. It writes a byte to
 * its standard input, a socket, once it has begun, and ends when that closes. */
#include "launcher/background/recorder.h"
#include "launcher/cli/commands.h"

#include <sys/socket.h>

static const struct command_spec spec = {.name = "assay attach", .options = run_option_specs};

struct job {
    const struct run_options *options;
    struct descendants descendants;
    struct scope scope;
    event_list counted, sampled;
    struct error refusal; /* of the kernel's events */
};

/* Times and memory come from /proc, so they are there even where perf events are not. */
static bool open_scope(struct job *job, struct error *err)
{
    const struct run_options *run = job->options;
    job->scope.cgroup_fd = -1;
    if (run->lean || !scope_add_running(&job->scope, &job->descendants.first, &job->refusal)) {
        job->scope.targets.count = job->scope.pids.count = 0;
        VEC_EACH (pid, &job->descendants.first)
            VEC_PUSH(&job->scope.pids, *pid);
        return true;
    }
    const char *sampled = run->profile_event ? run->profile_event : "cpu-clock";
    return run_options_events(run, &job->counted, err) &&
           (!run->profile || events_parse(sampled, SYSFS_ROOT, &job->sampled, err));
}

static bool record(struct job *job, struct watch *watch, struct error *err)
{
    struct run_output output;
    bool ok = run_output_open(&output, job->options, NULL, err) && open_scope(job, err);
    struct recorder_plan plan = {
        .options = job->options,
        .scope = &job->scope,
        .counted = &job->counted,
        .sampled = &job->sampled,
        .sampling = perf_settings_of(job->options),
        .output = &output,
        .descendants = &job->descendants,
        .refusal = *job->refusal.message ? job->refusal.message : NULL,
    };
    struct recorder *recorder = ok ? recorder_start(&plan, err) : NULL;
    if (recorder)
        send(STDIN_FILENO, "", 1, MSG_NOSIGNAL);
    watch->request_fd = STDIN_FILENO;
    ok = recorder && recorder_run(recorder, watch, err);
    recorder_free(recorder);
    run_output_close(&output, true);
    return ok;
}

static int attach(void *options, const string_list *roots)
{
    struct job job = {options, .scope.cgroup_fd = -1};
    VEC_EACH (root, roots)
        VEC_PUSH(&job.descendants.roots, (pid_t)strtol(*root, NULL, 10));
    descendants_begin(&job.descendants);
    struct error err;
    struct watch watch;
    bool ok = watch_open(&watch, &err) && record(&job, &watch, &err);
    watch_close(&watch);
    scope_close(&job.scope);
    events_free(&job.counted);
    events_free(&job.sampled);
    descendants_free(&job.descendants);
    return ok ? STATUS_DONE : error_report(&err, STATUS_FAILED);
}

int attach_main(int argc, char **argv)
{
    return options_run(&spec, argc, argv, &(struct run_options){0}, attach);
}
