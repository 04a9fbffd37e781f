/* Lists the metrics of runs, and reads their values: totals over processes, with a scope or a reason. */
#include "analyzer/metrics/metric.h"

#include "analyzer/metrics/run_facts.h"
#include "common/base/text.h"

#include <math.h>

struct metric_value value_absent(enum value_state state, const char *reason)
{
    return (struct metric_value){NAN, state, reason ? reason : "it is not in the recording", SCOPE_WHOLE};
}

struct metric_value value_of_figure(uint64_t figure, const char *reason)
{
    return figure == UNMEASURED ? value_absent(VALUE_UNKNOWN, reason)
                                : (struct metric_value){(double)figure, .scope = SCOPE_WHOLE};
}

static struct metric_value read_total(const struct metric *metric, const struct run *run)
{
    process_list parts = {0};
    if (metric->parts)
        metric->parts(run, &parts);
    else
        VEC_EACH (process, &run->processes)
            if ((*process)->selected)
                VEC_PUSH(&parts, *process);
    struct metric_value total = value_absent(VALUE_NOT_APPLICABLE, "no process was selected");
    const char *gap = NULL;
    VEC_EACH (process, &parts) {
        struct metric_value part = metric->read(metric, run, *process);
        if (part.state >= VALUE_UNKNOWN && !gap)
            gap = parts.count == 1 ? part.reason
                                   : string_pool_take(metric->texts, xformat("it is unknown for %s: %s",
                                                                             (*process)->name, part.reason));
        if (total.state != VALUE_MEASURED)
            total = part;
        else if (part.state == VALUE_MEASURED && !scopes_alike(total.scope, part.scope))
            gap = "its processes' figures are of unlike scope";
        else if (part.state == VALUE_MEASURED)
            total.number =
                metric->total == TOTAL_SUM ? total.number + part.number : fmax(total.number, part.number);
    }
    VEC_FREE(&parts);
    if (!gap && run->lost_records && total.state == VALUE_MEASURED && !metric->exact)
        gap = "records were lost, so a process may be missing";
    return gap ? value_absent(total.state == VALUE_MEASURED ? VALUE_WITHHELD : VALUE_UNKNOWN, gap) : total;
}

/* In a duet, time on the clock is withheld. Time on the CPU is higher than it would be alone, since the
 * caches were shared, so its scope keeps it apart from that of other runs. */
static struct metric_value duet_qualify(const struct metric *metric, struct metric_value value)
{
    static const char *const cpu_times[] = {METRIC_CPU, "user_ns", METRIC_SYS};
    bool is_counter = text_starts_with(metric->key, "counters.");
    bool is_reported = text_starts_with(metric->key, METRIC_REPORTED);
    bool is_time = text_equal(metric->unit, METRIC_NS) ||
                   (is_reported && (metric->higher_is_better || metric->rank == RANK_HEADLINE));
    if (is_time && !is_counter && !is_reported && !text_is_any(metric->key, cpu_times, COUNT_OF(cpu_times)))
        return value_absent(metric->rank == RANK_DETAIL ? VALUE_NOT_APPLICABLE : VALUE_WITHHELD,
                            DUET_SHARES_CPU);
    if (!is_time && (!is_counter || metric->negligible > 0 || metric->redundant))
        return value;
    const char **texts[] = {&value.scope.text, &value.scope.method};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct buffer text = {0};
        scope_remark(&text, *texts[i]);
        scope_remark(&text, "in a duet, so only the ratio holds");
        *texts[i] = string_pool_take(metric->texts, buffer_take(&text));
    }
    return value;
}

struct metric_value metric_read(const struct metric *metric, const struct run *run)
{
    bool of_run = metric->total == TOTAL_OF_RUN;
    struct metric_value value = of_run ? metric->read(metric, run, NULL) : read_total(metric, run);
    if (value.state != VALUE_MEASURED)
        return value;
    if (!isfinite(value.number))
        return value_absent(VALUE_UNKNOWN, "it is not a finite number");
    if (metric->covers == COVERS_SELECTED)
        scope_add_processes(&value.scope, run, !of_run, metric->texts);
    return run_is_duet(run) ? duet_qualify(metric, value) : value;
}

struct metric_value metric_match(const struct metric *metric, struct metric_value a, const char *role_a,
                                 struct metric_value b, const char *role_b)
{
    if (a.state != VALUE_MEASURED || b.state != VALUE_MEASURED)
        return b.state > a.state ? b : a;
    if (scopes_alike(a.scope, b.scope))
        return a;
    char *reason =
        xformat("the scopes differ: %s in %s, but %s in %s", *a.scope.text ? a.scope.text : "whole", role_a,
                *b.scope.text ? b.scope.text : "whole", role_b);
    return value_absent(VALUE_WITHHELD, string_pool_take(metric->texts, reason));
}

