/* assay start: records running processes or whole CPUs, in a process that stays behind. */
#include "launcher/background/label.h"
#include "launcher/background/output_guard.h"
#include "launcher/background/recorder.h"
#include "launcher/cli/commands.h"
#include "launcher/remote/remote_label.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

struct settings {
    const char *label;
    struct scope_options scope;
    struct run_options run;
};

#define AT(field) offsetof(struct settings, field)
static const struct option_spec options[] = {
    {0, "label", OPTION_TEXT, AT(label), "LABEL", "The name by which 'stop' finds it"},
    {'o', "output", OPTION_TEXT, AT(run.output), "FILE", "Write the recording here; DIR/ gets a fresh name"},
    {'f', "force", OPTION_FLAG, AT(run.force), NULL, "Replace FILE if it exists"},
    {'p', "pid", OPTION_TEXT, AT(scope.pids), "PID,...",
     "Record these processes, their threads, and what they start from now on"},
    {'a', "all-cpus", OPTION_FLAG, AT(scope.all_cpus), NULL, "Record the whole machine, by CPU"},
    {0, "cpu", OPTION_TEXT, AT(scope.cpus), "LIST", "Like -a, for these CPUs alone, as in 0-3,8"},
    {0, "cgroup", OPTION_TEXT, AT(scope.cgroup), "PATH", "Like -a, for the processes of this cgroup alone"},
    {'e', "event", OPTION_LIST, AT(run.events), "EVENT,...", "Count these, by perf's names"},
    {0, "profile", OPTION_OPTIONAL, AT(run.profile), "HZ",
     "Also sample call stacks, 999 times a second or HZ"},
    {0, "profile-event", OPTION_TEXT, AT(run.profile_event), "EVENT",
     "Sample on this event, not on CPU time"},
    {0, "profile-stack", OPTION_COUNT, AT(run.profile_stack_bytes), "BYTES",
     "Stack to copy for a sample; 32768 by default"},
    {0, "name", OPTION_TEXT, AT(run.name), "NAME", "Name the run; by default it has its label"},
    {0, "tag", OPTION_LIST, AT(run.tags), "KEY=VALUE", "Store a tag with the run"},
    {0, "target", OPTION_TEXT, AT(run.target), "URL",
     "Record on ssh://[USER@]HOST[:PORT]; 'stop' brings it back"},
    {0, "sysroot", OPTION_TEXT, AT(run.sysroot), "DIR", "With --target: seal from this copy of its files"},
    {0},
};

static const struct command_spec spec = {
    .name = "assay start",
    .operands = "--label LABEL -o FILE (-p PID | -a)",
    .about = "Record in the background, until 'assay stop', SIGINT, or the end of the processes given to -p. "
             "Returns once recording has begun, and prints the recorder's process id.",
    .examples = "assay start --label server -o server.assay -p \"$(pidof nginx | tr ' ' ,)\" --profile\n"
                "assay start --label machine -o machine.assay -a -e context-switches,page-faults",
    .options = options,
};

struct job {
    struct settings *settings;
    event_list counted, sampled;
    int ready_fd;
    struct label label;
    struct watch watch;
    struct scope scope;
};

static bool plan_events(struct job *job, struct error *err)
{
    const struct run_options *run = &job->settings->run;
    const char *sampled = run->profile_event ? run->profile_event : "cpu-clock";
    return run_options_events(run, &job->counted, err) &&
           (!run->profile || events_parse(sampled, SYSFS_ROOT, &job->sampled, err));
}

static bool plan(struct job *job, const struct operands *operands, struct error *err)
{
    struct settings *settings = job->settings;
    if (operands->words.count)
        return fail(err, "unexpected '%s'; 'assay run' records a command", operands->words.items[0]);
    if (!label_check_name(settings->label, err))
        return false;
    if (!settings->run.output)
        return fail(err, "-o is missing");
    if (!settings->scope.pids && !scope_is_system_wide(&settings->scope))
        return fail(err, "say what to record, with -p or -a");
    settings->run.name = settings->run.name ? settings->run.name : settings->label;
    return scope_options_check(&settings->scope, err) && run_options_check(&settings->run, err) &&
           (settings->run.target || plan_events(job, err));
}

