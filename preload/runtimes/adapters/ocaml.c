/* OCaml, native and bytecode. Pauses come from the collector's timing hooks.
 *
 * The other figures are those of OCAMLRUNPARAM=v=0x400. To get them, the adapter calls the runtime's
 * exit routine with that bit set, catches what it prints, and leaves it before it exits. So it reads
 * no structure, every version has its own keys and values, and the program never sees the setting. */
#include "common/base/clock.h"
#include "common/base/error.h"
#include "preload/runtimes/adapter.h"
#include "preload/runtimes/module.h"
#include "preload/runtimes/support/redirect.h"
#include "preload/runtimes/support/symbols.h"
#include "preload/runtimes/support/tally.h"
#include "preload/runtimes/support/version.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    VERBOSE_STATISTICS = 0x400,
    STRING_TAG = 252,
    READINGS_PER_DOUBLING = 48,
    WORD_BYTES = sizeof(uintptr_t)
};

typedef void (*timing_hook)(void);

static struct {
    uintptr_t *verbosity, *space_overhead, *allocation_policy;
    void (*do_exit)(intptr_t), (*sys_exit)(intptr_t);
    timing_hook *minor_begin, *minor_end, *major_begin, *major_end;
    const uintptr_t *sys_begin, *sys_end; /* the static data of Stdlib.Sys */
    void *interpreter;
} caml;

static const struct symbol_request symbols[] = {
    {"caml_verb_gc", &caml.verbosity},
    {"caml_percent_free", &caml.space_overhead},
    {"caml_allocation_policy", &caml.allocation_policy},
    {"caml_do_exit", &caml.do_exit},
    {"caml_sys_exit", &caml.sys_exit},
    {"caml_minor_gc_begin_hook", &caml.minor_begin},
    {"caml_minor_gc_end_hook", &caml.minor_end},
    {"caml_major_slice_begin_hook", &caml.major_begin},
    {"caml_major_slice_end_hook", &caml.major_end},
    {"caml_interprete", &caml.interpreter},
    {"caml_bytecode_interpreter", &caml.interpreter},
    {"camlStdlib__sys__data_begin", &caml.sys_begin},
    {"camlStdlib__sys__data_end", &caml.sys_end},
    {"camlStdlib__Sys__data_begin", &caml.sys_begin},
    {"camlStdlib__Sys__data_end", &caml.sys_end},
    {"camlStdlib__Sys.data_begin", &caml.sys_begin},
    {"camlStdlib__Sys.data_end", &caml.sys_end},
    {"camlStdlib__Sys$data_begin", &caml.sys_begin},
    {"camlStdlib__Sys$data_end", &caml.sys_end},
};

struct statistics {
    const char *last_key; /* stop after this one; NULL for all */
    char keys[FACTS_MAX][48];
    struct facts values;
    jmp_buf way_out;
};

static const struct adapter_host *host;
static struct runtime_report runtime;
static const char *unreadable; /* why there can be no figures */
static struct statistics at_fork, at_exit;
static _Thread_local struct statistics *capture;
static struct pauses pauses;
/* A variant may print nothing for this bit, and its exit routine would then run on, in mid-program. */
static bool is_stock_release;
static _Atomic unsigned domains_collecting;
static _Atomic uint64_t pause_start_ns;
/* The figures of the last reading, with the minor collections since. */
static struct progress {
    uint64_t minors, next_reading;
    struct gc_report report;
} progress;

static void capture_line(const char *format, va_list arguments)
{
    char line[128], number[64];
    vsnprintf(line, sizeof line, format, arguments);
    struct facts *values = &capture->values;
    if (values->count == FACTS_MAX)
        return;
    char *key = capture->keys[values->count];
    if (sscanf(line, "%47[a-z_]: %63s", key, number) != 2)
        return;
    if (number[strspn(number, "0123456789")] == '\0')
        facts_count(values, key, strtoull(number, NULL, 10));
    else
        facts_add(values, (struct fact){key, FACT_REAL, .real = strtod(number, NULL)});
    if (capture->last_key && strcmp(key, capture->last_key) == 0)
        _longjmp(capture->way_out, 1);
}

