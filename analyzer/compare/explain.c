/* Lists the functions that changed, and accounts for the change in wall time. */
#include "analyzer/compare/explain.h"

#include <math.h>

static void set_sizes(struct function_change *change, const struct matching *matching,
                      const struct matched_function *function)
{
    const struct function_side *base = &function->of[BASE], *head = &function->of[HEAD];
    change->base_bytes = base->bytes;
    change->head_bytes = head->bytes;
    /* Only a full list shows that a function is absent; one that was sampled has moved to the system's code.
     */
    if (!matching->sizes_missing && head->object && isnan(base->bytes)) {
        change->presence = PRESENT_ADDED;
        change->base_bytes = 0;
    } else if (!matching->sizes_missing && base->object && isnan(head->bytes)) {
        change->presence = PRESENT_REMOVED;
        change->head_bytes = 0;
    }
    change->delta_bytes = change->head_bytes - change->base_bytes;
}

static void list_if_changed(struct why *why, const struct matching *matching, uint32_t match)
{
    const struct matched_function *function = &matching->functions.items[match];
    struct time_change time = matching_time_change(matching, function, TIME_SELF);
    struct function_change change = {
        .match = match,
        .own = function->own,
        .base_ns = matching->times_missing ? NAN : function->of[BASE].time[TIME_SELF].ns,
        .head_ns = matching->times_missing ? NAN : function->of[HEAD].time[TIME_SELF].ns,
        .delta_ns = time.delta_ns,
        .noise_ns = time.noise_ns,
        .time_changed = time.significant,
    };
    set_sizes(&change, matching, function);
    if (!change.time_changed && !(function->own && fabs(change.delta_bytes) > 0))
        return;
    change.name = xstrdup(function->name);
    change.object = xstrdup(function->object);
    if (change.time_changed && function->caller != PROFILE_NONE)
        change.caller = xstrdup(matching->functions.items[function->caller].name);
    VEC_PUSH(&why->functions, change);
}

static double delta_of(const struct pairing *pairing, const char *key)
{
    const struct change *change = pairing_change(pairing, key);
    return change ? change->delta : NAN;
}

static void account(struct pairing *pairing, const struct matching *matching)
{
    double wall_ns = delta_of(pairing, METRIC_WALL), listed_ns = 0;
    if (isnan(wall_ns))
        return;
    VEC_EACH (function, &pairing->why.functions)
        listed_ns += function->time_changed ? function->delta_ns : 0;
    bool sampled = !matching->times_missing;
    /* With a profile, the collector and the kernel are among the functions, or else unsampled. */
    const struct time_part parts[] = {
        {"functions", "functions whose time changed", sampled ? listed_ns : NAN},
        {"unsampled", "CPU time that was not sampled",
         sampled ? matching->unsampled_ns[HEAD] - matching->unsampled_ns[BASE] : NAN},
        {"gc", "GC pauses", sampled ? NAN : delta_of(pairing, METRIC_PAUSES)},
        {"kernel", "in the kernel", sampled ? NAN : delta_of(pairing, METRIC_SYS)},
        {"waiting", "waiting (wall less CPU time)", wall_ns - delta_of(pairing, METRIC_CPU)},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!isnan(parts[i].delta_ns)) {
            VEC_PUSH(&pairing->why.parts, parts[i]);
            wall_ns -= parts[i].delta_ns;
        }
    }
    VEC_PUSH(&pairing->why.parts, {"unexplained", "unexplained", wall_ns});
}

void why_explain(struct pairing *pairing, struct symbols *symbols, size_t listings)
{
    struct why *why = &pairing->why;
    if (!pairing->metrics.count) {
        why->times_missing = xstrdup("a side has no successful run");
        return;
    }
    struct matching matching = matching_build(pairing, symbols);
    for (uint32_t match = 0; match < matching.functions.count; match++)
        list_if_changed(why, &matching, match);
    VEC_SORT(&why->functions, function_change_time_order);
    VEC_EACH (function, &why->functions) {
        if (listings && function->own && !matching.times_missing)
            explain_instructions(function, &matching, match_of(&matching, function));
        listings -= function->instructions.count > 0;
    }
    explain_linking(why, &matching, BASE);
    explain_linking(why, &matching, HEAD);
    account(pairing, &matching);
    why->times_missing = matching.times_missing ? xstrdup(matching.times_missing) : NULL;
    why->sizes_missing = matching.sizes_missing ? xstrdup(matching.sizes_missing) : NULL;
    explain_causes(pairing, &matching);
    matching_free(&matching);
}
