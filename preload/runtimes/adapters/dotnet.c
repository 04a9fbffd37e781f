/* .NET: calls System.GC's own methods at exit, through the hosting interface, and hears of each pause as
 * a profiler. It needs no startup hook and no trace file. The host loads hostfxr, which loads hostpolicy,
 * which loads the runtime; the adapter follows that chain by each one's dlsym. */
#include "common/base/error.h"
#include "preload/runtimes/adapter.h"
#include "preload/runtimes/module.h"
#include "preload/runtimes/support/clr_profiler.h"
#include "preload/runtimes/support/redirect.h"
#include "preload/runtimes/support/version.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { GENERATIONS = 3, NS_PER_TICK = 100, ABORT_PATIENCE_SECONDS = 1 };

static struct {
    int (*initialize)(const char *executable, const char *name, int count, const char **keys,
                      const char **values, void **handle, unsigned *domain);
    int (*create_delegate)(void *handle, unsigned domain, const char *assembly, const char *type,
                           const char *method, void *function_out);
    int (*shutdown)(void *handle, unsigned domain, int *exit_code);
} clr;

static struct {
    int32_t (*collection_count)(int32_t generation);
    int64_t (*allocated_bytes)(int32_t precise);
    int64_t (*heap_bytes)(int32_t collect);
    int64_t (*pause_ticks)(void);
    uint8_t (*is_server)(void);
} gc;

static const struct {
    const char *type, *name;
    void *function_out;
} methods[] = {
    {"System.GC", "CollectionCount", &gc.collection_count},
    {"System.GC", "GetTotalAllocatedBytes", &gc.allocated_bytes},
    {"System.GC", "GetTotalMemory", &gc.heap_bytes},
    {"System.GC", "_GetTotalPauseDuration", &gc.pause_ticks},
    {"System.Runtime.GCSettings", "get_IsServerGC", &gc.is_server},
};

static const struct adapter_host *host;
static struct runtime_report runtime = {.version_missing = "the runtime is not in a folder named for it"};
static struct gc_report last = {.missing = "the runtime is linked into the executable, or did not start"};

/* A precise count of bytes stops every thread for a moment. */
static void read_figures(bool precise)
{
    static const char *const keys[] = {"gen0_collections", "gen1_collections", "gen2_collections"};
    if (!gc.collection_count)
        return;
    last = (struct gc_report){0};
    /* Every collection includes generation 0. */
    last.figures.collections = MEASURED(gc.collection_count(0));
    last.figures.pause_total_ns =
        MEASURED_IF(gc.pause_ticks, gc.pause_ticks() * NS_PER_TICK, "needs .NET 7 or later");
    last.figures.allocated_bytes =
        MEASURED_IF(gc.allocated_bytes, gc.allocated_bytes(precise), "needs .NET Core 3 or later");
    const char *no_profiler = "the process has a profiler of its own, or has diagnostics turned off";
    if (gc.heap_bytes)
        tally_max(&clr_profile.peak_heap_bytes, gc.heap_bytes(false));
    last.figures.pause_max_ns = MEASURED_IF(clr_profile.active, clr_profile.pauses.max_ns, no_profiler);
    last.figures.peak_heap_bytes = MEASURED_IF(clr_profile.active, clr_profile.peak_heap_bytes, no_profiler);
    for (int generation = 0; generation < GENERATIONS; generation++)
        facts_count(&last.native, keys[generation], gc.collection_count(generation));
}

static void publish(void)
{
    static struct gc_report report;
    report.figures = (struct gc_figures){
        MEASURED(clr_profile.collections), MEASURED(clr_profile.pauses.total_ns),
        MEASURED(clr_profile.pauses.max_ns), MISSING(READ_AT_EXIT), MEASURED(clr_profile.peak_heap_bytes)};
    host->publish(&report);
}

static int on_shutdown(void *handle, unsigned domain, int *exit_code)
{
    read_figures(true);
    gc.collection_count = NULL;
    return clr.shutdown(handle, domain, exit_code);
}

/* Environment.Exit. */
static void on_exit_call(int code)
{
    read_figures(true);
    exit(code);
}

static void *read_while_aborting(void *unused)
{
    read_figures(false);
    return unused;
}

/* An unhandled exception. The runtime will not run managed code on this thread, but will on another. */
static void on_abort(void)
{
    pthread_t reader;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += ABORT_PATIENCE_SECONDS;
    if (gc.collection_count && pthread_create(&reader, NULL, read_while_aborting, NULL) == 0 &&
        pthread_timedjoin_np(reader, NULL, &deadline) == 0)
        host->finish_early();
    abort();
}