/* Whoever waits for the end of a pipe or a lock that it passed to `start` must not wait for the recorder. */
static void close_inherited(int kept_fd)
{
    pid_list fds = {0};
    list_numbers_in("/proc/self/fd", &fds);
    VEC_EACH (fd, &fds)
        if (*fd > STDERR_FILENO && *fd != kept_fd)
            close(*fd);
    VEC_FREE(&fds);
}

static void detach(int ready_fd)
{
    int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        dup2(null_fd, fd);
    close(null_fd);
    if (chdir("/") != 0 || write(ready_fd, "", 1) != 1)
        warn_user("cannot detach: %s", strerror(errno));
    close(ready_fd);
}

/* Once it has begun, what goes wrong is left for `stop` to report. */
static bool record(struct job *job, struct error *err)
{
    const struct run_options *run = &job->settings->run;
    struct run_output output;
    bool opened = output_guard_open(&output, run, err);
    struct recorder_plan plan = {
        .options = run,
        .scope = &job->scope,
        .counted = &job->counted,
        .sampled = &job->sampled,
        .sampling = perf_settings_of(run),
        .output = &output,
    };
    struct recorder *recorder = opened ? recorder_start(&plan, err) : NULL;
    bool began = recorder;
    if (began) {
        run_output_drop_earlier(&output);
        char *absolute = realpath(output.path, NULL);
        if (absolute) {
            free(output.path);
            output.path = absolute;
        }
        label_note_output(&job->label, output.path);
        detach(job->ready_fd);
        job->watch.request_fd = job->label.request_fd;
        bool whole = recorder_run(recorder, &job->watch, err) && output_guard_check(&output, err) &&
                     recorder_seal(recorder, err);
        label_note_end(&job->label, whole ? NULL : err->message);
    }
    recorder_free(recorder);
    run_output_close(&output, began);
    return began;
}

static int serve(struct job *job)
{
    struct error err;
    setsid();
    signal(SIGPIPE, SIG_IGN);
    close_inherited(job->ready_fd);
    if (!watch_open(&job->watch, &err))
        return error_report(&err, STATUS_FAILED);
    bool began = label_claim(&job->label, job->settings->label, &err);
    if (began) {
        began = scope_open(&job->scope, &job->settings->scope, 0, &err) && record(job, &err);
        if (!began)
            label_remove(&job->label);
        scope_close(&job->scope);
    }
    label_close(&job->label);
    watch_close(&job->watch);
    return began ? STATUS_DONE : error_report(&err, STATUS_FAILED);
}

/* Returns in both processes. */
static int start(struct job *job)
{
    fill_closed_streams(0);
    int ready[2];
    pid_t pid = pipe2(ready, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0) {
        warn_user("cannot start a recorder: %s", strerror(errno));
        return STATUS_FAILED;
    }
    job->ready_fd = ready[1];
    if (pid == 0)
        return serve(job);
    close(ready[1]);
    char byte;
    if (read(ready[0], &byte, 1) == 1) {
        printf("%d\n", pid);
        return STATUS_DONE;
    }
    int status = 0;
    if (waitpid(pid, &status, 0) == pid && WIFSIGNALED(status))
        warn_user("the recorder was killed by signal %d", WTERMSIG(status));
    return STATUS_FAILED;
}

int start_main(int argc, char **argv)
{
    struct settings settings = {.run.no_shim = true};
    struct job job = {.settings = &settings};
    struct operands operands;
    struct error err;
    int status;
    if (options_read(&spec, argc, argv, &settings, &operands, &status))
        status = !plan(&job, &operands, &err) ? options_wrong(&spec, "%s", err.message)
                 : settings.run.target
                     ? remote_label_start(&(struct forwarding){argc, argv, &operands, &settings.run},
                                          settings.label)
                     : start(&job);
    events_free(&job.counted);
    events_free(&job.sampled);
    options_free(&spec, &settings, &operands);
    return status;
}
