/* The course of a run: check everything that can refuse it, prepare the observers, start the command,
 * follow it to its end, and close the recording. Once the command has started, nothing here may fail. */
#include "launcher/record/run.h"

#include "common/base/clock.h"
#include "common/base/output.h"
#include "common/base/text.h"
#include "launcher/record/analyzer.h"
#include "launcher/record/run_loop.h"
#include "launcher/session/objects.h"
#include "launcher/session/records.h"
#include "launcher/supervise/child.h"
#include "launcher/supervise/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define OBSERVER(name) extern const struct observer name;
#include "launcher/observers/observers.def"
#undef OBSERVER
extern const struct observer lean_observer;

static const struct observer *const observers[] = {
#define OBSERVER(name) &(name),
#include "launcher/observers/observers.def"
};

enum { FEW_PROGRAMS = 2, EXEC_PATIENCE_MS = 5000 };
#define CACHE_LASTS_NS (100 * NS_PER_MS)

struct run {
    const struct repeated_run *request;
    struct error *err;
    bool has_signals;
    struct rlimit descriptors; /* as they were; all 0 until they are raised */
    struct session session;
    struct run_output output;
    struct signals signals;
    struct spawn spawn;
    struct run_loop loop;
    struct outcome outcome;
    int input_fd;
    int earlier_fd; /* of the replaced recording: freeing its blocks must wait until the clock has stopped */
    bool exec_failed; /* known only if a recording is being replaced */
};

static jmp_buf out_of_memory;

static void abandon_recording(void)
{
    longjmp(out_of_memory, 1);
}

static void set_variables(struct session *session, const string_list *pairs)
{
    VEC_EACH (pair, pairs) {
        char *name = xmemdup(*pair, strcspn(*pair, "="));
        session_setenv(session, name, *pair + strlen(name) + 1);
        free(name);
    }
}

static bool open_input(struct run *run, const char *path, struct error *err)
{
    struct stat input;
    if ((run->input_fd = open(path, O_RDONLY | O_CLOEXEC)) < 0 || fstat(run->input_fd, &input) != 0)
        return fail(err, "cannot read %s: %s", path, strerror(errno));
    return !S_ISDIR(input.st_mode) || fail(err, "cannot read %s: %s", path, strerror(EISDIR));
}

/* Returns 0, or the status to fail with. The output comes last, so that a mistake replaces no file. */
static int open_run(struct run *run, struct error *err)
{
    struct session *session = &run->session;
    const struct run_options *options = session->options;
    string_list_add_all(&session->environment, environ);
    set_variables(session, &options->env);
    if (!run_options_events(options, &session->events, err) ||
        !run_options_selection(options, &session->selection, err) ||
        (options->input && !open_input(run, options->input, err)))
        return STATUS_NOT_RECORDED;
    if (!(session->program = spawn_find(session->command[0], session_getenv(session, "PATH")))) {
        error_set(err, "cannot run '%s': %s", session->command[0], strerror(errno));
        return errno == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
    }
    if (!output_check_input(options->output, session->program, err) ||
        !output_check_input(options->log, session->program, err))
        return STATUS_NOT_RECORDED;
    if (options->log &&
        (session->log_fd = open(options->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) < 0) {
        error_set(err, "cannot write %s: %s", options->log, strerror(errno));
        return STATUS_NOT_RECORDED;
    }
    if (!run_output_open(&run->output, options,
                         options->name ? options->name : path_base_name(session->command[0]), err))
        return STATUS_NOT_RECORDED;
    signals_take_over(&run->signals);
    run->has_signals = true;
    struct run_cache *cache = run->request->cache;
    session_begin(session, run->output.fd, cache ? &cache->conditions : NULL);
    /* One run of several goes to memory, which has no disk to be full. */
    return cache || session_flush(session, run->output.path, err) ? 0 : STATUS_NOT_RECORDED;
}

static void prepare(struct run *run, const struct observer *extra)
{
    struct session *session = &run->session;
    bool is_bare = session->options->lean || session->options->simulate;
    session->refusal = run->err;
    if (!is_bare)
        session->preloading =
            spawn_preloading(session->program, session->command, session->environment.items);
    process_tree_init(&session->tree);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (run->signals.fd >= 0)
        session_watch(session, run->signals.fd);
    if (is_bare)
        lean_observer.prepare(session);
    for (size_t i = 0; i < COUNT_OF(observers) && !is_bare; i++)
        session_attach(session, observers[i], observers[i]->prepare(session));
    if (extra)
        session_attach(session, extra, extra->prepare(session));
}

static void record_start(struct run *run, uint64_t object, uint64_t floor_bytes)
{
    struct session *session = &run->session;
    static const char *const types[] = {"start", "spawn"};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        struct packer *p =
            records_begin_process(&session->writer, types[i], run->loop.start_t, session->child);
        pack_u64(p, "ppid", (uint64_t)getpid());
        if (i > 0) {
            pack_u64(p, "object", object);
            pack_strings(p, "argv", session->command);
            if (floor_bytes != UNMEASURED)
                pack_u64(p, "rss_floor_bytes", floor_bytes);
        }
        wire_end(&session->writer);
    }
    session_log(session, "started %s as process %d", session->program, session->child);
}

