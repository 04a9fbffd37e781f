/* GHC: the runtime's gcDoneHook is given the details of every collection. Setting it turns on the
 * collector's clocks without -T, which the program could see and its -rtsopts could refuse. */
#include "common/base/error.h"
#include "preload/runtimes/adapter.h"
#include "preload/runtimes/support/redirect.h"
#include "preload/runtimes/support/symbols.h"
#include "preload/runtimes/support/tally.h"
#include "preload/runtimes/support/version.h"

#include <stdio.h>
#include <sys/mman.h>

/* The structures below are those of RtsAPI.h and rts/Flags.h. Two have a middle part that grew. */
static const struct series {
    const char *version;
    size_t other_counts, factors;
} known_series[] = {{"9.0.", 2, 2}, {"9.6.", 3, 3}};

struct gc_details {
    uint32_t generation, threads;
    uint64_t allocated_bytes, live_bytes, large_objects_bytes, compact_bytes, slop_bytes, mem_in_use_bytes;
    uint64_t copied_bytes, other_counts[];
};

struct gc_details_end {
    int64_t sync_elapsed_ns, cpu_ns, elapsed_ns;
};

struct rts_config {
    void *options[6], *earlier_hooks[5];
    void (*gc_done_hook)(const struct gc_details *details);
    void *later_hooks[2];
};

struct gc_flags {
    FILE *stats_file;
    uint32_t give_stats, stack_sizes[4], max_heap_blocks, nursery_blocks, other_sizes[4];
    bool automatic_size;
    double factors[];
};

struct gc_flags_end {
    bool nonmoving;
    uint32_t generations;
};

enum { BLOCK_BYTES = 4096, VERSION_BYTES = 32 };

static struct {
    int (*main)(int argc, char **argv, void *closure, struct rts_config config);
    const struct gc_flags *flags;
    struct rts_config *config;
    intptr_t (*is_threaded)(void);
} rts;

static const struct symbol_request symbols[] = {
    {"hs_main", &rts.main},
    {"RtsFlags", &rts.flags},
    {"rtsConfig", &rts.config},
    {"rtsSupportsBoundThreads", &rts.is_threaded},
};

static const struct adapter_host *host;
static struct runtime_report runtime;
static const char *unreadable;
static const struct series *series;
static void (*programs_hook)(const struct gc_details *details);

/* One collection runs at a time. */
static struct totals {
    struct pauses pauses;
    uint64_t major_collections, allocated_bytes, copied_bytes, cpu_ns;
    _Atomic uint64_t max_live_bytes, max_mem_in_use_bytes;
} totals;

static const struct gc_flags_end *flags_end(void)
{
    return (const void *)(rts.flags->factors + series->factors);
}

static void fill_report(struct gc_report *report)
{
    report->figures.collections = MEASURED(totals.pauses.count);
    report->figures.pause_total_ns = MEASURED(totals.pauses.total_ns);
    report->figures.pause_max_ns = MEASURED(totals.pauses.max_ns);
    report->figures.allocated_bytes = MEASURED(totals.allocated_bytes);
    report->figures.peak_heap_bytes = MEASURED(totals.max_mem_in_use_bytes);
    facts_count(&report->native, "gcs", totals.pauses.count);
    facts_count(&report->native, "major_gcs", totals.major_collections);
    facts_count(&report->native, "allocated_bytes", totals.allocated_bytes);
    facts_count(&report->native, "copied_bytes", totals.copied_bytes);
    facts_count(&report->native, "max_live_bytes", totals.max_live_bytes);
    facts_count(&report->native, "max_mem_in_use_bytes", totals.max_mem_in_use_bytes);
    facts_count(&report->native, "gc_cpu_ns", totals.cpu_ns);
    facts_count(&report->native, "gc_elapsed_ns", totals.pauses.total_ns);
}

static void on_gc_done(const struct gc_details *details)
{
    const struct gc_details_end *times = (const void *)(details->other_counts + series->other_counts);
    pauses_add(&totals.pauses, (uint64_t)times->elapsed_ns);
    totals.allocated_bytes += details->allocated_bytes;
    totals.copied_bytes += details->copied_bytes;
    totals.cpu_ns += (uint64_t)times->cpu_ns;
    tally_max(&totals.max_mem_in_use_bytes, details->mem_in_use_bytes);
    if (details->generation + 1 == flags_end()->generations) {
        totals.major_collections++;
        tally_max(&totals.max_live_bytes, details->live_bytes);
    }
    static struct gc_report report;
    report.native.count = 0;
    fill_report(&report);
    host->publish(&report);
    if (programs_hook)
        programs_hook(details);
}

