/* Node: V8's prologue and epilogue callbacks, on the main isolate and on each worker's.
 * Bytes allocated are the growth of the used heap from each collection's end to the next one's start. */
#include "common/base/clock.h"
#include "common/base/error.h"
#include "preload/runtimes/adapter.h"
#include "preload/runtimes/support/redirect.h"
#include "preload/runtimes/support/tally.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct isolate;

/* v8::HeapStatistics has only ever grown at its end. */
struct heap_statistics {
    size_t total, executable, physical, available, used, limit;
    size_t later[58];
};

typedef void gc_callback(struct isolate *isolate, int type, int flags);

#define GC_CALLBACK_ARGUMENTS "EPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEES2_"
const char *v8_version(void) __asm__("_ZN2v82V810GetVersionEv");
void v8_set_flags(const char *flags) __asm__("_ZN2v82V818SetFlagsFromStringEPKc");
struct isolate *v8_current_isolate(void) __asm__("_ZN2v87Isolate13TryGetCurrentEv");
void v8_heap_statistics(struct isolate *, struct heap_statistics *) __asm__(
    "_ZN2v87Isolate17GetHeapStatisticsEPNS_14HeapStatisticsE");
void v8_add_prologue(struct isolate *, gc_callback *,
                     int types) __asm__("_ZN2v87Isolate21AddGCPrologueCallback" GC_CALLBACK_ARGUMENTS);
void v8_add_epilogue(struct isolate *, gc_callback *,
                     int types) __asm__("_ZN2v87Isolate21AddGCEpilogueCallback" GC_CALLBACK_ARGUMENTS);
void *node_event_loop(struct isolate *) __asm__("_ZN4node19GetCurrentEventLoopEPN2v87IsolateE");
void node_add_cleanup(struct isolate *, void (*)(void *),
                      void *) __asm__("_ZN4node25AddEnvironmentCleanupHookEPN2v87IsolateEPFvPvES3_");
int napi_get_node_version(void *environment, const uint32_t **version);
int uv_os_getpid(void);

/* v8::GCType, as V8 10 and later number it. The other types are steps, not collections. */
enum { SCAVENGE = 1, MINOR_MARK_SWEEP = 2, MARK_SWEEP_COMPACT = 4, OLDEST_V8 = 10 };
enum { COLLECTIONS = SCAVENGE | MINOR_MARK_SWEEP | MARK_SWEEP_COMPACT };

static const struct adapter_host *host;
static struct runtime_report runtime;
static struct pauses minor, major;
static _Atomic uint64_t isolates, allocated_bytes, heap_bytes, peak_heap_bytes;
static char jitdump_name[32], jitdump_path[48];

/* An isolate stays on the thread that made it. */
static _Thread_local struct {
    enum { UNSEEN, WATCHED, GONE } state;
    uint64_t used_bytes, heap_bytes, pause_start_ns;
} here;

/* Brings the totals up to date, and returns the isolate's limit. */
static uint64_t read_heap(struct isolate *isolate, bool growth_is_allocation)
{
    struct heap_statistics heap = {0};
    v8_heap_statistics(isolate, &heap);
    if (growth_is_allocation && heap.used > here.used_bytes)
        allocated_bytes += heap.used - here.used_bytes;
    heap_bytes += heap.total - here.heap_bytes;
    tally_max(&peak_heap_bytes, heap_bytes);
    here.used_bytes = heap.used;
    here.heap_bytes = heap.total;
    return heap.limit;
}

static void fill_report(struct gc_report *report)
{
    if (isolates == 0)
        report->missing = "Node ran no JavaScript, or is older than version 18";
    report->figures.collections = MEASURED(minor.count + major.count);
    report->figures.pause_total_ns = MEASURED(minor.total_ns + major.total_ns);
    report->figures.pause_max_ns = MEASURED(minor.max_ns > major.max_ns ? minor.max_ns : major.max_ns);
    report->figures.allocated_bytes = MEASURED(allocated_bytes);
    report->figures.peak_heap_bytes = MEASURED(peak_heap_bytes);
    facts_count(&report->native, "scavenge_count", minor.count);
    facts_count(&report->native, "scavenge_ns", minor.total_ns);
    facts_count(&report->native, "mark_sweep_compact_count", major.count);
    facts_count(&report->native, "mark_sweep_compact_ns", major.total_ns);
    facts_count(&report->native, "isolates", isolates);
}

static void publish(void)
{
    struct gc_report report = {0};
    fill_report(&report);
    host->publish(&report);
}

static void on_prologue(struct isolate *isolate, int type, int flags)
{
    (void)type, (void)flags;
    if (here.state == WATCHED)
        read_heap(isolate, true);
    here.pause_start_ns = monotonic_ns();
}

static void on_epilogue(struct isolate *isolate, int type, int flags)
{
    (void)flags;
    if (here.pause_start_ns) /* An isolate may be noticed in the middle of a collection. */
        pauses_add(type == MARK_SWEEP_COMPACT ? &major : &minor, monotonic_ns() - here.pause_start_ns);
    if (here.state == WATCHED)
        read_heap(isolate, false);
    publish();
}

static void on_isolate_end(void *isolate)
{
    read_heap(isolate, true);
    heap_bytes -= here.heap_bytes;
    here.state = GONE;
}

static void watch(struct isolate *isolate)
{
    here.state = WATCHED;
    v8_add_prologue(isolate, on_prologue, COLLECTIONS);
    v8_add_epilogue(isolate, on_epilogue, COLLECTIONS);
    node_add_cleanup(isolate, on_isolate_end, isolate);
    uint64_t limit = read_heap(isolate, true);
    if (isolates++ == 0) {
        facts_count(&runtime.settings, "heap_limit_bytes", limit);
        host->send_runtime(&runtime);
    }
    publish();
}

