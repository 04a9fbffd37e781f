/* Go, from outside: a Go program is static, or leaves without running the shim's exit code.
 * On word of a Go executable, the observer waits for the runtime's first thread, traces it to learn
 * of the exit, and reads the collector's variables and the process's usage then. It writes the records later.
 */
#include "common/base/clock.h"
#include "common/base/map.h"
#include "common/base/text.h"
#include "launcher/host/secrets.h"
#include "launcher/runtimes/go_memory.h"
#include "launcher/runtimes/go_program.h"
#include "launcher/runtimes/go_thread.h"
#include "launcher/session/records.h"
#include "launcher/session/session.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define START_POLL_NS (250 * NS_PER_US)
/* A Go program tells no shim of the children that it starts, and the kernel's word waits for the next poll.
 */
#define CHILD_POLL_NS NS_PER_MS
#define CHILD_EXPECTED_NS (5 * NS_PER_SECOND)
/* Until its first collection, a stripped program's data is searched, which takes longer than a reading. */
#define COPY_PERIOD_NS (10 * NS_PER_MS)
#define SEARCH_PERIOD_NS (50 * NS_PER_MS)
/* How long a runtime may take to start, and how late a second word of the same process may come. */
#define PATIENCE_NS (2 * NS_PER_SECOND)
enum { MOST_UNWRITTEN = 256 };

static const char too_short[] = "the process ended before assay could reach it";

struct go_process {
    enum { STARTING, TRACED, ENDED } state;
    pid_t pid, tid;
    uint64_t t; /* a time at which it was running this program */
    uint64_t bias, copied_t;
    struct go_program *program;
    struct go_memory memory;
    const char *missing; /* why it has no figures */
    uint64_t exit_t;     /* 0 unless the end was seen */
    bool exit_withdrawn, has_arguments;
    int status;
    struct process_stat stat;
};

struct go_watch {
    struct session *session;
    struct int_map programs; /* from an object's id to its `struct go_program *`, or 0 */
    VEC(struct go_process) processes;
    int timer;
    bool timer_is_set;
    uint64_t child_t; /* when a Go process last started a Go program */
};

static void *prepare(struct session *session)
{
    struct go_watch *watch = xcalloc(1, sizeof *watch);
    *watch = (struct go_watch){.session = session, .timer = -1};
    return watch;
}

static void end(struct go_process *process, const char *missing)
{
    process->state = ENDED;
    process->missing = missing;
}

/* The process table knows only the programs that a shim announced, and Go harnesses start Go programs. */
static bool is_selected(const struct selection *selection, pid_t pid, const char *exe_link)
{
    if (selection->patterns.count == 0)
        return true;
    string_list argv = {0};
    process_argv(pid, &argv);
    char *exe = realpath(exe_link, NULL);
    /* There are no arguments in the midst of an exec; the next poll asks again. */
    bool selected = argv.count == 0 || selection_includes(selection, exe, &argv);
    free(exe);
    string_list_free(&argv);
    return selected;
}

/* Where one Go program starts another, as `go build` does, no shim sees the command line. */
static void write_arguments(struct wire_writer *writer, struct go_process *process)
{
    string_list argv = {0};
    process_argv(process->pid, &argv);
    process->has_arguments = argv.count > 0;
    if (process->has_arguments) {
        pack_strings(records_begin_process(writer, "arguments", monotonic_ns(), process->pid), "argv",
                     argv.items);
        wire_end(writer);
    }
    string_list_free(&argv);
}

static void try_to_trace(struct session *session, struct go_process *process, uint64_t now)
{
    char path[32];
    struct stat running;
    snprintf(path, sizeof path, "/proc/%d/exe", process->pid);
    const struct stat *expected = &process->program->status;
    pid_t tid = stat(path, &running) == 0 ? 0 : -1;
    if (tid == 0 && running.st_ino == expected->st_ino && running.st_dev == expected->st_dev) {
        if (!is_selected(&session->selection, process->pid, path)) {
            end(process, "it was not selected");
            return;
        }
        tid = go_thread_seize(process->pid);
        if (!process->has_arguments)
            write_arguments(&session->writer, process);
    }
    if (tid > 0) {
        process->state = TRACED;
        process->tid = tid;
        process->t = monotonic_ns();
        process->bias = go_thread_entry_address(process->pid) - process->program->entry_link_address;
    } else if (tid < 0 && errno != ENOENT && errno != ESRCH) {
        end(process, "ptrace is denied here, or a debugger has the process");
    } else if (tid < 0 || now > process->t + PATIENCE_NS) {
        end(process, too_short);
    }
}

