/* Names a native program's allocator, and asks glibc's for its peak. Every process that exits runs
 * this, so it is part of the shim: loading an adapter would cost more than the work.
 *
 * glibc keeps two high-water marks, and only prints them: malloc_info has that of its arenas, and
 * malloc_stats that of the blocks that it mapped one by one. */
#include "preload/runtimes/native.h"

#include "common/base/error.h"
#include "preload/libc.h"
#include "preload/runtimes/guard.h"
#include "preload/runtimes/module.h"
#include "preload/runtimes/records.h"
#include "preload/shim.h"

#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

#pragma weak fopencookie
#pragma weak malloc_info
#pragma weak malloc_stats
extern IF_PRESENT void *__curbrk;
extern IF_PRESENT const char mallctl[], tc_malloc[], mi_malloc[], __asan_init[];

static const char *allocator;

static struct {
    FILE *programs_stderr;
    long thread;
    uint64_t arena_bytes, mapped_bytes;
} peaks;

/* Keeps the number after the last `label`: the totals come after each arena's figures. */
static void scan(const char *text, size_t size, const char *label, uint64_t *number)
{
    const char *end = text + size, *at = memmem(text, size, label, strlen(label));
    for (; at; at = memmem(at, (size_t)(end - at), label, strlen(label))) {
        *number = 0;
        for (at += strlen(label); at < end && (*at == ' ' || (*at >= '0' && *at <= '9')); at++)
            *number = *at == ' ' ? *number : *number * 10 + (uint64_t)(*at - '0');
    }
}

static ssize_t on_write(void *cookie, const char *text, size_t size)
{
    (void)cookie;
    /* Another thread may print an error in the moment that stderr is this stream. */
    if (SYSTEM_CALL(SYS_gettid) != peaks.thread)
        return (ssize_t)fwrite(text, 1, size, peaks.programs_stderr);
    scan(text, size, "<system type=\"max\" size=\"", &peaks.arena_bytes);
    scan(text, size, "max mmap bytes   =", &peaks.mapped_bytes);
    return (ssize_t)size;
}

static void read_peaks(void *timer)
{
    FILE *stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = on_write});
    if (!stream)
        return;
    setvbuf(stream, NULL, _IONBF, 0);
    SYSTEM_CALL(SYS_timer_settime, *(int *)timer, 0, &(struct itimerspec){.it_value.tv_sec = 1}, NULL);
    malloc_info(0, stream);
    stderr = stream;
    malloc_stats();
    SYSTEM_CALL(SYS_timer_settime, *(int *)timer, 0, &(struct itimerspec){0}, NULL);
}

/* A handler runs with its signal blocked, and may have interrupted malloc, which then holds its lock. */
static bool may_be_in_handler(void)
{
    uint64_t blocked = 0;
    SYSTEM_CALL(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof blocked);
    return blocked != 0;
}

/* malloc_info walks the free lists, which a double free can leave circular. The guard ends the walk when
 * this timer's SIGABRT arrives. */
static bool read_peaks_in_time(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGABRT};
    event._sigev_un._tid = (pid_t)peaks.thread;
    int timer;
    if (SYSTEM_CALL(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        return false;
    bool read = guard_run(read_peaks, &timer);
    SYSTEM_CALL(SYS_timer_delete, timer);
    return read;
}

void native_finish(bool orderly, struct gc_report *report)
{
    if (strcmp(allocator, "glibc") != 0)
        report->missing = "only glibc's malloc is measured";
    else if (!__curbrk)
        report->missing = NO_HEAP;
    else if (!orderly || may_be_in_handler())
        report->missing = "malloc is not safe to call after _exit or with signals blocked";
    if (report->missing)
        return;
    peaks.programs_stderr = stderr;
    peaks.thread = SYSTEM_CALL(SYS_gettid);
    bool read = read_peaks_in_time() && peaks.arena_bytes;
    stderr = peaks.programs_stderr;
    report->missing = read ? NULL : "malloc's heap is damaged, or took over a second to read";
    struct gc_figures *figures = &report->figures;
    figures->collections = figures->pause_total_ns = figures->pause_max_ns = MISSING("no collector");
    figures->allocated_bytes = MISSING("malloc keeps no total");
    figures->peak_heap_bytes = MEASURED(peaks.arena_bytes + peaks.mapped_bytes);
    facts_count(&report->native, "max_system_bytes", peaks.arena_bytes);
    facts_count(&report->native, "max_mmap_bytes", peaks.mapped_bytes);
}

static void note_malloc_import(const char *name, void **slot, void *imported)
{
    (void)slot;
    *(bool *)imported |= strcmp(name, "malloc") == 0;
}

static bool malloc_is_libcs(void)
{
    struct module holder, c_library;
    if (!module_find(&holder, malloc) || !module_find(&c_library, getpagesize))
        return false;
    /* A fixed-address executable that takes malloc's address lends it one of its own. */
    bool imported = false;
    if (holder.segments != c_library.segments)
        module_each_import(&holder, note_malloc_import, &imported);
    return holder.segments == c_library.segments || imported;
}

void native_start(void)
{
    const struct {
        const void *sign;
        const char *name;
    } known[] = {
        {mallctl, "jemalloc"}, {tc_malloc, "tcmalloc"}, {mi_malloc, "mimalloc"}, {__asan_init, "asan"}};
    for (size_t i = 0; i < COUNT_OF(known) && !allocator; i++)
        allocator = known[i].sign ? known[i].name : NULL;
    if (!allocator)
        allocator = !malloc_is_libcs() ? "custom" : libc_glibc_version() ? "glibc" : "musl";
}

void native_send_runtime(void)
{
    struct runtime_report runtime = {.version_missing = "native code has none"};
    facts_text(&runtime.settings, "allocator", allocator);
    send_runtime_record(&runtime_native, &runtime);
}