/* A shared runtime lies in Microsoft.NETCore.App/VERSION/. */
static const char *find_version(void)
{
    static const char parent[] = "/Microsoft.NETCore.App/";
    static char version[64];
    struct module library;
    const char *found = module_find(&library, clr.initialize) ? strstr(library.path, parent) : NULL;
    bool read = found && sscanf(found + strlen(parent), "%63[^/]", version) == 1;
    return read && looks_like_version(version) ? version : NULL;
}

static void describe(int count, const char **keys, const char **values)
{
    runtime.version = find_version();
    if (gc.is_server)
        facts_text(&runtime.settings, "collector", gc.is_server() ? "server" : "workstation");
    for (int i = 0; i < count; i++)
        if (fnmatch("System.GC.*", keys[i], 0) == 0 || fnmatch("System.Runtime.Tiered*", keys[i], 0) == 0)
            facts_text(&runtime.settings, keys[i], values[i]);
    host->send_runtime(&runtime);
}

#define PERF_MAP_VARIABLE "DOTNET_PerfMapEnabled"
/* 2 lists stubs one by one. By default .NET 10 writes out a block of them that is only partly mapped, fails,
 * and adds nothing more to its jitdump. */
#define STUBS_VARIABLE "DOTNET_PerfMapStubGranularity"

/* Returns true if it set the variable, which the runtime reads once, as it starts. */
static bool name_jit_code(void)
{
    bool ours = !getenv(PERF_MAP_VARIABLE) && !getenv("COMPlus_PerfMapEnabled");
    const char *folder = getenv("DOTNET_PerfMapJitDumpPath");
    static const struct {
        const char *stem, *suffix, *format;
    } files[] = {{"jit", "dump", "jitdump"}, {"perf", "map", "map"}, {"perfinfo", "map", "none"}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char path[1024];
        snprintf(path, sizeof path, "%s/%s-%d.%s", folder ? folder : "/tmp", files[i].stem, getpid(),
                 files[i].suffix);
        host->send_jit_file(path, files[i].format, ours);
    }
    return ours && setenv(PERF_MAP_VARIABLE, "1", false) == 0;
}

static int on_initialize(const char *executable, const char *name, int count, const char **keys,
                         const char **values, void **handle, unsigned *domain)
{
    bool variable_set = host->profiling && name_jit_code();
    if (host->gc)
        clr_profiler_offer(publish);
    bool stubs_set = variable_set && !getenv(STUBS_VARIABLE) && setenv(STUBS_VARIABLE, "2", false) == 0;
    int result = clr.initialize(executable, name, count, keys, values, handle, domain);
    clr_profiler_withdraw();
    if (variable_set)
        unsetenv(PERF_MAP_VARIABLE);
    if (stubs_set)
        unsetenv(STUBS_VARIABLE);
    if (result < 0)
        return result;
    for (size_t i = 0; host->gc && clr.create_delegate && i < COUNT_OF(methods); i++)
        clr.create_delegate(*handle, *domain, "System.Private.CoreLib", methods[i].type, methods[i].name,
                            methods[i].function_out);
    last.missing = "the runtime was not shut down in order";
    redirect_import(clr.initialize, "exit", on_exit_call);
    redirect_import(clr.initialize, "abort", on_abort);
    describe(count, keys, values);
    return result;
}

static void *on_dlsym(void *library, const char *name)
{
    void *symbol = dlsym(library, name);
    if (!symbol)
        return NULL;
    if (strncmp(name, "hostfxr_main", strlen("hostfxr_main")) == 0 || strcmp(name, "corehost_load") == 0)
        redirect_import(symbol, "dlsym", on_dlsym);
    if (strcmp(name, "coreclr_create_delegate") == 0)
        clr.create_delegate = symbol;
    if (strcmp(name, "coreclr_initialize") == 0)
        return clr.initialize = symbol, on_initialize;
    if (strcmp(name, "coreclr_shutdown_2") == 0)
        return clr.shutdown = symbol, on_shutdown;
    return symbol;
}

static void start(const struct adapter_host *shim)
{
    host = shim;
    host->send_runtime(&runtime);
    redirect_import(NULL, "dlsym", on_dlsym);
}

static void finish(struct gc_report *report)
{
    *report = last;
}

const struct adapter assay_adapter = {start, NULL, finish};