static void note_exit(struct go_process *process)
{
    end(process, go_memory_read(&process->memory, &process->program->file, process->tid, process->bias));
    if (!process_stat_read(process->pid, &process->stat))
        return;
    process_refine_times(process->pid, &process->stat.own);
    /* The other threads may have let go of the memory. */
    process->stat.own.of[USAGE_MAX_RSS_BYTES] = process_peak_rss_bytes(process->tid);
    process->status = go_thread_exit_status(process->tid);
    process->exit_t = monotonic_ns();
}

static void write_exit(struct wire_writer *writer, const struct go_process *process)
{
    struct packer *p = records_begin_process(writer, "exit", process->exit_t, process->pid);
    if (WIFEXITED(process->status))
        pack_u64(p, "code", (uint64_t)WEXITSTATUS(process->status));
    pack_usage(p, "usage", &process->stat.own);
    if (process->stat.children.of[USAGE_MINOR_FAULTS])
        pack_usage(p, "children", &process->stat.children);
    wire_end(writer);
}

static void write_runtime(struct wire_writer *writer, const struct go_process *process)
{
    const struct go_program *program = process->program;
    struct packer *p = records_begin_process(writer, "runtime", process->t, process->pid);
    pack_string(p, "name", "go");
    pack_string(p, "version", program->file.version);
    pack_map(p, "settings");
    go_memory_pack_settings(&process->memory, p);
    VEC_EACH (setting, &program->file.settings) {
        char *key = xmemdup(*setting, strcspn(*setting, "="));
        pack_without_secrets(p, key, *setting + strlen(key) + 1);
        free(key);
    }
    pack_close(p);
    if (!program->file.version) {
        pack_map(p, "unavailable");
        pack_string(p, "version", "the executable is from before Go 1.18");
    }
    wire_end(writer);
}

/* Writes an ended process's records. */
static void write_process(struct wire_writer *writer, struct go_process *process)
{
    const char *missing = process->missing;
    write_runtime(writer, process);
    struct packer *p =
        records_begin_process(writer, missing ? "unavailable" : "gc", process->t, process->pid);
    if (missing) {
        pack_string(p, "key", "gc");
        pack_string(p, "reason", missing);
    } else {
        go_memory_pack_gc(&process->memory, p);
    }
    wire_end(writer);
    if (process->exit_t && !process->exit_withdrawn)
        write_exit(writer, process);
}

static void write_old_processes(struct go_watch *watch, uint64_t now)
{
    size_t kept = 0;
    VEC_EACH (process, &watch->processes) {
        if (process->state == ENDED && now > MAX(process->t, process->exit_t) + PATIENCE_NS)
            write_process(&watch->session->writer, process);
        else
            watch->processes.items[kept++] = *process;
    }
    watch->processes.count = kept;
}

/* Setting the timer also clears it. A delay of 0 leaves the polls to the run's own tick. */
static void poll_again_in(struct go_watch *watch, long delay_ns)
{
    if (delay_ns && watch->timer < 0 && (watch->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)) >= 0)
        session_watch(watch->session, watch->timer);
    if (watch->timer >= 0 && (delay_ns || watch->timer_is_set))
        timerfd_settime(watch->timer, 0, &(struct itimerspec){.it_value.tv_nsec = delay_ns}, NULL);
    watch->timer_is_set = delay_ns != 0;
}

static void follow_pauses(struct go_process *process, uint64_t now)
{
    bool is_quick = process->memory.pauses.size_bytes || process->program->file.has_symbols;
    if (now < process->copied_t + (is_quick ? COPY_PERIOD_NS : SEARCH_PERIOD_NS))
        return;
    go_memory_follow(&process->memory, &process->program->file, process->tid, process->bias);
    process->copied_t = now;
}

