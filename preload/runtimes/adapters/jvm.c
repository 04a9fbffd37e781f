/* The JVM (HotSpot). The adapter stands between the launcher and JNI_CreateJavaVM, so it needs no option
 * and no variable. The jstat counters give collections and their time; JVMTI's events give each pause. */
#include "common/base/clock.h"
#include "common/base/error.h"
#include "preload/runtimes/adapter.h"
#include "preload/runtimes/module.h"
#include "preload/runtimes/support/hotspot.h"
#include "preload/runtimes/support/jni.h"
#include "preload/runtimes/support/jvm_code.h"
#include "preload/runtimes/support/redirect.h"
#include "preload/runtimes/support/symbols.h"
#include "preload/runtimes/support/tally.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* From this release on, any use of JVMTI slows virtual threads down. */
enum { VIRTUAL_THREADS_RELEASE = 21 };

static const struct collector {
    const char *flag, *name;
    /* What its counters count: collections, each pause of one, or its concurrent phases as well. */
    enum { COLLECTIONS, PAUSES, PHASES } counts;
} collectors[] = {
    {"UseG1GC", "G1", COLLECTIONS},
    {"UseParallelGC", "Parallel", COLLECTIONS},
    {"UseSerialGC", "Serial", COLLECTIONS},
    {"UseZGC", "Z", PAUSES},
    {"UseShenandoahGC", "Shenandoah", PHASES},
    {"UseEpsilonGC", "Epsilon", COLLECTIONS},
};

static const struct adapter_host *host;
static int (*create_vm)(java_vm *vm, void **jni, struct vm_arguments *arguments);
static java_vm the_vm;
static struct runtime_report runtime;
static const char *unreadable;
static const struct collector *collector;
static const char *no_events = NEEDS_DEEP;
static const int64_t *generation_bytes[2], *invocations[2];
static uint64_t pause_start_ns;
static struct pauses pauses;
static _Atomic uint64_t peak_heap_bytes;
static struct gc_figure allocated_bytes = {.missing = NEEDS_DEEP};

static void note_heap_size(void)
{
    if (generation_bytes[1])
        tally_max(&peak_heap_bytes, (generation_bytes[0] ? *generation_bytes[0] : 0) + *generation_bytes[1]);
}

static void on_gc_start(void)
{
    note_heap_size();
    pause_start_ns = monotonic_ns();
}

/* For a JVM that leaves a signal its default action, as under -Xrs. */
static void publish(void)
{
    static struct gc_report report;
    bool counted = collector->counts == COLLECTIONS && invocations[0] && invocations[1];
    report.figures =
        (struct gc_figures){MEASURED_IF(counted, *invocations[0] + *invocations[1], READ_AT_EXIT),
                            MEASURED(pauses.total_ns), MEASURED(pauses.max_ns), MISSING(READ_AT_EXIT),
                            MEASURED_IF(generation_bytes[1], peak_heap_bytes, READ_AT_EXIT)};
    host->publish(&report);
}

static void on_gc_finish(void)
{
    if (pause_start_ns)
        pauses_add(&pauses, monotonic_ns() - pause_start_ns);
    publish();
}

static void count_bytes(void)
{
    int64_t bytes = jni_allocated_bytes(the_vm);
    allocated_bytes = MEASURED_IF(bytes >= 0, bytes, "this JVM keeps no total; 17.0.9 and later do");
}

/* When `main` returns, the total is final only if no other thread keeps the JVM alive. */
static void count_bytes_if_final(bool exiting)
{
    const int64_t *live = hotspot_counter("java.threads.live"),
                  *daemons = hotspot_counter("java.threads.daemon");
    if (exiting || (live && daemons && *live - *daemons == 1))
        count_bytes();
}

/* Keeps the options for the JVM itself. Properties and agents' arguments may hold secrets. */
static const char *tuning_options(const char *all)
{
    static char kept[2048];
    size_t size = 0;
    for (const char *word = all; word && *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        if (strncmp(word, "-X", 2) == 0 && size + length + 2 <= sizeof kept)
            size += (size_t)sprintf(kept + size, "%s%.*s", size ? " " : "", (int)length, word);
        word += length;
    }
    return kept;
}

static void describe(void)
{
    static char version[64];
    const char *const *release = hotspot_field("Abstract_VM_Version", "_s_vm_release", NULL);
    runtime.version = hotspot_counter("java.property.java.version");
    if (!runtime.version && release && sscanf(*release, "%63[^+]", version) == 1)
        runtime.version = version;
    for (size_t i = 0; i < COUNT_OF(collectors) && !collector; i++) {
        const bool *used = hotspot_flag(collectors[i].flag);
        collector = used && *used ? &collectors[i] : NULL;
    }
    const size_t *limit = hotspot_flag("MaxHeapSize");
    facts_text(&runtime.settings, "collector", collector ? collector->name : NULL);
    if (limit)
        facts_count(&runtime.settings, "heap_limit_bytes", *limit);
    facts_text(&runtime.settings, "options", tuning_options(hotspot_counter("java.rt.vmArgs")));
    facts_text(&runtime.settings, "build", release ? *release : NULL);
}

