/* Weighs the evidence of a pairing, and says in a few sentences what changed it. */
#include "analyzer/compare/brief.h"
#include "analyzer/compare/inquiry.h"
#include "common/base/text.h"

#include <math.h>

enum { MOST_FUNCTION_CAUSES = 3, MOST_CONDITION_CAUSES = 3 };

/* A program that keeps more CPUs than this busy works in parallel. */
#define PARALLEL_CPUS 1.2

static const char *more_or_less(double delta)
{
    return delta > 0 ? "more" : "less";
}

/* The system's function that accounts for most of what is charged to this one, or NULL. */
static const struct function_change *chief_callee(const struct inquiry *q,
                                                  const struct matched_function *caller)
{
    VEC_EACH (function, &q->pairing->why.functions)
        if (!function->own && function->caller && text_equal(function->caller, caller->name))
            return function;
    return NULL;
}

static bool has_same_instructions(const struct inquiry *q, const struct matched_function *function)
{
    VEC_EACH (change, &q->pairing->why.functions)
        if (match_of(q->matching, change) == function)
            return change->instructions.count && !function_code_differs(change);
    return false;
}

static void describe_function(struct buffer *text, const struct inquiry *q,
                              const struct matched_function *function, double delta_ns)
{
    struct brief name = brief_name(function->name);
    double outside_ns = delta_ns - matching_time_change(q->matching, function, TIME_SELF).delta_ns;
    double grown = function->of[HEAD].bytes - function->of[BASE].bytes;
    bool listed = function->own && !q->matching->sizes_missing &&
                  (function->of[BASE].object || function->of[HEAD].object);
    if (listed && isnan(function->of[BASE].bytes))
        buffer_printf(text, "%s is new, and takes %s a run", name.text, human_ns(delta_ns).text);
    else if (listed && isnan(function->of[HEAD].bytes))
        buffer_printf(text, "%s is gone or inlined; it took %s a run", name.text, human_ns(-delta_ns).text);
    else
        buffer_printf(text, "%s takes %s %s a run", name.text, human_ns(fabs(delta_ns)).text,
                      more_or_less(delta_ns));
    if (outside_ns / delta_ns > LEADING_PART) {
        const struct function_change *callee = chief_callee(q, function);
        buffer_printf(text, ", %s in calls to %s", outside_ns / delta_ns > 0.9 ? "nearly all" : "much of it",
                      callee ? callee->object : "libraries and the kernel");
    }
    if (fabs(grown) > 0)
        buffer_printf(text, ", and %s by %s", grown > 0 ? "grew" : "shrank", human_bytes(fabs(grown)).text);
    else if (!q->matching->same_code && has_same_instructions(q, function))
        buffer_puts(text, ", with the same instructions: look at its calls, its data or its alignment");
}

/* Time in the system's libraries is laid at the door of the benchmark's function that called them. */
static void find_in_functions(struct inquiry *q)
{
    /* With too few runs for a verdict, the samples are all the evidence there is. */
    const struct change *cpu = pairing_change(q->pairing, METRIC_CPU);
    double convincing_ns = cpu && isnan(cpu->delta_low) ? DEFAULT_MARGIN * cpu->base.median : INFINITY;
    size_t first = q->findings.count;
    VEC_EACH (function, &q->matching->functions) {
        if (!function->own && function->caller != PROFILE_NONE)
            continue;
        struct time_change time =
            matching_time_change(q->matching, function, function->own ? TIME_CHARGED : TIME_SELF);
        if (!time.significant || (q->time && time.delta_ns / q->time->delta < NOTABLE_PART))
            continue;
        struct buffer text = {0};
        describe_function(&text, q, function, time.delta_ns);
        inquiry_add(q, q->time || fabs(time.delta_ns) > convincing_ns ? TIER_TIME : TIER_SUSPECT, "function",
                    function->name, &text, time.delta_ns,
                    function->of[HEAD].bytes - function->of[BASE].bytes);
    }
    inquiry_keep_best(q, first, MOST_FUNCTION_CAUSES);
}

/* Wall time that CPU time explains neither as an amount nor, as it would on a busy machine, as a ratio. */
static void find_in_waiting(struct inquiry *q, const struct change *wall, const struct change *cpu)
{
    double delta_ns = wall->delta - cpu->delta;
    bool in_step = cpu->ratio_high >= wall->ratio_low && cpu->ratio_low <= wall->ratio_high;
    if (delta_ns / wall->delta < 0.5 || (in_step && change_is_certain(cpu)))
        return;
    struct buffer text = {0};
    double base_cpus = cpu->base.median / wall->base.median, head_cpus = cpu->head.median / wall->head.median;
    if (fmax(base_cpus, head_cpus) > PARALLEL_CPUS)
        buffer_printf(&text, "It keeps %.1f CPUs busy, against %.1f", head_cpus, base_cpus);
    else
        buffer_printf(&text, "It spends %s %s a run off the CPU: asleep, in I/O, or waiting its turn",
                      human_ns(fabs(delta_ns)).text, more_or_less(delta_ns));
    bool work_changed_too = wall->verdict == cpu->verdict && cpu->delta / wall->delta > NOTABLE_PART;
    inquiry_add(q, work_changed_too ? TIER_SECONDARY : TIER_TIME, "waiting", METRIC_WALL, &text, delta_ns,
                NAN);
}