static int on_vfprintf(FILE *stream, const char *format, va_list arguments)
{
    if (!capture)
        return vfprintf(stream, format, arguments);
    capture_line(format, arguments);
    return 0;
}

static int on_checked_vfprintf(FILE *stream, int level, const char *format, va_list arguments)
{
    (void)level;
    return on_vfprintf(stream, format, arguments);
}

static void on_exit_call(int code)
{
    if (capture)
        _longjmp(capture->way_out, 1);
    exit(code);
}

/* The runtime flushes after each line, which would take the lock of the program's standard error. */
static int on_fflush(FILE *stream)
{
    return capture ? 0 : fflush(stream);
}

static void call_exit_routine(void *unused)
{
    (void)unused;
    if (_setjmp(capture->way_out) == 0)
        (caml.do_exit ? caml.do_exit : caml.sys_exit)(1);
}

/* `guarded` is for where the runtime may not be whole, and nothing guards the call already. */
static bool read_statistics(struct statistics *statistics, const char *last_key, bool guarded)
{
    statistics->last_key = last_key;
    statistics->values.count = 0;
    uintptr_t verbosity = *caml.verbosity;
    *caml.verbosity |= VERBOSE_STATISTICS;
    capture = statistics;
    if (!guarded)
        call_exit_routine(NULL);
    else if (!host->run_guarded(call_exit_routine, NULL))
        statistics->values.count = 0;
    capture = NULL;
    *caml.verbosity = verbosity;
    return statistics->values.count > 0;
}

static uint64_t count_of(const struct statistics *statistics, const char *key)
{
    for (size_t i = 0; i < statistics->values.count; i++)
        if (strcmp(statistics->values.items[i].key, key) == 0)
            return statistics->values.items[i].count;
    return 0;
}

static uint64_t since_fork(const struct statistics *statistics, const char *key)
{
    return count_of(statistics, key) - count_of(&at_fork, key);
}

static struct gc_figures figures_of(const struct statistics *statistics)
{
    return (struct gc_figures){
        MEASURED(since_fork(statistics, "minor_collections") + since_fork(statistics, "major_collections")),
        MEASURED(pauses.total_ns), MEASURED(pauses.max_ns),
        MEASURED(since_fork(statistics, "allocated_words") * WORD_BYTES),
        MEASURED(count_of(statistics, "top_heap_words") * WORD_BYTES)};
}

static void read_progress(void *unused)
{
    (void)unused;
    static struct statistics statistics;
    if (read_statistics(&statistics, "top_heap_words", false))
        progress.report.figures = figures_of(&statistics);
    else
        progress.report.missing = "the runtime printed no figures";
}

/* With several domains, a pause lasts while any of them is in the collector. */
static void on_major_begin(void)
{
    if (domains_collecting++ == 0)
        pause_start_ns = monotonic_ns();
}

/* A reading takes microseconds, so they grow rarer as the totals grow. No domain is running OCaml code here.
 */
static void on_minor_begin(void)
{
    if (domains_collecting++ != 0)
        return;
    if (!unreadable && is_stock_release && progress.minors++ >= progress.next_reading) {
        progress.next_reading = progress.minors + progress.minors / READINGS_PER_DOUBLING;
        int saved_errno = errno;
        host->run_aside(read_progress, NULL);
        errno = saved_errno;
    }
    progress.report.figures.collections.value++;
    pause_start_ns = monotonic_ns();
}

static void on_collection_end(void)
{
    uint64_t start_ns = pause_start_ns;
    if (--domains_collecting != 0)
        return;
    pauses_add(&pauses, monotonic_ns() - start_ns);
    progress.report.figures.pause_total_ns = MEASURED(pauses.total_ns);
    progress.report.figures.pause_max_ns = MEASURED(pauses.max_ns);
    if (progress.minors)
        host->publish(&progress.report);
}