static void add_hook(struct rts_config *config)
{
    if (config->gc_done_hook == on_gc_done)
        return;
    programs_hook = config->gc_done_hook;
    config->gc_done_hook = on_gc_done;
}

/* With the runtime in a library, the executable passes it the configuration. */
static int on_main(int argc, char **argv, void *closure, struct rts_config config)
{
    add_hook(&config);
    return rts.main(argc, argv, closure, config);
}

/* Linked in, it has stored its configuration by the time that it maps its heap. */
static void *on_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    add_hook(rts.config);
    return mmap(address, size, protection, flags, fd, offset);
}

/* As a library, the runtime is libHSrts-ghcVERSION.so, or libHSrts_WAY-ghcVERSION.so. */
static bool version_from_library(char version[VERSION_BYTES])
{
    struct module library;
    const char *name = rts.main && module_find(&library, rts.main) ? strstr(library.path, "libHSrts") : NULL;
    const char *found = name ? strstr(name, "-ghc") : NULL;
    if (!found || sscanf(found, "-ghc%31[0-9.]", version) != 1)
        return false;
    version[strlen(version) - 1] = '\0'; /* the dot of ".so" */
    return true;
}

/* GHC signs the executables that it links, in their .comment section. */
static void version_from_signature(char version[VERSION_BYTES])
{
    static const char signature[] = "\0GHC ";
    struct module executable;
    struct elf_view file;
    if (!executable_map(&file, &executable))
        return;
    struct elf_bytes comments = elf_view_section(&file, ".comment", NULL);
    const char *found =
        comments.data ? memmem(comments.data, comments.size, signature, sizeof signature - 1) : NULL;
    if (found) {
        found += sizeof signature - 1;
        snprintf(version, VERSION_BYTES, "%.*s", (int)(comments.data + comments.size - found), found);
    }
    elf_view_unmap(&file);
}

/* Returns the reason if the figures are out of reach. */
static const char *attach(void)
{
    if (!rts.flags || !runtime.version)
        return "the executable is stripped";
    for (size_t i = 0; i < COUNT_OF(known_series); i++)
        if (strncmp(runtime.version, known_series[i].version, strlen(known_series[i].version)) == 0)
            series = &known_series[i];
    if (!series)
        return "assay knows the runtimes of GHC 9.0 and 9.6 alone";
    bool hooked =
        rts.config ? redirect_import(NULL, "mmap", on_mmap) : redirect_import(NULL, "hs_main", on_main);
    return hooked ? NULL : "the runtime's configuration is out of reach";
}

static void start(const struct adapter_host *shim)
{
    host = shim;
    symbols_resolve(symbols, COUNT_OF(symbols));
    static char version[VERSION_BYTES];
    if (!version_from_library(version))
        version_from_signature(version);
    runtime.version = looks_like_version(version) ? version : NULL;
    runtime.version_missing = "the executable is stripped of its .comment section";
    if (rts.is_threaded)
        facts_flag(&runtime.settings, "threaded", rts.is_threaded());
    unreadable = attach();
    host->send_runtime(&runtime);
}

static void forked(void)
{
    totals = (struct totals){0};
}

static void send_final_settings(void)
{
    facts_text(&runtime.settings, "collector", flags_end()->nonmoving ? "nonmoving" : "copying");
    facts_count(&runtime.settings, "generations", flags_end()->generations);
    facts_count(&runtime.settings, "nursery_bytes", (uint64_t)rts.flags->nursery_blocks * BLOCK_BYTES);
    if (rts.flags->max_heap_blocks)
        facts_count(&runtime.settings, "heap_limit_bytes",
                    (uint64_t)rts.flags->max_heap_blocks * BLOCK_BYTES);
    host->send_runtime(&runtime);
}

static void finish(struct gc_report *report)
{
    /* An orderly exit always ends with a collection, which counts the last allocations. */
    if (!unreadable && totals.pauses.count == 0)
        unreadable = "the process exited before its first collection";
    report->missing = unreadable;
    if (unreadable)
        return;
    send_final_settings();
    fill_report(report);
}

const struct adapter assay_adapter = {start, forked, finish};