/* UNMEASURED for a lean run by itself, which is forked in any case and has no process's own peak to judge. */
static uint64_t launchers_peak_bytes(const struct run *run)
{
    if (run->request->cache)
        return run->request->cache->launchers_peak_bytes;
    return run->session.options->lean ? UNMEASURED : process_peak_rss_bytes(getpid());
}

/* exec carries the spawner's peak RSS over. After vfork that is the launcher's, which is more than a small
 * static program's own; fork takes longer, but brings along only the pages that the launcher wrote. */
static bool may_be_smaller_than_launcher(const struct run *run, uint64_t launchers_bytes)
{
    const struct session *session = &run->session;
    /* The shim reads a program's own peak. */
    if (session->shared && session->preloading == PRELOADING_CERTAIN)
        return false;
    uint64_t known_bytes = run->request->cache ? run->request->cache->peak_bytes : 0;
    return known_bytes - known_bytes / 8 <= launchers_bytes;
}

/* Gives up the recording that --force replaces, unless the child says that exec failed. */
static void await_exec(struct run *run, const int verdict[2])
{
    close(verdict[1]);
    struct pollfd answer = {.fd = verdict[0], .events = POLLIN};
    run->exec_failed = poll(&answer, 1, EXEC_PATIENCE_MS) > 0 && answer.revents & POLLIN;
    close(verdict[0]);
    if (run->exec_failed)
        return;
    run->earlier_fd = open(run->output.earlier_path, O_PATH | O_CLOEXEC);
    run_output_drop_earlier(&run->output);
}

static bool start(struct run *run, struct error *err)
{
    struct session *session = &run->session;
    uint64_t object = object_table_id(session->objects, session->program, NULL, 0);
    const int *streams = run->request->streams;
    run->spawn = (struct spawn){session->wrapper ? *session->wrapper : session->program,
                                session->wrapper ? session->wrapper : session->command,
                                session->environment.items,
                                {run->input_fd >= 0 ? run->input_fd : streams[0], streams[1], streams[2]},
                                &run->signals};
    int verdict[2];
    bool replacing = run->output.earlier_path && pipe2(verdict, O_CLOEXEC) == 0;
    run->spawn.failure_fd = replacing ? verdict[1] : 0;
    uint64_t floor_bytes = launchers_peak_bytes(run);
    enum spawn_method method = session->hold_child ? SPAWN_HELD : SPAWN_SHARING;
    /* Observers want to hear of a static program before it runs. */
    if (may_be_smaller_than_launcher(run, floor_bytes))
        method = session->observers.count ? SPAWN_HELD : SPAWN_COPYING;
    session->tree.witness = &run->signals.witness;
    run->loop = (struct run_loop){session, &run->signals, &run->outcome, monotonic_ns(), .recording = true};
    pid_t child = spawn_start(&run->spawn, method);
    if (child < 0)
        return fail(err, "cannot start a process: %s", strerror(errno));
    session->child = child;
    /* The command has its limits by now, and counters for each process take many descriptors. */
    if (session->observers.count && getrlimit(RLIMIT_NOFILE, &run->descriptors) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){run->descriptors.rlim_max, run->descriptors.rlim_max});
    VEC_EACH (attached, &session->observers)
        if (attached->observer->started)
            attached->observer->started(attached->state, child);
    if (method != SPAWN_SHARING)
        run->loop.start_t = method == SPAWN_HELD ? monotonic_ns() : *run->spawn.exec_t;
    spawn_release(&run->spawn);
    record_start(run, object, floor_bytes);
    session_tell_loading(session, child, run->loop.start_t, object, session->program);
    if (replacing)
        await_exec(run, verdict);
    return true;
}

static void seal_or_summarize(const struct run *run)
{
    const struct run_options *options = run->session.options;
    if (options->output_fd || run->exec_failed)
        return;
    if (!options->output)
        analyzer_present(&run->output, "show");
    else if (options->seal || run_options_need_sampler(options))
        /* The analyzer has printed the one line that a failure gets. */
        (void)!analyzer_seal(&run->output, &(struct seal_sources){&run->session.held_fds}, run->err);
}