/* The interpreter has its version in a message; native code has it only as Sys.ocaml_version. */
static const char *find_version(void)
{
    for (const uintptr_t *word = caml.sys_begin; word && word + 1 < caml.sys_end; word++)
        if ((*word & 0xff) == STRING_TAG && looks_like_version((const char *)(word + 1)))
            return (const char *)(word + 1);
    static const char message[] = "The OCaml runtime, version ";
    static char version[64];
    struct module module;
    const char *found =
        caml.interpreter && module_find(&module, caml.interpreter) ? module_search(&module, message) : NULL;
    bool read = found && sscanf(found + strlen(message), "%63s", version) == 1;
    return read && looks_like_version(version) ? version : NULL;
}

/* Under `c`, the exit routine frees the heap, so it cannot run a second time. */
static bool cleans_up_at_exit(void)
{
    const char *options = getenv("OCAMLRUNPARAM") ? getenv("OCAMLRUNPARAM") : getenv("CAMLRUNPARAM");
    for (const char *option = options; option; option = strchr(option, ',')) {
        option += *option == ',';
        if (option[0] == 'c' && strncmp(option, "c=0", 3) != 0)
            return true;
    }
    return false;
}

/* Returns the reason if the figures are out of reach. */
static const char *attach(void)
{
    if (!caml.verbosity || !caml.sys_exit || !caml.minor_begin || !caml.minor_end || !caml.major_begin ||
        !caml.major_end)
        return "the executable is stripped and exports no symbols; link it with -ccopt -Wl,-E";
    if (cleans_up_at_exit())
        return "OCAMLRUNPARAM=c frees the runtime before it can be read";
    if (getenv("CAML_DEBUG_SOCKET"))
        return "the program runs under ocamldebug";
    bool plain = redirect_import(caml.verbosity, "vfprintf", on_vfprintf);
    bool checked = redirect_import(caml.verbosity, "__vfprintf_chk", on_checked_vfprintf);
    if (!(plain || checked) || !redirect_import(caml.verbosity, "exit", on_exit_call))
        return "this build of the runtime does not print through the C library";
    redirect_import(caml.verbosity, "fflush", on_fflush);
    *caml.minor_begin = on_minor_begin;
    *caml.major_begin = on_major_begin;
    *caml.minor_end = *caml.major_end = on_collection_end;
    return NULL;
}

static void start(const struct adapter_host *shim)
{
    host = shim;
    symbols_resolve(symbols, COUNT_OF(symbols));
    unreadable = attach();
    runtime.version = find_version();
    is_stock_release = !runtime.version || !strchr(runtime.version, '+');
    runtime.version_missing = caml.verbosity
                                  ? "a native program holds its version only if it links Stdlib.Sys"
                                  : "the executable is stripped";
    if (caml.verbosity)
        facts_text(&runtime.settings, "backend", caml.interpreter ? "bytecode" : "native");
    host->send_runtime(&runtime);
}

static void forked(void)
{
    pauses = (struct pauses){0};
    progress = (struct progress){0};
    /* The program goes on, so the exit routine must be left before it takes anything down. */
    if (!unreadable && !read_statistics(&at_fork, "major_collections", true))
        unreadable = "the process was forked from outside OCaml";
}

/* Programs change these with Gc.set, so the last values say more than the first. */
static void send_final_settings(void)
{
    if (caml.space_overhead)
        facts_count(&runtime.settings, "space_overhead", *caml.space_overhead);
    if (caml.allocation_policy)
        facts_count(&runtime.settings, "allocation_policy", *caml.allocation_policy);
    host->send_runtime(&runtime);
}

static void finish(struct gc_report *report)
{
    if (!unreadable && !read_statistics(&at_exit, NULL, false))
        unreadable = "the process exited from outside OCaml";
    report->missing = unreadable;
    if (unreadable)
        return;
    send_final_settings();
    bool timed = *caml.minor_end == on_collection_end && *caml.major_end == on_collection_end;
    report->figures = figures_of(&at_exit);
    if (!timed)
        report->figures.pause_total_ns = report->figures.pause_max_ns =
            MISSING("the program set the collector's timing hooks itself");
    report->native = at_exit.values;
}

const struct adapter assay_adapter = {start, forked, finish};