static void describe_gc_change(struct buffer *text, const struct inquiry *q, const char *key)
{
    VEC_EACH (row, &q->pairing->metrics)
        if (text_equal(row->metric->key, key) && change_is_certain(&row->change))
            buffer_printf(text, "%s%s %s → %s", text_ends_with(text->data, ": ") ? "" : ", ",
                          row->metric->label, metric_human(row->metric, row->change.base.median).text,
                          metric_human(row->metric, row->change.head.median).text);
}

/* Returns whether the collector behaves differently although the program allocates as before. */
static bool find_in_collector(struct inquiry *q)
{
    const struct change *allocated = pairing_change(q->pairing, METRIC_ALLOCATED);
    const struct change *pauses = pairing_change(q->pairing, METRIC_PAUSES);
    bool allocation = change_is_certain(allocated) && fabs(allocated->ratio - 1) > DEFAULT_MARGIN;
    if (!allocation && !change_is_certain(pairing_change(q->pairing, METRIC_COLLECTIONS)))
        return false;
    struct buffer text = {0};
    if (allocation)
        buffer_printf(&text, "The program allocates %s: ", more_or_less(allocated->delta));
    else
        buffer_puts(&text, "The collector runs differently: ");
    describe_gc_change(&text, q, METRIC_ALLOCATED);
    describe_gc_change(&text, q, METRIC_COLLECTIONS);
    describe_gc_change(&text, q, METRIC_PAUSES);
    double delta_ns = change_is_certain(pauses) ? pauses->delta : NAN;
    double part = q->time ? delta_ns / q->time->delta : NAN;
    inquiry_add(q, part > LEADING_PART ? TIER_COLLECTOR : TIER_TIME, "gc",
                allocation ? METRIC_ALLOCATED : METRIC_COLLECTIONS, &text, delta_ns, NAN);
    return !allocation;
}

static void find_in_conditions(struct inquiry *q, bool decisive)
{
    size_t first = q->findings.count;
    VEC_EACH (condition, &q->pairing->conditions) {
        if (text_starts_with(condition->key, CONDITION_LIBRARY))
            continue;
        char *base = condition_text(&condition->base), *head = condition_text(&condition->head);
        struct buffer text = {0};
        buffer_printf(&text, "%s changed: %s → %s", condition->key, base, head);
        bool set_by_user =
            text_starts_with(condition->key, "env.") || text_equal(condition->key, CONDITION_ARGUMENTS);
        inquiry_add(q, decisive && set_by_user ? TIER_SETTING : TIER_SUSPECT, "condition", condition->key,
                    &text, NAN, NAN);
        free(base);
        free(head);
    }
    inquiry_keep_best(q, first, MOST_CONDITION_CAUSES);
}

static void find_in_libraries(struct inquiry *q)
{
    size_t first = q->findings.count;
    VEC_EACH (condition, &q->pairing->conditions) {
        if (!text_starts_with(condition->key, CONDITION_LIBRARY))
            continue;
        const char *name = condition->key + strlen(CONDITION_LIBRARY);
        struct buffer text = {0};
        buffer_printf(&text, "%s is %s", name,
                      condition->base.kind == PROPERTY_NULL   ? "now loaded"
                      : condition->head.kind == PROPERTY_NULL ? "no longer loaded"
                                                              : "a different build");
        inquiry_add(q, TIER_SECONDARY, "library", name, &text, NAN, NAN);
    }
    inquiry_keep_best(q, first, MOST_CONDITION_CAUSES);
}

static bool anything_changed(const struct pairing *pairing)
{
    VEC_EACH (row, &pairing->metrics)
        if (row->metric->rank != RANK_DETAIL && change_is_certain(&row->change))
            return true;
    return false;
}

void explain_causes(struct pairing *pairing, const struct matching *matching)
{
    const struct change *wall = pairing_change(pairing, METRIC_WALL),
                        *cpu = pairing_change(pairing, METRIC_CPU);
    const struct change *code = pairing_change(pairing, METRIC_CODE);
    /* On a busy machine wall time grows by more than the work does. */
    bool by_cpu = change_is_certain(cpu) && (!change_is_certain(wall) || wall->verdict == cpu->verdict);
    struct inquiry q = {pairing, matching, by_cpu ? cpu : change_is_certain(wall) ? wall : NULL};
    if (change_is_certain(wall) && cpu)
        find_in_waiting(&q, wall, cpu);
    find_in_functions(&q);
    bool retuned = find_in_collector(&q);
    if (anything_changed(pairing)) {
        find_in_conditions(&q, matching->same_code || retuned);
        find_in_libraries(&q);
    }
    if (change_is_certain(code))
        inquiry_find_in_sizes(&q, code);
    inquiry_keep_best(&q, 0, SIZE_MAX);
    VEC_EACH (finding, &q.findings)
        VEC_PUSH(&pairing->why.causes, finding->cause);
    VEC_FREE(&q.findings);
}
