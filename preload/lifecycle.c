/* Follows a process from its start, through forks, to its exit. */
#include "common/wire/usage.h"
#include "preload/connection.h"
#include "preload/environment.h"
#include "preload/heap/heap.h"
#include "preload/image.h"
#include "preload/libc.h"
#include "preload/loader.h"
#include "preload/preload_entry.h"
#include "preload/regions.h"
#include "preload/runtimes/progress.h"
#include "preload/runtimes/runtimes.h"
#include "preload/timer.h"
#include "preload/workspace.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

/* Each of these is in only one of glibc and musl. */
#pragma weak on_exit
#pragma weak pthread_atfork
__attribute__((weak)) int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                                            void *dso);

enum { CODE_UNKNOWN = -1, SMALL_PEAK_KIB = 2048, MUSL_ARGV_BYTES = 256 << 10 };

struct shim_state shim;

/* ru_maxrss when the program began: the size of whatever spawned it, which exec does not reset. */
static long inherited_peak_kib;
static _Atomic bool has_begun, exit_reported;

static uint64_t own_peak_bytes(const struct rusage *self)
{
    /* Asking /proc costs a short process 10%, and a dynamic program is never much below this anyway. */
    if (self->ru_maxrss > inherited_peak_kib || self->ru_maxrss <= SMALL_PEAK_KIB)
        return (uint64_t)self->ru_maxrss * 1024;
    char status[1536];
    system_read_file("/proc/thread-self/status", status, sizeof status);
    for (const char *at = status; *at; at++) {
        const char *figure = *at == '\n' ? after_prefix(at, "\nVmHWM:") : NULL;
        uint64_t kib = 0;
        for (; figure && *figure && *figure != 'k'; figure++)
            kib = *figure >= '0' ? kib * 10 + (uint64_t)(*figure - '0') : kib;
        if (figure && *figure)
            return kib * 1024;
    }
    return UNMEASURED;
}

static void send_exit(int pid, int code, bool owns_memory)
{
    struct rusage self = {0};
    struct rusage children = {0};
    if (shim.settings.rss_lags)
        shim_let_go_of_ring();
    if (SYSTEM_CALL(SYS_getrusage, RUSAGE_SELF, &self) < 0 ||
        SYSTEM_CALL(SYS_getrusage, RUSAGE_CHILDREN, &children) < 0)
        return;
    struct usage own = usage_from_rusage(&self);
    struct usage waited_for = usage_from_rusage(&children);
    own.of[USAGE_MAX_RSS_BYTES] = owns_memory ? own_peak_bytes(&self) : UNMEASURED;
    struct shim_record record;
    struct packer *p = shim_begin_for(&record, "exit", pid, system_now_ns());
    if (code != CODE_UNKNOWN)
        pack_u64(p, "code", (uint64_t)code & 0xff);
    pack_usage(p, "usage", &own);
    if (children.ru_minflt)
        pack_usage(p, "children", &waited_for);
    shim_send(&record);
}

static void report_exit_aside(void *code)
{
    int pid = connection_caller();
    /* A vfork child shares its parent's memory, and must change none of it. */
    bool owns_memory = pid == shim.global_pid;
    if (!pid || (owns_memory && atomic_exchange(&exit_reported, true)))
        return;
    if (owns_memory) {
        image_report_new_libraries();
        runtimes_exit();
        timer_end_process();
    }
    send_exit(pid, *(int *)code, owns_memory);
}

/* A signal handler may call this while any lock is held. */
static void report_exit(int code)
{
    if (shim.shared && has_begun)
        run_aside(report_exit_aside, &code);
}

static void exiting(int code, void *unused)
{
    (void)unused;
    report_exit(code & 0xff);
}

__attribute__((destructor)) static void unloading(void)
{
    if (!on_exit)
        report_exit(CODE_UNKNOWN);
}

EXPORTED void _exit(int code)
{
    libc_resolve();
    report_exit(code & 0xff);
    libc._exit(code);
    __builtin_unreachable();
}

EXPORTED void _Exit(int code)
{
    _exit(code);
}

static void forked_aside(void *unused)
{
    (void)unused;
    int parent = shim.global_pid;
    inherited_peak_kib = 0;
    exit_reported = false;
    regions_forked();
    connection_forked();
    if (!shim.shared)
        return;
    if (!shim.settings.kernel_tree || shim.settings.must_ask) {
        struct shim_record record;
        pack_u64(shim_begin(&record, "fork"), "ppid", (uint64_t)parent);
        shim_send(&record);
    }
    if (shim.settings.must_ask)
        shim.selected = connection_ask();
    runtimes_forked();
    heap_forked();
    timer_start_process();
}

static void forked(void)
{
    progress_forked();
    if (shim.shared)
        run_aside(forked_aside, NULL);
}

/* musl gives constructors no arguments. */
static char **argv_from_proc(void)
{
    char *text = system_map(2 * (size_t)MUSL_ARGV_BYTES);
    if (!text)
        return NULL;
    char **argv = (char **)(text + MUSL_ARGV_BYTES);
    size_t size = system_read_file("/proc/self/cmdline", text, MUSL_ARGV_BYTES);
    for (size_t at = 0, count = 0; at < size && count < MUSL_ARGV_BYTES / sizeof *argv - 1;
         at += strlen(text + at) + 1)
        argv[count++] = text + at;
    return argv;
}

static void begin(char **argv)
{
    heap_pause();
    shim.argv = libc_glibc_version() ? argv : argv_from_proc();
    struct rusage self = {0};
    SYSTEM_CALL(SYS_getrusage, RUSAGE_SELF, &self);
    inherited_peak_kib = self.ru_maxrss;
    loader_start();
    image_report();
    shim.selected = !shim.settings.must_ask || connection_ask();
    environment_adjust_own();
    runtimes_start();
    has_begun = true;
    timer_start_process();
    /* Registered before the program's own handlers and destructors, so it runs after them. */
    if (on_exit)
        on_exit(exiting, NULL);
    if (__register_atfork)
        __register_atfork(NULL, NULL, forked, NULL);
    else if (pthread_atfork)
        pthread_atfork(NULL, NULL, forked);
    heap_start();
}

__attribute__((constructor)) static void loaded(int argc, char **argv, char **envp)
{
    (void)argc;
    preload_entry_restore(libc_is_present() ? environ : envp);
    if (!libc_is_present())
        return;
    int saved_errno = errno;
    libc_resolve();
    if (connection_open())
        begin(argv);
    errno = saved_errno;
}
