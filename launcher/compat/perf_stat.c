/* perf stat: counts events for a command, running processes or whole CPUs. */
#include "common/base/clock.h"
#include "common/base/text.h"
#include "launcher/compat/commands.h"
#include "launcher/compat/perf.h"
#include "launcher/compat/stat_events.h"
#include "launcher/record/output.h"
#include "launcher/supervise/signals.h"

#include <errno.h>
#include <sys/wait.h>

#define USUAL_EVENTS "context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"
#define LONGEST_INTERVAL_MS (UINT64_C(1000) * 3600 * 24)

/* What each further -d adds. */
static const char *const detailed_events[] = {
    "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
    "L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
    "L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

struct settings {
    struct scope_options scope;
    struct stat_style style;
    string_list events;
    const char *output;
    uint64_t repeat, interval_ms;
    bool append, no_big_num, detailed;
    size_t detail; /* how many times -d was given */
};

#define AT(field) offsetof(struct settings, field)
static const struct option_spec options[] = {
    {'e', "event", OPTION_LIST, AT(events), "EVENT,...", "Count these; 'perf list' names them"},
    {'d', "detailed", OPTION_FLAG, AT(detailed), NULL,
     "Also count the data caches; -dd adds instructions and TLBs, and -ddd prefetches"},
    {'A', "no-aggr", OPTION_FLAG, AT(style.per_cpu), NULL, "Print each CPU's counts apart"},
    {'r', "repeat", OPTION_COUNT, AT(repeat), "N",
     "Run the command N times, and print the mean and its error"},
    {'I', "interval-print", OPTION_COUNT, AT(interval_ms), "MS", "Print the counts of each MS milliseconds"},
    {'x', "field-separator", OPTION_TEXT, AT(style.separator), "TEXT", "Print fields with TEXT between"},
    {'j', "json", OPTION_FLAG, AT(style.json), NULL, "Print a JSON object a line"},
    {0, "json-output", OPTION_FLAG, AT(style.json)},
    {'o', "output", OPTION_TEXT, AT(output), "FILE", "Write to FILE, not to standard error"},
    {0, "append", OPTION_FLAG, AT(append), NULL, "Add to the end of FILE"},
    {0, "no-big-num", OPTION_FLAG, AT(no_big_num), NULL, "Accepted: digits are never grouped"},
    {0},
};

static const struct command_spec spec = {
    .name = "assay perf stat",
    .operands = "[COMMAND...]",
    .about =
        "Count events, as perf stat does. With -p or -a, the command only says for how long; SIGINT also "
        "ends the count.",
    .examples = "assay perf stat -r 5 -e task-clock,page-faults ./bench\n"
                "assay perf stat -a -A -I 1000 -x, -e context-switches sleep 10",
    .options = options,
    .shared_options = perf_scope_specs,
    .shared_offset = AT(scope),
    .options_come_first = true,
};

struct count {
    const struct settings *settings;
    char *const *command; /* or NULL */
    event_list events;
    struct watch watch;
    struct stat_report report;
    FILE *out;
};

/* The parser notes only whether a flag was given. */
static size_t count_detail(char **argv, const struct operands *command)
{
    size_t count = 0;
    for (char **word = argv + 1; *word != command->words.items[0]; word++)
        count += **word == '-' ? strspn(*word + 1, "d") + text_equal(*word, "--detailed") : 0;
    return count ? count : 1;
}

static bool settle(struct settings *settings, char **argv, const struct operands *command, event_list *events,
                   struct error *err)
{
    settings->detail = settings->detailed ? count_detail(argv, command) : 0;
    if (!perf_settle_scope(&settings->scope, command, err))
        return false;
    bool system_wide = scope_is_system_wide(&settings->scope);
    if (settings->style.per_cpu && !system_wide)
        return fail(err, "-A needs -a");
    if (settings->repeat != 1 && (settings->repeat == 0 || settings->interval_ms || !command->words.count))
        return fail(err, "-r needs a command and a count above 0, and cannot go with -I");
    if (settings->interval_ms > LONGEST_INTERVAL_MS)
        return fail(err, "-I takes at most a day");
    if (settings->style.json && settings->style.separator)
        return fail(err, "-x and --json cannot go together");
    if (settings->style.separator && text_equal(settings->style.separator, "\\t"))
        settings->style.separator = "\t";
    settings->style.cgroup = settings->scope.cgroup;
    VEC_EACH (list, &settings->events)
        if (!stat_events_parse(*list, events, err))
            return false;
    const char *usual = system_wide ? "cpu-clock," USUAL_EVENTS : "task-clock," USUAL_EVENTS;
    bool ok = events->count || stat_events_parse(usual, events, err);
    for (size_t i = 0; i < settings->detail && i < COUNT_OF(detailed_events); i++)
        ok = ok && stat_events_parse(detailed_events[i], events, err);
    return ok;
}

static char *describe_subject(const struct scope_options *scope, const string_list *command)
{
    if (scope->pids)
        return xformat("process id '%s'", scope->pids);
    if (scope->cpus)
        return xformat("'CPU(s) %s'", scope->cpus);
    if (scope_is_system_wide(scope))
        return xstrdup("'system wide'");
    struct buffer text = {0};
    VEC_EACH (word, command)
        buffer_printf(&text, "%c%s", word == command->items ? '\'' : ' ', *word);
    buffer_putc(&text, '\'');
    return buffer_take(&text);
}

static bool open_output(struct count *count, struct error *err)
{
    const char *path = count->settings->output;
    count->out = stderr;
    if (!path || text_equal(path, "-"))
        return true;
    if (!command_output_check(path, count->command, (struct output_rules){0}, err))
        return false;
    if (!(count->out = fopen(path, count->settings->append ? "ae" : "we")))
        return fail(err, "%s: %s", path, strerror(errno));
    time_t now = time(NULL);
    fprintf(count->out, "# started on %s\n", ctime(&now));
    return true;
}

/* Returns false once the count has ended. */
static bool wait_until(struct watch *watch, const struct scope *scope, uint64_t deadline_t)
{
    for (uint64_t now; (now = monotonic_ns()) < deadline_t;)
        if (!watch_wait(watch, scope, NULL, deadline_t - now))
            return false;
    /* Even when printing has fallen behind. */
    return watch_wait(watch, scope, NULL, 0);
}

static void follow(struct count *count, const struct scope *scope, struct counting *counting,
                   uint64_t start_t)
{
    const struct settings *settings = count->settings;
    uint64_t step_ns = settings->interval_ms * NS_PER_MS, last_t = start_t;
    bool of_command = !settings->scope.pids && !scope_is_system_wide(&settings->scope);
    for (bool going = true; going;) {
        uint64_t deadline_t = step_ns ? last_t + step_ns - (last_t - start_t) % step_ns : INT64_MAX;
        going = wait_until(&count->watch, scope, deadline_t);
        counting_update(counting);
        uint64_t now = monotonic_ns();
        struct usage usage = usage_from_rusage(&count->watch.usage);
        bool has_usage = of_command && count->watch.command_ended && !step_ns;
        stat_report_add(&count->report,
                        &(struct stat_round){&count->events, counting, settings->style.per_cpu ? scope : NULL,
                                             has_usage ? &usage : NULL, now - last_t});
        last_t = now;
        if (step_ns) {
            count->report.interval_end_ns = now - start_t;
            stat_print(&count->report, &settings->style, count->out);
            VEC_FREE(&count->report.rows);
            count->report = (struct stat_report){0};
        }
    }
}

static bool count_once(struct count *count, struct error *err)
{
    struct watch *watch = &count->watch;
    if (count->command && !watch_hold_command(watch, count->command, err))
        return false;
    struct scope scope;
    bool counted = scope_open(&scope, &count->settings->scope, watch->command, err);
    if (counted) {
        struct counting *counting = counting_open(&scope, &count->events);
        if (count->settings->interval_ms)
            stat_print_interval_heading(&count->settings->style, count->out);
        uint64_t start_t = monotonic_ns();
        counting_update(counting);
        counted = watch_release_command(watch, err);
        if (counted)
            follow(count, &scope, counting, start_t);
        counting_close(counting);
    }
    scope_close(&scope);
    if (count->command && watch->command_ended && WIFSIGNALED(watch->status))
        psignal(WTERMSIG(watch->status), count->command[0]);
    return counted;
}

static bool count_and_print(struct count *count, struct error *err)
{
    bool counted = watch_open(&count->watch, err) && open_output(count, err);
    for (uint64_t run = 0; counted && run < count->settings->repeat && !count->watch.signal; run++)
        counted = count_once(count, err);
    if (counted && !count->settings->interval_ms)
        stat_print(&count->report, &count->settings->style, count->out);
    if (count->out && count->out != stderr && (ferror(count->out) | fclose(count->out)))
        warn_user("cannot write %s: %s", count->settings->output, strerror(errno));
    watch_end_command(&count->watch);
    watch_close(&count->watch);
    return counted;
}

int perf_stat_main(int argc, char **argv)
{
    struct settings settings = {.repeat = 1};
    struct count count = {&settings};
    struct operands operands;
    struct error err;
    int status;
    if (!perf_read_options(&spec, argc, argv, &settings, &operands, &status)) {
        /* It has said why. */
    } else if (!settle(&settings, argv, &operands, &count.events, &err)) {
        status = error_report(&err, PERF_USAGE);
    } else {
        char *subject = describe_subject(&settings.scope, &operands.words);
        settings.style.subject = subject;
        count.command = operands.words.count ? operands.words.items : NULL;
        bool counted = count_and_print(&count, &err);
        status = counted ? WEXITSTATUS(count.watch.status) : error_report(&err, PERF_FAILED);
        free(subject);
    }
    VEC_FREE(&count.report.rows);
    events_free(&count.events);
    options_free(&spec, &settings, &operands);
    if (count.watch.signal)
        signals_die_of(count.watch.signal);
    return status;
}
