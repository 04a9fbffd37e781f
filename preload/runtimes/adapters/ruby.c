/* Ruby (CRuby): GC.stat, read by the last `at_exit` handler or at `exit!`. Under --gc=deep, a
 * tracepoint times each pause; any such tracepoint takes the interpreter off its fast allocation path. */
#include "common/base/clock.h"
#include "preload/runtimes/adapter.h"
#include "preload/runtimes/support/redirect.h"
#include "preload/runtimes/support/tally.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef uintptr_t VALUE, ID;

enum { EVENT_GC_ENTER = 0x2000000, EVENT_GC_EXIT = 0x4000000 };

extern const char ruby_version[], ruby_platform[];
extern const int ruby_api_version[3];
extern VALUE rb_mGC;
int ruby_thread_has_gvl_p(void);
void rb_set_end_proc(void (*function)(VALUE), VALUE data);
VALUE rb_protect(VALUE (*function)(VALUE), VALUE data, int *state);
VALUE rb_funcallv(VALUE receiver, ID method, int count, const VALUE *arguments);
VALUE rb_const_get(VALUE module, ID name);
ID rb_intern(const char *name);
VALUE rb_id2sym(ID id);
ID rb_sym2id(VALUE symbol);
const char *rb_id2name(ID id);
unsigned long long rb_num2ull(VALUE number);
VALUE rb_hash_new(void);
VALUE rb_hash_aref(VALUE hash, VALUE key);
void rb_hash_foreach(VALUE hash, int (*function)(VALUE, VALUE, VALUE), VALUE data);
size_t rb_gc_count(void);
size_t rb_gc_stat(VALUE hash_or_key);
VALUE rb_tracepoint_new(VALUE thread, uint32_t events, void (*function)(VALUE, void *), void *data);
VALUE rb_tracepoint_enable(VALUE tracepoint);

static const struct adapter_host *host;
static struct runtime_report runtime = {.version = ruby_version};
static struct gc_report last = {.missing = "the process exited from outside Ruby"};
static bool attached, ended;
static VALUE time_key, pages_key;
static uint64_t collections_at_fork, time_at_fork_ns;
static uint64_t pause_start_ns;
static _Atomic uint64_t peak_pages;
static struct pauses pauses;

static bool keeps_time(void)
{
    return ruby_api_version[0] * 100 + ruby_api_version[1] >= 301;
}

static VALUE symbol(const char *name)
{
    return rb_id2sym(rb_intern(name));
}

static VALUE ask_gc(const char *method)
{
    return rb_funcallv(rb_mGC, rb_intern(method), 0, NULL);
}

static void on_gc_enter(VALUE tracepoint, void *unused)
{
    (void)tracepoint, (void)unused;
    tally_max(&peak_pages, rb_gc_stat(pages_key));
    pause_start_ns = monotonic_ns();
}

static void on_gc_exit(VALUE tracepoint, void *unused)
{
    (void)tracepoint, (void)unused;
    if (pause_start_ns)
        pauses_add(&pauses, monotonic_ns() - pause_start_ns);
}

static int add_statistic(VALUE key, VALUE value, VALUE unused)
{
    (void)unused;
    /* The report is sent after Ruby has freed its own names. */
    static char names[FACTS_MAX + 1][64];
    char *name = names[last.native.count];
    snprintf(name, sizeof *names, "%s", rb_id2name(rb_sym2id(key)));
    facts_count(&last.native, name, rb_num2ull(value));
    return 0;
}

static struct gc_figure total_pause(void)
{
    if (keeps_time() && ask_gc("measure_total_time")) /* false is 0 */
        return MEASURED(rb_num2ull(ask_gc("total_time")) - time_at_fork_ns);
    return MEASURED_IF(host->deep, pauses.total_ns, NEEDS_DEEP);
}

static uint64_t peak_heap_bytes(void)
{
    VALUE constants = rb_const_get(rb_mGC, rb_intern("INTERNAL_CONSTANTS"));
    tally_max(&peak_pages, rb_gc_stat(pages_key));
    return peak_pages * rb_num2ull(rb_hash_aref(constants, symbol("HEAP_PAGE_SIZE")));
}

static VALUE read_figures(VALUE unused)
{
    VALUE statistics = rb_hash_new();
    rb_gc_stat(statistics);
    last.native.count = 0;
    rb_hash_foreach(statistics, add_statistic, 0);
    last.figures.collections = MEASURED(rb_gc_count() - collections_at_fork);
    last.figures.pause_total_ns = total_pause();
    last.figures.pause_max_ns = MEASURED_IF(host->deep, pauses.max_ns, NEEDS_DEEP);
    last.figures.allocated_bytes = MISSING("Ruby counts objects, not bytes: see total_allocated_objects");
    last.figures.peak_heap_bytes = MEASURED_IF(host->deep, peak_heap_bytes(), NEEDS_DEEP);
    last.missing = NULL;
    return unused;
}

static void on_end(VALUE unused)
{
    int raised;
    ended = true;
    rb_protect(read_figures, unused, &raised);
}

static VALUE attach(VALUE unused)
{
    rb_set_end_proc(on_end, unused);
    time_key = symbol("time");
    pages_key = symbol("heap_allocated_pages");
    rb_gc_stat(pages_key); /* The first call allocates, which later ones are not allowed to. */
    if (host->deep) {
        rb_tracepoint_enable(rb_tracepoint_new(0, EVENT_GC_ENTER, on_gc_enter, NULL));
        rb_tracepoint_enable(rb_tracepoint_new(0, EVENT_GC_EXIT, on_gc_exit, NULL));
    }
    attached = true;
    return unused;
}

/* The interpreter reads RUBYLIB once it is initialised, and before it loads any code. */
static char *on_getenv(const char *name)
{
    if (!attached && strcmp(name, "RUBYLIB") == 0 && ruby_thread_has_gvl_p()) {
        int raised;
        rb_protect(attach, 0, &raised);
        host->send_runtime(&runtime);
    }
    return getenv(name);
}

static void start(const struct adapter_host *shim)
{
    host = shim;
    facts_text(&runtime.settings, "platform", ruby_platform);
    redirect_import(rb_gc_stat, "getenv", on_getenv);
}

static void forked(void)
{
    if (!attached || ended)
        return;
    collections_at_fork = rb_gc_count();
    time_at_fork_ns = keeps_time() ? rb_gc_stat(time_key) * NS_PER_MS : 0;
    pauses = (struct pauses){0};
}

static void finish(struct gc_report *report)
{
    if (attached && !ended && ruby_thread_has_gvl_p())
        on_end(0);
    *report = last;
}

const struct adapter assay_adapter = {start, forked, finish};
