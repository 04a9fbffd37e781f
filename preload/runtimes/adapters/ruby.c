/* Ruby (CRuby): GC.stat, read by the last `at_exit` handler or at `exit!`. Under --gc=deep, a
 * tracepoint times each pause; any such tracepoint takes the interpreter off its fast allocation path. */
#include "common/base/clock.h"
#include "preload/runtimes/adapter.h"
#include "preload/runtimes/support/redirect.h"
#include "preload/runtimes/support/tally.h"

#include <signal.h>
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
static struct gc_report last = {.missing = "the interpreter ended before it ran any code"};
static bool attached, ended;
static VALUE time_key, pages_key;
static struct {
    VALUE key;
    char name[64];
} statistics[FACTS_MAX];
static size_t statistic_count;
static uint64_t page_bytes;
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

static int add_key(VALUE key, VALUE value, VALUE unused)
{
    (void)value, (void)unused;
    /* The report is sent after Ruby has freed its own names. */
    if (statistic_count < FACTS_MAX) {
        statistics[statistic_count].key = key;
        snprintf(statistics[statistic_count++].name, sizeof statistics->name, "%s",
                 rb_id2name(rb_sym2id(key)));
    }
    return 0;
}

/* It neither allocates nor calls a method, so any thread may call it, on any stack. `time_ns` may be 0. */
static void read_figures(uint64_t time_ns)
{
    last.native.count = 0;
    for (size_t i = 0; i < statistic_count; i++)
        facts_count(&last.native, statistics[i].name, rb_gc_stat(statistics[i].key));
    tally_max(&peak_pages, rb_gc_stat(pages_key));
    last.figures.collections = MEASURED(rb_gc_count() - collections_at_fork);
    last.figures.pause_total_ns = time_ns || (keeps_time() && rb_gc_count() == 0)
                                      ? MEASURED(time_ns - time_at_fork_ns)
                                      : MEASURED_IF(host->deep, pauses.total_ns, NEEDS_DEEP);
    last.figures.pause_max_ns = MEASURED_IF(host->deep, pauses.max_ns, NEEDS_DEEP);
    last.figures.allocated_bytes = MISSING("Ruby counts objects, not bytes: see total_allocated_objects");
    last.figures.peak_heap_bytes = MEASURED_IF(host->deep, peak_pages * page_bytes, NEEDS_DEEP);
    last.missing = NULL;
}

static uint64_t whole_milliseconds_ns(void)
{
    return keeps_time() ? rb_gc_stat(time_key) * NS_PER_MS : 0;
}

static VALUE read_last_figures(VALUE unused)
{
    bool timed = keeps_time() && ask_gc("measure_total_time"); /* false is 0 */
    read_figures(timed ? rb_num2ull(ask_gc("total_time")) : 0);
    return unused;
}

static void on_end(VALUE unused)
{
    int raised;
    ended = true;
    rb_protect(read_last_figures, unused, &raised);
}

/* Having run its exit handlers for a signal, Ruby sends it to itself again. */
static int on_raise(int signal_number)
{
    if (ended)
        host->finish_early();
    return raise(signal_number);
}

static VALUE attach(VALUE unused)
{
    rb_set_end_proc(on_end, unused);
    time_key = symbol("time");
    pages_key = symbol("heap_allocated_pages");
    VALUE all = rb_hash_new();
    rb_gc_stat(all); /* The first call allocates, which later ones are not allowed to. */
    rb_hash_foreach(all, add_key, 0);
    if (host->deep) {
        VALUE constants = rb_const_get(rb_mGC, rb_intern("INTERNAL_CONSTANTS"));
        page_bytes = rb_num2ull(rb_hash_aref(constants, symbol("HEAP_PAGE_SIZE")));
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
    redirect_import(rb_gc_stat, "raise", on_raise);
}

static void forked(void)
{
    if (!attached || ended)
        return;
    collections_at_fork = rb_gc_count();
    time_at_fork_ns = whole_milliseconds_ns();
    pauses = (struct pauses){0};
}

static void finish(struct gc_report *report)
{
    if (attached && !ended)
        read_figures(whole_milliseconds_ns());
    *report = last;
}

const struct adapter assay_adapter = {start, forked, finish};
