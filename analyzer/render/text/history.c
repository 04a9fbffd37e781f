/* Says where benchmarks changed, what else changed there, and what to run next. */
#include "analyzer/render/text/history.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#include <math.h>
#include <sys/param.h>
#include <time.h>

enum { SHOWN_ID_DIGITS = 10, MOST_ROWS = 12 };
/* With fewer points, only a change of many times the noise can be found. */
enum { FEW_POINTS = 10 };

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void put_date(struct buffer *text, uint64_t unix_ns, const char *format)
{
    char date[32];
    struct tm parts;
    time_t seconds = (time_t)(unix_ns / NS_PER_SECOND);
    buffer_append(text, date, strftime(date, sizeof date, format, gmtime_r(&seconds, &parts)));
}

/* The caller frees it. */
static char *place_name(const struct history_point *point, bool in_full)
{
    struct buffer text = {0};
    const struct commit *commit = point->commit;
    if (commit)
        buffer_printf(&text, "%.*s", commit->rank || strlen(commit->id) >= 40 ? SHOWN_ID_DIGITS : -1,
                      commit->id);
    else
        buffer_puts(&text, point->path);
    if (in_full && commit && commit->subject)
        buffer_printf(&text, " %s", commit->subject);
    bool committed = commit && commit->rank;
    if (committed ? in_full : point->unix_ns != UNMEASURED && (in_full || !commit))
        put_date(&text, committed ? commit->unix_ns : point->unix_ns, commit ? " (%F)" : " (%F %R UTC)");
    return buffer_take(&text);
}

static void add_amount(struct table *table, enum tone tone, double before, double after, const char *unit)
{
    table_cell(table, TONE_PLAIN, "%s", unit_human(unit, before).text);
    table_cell(table, TONE_PLAIN, "%s", unit_human(unit, after).text);
    double percent = 100 * (after - before) / fabs(before);
    if (isfinite(percent) && percent >= 1000 && before > 0)
        table_cell(table, tone, "%.0f×", after / before);
    else if (isfinite(percent))
        table_cell(table, tone, "%+.*f%%", fabs(percent) < 1 ? 2 : 1, percent);
    else
        table_cell(table, tone, "-");
}

static void print_changes(struct document *document, const struct history_finding *finding, bool all)
{
    struct table table = {.alignment = "Llrrrl", .indent = 2};
    table_headings(&table, "benchmark", "metric", "before", "after", "change", "");
    size_t shown = all || finding->changes.count <= MOST_ROWS ? finding->changes.count : MOST_ROWS - 2;
    for (size_t i = 0; i < shown; i++) {
        const struct history_change *change = finding->changes.items[i];
        bool judged = change->kind == CHANGE_STEP || change->kind == CHANGE_DRIFT;
        enum tone tone = !judged ? TONE_DIM : history_change_is_worse(change) ? TONE_BAD : TONE_GOOD;
        table_cell(&table, TONE_PLAIN, "%s", change->benchmark->name);
        table_cell(&table, TONE_PLAIN, "%s", change->track->metric->label);
        add_amount(&table, tone, change->before, change->after, change->track->metric->unit);
        table_cell(&table, tone, "%s", !judged ? "not judged" : tone == TONE_BAD ? "worse" : "better");
    }
    document_table(document, &table);
    if (shown < finding->changes.count)
        document_line(document, TONE_DIM, "%zu more; --all shows them.", finding->changes.count - shown);
}

/* Unless told, bisect looks for a loss of time, and passes over a small step in memory or size. */
static void print_bisect_hint(struct document *document, const struct history_finding *finding,
                              const char *old, const char *new)
{
    const struct history_change *change = finding->changes.items[0];
    const struct history_metric *metric = change->track->metric;
    bool is_named = text_equal(metric->unit, "bytes") && !text_starts_with(metric->key, "reported.");
    document_line(document, TONE_PLAIN,
                  "Any of %zu commits may be the cause: assay bisect --good %s --bad %s%s%s%s",
                  history_finding_commits(finding), old, new, is_named ? " --metric " : "",
                  is_named ? metric->key : "", history_change_is_worse(change) ? "" : " --improvement");
}

static void print_step_notes(struct document *document, const struct history_finding *finding,
                             const char *old, const char *new)
{
    const struct history_point *previous = finding->changes.items[0]->previous->point;
    const struct history_point *first = finding->changes.items[0]->first->point;
    if (first->commit && finding->old_end->commit == finding->new_end->commit)
        document_line(document, TONE_WARN,
                      "The commit was the same before and after, so its code is not the cause.");
    else if (history_finding_commits(finding) > 1)
        print_bisect_hint(document, finding, old, new);
    if (*previous->software && *first->software && !text_equal(previous->software, first->software))
        document_line(document, TONE_WARN, "The system changed there too, from %s to %s.", previous->software,
                      first->software);
}

