/* Names a native program's allocator, and reads the peak of glibc's. Every process that exits runs
 * this, so it is part of the shim: loading an adapter would cost more than the work. */
#include "preload/runtimes/native.h"

#include "common/base/error.h"
#include "preload/heap/heap.h"
#include "preload/libc.h"
#include "preload/runtimes/glibc_heap.h"
#include "preload/runtimes/records.h"
#include "preload/shim.h"

extern IF_PRESENT void *__curbrk;
extern IF_PRESENT const char mallctl[], tc_malloc[], mi_malloc[], __asan_init[];

static const char *allocator;
static struct module c_library;
/* Noted at the start, as by its exit a program may have freed its environment. */
enum { MOST_VARIABLES = 15 };
static char *variables[MOST_VARIABLES + 1];

void native_finish(struct gc_report *report)
{
    struct heap_peaks peaks = {0};
    if (strcmp(allocator, "glibc") != 0)
        report->missing = "only glibc's malloc is measured";
    else if (!__curbrk)
        report->missing = NO_HEAP;
    else if (!glibc_heap_peaks(&c_library, (uintptr_t)__curbrk, &peaks))
        report->missing = "the program moved the break itself, or this glibc keeps its peak in a new way";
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
    struct module holder;
    if (!module_find(&holder, heap_programs_malloc()) || !module_find(&c_library, getpagesize))
        return false;
    /* A fixed-address executable that takes malloc's address lends it one of its own. */
    bool imported = false;
    if (holder.segments != c_library.segments)
        module_each_import(&holder, note_malloc_import, &imported);
    return holder.segments == c_library.segments || imported;
}

void native_start(void)
{
    size_t count = 0;
    for (char **entry = environ; entry && *entry && count < MOST_VARIABLES; entry++)
        if (tunes_runtime(&runtime_native, *entry))
            variables[count++] = *entry;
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
    send_runtime_record(&runtime_native, &runtime, variables);
}