/* Each isolate fills in `process.pid` just before it runs any of the program. */
static pid_t on_getpid(void)
{
    struct isolate *isolate = here.state == UNSEEN ? v8_current_isolate() : NULL;
    if (isolate && node_event_loop(isolate))
        watch(isolate);
    return getpid();
}

/* Node's own options whose value may be the next word. V8's take theirs only after '='. */
static bool takes_value(const char *option)
{
    static const char *const patterns[] = {
        "-[eprC]",
        "-pe",
        "--eval",
        "--print",
        "--require",
        "--import",
        "--*loader",
        "--conditions",
        "--title",
        "--run",
        "--allow-fs-*",
        "--disable-proto",
        "--disable-warning",
        "--env-file*",
        "--unhandled-rejections",
        "--redirect-warnings",
        "--secure-heap*",
        "--use-largepages",
        "--tls-keylog",
        "--trace-require-module",
        "--test-reporter*",
        "--test-shard",
        "--test-concurrency",
        "--experimental-policy",
        "--policy-integrity",
        "--cpu-prof-*",
        "--heap-prof-*",
        "--*-blob",
        "--*-categories",
        "--*-config",
        "--*-destination",
        "--*-dir",
        "--*-directory",
        "--*-file",
        "--*-filename",
        "--*-limit",
        "--*-list",
        "--*-order",
        "--*-path",
        "--*-pattern",
        "--*-port",
        "--heapsnapshot-signal",
        "--report-signal",
        "--max-http-header-size",
        "--v8-pool-size",
        "--*-timeout",
        "--*-type",
        "--*-uid",
    };
    for (size_t i = 0; i < COUNT_OF(patterns) && !strchr(option, '='); i++)
        if (fnmatch(patterns[i], option, 0) == 0)
            return true;
    return false;
}

/* Whether one of Node's options matches. They end at the script: what follows is the script's own. */
static bool user_passed(const char *pattern)
{
    for (char *const *word = host->argv + 1; *word && **word == '-' && (*word)[strspn(*word, "-")]; word++) {
        if (fnmatch(pattern, *word, 0) == 0)
            return true;
        word += takes_value(*word) && word[1] && *word[1] != '-';
    }
    char option[64];
    int length;
    for (const char *rest = getenv("NODE_OPTIONS"); rest && sscanf(rest, "%63s%n", option, &length) == 1;
         rest += length)
        if (fnmatch(pattern, option, 0) == 0)
            return true;
    return false;
}

/* V8 can only write its jitdump file into the program's working directory. */
static int on_open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    if ((flags & O_CREAT) && strcmp(path, jitdump_name) == 0)
        return open(jitdump_path, flags | O_EXCL, 0600);
    return open(path, flags, mode);
}

static void name_jit_code(void)
{
    char path[PATH_MAX], folder[PATH_MAX - sizeof jitdump_name];
    snprintf(jitdump_name, sizeof jitdump_name, "./jit-%d.dump", getpid());
    if (user_passed("--perf[-_]basic[-_]prof*")) {
        snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
        host->send_jit_file(path, "map", false);
    } else if (user_passed("--perf[-_]prof") && getcwd(folder, sizeof folder)) {
        snprintf(path, sizeof path, "%s%s", folder, jitdump_name + 1);
        host->send_jit_file(path, "jitdump", false);
    } else {
        snprintf(jitdump_path, sizeof jitdump_path, "/tmp%s", jitdump_name + 1);
        unlink(jitdump_path);
        redirect_import(v8_version, "open", on_open);
        redirect_import(v8_version, "open64", on_open);
        v8_set_flags("--perf-prof --interpreted-frames-native-stack");
        /* That also turns on V8's log. "+" makes it a temporary file, which has no name. */
        if (!user_passed("--prof") && !user_passed("--prof[-_]cpp") && !user_passed("--log*"))
            v8_set_flags("--no-logfile-per-isolate --logfile=+");
        host->send_jit_file(jitdump_path, "jitdump", true);
    }
}

/* Node reads NODE_OPTIONS just before it hands V8 the user's flags, which so override these. */
static char *on_getenv(const char *name)
{
    if (!jitdump_name[0] && strcmp(name, "NODE_OPTIONS") == 0)
        name_jit_code();
    return getenv(name);
}

static void read_version(void *unused)
{
    (void)unused;
    static char version[40];
    uint64_t environment[128] = {0}; /* There is none yet; the call only clears its last error. */
    const uint32_t *parts;
    runtime.version_missing = "Node did not give its version";
    if (napi_get_node_version(environment, &parts) == 0) {
        snprintf(version, sizeof version, "%u.%u.%u", parts[0], parts[1], parts[2]);
        runtime.version = version;
    }
}

static void start(const struct adapter_host *shim)
{
    host = shim;
    if (!host->run_guarded(read_version, NULL))
        runtime.version = NULL;
    facts_text(&runtime.settings, "v8", v8_version());
    host->send_runtime(&runtime);
    if (host->gc && strtol(v8_version(), NULL, 10) >= OLDEST_V8)
        redirect_import(uv_os_getpid, "getpid", on_getpid);
    if (host->profiling)
        redirect_import(uv_os_getpid, "getenv", on_getenv);
}

static void finish(struct gc_report *report)
{
    struct isolate *isolate = here.state == WATCHED ? v8_current_isolate() : NULL;
    if (isolate)
        on_isolate_end(isolate);
    fill_report(report);
}

const struct adapter assay_adapter = {start, NULL, finish};
