/* The text summary of a run: totals, counters, regions, processes, and what was not measured. */
#include "analyzer/render/text/summary.h"

#include "analyzer/metrics/run_facts.h"
#include "analyzer/metrics/simulated.h"
#include "analyzer/render/rates.h"
#include "common/base/text.h"

#include <ctype.h>
#include <math.h>
#include <signal.h>

struct human exit_text(struct exit_status exit)
{
    struct human text = {""};
    if (exit.signal > 0 && sigabbrev_np(exit.signal))
        snprintf(text.text, sizeof text.text, "SIG%s", sigabbrev_np(exit.signal));
    else if (exit.signal > 0 || exit.code >= 0)
        snprintf(text.text, sizeof text.text, exit.signal > 0 ? "signal %d" : "exit %d",
                 exit.signal > 0 ? exit.signal : exit.code);
    return text;
}

void summary_heading(const struct terminal *terminal, const char *title)
{
    fputc('\n', terminal->out);
    terminal_line(terminal, TONE_BOLD, "%s", title);
}

static void print_title(const struct run_summary *s)
{
    const struct run *run = s->run;
    terminal_print(s->terminal, TONE_BOLD, "%s", run->name);
    if (!run->complete)
        terminal_print(s->terminal, TONE_WARN, "  incomplete recording");
    if (run->timed_out)
        terminal_print(s->terminal, TONE_BAD, "  timed out");
    else if (*exit_text(run->exit).text)
        terminal_print(s->terminal, run->exit.code == 0 ? TONE_GOOD : TONE_BAD, "  %s%s",
                       run->exit.signal > 0 ? "killed by " : "", exit_text(run->exit).text);
    VEC_EACH (tag, &run->tags)
        terminal_print(s->terminal, TONE_DIM, "  %s=%s", tag->key,
                       tag->kind == PROPERTY_TEXT ? tag->text : "");
    fputs("\n\n", s->terminal->out);
}

static struct human figure(struct human (*unit)(double), uint64_t value)
{
    return value == UNMEASURED ? (struct human){"n/a"} : unit((double)value);
}

/* A row of two fields of the usage: their sum, then each. */
static void add_pair(struct table *table, const char *label, struct human (*unit)(double),
                     const uint64_t pair[2], const char *first, const char *second)
{
    if (pair[0] == UNMEASURED || pair[1] == UNMEASURED)
        return;
    table_cell(table, TONE_PLAIN, "%s", label);
    table_cell(table, TONE_BOLD, "%s", figure(unit, pair[0] + pair[1]).text);
    table_cell(table, TONE_DIM, "%s %s, %s %s", figure(unit, pair[0]).text, first, figure(unit, pair[1]).text,
               second);
}

static void add_counter(struct table *table, const struct counter *counter, const struct run *run)
{
    struct buffer notes = {0};
    buffer_puts(&notes, counter_rate(counter, run).text);
    counter_append_scope(&notes, counter, true);
    table_cell(table, TONE_PLAIN, "%s", counter->name);
    table_cell(table, TONE_BOLD, "%s", counter_text(counter).text);
    table_cell(table, TONE_DIM, "%s", buffer_text(&notes));
    buffer_free(&notes);
}

/* With `all`, every metric by its key; otherwise those that have no other place in the summary. */
static void add_metrics(struct table *table, const struct run_summary *s, bool all)
{
    metric_list metrics = {0};
    metric_list_extend(&metrics, s->symbols, s->run);
    VEC_EACH (metric, &metrics) {
        if (metric->own_layout && !all)
            continue;
        struct metric_value value = metric_read(metric, s->run);
        if (all)
            table_cell(table, TONE_PLAIN, "%s", metric->key);
        else
            table_cell(table, TONE_PLAIN, "%c%s", toupper((unsigned char)*metric->label), metric->label + 1);
        table_cell(table, TONE_BOLD, "%s", value.reason ? "n/a" : metric_human(metric, value.number).text);
        table_cell(table, TONE_DIM, "%s", value.reason ? value.reason : value.scope.text);
    }
    metric_list_free(&metrics);
}