static void poll_processes(void *state)
{
    struct go_watch *watch = state;
    uint64_t now = monotonic_ns();
    bool any_starting = false, expects_child = false;
    VEC_EACH (process, &watch->processes) {
        if (process->state == STARTING)
            try_to_trace(watch->session, process, now);
        any_starting |= process->state == STARTING;
        if (process->state == TRACED) {
            follow_pauses(process, now);
            expects_child |=
                process->program->is_go_tool || (watch->child_t && now < watch->child_t + CHILD_EXPECTED_NS);
        }
    }
    poll_again_in(watch, any_starting                                       ? START_POLL_NS
                         : expects_child && watch->session->has_kernel_tree ? CHILD_POLL_NS
                                                                            : 0);
    if (watch->processes.count > MOST_UNWRITTEN)
        write_old_processes(watch, now);
}

/* An exec ends the traced thread just as an exit does, and a program that calls C's `exit` reports by itself.
 */
static void withdraw_exit(struct go_watch *watch, pid_t pid, uint64_t t)
{
    VEC_EACH (process, &watch->processes)
        if (process->pid == pid && t > process->t &&
            (process->state == TRACED || t < process->exit_t + PATIENCE_NS))
            process->exit_withdrawn = true;
}

static bool message(void *state, const char *type, const wire_value *body)
{
    if (text_equal(type, "exit") || text_equal(type, "image"))
        withdraw_exit(state, (pid_t)wire_u64(body, "pid", 0), wire_u64(body, "t", 0));
    return false;
}

static bool is_child_of_go(const struct go_watch *watch, pid_t pid)
{
    struct process_stat stat;
    if (watch->processes.count == 0 || !process_stat_read(pid, &stat))
        return false;
    VEC_EACH (process, &watch->processes)
        if (process->state == TRACED && process->pid == stat.ppid)
            return true;
    return false;
}

/* The kernel and the shim may both tell of one exec, the shim just before it. */
static void loading(void *state, pid_t pid, uint64_t t, uint64_t object, const char *path)
{
    struct go_watch *watch = state;
    if (strstr(path_base_name(path), ".so"))
        return;
    withdraw_exit(watch, pid, t);
    if (!int_map_find(&watch->programs, object))
        *int_map_slot(&watch->programs, object) = (uintptr_t)go_program_open(path);
    struct go_program *program = (struct go_program *)*int_map_find(&watch->programs, object);
    if (!program)
        return;
    VEC_EACH (process, &watch->processes) {
        if (process->pid == pid && process->program == program && t < process->t + PATIENCE_NS) {
            process->t = t > process->t ? t : process->t;
            return;
        }
    }
    struct go_process process = {STARTING, pid, .t = t, .program = program};
    if (run_options_gc_mode(watch->session->options) == GC_OFF)
        end(&process, "--gc=off was given");
    else if (is_child_of_go(watch, pid))
        watch->child_t = t;
    VEC_PUSH(&watch->processes, process);
    poll_again_in(watch, START_POLL_NS);
}

static bool stopped(void *state, pid_t tid, int status)
{
    struct go_watch *watch = state;
    VEC_EACH (process, &watch->processes) {
        if (process->state != TRACED || process->tid != tid)
            continue;
        enum go_thread_event event = go_thread_event(tid, status);
        if (event == GO_THREAD_PROCESS_ENDS)
            note_exit(process);
        else if (event == GO_THREAD_GONE)
            end(process, too_short);
        else if (event == GO_THREAD_ENDS)
            process->state = STARTING;
        if (event == GO_THREAD_PROCESS_ENDS || event == GO_THREAD_ENDS)
            go_thread_release(tid);
        return true;
    }
    return false;
}

static void finish(void *state)
{
    struct go_watch *watch = state;
    VEC_EACH (process, &watch->processes) {
        if (process->state == TRACED) {
            go_thread_release(process->tid);
            end(process, "the process outlived the command");
        } else if (process->state == STARTING) {
            end(process, too_short);
        }
        write_process(&watch->session->writer, process);
    }
    for (size_t i = 0; i < watch->programs.capacity; i++)
        if (watch->programs.entries[i].used && watch->programs.entries[i].value)
            go_program_free((struct go_program *)watch->programs.entries[i].value);
    if (watch->timer >= 0) {
        session_unwatch(watch->session, watch->timer);
        close(watch->timer);
    }
    int_map_free(&watch->programs);
    VEC_FREE(&watch->processes);
    free(watch);
}

const struct observer go_observer = {.prepare = prepare,
                                     .poll = poll_processes,
                                     .message = message,
                                     .loading = loading,
                                     .stopped = stopped,
                                     .finish = finish};