/* Returns whether the recording is whole. */
static bool record(struct run *run, const struct observer *extra)
{
    struct session *session = &run->session;
    if (!(run->outcome.failure = open_run(run, run->err))) {
        prepare(run, extra);
        if (session->refused || !start(run, run->err))
            run->outcome.failure = STATUS_NOT_RECORDED;
    }
    if (run->outcome.failure) {
        session_finish_observers(session);
        return false;
    }
    run_loop_wait(&run->loop);
    run_loop_collect_rest(&run->loop);
    session_poll(session);
    session_end(session, run->loop.start_t + run->outcome.wall_ns);
    session_log(session, "the command ended with wait status %d; %llu records", run->outcome.status,
                (unsigned long long)session->writer.records);
    struct wire_writer *writer = &session->writer;
    if (run->request->recording && !writer->failure && writer->pending.size == writer->offset) {
        *run->request->recording = writer->pending;
        writer->pending = (struct buffer){0};
    }
    if (!session_flush(session, run->output.path, run->err) ||
        (run->output.created && !run_output_confirm(&run->output, run->err)))
        return false;
    seal_or_summarize(run);
    return true;
}

/* What was being recorded is in an unknown state, so it is left as it lies. */
static void recover(struct run *run)
{
    alloc_on_failure(NULL);
    error_set(run->err, "out of memory");
    if (!run->session.child) {
        run->outcome.failure = STATUS_NOT_RECORDED;
        return;
    }
    spawn_release(&run->spawn);
    wire_flush(&run->session.writer);
    run->session.observers.count = 0;
    run->loop.recording = false;
    run_loop_wait(&run->loop);
}

/* The result lasts until the next call. */
static struct run *make_run(const struct repeated_run *request, const struct observer *extra,
                            struct error *err)
{
    /* Static, because longjmp leaves automatic variables undefined. */
    static struct run run;
    run = (struct run){
        .request = request,
        .err = err,
        .session = {.options = request->options,
                    .command = request->command,
                    .outcome = &run.outcome,
                    .log_fd = -1,
                    .is_small = request->cache && request->cache->peak_bytes &&
                                request->cache->programs <= FEW_PROGRAMS},
        .output.fd = -1,
        .input_fd = -1,
        .earlier_fd = -1,
    };
    if (setjmp(out_of_memory) == 0) {
        alloc_on_failure(abandon_recording);
        run.outcome.whole = record(&run, extra);
        alloc_on_failure(NULL);
        session_free(&run.session);
    } else {
        recover(&run);
    }
    if (run.input_fd >= 0)
        close(run.input_fd);
    if (run.earlier_fd >= 0)
        close(run.earlier_fd);
    run_output_close(&run.output, !run.outcome.failure && !run.exec_failed);
    run.request = NULL;
    run.err = NULL;
    return &run;
}

struct outcome session_run(const struct run_options *options, char *const *command,
                           const struct observer *extra)
{
    /* The command still finds them closed. */
    fill_closed_streams(O_CLOEXEC);
    struct error err;
    struct outcome outcome =
        make_run(&(struct repeated_run){options, command, OWN_STREAMS}, extra, &err)->outcome;
    if (!outcome.whole)
        warn_user("%s%s", outcome.failure ? "" : "the recording is incomplete: ", err.message);
    return outcome;
}

struct outcome session_run_again(const struct repeated_run *request, struct error *err)
{
    struct run_cache *cache = request->cache;
    if (monotonic_ns() - cache->read_t > CACHE_LASTS_NS) {
        buffer_truncate(&cache->conditions, 0);
        cache->launchers_peak_bytes = process_peak_rss_bytes(getpid());
        cache->read_t = monotonic_ns();
    }
    struct run *run = make_run(request, NULL, err);
    cache->peak_bytes = (uint64_t)run->outcome.rusage.ru_maxrss * 1024;
    cache->programs = run->session.programs;
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    if (run->descriptors.rlim_max)
        setrlimit(RLIMIT_NOFILE, &run->descriptors);
    if (run->has_signals)
        signals_give_back(&run->signals);
    return run->outcome;
}

void outcome_exit(const struct outcome *outcome)
{
    if (outcome->failure || outcome->timed_out)
        exit(outcome->failure ? outcome->failure : STATUS_TIMED_OUT);
    if (WIFSIGNALED(outcome->status))
        signals_die_of(WTERMSIG(outcome->status));
    exit(WEXITSTATUS(outcome->status));
}