static void print_every_metric(const struct run_summary *s)
{
    summary_heading(s->terminal, "Metrics");
    struct table table = {"lrL", 2};
    add_metrics(&table, s, true);
    table_print(&table, s->terminal);
}

static void print_totals(const struct run_summary *s)
{
    const struct run *run = s->run;
    const uint64_t *usage = run->usage.of;
    struct table table = {"lrL", 2};
    if (run_is_simulated(run)) {
        add_metrics(&table, s, false);
        table_print(&table, s->terminal);
        if (simulated_wandering(run))
            terminal_line(s->terminal, TONE_WARN, "  The count can differ from run to run: %s.",
                          simulated_wandering(run));
        return;
    }
    table_cell(&table, TONE_PLAIN, "Wall time");
    table_cell(&table, TONE_BOLD, "%s", figure(human_ns, run->wall_ns).text);
    table_cell(&table, TONE_DIM, "%s", run_is_duet(run) ? DUET_SHARES_CPU : "");
    add_pair(&table, "CPU time", human_ns, usage + USAGE_USER_NS, "user", "system");
    if (run->runqueue_ns != UNMEASURED && run->runqueue_others_ns <= run->runqueue_ns) {
        const uint64_t parts[] = {run->runqueue_others_ns, run->runqueue_ns - run->runqueue_others_ns};
        add_pair(&table, "Run queue", human_ns, parts, "behind other programs", "behind its own");
    }
    table_cell(&table, TONE_PLAIN, "Peak RSS");
    table_cell(&table, TONE_BOLD, "%s", figure(human_bytes, usage[USAGE_MAX_RSS_BYTES]).text);
    if (run->tree_rss_sampled && run->tree_rss_bytes != UNMEASURED)
        table_cell(&table, TONE_DIM, "largest process; %s for all at once (sampled)",
                   figure(human_bytes, run->tree_rss_bytes).text);
    else
        table_cell(&table, TONE_DIM, "%s", "");
    add_pair(&table, "Page faults", human_count, usage + USAGE_MINOR_FAULTS, "minor", "major");
    add_pair(&table, "Switches", human_count, usage + USAGE_VOLUNTARY_SWITCHES, "voluntary", "forced");
    add_pair(&table, "Storage I/O", human_bytes, usage + USAGE_READ_BYTES, "read", "written");
    VEC_EACH (counter, &run->counters)
        if (counter->value != UNMEASURED)
            add_counter(&table, counter, run);
    add_metrics(&table, s, false);
    table_print(&table, s->terminal);
}

static void print_regions(const struct run_summary *s)
{
    if (s->run->regions.count == 0)
        return;
    summary_heading(s->terminal, "Regions");
    struct table table = {"LrrrL", 2};
    table_headings(&table, "name", "count", "total", "each", "");
    VEC_EACH (region, &s->run->regions) {
        struct buffer notes = {0};
        VEC_EACH (counter, &region->counters)
            if (counter->value != UNMEASURED) {
                buffer_puts(&notes, notes.size ? ", " : "");
                counter_append_count(&notes, counter);
            }
        if (region->unmatched)
            buffer_printf(&notes, "%s%s unmatched", notes.size ? ", " : "",
                          figure(human_count, region->unmatched).text);
        table_cell(&table, TONE_PLAIN, "%s", region->name);
        table_cell(&table, TONE_PLAIN, "%s", figure(human_count, region->count).text);
        table_cell(&table, TONE_PLAIN, "%s", figure(human_ns, region->wall_ns).text);
        table_cell(&table, TONE_PLAIN, "%s",
                   figure(human_ns, region->count ? region->wall_ns / region->count : UNMEASURED).text);
        table_cell(&table, TONE_DIM, "%s", buffer_text(&notes));
        buffer_free(&notes);
    }
    table_print(&table, s->terminal);
}

