/* The family of metrics "counters.EVENT". */
#include "analyzer/metrics/counters.h"

#include "common/base/text.h"

bool counter_is_event(const struct counter *counter, const char *event)
{
    return text_starts_with(counter->name, event) && strchr(":", counter->name[strlen(event)]);
}

bool counter_is_clock(const struct counter *counter)
{
    return counter_is_event(counter, "task-clock") || counter_is_event(counter, "cpu-clock");
}

static const char *unit_of(const struct counter *counter)
{
    return counter_is_clock(counter) ? METRIC_NS : counter->unit ? counter->unit : METRIC_COUNT;
}

struct human counter_text(const struct counter *counter)
{
    return unit_human(unit_of(counter), (double)counter->value * counter->scale);
}

void counter_append_scope(struct buffer *text, const struct counter *counter, bool shares)
{
    scope_remark(text, counter->user_only ? "user space only" : "");
    if (counter->cores)
        buffer_printf(text, "%son %s only", text->size ? ", " : "", counter->cores);
    scope_remark(text, counter->scaled ? "scaled" : "");
    if (shares && counter->running_share < 1)
        buffer_printf(text, " %s %.0f%% of the time", counter->scaled ? "from" : "for",
                      counter->running_share * 100);
}

void counter_append_count(struct buffer *text, const struct counter *counter)
{
    struct buffer scope = {0};
    counter_append_scope(&scope, counter, true);
    buffer_printf(text, scope.size ? "%s %s (%s)" : "%s %s", counter_text(counter).text, counter->name,
                  scope.data);
    buffer_free(&scope);
}

void counters_list(const struct run *run, string_list *names)
{
    VEC_EACH (counter, &run->counters)
        VEC_PUSH(names, (char *)counter->name);
}

void counter_describe(struct metric *metric, const struct run *run)
{
    const struct counter *counter = counter_find(&run->counters, metric->member);
    metric->short_name = metric->member;
    metric->unit = string_pool_intern(metric->texts, unit_of(counter));
    metric->resolution *= counter->scale;
    metric->redundant = counter_is_clock(counter) || text_equal(counter->name, "page-faults");
    if (text_equal(counter->name, "cycles") || text_equal(counter->name, "instructions"))
        metric->rank = RANK_USUAL;
    /* Neither the layout of the code nor a busy machine moves this count. */
    if (counter_is_event(counter, "instructions") && !counter->scaled)
        metric->negligible = 0.001;
    if (text_equal(counter->name, "instructions"))
        metric->clause =
            (__typeof__(metric->clause)){"it executes", "more instructions", "fewer instructions"};
}

struct metric_value counter_read(const struct metric *metric, const struct run *run,
                                 const struct process *process)
{
    (void)process;
    const struct counter *counter = counter_find(&run->counters, metric->member);
    const char *reason = unavailable_reason(&run->unavailable, metric->member);
    if (!counter)
        return value_absent(VALUE_NOT_APPLICABLE, reason);
    struct metric_value value = value_of_figure(counter->value, reason);
    value.number *= counter->scale;
    struct buffer scope = {0};
    counter_append_scope(&scope, counter, false);
    value.scope.text = value.scope.method = string_pool_take(metric->texts, buffer_take(&scope));
    return value;
}
