/* Go, from outside: a Go program is static, or leaves without running the shim's exit code.
 * On word of a Go executable, the observer waits for the runtime's first thread, traces it to learn
 * of the exit, and copies the collector's variables then. It writes the records when the run is over. */
#include "common/base/clock.h"
#include "common/base/map.h"
#include "common/base/text.h"
#include "launcher/host/secrets.h"
#include "launcher/runtimes/go_program.h"
#include "launcher/runtimes/go_thread.h"
#include "launcher/session/records.h"
#include "launcher/session/session.h"

#include <errno.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define START_POLL_NS (250 * NS_PER_US)
#define COPY_PERIOD_NS (10 * NS_PER_MS)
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
};

struct go_watch {
    struct session *session;
    struct int_map programs; /* from an object's id to its `struct go_program *`, or 0 */
    VEC(struct go_process) processes;
    int timer;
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

static void try_to_trace(const struct session *session, struct go_process *process, uint64_t now)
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
    }
    if (tid > 0) {
        process->state = TRACED;
        process->tid = tid;
        process->t = monotonic_ns();
        process->bias = go_thread_entry_address(process->pid) - process->program->elf.header.e_entry;
    } else if (tid < 0 && errno != ENOENT && errno != ESRCH) {
        end(process, "ptrace is denied here, or a debugger has the process");
    } else if (tid < 0 || now > process->t + PATIENCE_NS) {
        end(process, too_short);
    }
}

static bool copy_memory(struct go_process *process)
{
    return go_memory_copy(&process->memory, &process->program->file, process->tid, process->bias);
}

static void write_runtime(struct wire_writer *writer, const struct go_process *process, bool has_memory)
{
    const struct go_program *program = process->program;
    struct packer *p = records_begin_process(writer, "runtime", process->t, process->pid);
    pack_string(p, "name", "go");
    pack_string(p, "version", program->file.version);
    pack_map(p, "settings");
    if (has_memory)
        go_memory_pack_settings(&process->memory, &program->layout, p);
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

/* Writes an ended process's records, and frees it. */
static void write_process(struct wire_writer *writer, struct go_process *process)
{
    const char *missing = process->missing ? process->missing : go_program_need_layout(process->program);
    write_runtime(writer, process, !missing);
    struct packer *p =
        records_begin_process(writer, missing ? "unavailable" : "gc", process->t, process->pid);
    if (missing) {
        pack_string(p, "key", "gc");
        pack_string(p, "reason", missing);
    } else {
        go_memory_pack_gc(&process->memory, &process->program->layout, p);
    }
    wire_end(writer);
    go_memory_free(&process->memory);
}

static void write_old_processes(struct go_watch *watch, uint64_t now)
{
    size_t kept = 0;
    VEC_EACH (process, &watch->processes) {
        if (process->state == ENDED && now > process->t + PATIENCE_NS)
            write_process(&watch->session->writer, process);
        else
            watch->processes.items[kept++] = *process;
    }
    watch->processes.count = kept;
}

/* Setting the timer also clears it. */
static void poll_again_soon(struct go_watch *watch, bool wanted)
{
    if (wanted && watch->timer < 0 && (watch->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)) >= 0)
        session_watch(watch->session, watch->timer);
    if (watch->timer >= 0)
        timerfd_settime(watch->timer, 0, &(struct itimerspec){.it_value.tv_nsec = wanted ? START_POLL_NS : 0},
                        NULL);
}

static void poll_processes(void *state)
{
    struct go_watch *watch = state;
    uint64_t now = monotonic_ns();
    bool any_starting = false;
    VEC_EACH (process, &watch->processes) {
        if (process->state == STARTING)
            try_to_trace(watch->session, process, now);
        any_starting |= process->state == STARTING;
        if (process->state == TRACED && now > process->copied_t + COPY_PERIOD_NS && copy_memory(process))
            process->copied_t = now;
    }
    poll_again_soon(watch, any_starting);
    if (watch->processes.count > MOST_UNWRITTEN)
        write_old_processes(watch, now);
}

/* The kernel and the shim may both tell of one exec, the shim just before it. */
static void loading(void *state, pid_t pid, uint64_t t, uint64_t object, const char *path)
{
    struct go_watch *watch = state;
    if (strstr(path_base_name(path), ".so"))
        return;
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
    else if (!program->file.has_variables)
        end(&process, GO_STRIPPED);
    VEC_PUSH(&watch->processes, process);
    poll_again_soon(watch, true);
}

static bool stopped(void *state, pid_t tid, int status)
{
    struct go_watch *watch = state;
    VEC_EACH (process, &watch->processes) {
        if (process->state != TRACED || process->tid != tid)
            continue;
        enum go_thread_event event = go_thread_event(tid, status);
        if (event == GO_THREAD_PROCESS_ENDS)
            end(process, copy_memory(process) ? NULL : "the process's memory cannot be read");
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

const struct observer go_observer = {
    .prepare = prepare, .poll = poll_processes, .loading = loading, .stopped = stopped, .finish = finish};