static void print_reported(const struct run_summary *s)
{
    const struct reported *reported = &s->run->reported;
    if (!reported->harness)
        return;
    summary_heading(s->terminal, "Reported");
    if (reported->problem)
        terminal_line(s->terminal, TONE_WARN, "  %s", reported->problem);
    struct table table = {"LrL", 2};
    VEC_EACH (result, &reported->results) {
        bool measured = !isnan(result->value);
        table_cell(&table, result->judged ? TONE_PLAIN : TONE_DIM, "%s", result->name);
        table_cell(&table, TONE_BOLD, "%s", measured ? unit_human(result->unit, result->value).text : "n/a");
        table_cell(&table, TONE_DIM, "%s",
                   !measured && result->reason ? result->reason
                   : result->higher_is_better  ? "higher is better"
                                               : "");
    }
    table_print(&table, s->terminal);
}

/* One line for each reason, naming everything that it explains. */
static void print_unavailable(const struct run_summary *s)
{
    /* Another tool's run lacks nearly everything. */
    if (run_is_imported(s->run))
        return;
    struct string_pool reasons = {0};
    VEC(struct buffer) keys = {0};
    VEC_EACH (reason, &s->run->unavailable) {
        uint32_t id = string_pool_add(&reasons, reason->text, strlen(reason->text));
        if (id >= keys.count)
            VEC_PUSH(&keys, {0});
        buffer_printf(&keys.items[id], "%s%s", keys.items[id].size ? ", " : "", reason->key);
    }
    if (keys.count || s->run->lost_records)
        summary_heading(s->terminal, "Not measured");
    for (uint32_t id = 0; id < keys.count; id++) {
        terminal_print(s->terminal, TONE_PLAIN, "  %s: ", buffer_text(&keys.items[id]));
        terminal_line(s->terminal, TONE_DIM, "%s", string_pool_text(&reasons, id));
        buffer_free(&keys.items[id]);
    }
    if (s->run->lost_records)
        terminal_line(s->terminal, TONE_WARN, "  %s records were lost, so some processes lack detail",
                      figure(human_count, s->run->lost_records).text);
    VEC_FREE(&keys);
    string_pool_free(&reasons);
}

static char *condition_text(const struct property *value)
{
    double number = property_as_number(value);
    return value->kind == PROPERTY_TEXT ? xstrdup(value->text)
           : isnan(number)              ? xstrdup("-")
                                        : xformat("%.15g", number);
}

static void print_conditions(const struct run_summary *s)
{
    static const char *const headline[][2] = {
        {"host.cpu", "%s"},
        {"host.cpus", ", %s CPUs"},
        {"host.kernel", ", Linux %s"},
        {"host.governor", ", %s governor"},
        {"host.load", ", load %s"},
    };
    if (!s->run->conditions.count)
        return;
    summary_heading(s->terminal, "Conditions");
    fputs("  ", s->terminal->out);
    for (size_t i = 0; i < COUNT_OF(headline); i++) {
        const struct property *value = property_find(&s->run->conditions, headline[i][0]);
        if (!value)
            continue;
        char *text = condition_text(value);
        terminal_print(s->terminal, TONE_DIM, headline[i][1], text);
        free(text);
    }
    fputc('\n', s->terminal->out);
    struct table table = {"lL", 2};
    VEC_EACH (value, &s->run->conditions) {
        const char *key = value->key;
        bool routine = text_starts_with(key, "host.") || text_starts_with(key, "limit.") ||
                       text_starts_with(key, "env.LANG") || text_starts_with(key, "env.LC_");
        if (routine && !s->every_process)
            continue;
        char *text = condition_text(value);
        table_cell(&table, TONE_DIM, "%s", key);
        table_cell(&table, TONE_DIM, "%s", text);
        free(text);
    }
    table_print(&table, s->terminal);
}

void summary_print(const struct run_summary *summary)
{
    print_title(summary);
    print_totals(summary);
    summary_print_cpus(summary);
    print_regions(summary);
    print_reported(summary);
    (run_is_simulated(summary->run) ? summary_print_counts : summary_print_processes)(summary);
    summary_print_jobs(summary);
    summary_print_runtimes(summary);
    summary_print_thread_times(summary);
    summary_print_profile(summary);
    if (summary->every_process)
        print_every_metric(summary);
    if (run_is_simulated(summary->run))
        summary_heading(summary->terminal,
                        "Not measured: time, memory and the kernel's work, under --simulate");
    else
        print_unavailable(summary);
    print_conditions(summary);
}