static void attach(void)
{
    struct module jvm;
    void *library = module_find(&jvm, create_vm) ? dlopen(jvm.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    runtime.version_missing = "this JVM is not HotSpot";
    if (library && hotspot_open(library))
        describe();
    host->send_runtime(&runtime);
    unreadable = runtime.version && collector ? NULL : "assay does not know this JVM or its collector";
    if (unreadable || !host->gc)
        return;
    generation_bytes[0] = hotspot_counter("sun.gc.generation.0.capacity");
    generation_bytes[1] = hotspot_counter("sun.gc.generation.1.capacity");
    invocations[0] = hotspot_counter("sun.gc.collector.0.invocations");
    invocations[1] = hotspot_counter("sun.gc.collector.1.invocations");
    if (host->deep || strtol(runtime.version, NULL, 10) < VIRTUAL_THREADS_RELEASE)
        no_events =
            jni_subscribe(the_vm, on_gc_start, on_gc_finish, count_bytes) ? NULL : "this JVM has no JVMTI";
    if (no_events)
        jni_on_exit(the_vm, count_bytes_if_final);
    else
        allocated_bytes = MISSING("native code exited behind the JVM's back");
}

/* The user's options come last, and so win. */
static int create_for_profiling(java_vm *vm, void **jni, const struct vm_arguments *given)
{
    /* An unknown option is fatal, and this one came with release 16. */
    struct module jvm;
    bool has_map = module_find(&jvm, create_vm) && module_search(&jvm, "DumpPerfMapAtExit");
    struct vm_option options[given->count + 3];
    struct vm_arguments arguments = {given->version, 0, options, given->ignore_unrecognized};
    options[arguments.count++] = (struct vm_option){"-XX:+PreserveFramePointer"};
    if (has_map) {
        options[arguments.count++] = (struct vm_option){"-XX:+UnlockDiagnosticVMOptions"};
        options[arguments.count++] = (struct vm_option){"-XX:+DumpPerfMapAtExit"};
    }
    const char *variable = getenv("JAVA_TOOL_OPTIONS");
    bool users_map = variable && strstr(variable, "+DumpPerfMapAtExit");
    for (int32_t i = 0; i < given->count; i++) {
        options[arguments.count++] = given->options[i];
        users_map |= strcmp(given->options[i].text, "-XX:+DumpPerfMapAtExit") == 0;
    }
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    host->send_jit_file(path, "map", !users_map);
    int result = create_vm(vm, jni, &arguments);
    static char dump_path[32];
    snprintf(dump_path, sizeof dump_path, "/tmp/jit-%d.dump", getpid());
    if (result == 0 && jvm_code_record(*vm, dump_path))
        host->send_jit_file(dump_path, "jitdump", true);
    return result;
}

static int on_create_vm(java_vm *vm, void **jni, struct vm_arguments *arguments)
{
    int result = host->profiling ? create_for_profiling(vm, jni, arguments) : create_vm(vm, jni, arguments);
    if (result == 0) {
        the_vm = *vm;
        attach();
    }
    return result;
}

static void *on_dlsym(void *library, const char *name)
{
    void *symbol = dlsym(library, name);
    if (!symbol || strcmp(name, "JNI_CreateJavaVM") != 0)
        return symbol;
    create_vm = symbol;
    return on_create_vm;
}

static void start(const struct adapter_host *shim)
{
    host = shim;
    void *launcher = symbol_exported("JLI_Launch");
    if (launcher)
        redirect_import(launcher, "dlsym", on_dlsym);
    else if ((create_vm = symbol_exported("JNI_CreateJavaVM")))
        redirect_import(NULL, "JNI_CreateJavaVM", on_create_vm);
}

struct counted {
    struct facts *native;
    bool any;
    uint64_t collections, ticks;
};

static void add_counter(const char *name, const void *value, bool is_text, void *context)
{
    struct counted *counted = context;
    static const char prefix[] = "sun.gc.";
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return;
    name += strlen(prefix);
    uint64_t number = is_text ? 0 : *(const uint64_t *)value;
    if (fnmatch("collector.?.name", name, 0) == 0) {
        facts_text(counted->native, name, value);
    } else if (fnmatch("collector.?.invocations", name, 0) == 0) {
        facts_count(counted->native, name, number);
        /* G1's third counts the pauses of marking cycles, each of which began as a young collection. */
        counted->collections += strcmp(name, "collector.2.invocations") == 0 ? 0 : number;
    } else if (fnmatch("collector.?.time", name, 0) == 0) {
        facts_count(counted->native, name, number);
        counted->ticks += number;
        counted->any = true;
    }
}

static struct gc_figure cycles_completed(void)
{
    const void *const *heap = hotspot_field("Universe", "_collectedHeap", NULL);
    const uint32_t *cycles = heap ? hotspot_field("CollectedHeap", "_total_collections", *heap) : NULL;
    return MEASURED_IF(cycles && collector->counts != PHASES, *cycles,
                       "this collector publishes no count of cycles");
}

static void finish(struct gc_report *report)
{
    report->missing = unreadable;
    if (unreadable)
        return;
    struct counted counted = {&report->native};
    hotspot_each_counter(add_counter, &counted);
    const int64_t *ticks_per_second = hotspot_counter("sun.os.hrt.frequency");
    note_heap_size();
    report->figures.collections =
        counted.any && collector->counts == COLLECTIONS ? MEASURED(counted.collections) : cycles_completed();
    report->figures.pause_total_ns =
        counted.any && ticks_per_second && collector->counts != PHASES
            ? MEASURED((double)counted.ticks * (NS_PER_SECOND / (double)*ticks_per_second))
            : MEASURED_IF(!no_events, pauses.total_ns, no_events);
    report->figures.pause_max_ns = MEASURED_IF(!no_events, pauses.max_ns, no_events);
    report->figures.allocated_bytes = allocated_bytes;
    report->figures.peak_heap_bytes =
        MEASURED_IF(!no_events && peak_heap_bytes, peak_heap_bytes,
                    no_events ? no_events : "-XX:-UsePerfData turned the JVM's counters off");
}

const struct adapter assay_adapter = {start, NULL, finish};
