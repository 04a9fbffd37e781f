/* Weighs the evidence of a pairing, and says in a few sentences what changed it. */
#include "analyzer/compare/brief.h"
#include "analyzer/compare/explain.h"
#include "analyzer/compare/wording.h"
#include "common/base/text.h"

#include <math.h>

enum { MOST_FUNCTION_CAUSES = 3, MOST_SIZE_CAUSES = 2, MOST_CONDITION_CAUSES = 3 };

/* A cause is worth a sentence from this part of the change, and leads the others from the second. */
#define NOTABLE_PART 0.1
#define LEADING_PART 0.33
#define PARALLEL_CPUS 1.2

/* Causes are ordered by tier, and within one by how much they account for. */
enum tier { TIER_SETTING, TIER_COLLECTOR, TIER_TIME, TIER_SECONDARY, TIER_SIZE, TIER_SUSPECT };

struct finding {
    enum tier tier;
    struct cause cause;
};
typedef VEC(struct finding) finding_list;

struct inquiry {
    const struct pairing *pairing;
    const struct matching *matching;
    const struct change *time; /* what the functions should explain; NULL if no time changed */
    finding_list findings;
};

static int finding_order(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    const double keys[][2] = {
        {a->tier, b->tier},
        {fmax(fabs(b->cause.delta_ns), 0), fmax(fabs(a->cause.delta_ns), 0)},
        {fmax(fabs(b->cause.delta_bytes), 0), fmax(fabs(a->cause.delta_bytes), 0)},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return ORDER(keys[i][0], keys[i][1]);
    return strcmp(a->cause.subject, b->cause.subject);
}

/* Drops all but the best `most` of the findings from `first` on. */
static void keep_best(struct inquiry *q, size_t first, size_t most)
{
    if (q->findings.count > first)
        qsort(q->findings.items + first, q->findings.count - first, sizeof *q->findings.items, finding_order);
    while (q->findings.count > first + most) {
        struct cause *dropped = &q->findings.items[--q->findings.count].cause;
        free(dropped->subject);
        free(dropped->text);
    }
}

static void find(struct inquiry *q, enum tier tier, const char *kind, const char *subject,
                 struct buffer *text, double delta_ns, double delta_bytes)
{
    VEC_PUSH(&q->findings, {tier, {kind, xstrdup(subject), buffer_take(text), delta_ns, delta_bytes}});
}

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
        find(q, q->time || fabs(time.delta_ns) > convincing_ns ? TIER_TIME : TIER_SUSPECT, "function",
             function->name, &text, time.delta_ns, function->of[HEAD].bytes - function->of[BASE].bytes);
    }
    keep_best(q, first, MOST_FUNCTION_CAUSES);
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
    find(q, work_changed_too ? TIER_SECONDARY : TIER_TIME, "waiting", METRIC_WALL, &text, delta_ns, NAN);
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
    find(q, part > LEADING_PART ? TIER_COLLECTOR : TIER_TIME, "gc",
         allocation ? METRIC_ALLOCATED : METRIC_COLLECTIONS, &text, delta_ns, NAN);
    return !allocation;
}

static void find_in_conditions(struct inquiry *q, bool decisive)
{
    size_t first = q->findings.count;
    VEC_EACH (condition, &q->pairing->conditions) {
        if (text_starts_with(condition->key, CONDITION_LIBRARY))
            continue;
        char *base = condition_text(condition->base), *head = condition_text(condition->head);
        struct buffer text = {0};
        buffer_printf(&text, "%s changed: %s → %s", condition->key, base, head);
        bool set_by_user =
            text_starts_with(condition->key, "env.") || text_equal(condition->key, CONDITION_ARGUMENTS);
        find(q, decisive && set_by_user ? TIER_SETTING : TIER_SUSPECT, "condition", condition->key, &text,
             NAN, NAN);
        free(base);
        free(head);
    }
    keep_best(q, first, MOST_CONDITION_CAUSES);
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
                      json_is_null(condition->base)   ? "now loaded"
                      : json_is_null(condition->head) ? "no longer loaded"
                                                      : "a different build");
        find(q, TIER_SECONDARY, "library", name, &text, NAN, NAN);
    }
    keep_best(q, first, MOST_CONDITION_CAUSES);
}

/* The functions that came or went behind one new reference, or a lone function that changed in size. */
struct size_group {
    const char *entry, *referrer;
    size_t functions;
    double bytes;
    enum presence presence;
};

static void describe_size_group(struct buffer *text, const struct size_group *group)
{
    struct brief entry = brief_name(group->entry);
    struct human bytes = human_bytes(fabs(group->bytes));
    bool added = group->presence == PRESENT_ADDED;
    if (group->presence == PRESENT_IN_BOTH)
        buffer_printf(text, "%s %s by %s", entry.text, group->bytes > 0 ? "grew" : "shrank", bytes.text);
    else if (!group->referrer)
        buffer_printf(text, "%s (%s) is %s", entry.text, bytes.text, added ? "new" : "gone");
    else
        buffer_printf(text, "%s %s refers to %s, which %s %s in %zu function%s",
                      brief_name(group->referrer).text, added ? "now" : "no longer", entry.text,
                      added ? "pulls in" : "drops", bytes.text, group->functions, plural(group->functions));
}

static bool is_found(const struct inquiry *q, const char *subject)
{
    VEC_EACH (finding, &q->findings)
        if (text_equal(finding->cause.subject, subject))
            return true;
    return false;
}

static void find_in_sizes(struct inquiry *q, const struct change *code)
{
    struct string_pool entries = {0};
    VEC(struct size_group) groups = {0};
    VEC_EACH (function, &q->pairing->why.functions) {
        const string_list *chain = &function->pulled_in_by;
        const char *entry = chain->count > 1 ? chain->items[1] : function->name;
        uint32_t index = string_pool_add(&entries, entry, strlen(entry));
        if (index >= groups.count)
            VEC_PUSH(&groups, {entry, chain->count ? chain->items[0] : NULL, .presence = function->presence});
        groups.items[index].functions++;
        groups.items[index].bytes +=
            function->own && !isnan(function->delta_bytes) ? function->delta_bytes : 0;
    }
    double least = NOTABLE_PART;
    VEC_EACH (group, &groups)
        least = fmax(least, LEADING_PART * group->bytes / code->delta);
    size_t first = q->findings.count;
    VEC_EACH (group, &groups) {
        if (group->bytes / code->delta < least || (group->functions == 1 && is_found(q, group->entry)))
            continue;
        struct buffer text = {0};
        describe_size_group(&text, group);
        find(q, TIER_SIZE, group->presence == PRESENT_IN_BOTH ? "function" : "linked", group->entry, &text,
             NAN, group->bytes);
    }
    keep_best(q, first, MOST_SIZE_CAUSES);
    string_pool_free(&entries);
    VEC_FREE(&groups);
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
        find_in_sizes(&q, code);
    VEC_SORT(&q.findings, finding_order);
    VEC_EACH (finding, &q.findings)
        VEC_PUSH(&pairing->why.causes, finding->cause);
    VEC_FREE(&q.findings);
}