static void print_finding(struct document *document, const struct history_finding *finding, bool all)
{
    const struct history_change *change = finding->changes.items[0];
    const struct history_figure *previous = change->previous, *first = change->first;
    char *place = place_name(first->point, true);
    char *old = place_name(finding->old_end, false), *new = place_name(finding->new_end, false);
    char *title = change->kind == CHANGE_STEP      ? xformat("Step at %s", place)
                  : change->kind == CHANGE_DRIFT   ? xformat("Slow drift from %s to %s", old, new)
                  : change->kind == CHANGE_MACHINE ? xformat("Change of machine at %s", place)
                                                   : xformat("Change in what was measured at %s", place);
    document_title(document, TONE_BOLD, title);
    print_changes(document, finding, all);
    if (change->kind == CHANGE_STEP)
        print_step_notes(document, finding, old, new);
    else if (change->kind == CHANGE_MACHINE)
        document_line(document, TONE_PLAIN, "From %s to %s. Figures across it say nothing of the code.",
                      *previous->point->machine ? previous->point->machine : "an unknown machine",
                      *first->point->machine ? first->point->machine : "an unknown machine");
    else if (change->kind == CHANGE_SCOPE)
        document_line(document, TONE_PLAIN, "From %s to %s.",
                      *previous->scope ? previous->scope : "the whole",
                      *first->scope ? first->scope : "the whole");
    free(title);
    free(place);
    free(old);
    free(new);
}

static void print_unconfirmed(struct document *document, const struct history *history, bool all)
{
    struct table table = {.alignment = "Llrrr", .indent = 2};
    table_headings(&table, "benchmark", "metric", "usual", "latest", "change");
    size_t count = 0;
    VEC_EACH (benchmark, &history->benchmarks) {
        VEC_EACH (track, &benchmark->tracks) {
            if (!track->unconfirmed || (++count > MOST_ROWS && !all))
                continue;
            table_cell(&table, TONE_PLAIN, "%s", benchmark->name);
            table_cell(&table, TONE_PLAIN, "%s", track->metric->label);
            add_amount(&table, TONE_WARN, track->usual, track->figures.items[track->figures.count - 1].median,
                       track->metric->unit);
        }
    }
    if (count) {
        document_title(document, TONE_BOLD, "Unusual in the latest runs, which may be chance");
        document_table(document, &table);
    }
    if (count > MOST_ROWS && !all)
        document_line(document, TONE_DIM, "%zu more; --all shows them.", count - MOST_ROWS);
    table_free(&table);
}

/* What a silent history must not be taken to clear. */
static void print_gaps(struct document *document, const struct history *history)
{
    size_t short_ones = 0;
    VEC_EACH (benchmark, &history->benchmarks) {
        size_t failing = 0, count = benchmark->points.count;
        while (failing < count && !benchmark->points.items[count - 1 - failing].runs.count)
            failing++;
        short_ones += failing < count && count < FEW_POINTS;
        if (!failing)
            continue;
        char *place = place_name(&benchmark->points.items[count - failing], true);
        char *warning = xformat("%s has had no successful run since %s", benchmark->name, place);
        document_warning(document, warning);
        free(warning);
        free(place);
    }
    if (short_ones)
        document_line(document, TONE_DIM,
                      "%zu benchmark%s fewer than %d points, which show only large changes; 'assay compare' "
                      "judges two.",
                      short_ones, short_ones == 1 ? " has" : "s have", FEW_POINTS);
}

static const struct history_point *last_point(const struct history_benchmark *benchmark)
{
    return &benchmark->points.items[benchmark->points.count - 1];
}

/* A benchmark that cannot start leaves no run, not even a failed one. */
static void print_ended(struct document *document, const struct history *history)
{
    size_t latest = 0, count = 0;
    VEC_EACH (benchmark, &history->benchmarks)
        latest = MAX(latest, last_point(benchmark)->rank);
    const struct history_benchmark *example = NULL;
    VEC_EACH (benchmark, &history->benchmarks) {
        const struct history_point *last = last_point(benchmark);
        if (last->commit && last->commit->rank && last->rank < latest &&
            (!count++ || last->rank > last_point(example)->rank))
            example = benchmark;
    }
    if (!example)
        return;
    char *place = place_name(last_point(example), false);
    document_line(document, TONE_WARN,
                  "%zu benchmark%s no run at the latest commit; the last of %s is at %s.", count,
                  count == 1 ? " has" : "s have", example->name, place);
    free(place);
}

void history_print(struct document *document, const struct history *history, bool all)
{
    size_t benchmarks = history->benchmarks.count, findings = history->findings.count;
    char *found =
        findings ? xformat("%zu finding%s", findings, plural(findings)) : xstrdup("No change found");
    char *title = xformat("%s in %zu benchmark%s over %zu %s%s, in the order of %s.", found, benchmarks,
                          plural(benchmarks), history->places, history->by_commit ? "commit" : "point",
                          plural(history->places), history->by_commit ? "the repository" : "time");
    document_title(document, TONE_BOLD, title);
    free(title);
    free(found);
    VEC_EACH (finding, &history->findings)
        print_finding(document, finding, all);
    print_unconfirmed(document, history, all);
    print_gaps(document, history);
    print_ended(document, history);
}