struct metric_value metric_read_runs(const struct metric *metric, const struct run *const *runs, size_t count,
                                     number_list *numbers)
{
    struct metric_value all = value_absent(VALUE_UNKNOWN, "there is no successful run");
    bool mixed = false;
    for (size_t i = 0; i < count; i++) {
        struct metric_value value = metric_read(metric, runs[i]);
        VEC_PUSH(numbers, value.number);
        if (all.state == VALUE_MEASURED && value.state == VALUE_MEASURED) {
            all = metric_match(metric, all, "one run", value, "another");
            mixed = all.state != VALUE_MEASURED;
        } else if (!mixed && all.state != VALUE_MEASURED &&
                   (i == 0 || value.state == VALUE_MEASURED || value.state > all.state)) {
            all = value;
        }
    }
    for (size_t i = 1; mixed && i <= count; i++)
        numbers->items[numbers->count - i] = NAN;
    return all;
}

/* A family may have thousands of members, in much the same order in each run. So the search starts at
 * `*next`, after the last that was found. */
static bool is_listed(const metric_list *metrics, const struct metric *row, const char *member, size_t *next)
{
    uint32_t id = member ? string_pool_find(metrics->texts, member, strlen(member)) : 0;
    if (id == STRING_POOL_MISSING)
        return false;
    const char *pooled = member ? string_pool_text(metrics->texts, id) : NULL;
    for (size_t i = 0; i < metrics->count; i++) {
        size_t at = (*next + i) % metrics->count;
        if (metrics->items[at].row == row && metrics->items[at].member == pooled) {
            *next = at + 1;
            return true;
        }
    }
    return false;
}

static void add(metric_list *metrics, const struct metric *row, const char *member, struct symbols *symbols,
                const struct run *run)
{
    size_t at = metrics->count;
    while (at > 0 && metrics->items[at - 1].row > row)
        at--;
    struct metric metric = *row;
    metric.row = row;
    metric.symbols = symbols;
    metric.texts = metrics->texts;
    if (member) {
        metric.member = string_pool_intern(metric.texts, member);
        metric.key = string_pool_take(metric.texts, xformat(row->key, member));
        metric.label = string_pool_take(metric.texts, xformat(row->label, member));
        if (row->describe)
            row->describe(&metric, run);
    } else if (row->rank != RANK_HEADLINE && !row->expected) {
        /* What the user asked for, or expects, is listed even if absent, to carry the reason. */
        enum value_state state = metric_read(&metric, run).state;
        if (state != VALUE_MEASURED && state != VALUE_WITHHELD)
            return;
    }
    VEC_PUSH(metrics, metric);
    memmove(metrics->items + at + 1, metrics->items + at, (metrics->count - 1 - at) * sizeof metric);
    metrics->items[at] = metric;
}

void metric_list_extend(metric_list *metrics, struct symbols *symbols, const struct run *run)
{
    if (!metrics->texts)
        metrics->texts = xcalloc(1, sizeof *metrics->texts);
    size_t next = 0;
    for (const struct metric *row = metric_table; row->key; row++) {
        string_list members = {0};
        if (row->members)
            row->members(run, &members);
        else
            VEC_PUSH(&members, NULL);
        VEC_EACH (member, &members)
            if (!is_listed(metrics, row, *member, &next))
                add(metrics, row, *member, symbols, run);
        VEC_FREE(&members);
    }
}

const struct metric *metric_find(const metric_list *metrics, const char *key)
{
    VEC_EACH (metric, metrics)
        if (text_equal(metric->key, key) || (metric->short_name && text_equal(metric->short_name, key)))
            return metric;
    return NULL;
}

void metric_list_free(metric_list *metrics)
{
    if (metrics->texts)
        string_pool_free(metrics->texts);
    free(metrics->texts);
    free(metrics->items);
    *metrics = (metric_list){0};
}

struct human unit_human(const char *unit, double number)
{
    static const struct {
        const char *unit;
        struct human (*form)(double);
    } forms[] = {{METRIC_NS, human_ns}, {METRIC_BYTES, human_bytes}, {METRIC_COUNT, human_count}};
    struct human human;
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (text_equal(unit, forms[i].unit))
            return forms[i].form(number);
    const char *space = *unit && *unit != '/' ? " " : "";
    if (fabs(number) >= 9999.5)
        snprintf(human.text, sizeof human.text, "%.12s%s%.16s", human_count(number).text, space, unit);
    else
        snprintf(human.text, sizeof human.text, "%.4g%s%.16s", number, space, unit);
    return human;
}

struct human metric_human(const struct metric *metric, double number)
{
    return unit_human(metric->unit, number);
}
