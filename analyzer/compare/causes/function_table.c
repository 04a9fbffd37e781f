/* Measures each function's self time on both sides, and below which of the user's functions it changed. */
#include "analyzer/compare/causes/function_table.h"

#include "analyzer/compare/causes/instructions.h"
#include "analyzer/compare/causes/linking.h"

#include <math.h>

/* A change is beyond the noise at this many standard errors, and this fraction of all the time. */
#define NOISE_ERRORS 2.5
#define SMALLEST_SHARE 0.005

/* A function, and the nearest of the user's own above it. */
struct call {
    uint32_t function, caller;
};

/* The amounts are the runtime's threads', then one for each function, then one for each of `calls`. */
struct self_times {
    struct amount *amounts;
    VEC(struct call) calls;
    struct int_map call_numbers;
    size_t first_call;
};

static uint32_t amount_of_call(struct self_times *times, uint32_t function, uint32_t caller)
{
    uint64_t *number = int_map_slot(&times->call_numbers, (uint64_t)function << 32 | caller);
    if (!*number) {
        VEC_PUSH(&times->calls, {function, caller});
        *number = times->calls.count;
    }
    return (uint32_t)(times->first_call + *number - 1);
}

/* Returns two amounts for each stack, for the caller to free. */
static uint32_t *group_stacks(struct self_times *times, const struct profile *profile,
                              const uint32_t *matches)
{
    struct above {
        uint32_t own, caller; /* the nearest own function at or above a stack, and the nearest other one */
    } *above = xcalloc(profile->stacks.count, sizeof *above);
    uint32_t(*groups)[2] = xcalloc(profile->stacks.count, sizeof *groups);
    for (size_t i = 0; i < profile->stacks.count; i++) {
        const struct profile_stack *stack = &profile->stacks.items[i];
        struct above parent =
            stack->caller == PROFILE_NONE ? (struct above){PROFILE_NONE, PROFILE_NONE} : above[stack->caller];
        uint32_t function = profile_function_at(profile, stack->location), self = matches[function];
        above[i] = (struct above){profile->functions.items[function].owner == OWNER_USER ? self : parent.own,
                                  parent.own == self ? parent.caller : parent.own};
        groups[i][0] = RUNTIME_THREADS + self;
        groups[i][1] = stack->self.samples && above[i].caller != PROFILE_NONE
                           ? amount_of_call(times, self, above[i].caller)
                           : PROFILE_NONE;
    }
    free(above);
    return *groups;
}

static struct self_times measure(struct matching *matching, const struct sides *sides)
{
    uint32_t *matches[SIDES], *groups[SIDES];
    matching_add_sampled(matching, sides, matches);
    struct self_times times = {.first_call = RUNTIME_THREADS + matching->functions.count};
    for (enum side side = BASE; side < SIDES; side++)
        groups[side] = group_stacks(&times, sides->profiles[side], matches[side]);
    times.amounts = xcalloc(times.first_call + times.calls.count, sizeof *times.amounts);
    for (enum side side = BASE; side < SIDES; side++) {
        sides_measure(sides, side, groups[side], 2, times.amounts, times.first_call + times.calls.count);
        free(groups[side]);
        free(matches[side]);
    }
    return times;
}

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

static void set_times(struct function_change *change, const struct matching *matching,
                      const struct sides *sides, const struct self_times *times)
{
    struct difference time = sides_difference(sides, &times->amounts[RUNTIME_THREADS + change->match]);
    change->base_ns = time.base;
    change->head_ns = time.head;
    change->delta_ns = time.delta;
    change->noise_ns = fmax(NOISE_ERRORS * time.error, SMALLEST_SHARE * sides->total[BASE]);
    change->time_changed = fabs(time.delta) > change->noise_ns;
    for (size_t i = 0; change->time_changed && !change->caller && i < times->calls.count; i++) {
        const struct call *call = &times->calls.items[i];
        if (call->function == change->match &&
            sides_difference(sides, &times->amounts[times->first_call + i]).delta / time.delta > 0.5) {
            change->caller = xstrdup(matching->functions.items[call->caller].name);
            change->short_caller = xstrdup(matching->functions.items[call->caller].short_name);
        }
    }
}

static void set_counts(struct function_change *change, const struct sides *sides,
                       const struct self_times *times)
{
    /* Another path or process id moves the loader's functions by a few hundred. */
    enum { FEWEST_INSTRUCTIONS = 1000 };
    struct difference count = sides_difference(sides, &times->amounts[RUNTIME_THREADS + change->match]);
    double noise = sides->profiles[HEAD]->run_count > 1 ? NOISE_ERRORS * count.error : 0;
    if (fabs(count.delta) > fmax(noise, FEWEST_INSTRUCTIONS)) {
        change->base_count = round(count.base);
        change->head_count = round(count.head);
    }
}

void function_table_fill(struct why *why, struct matching *matching, const struct sides *sides,
                         size_t listings)
{
    struct self_times times = sides->missing ? (struct self_times){0} : measure(matching, sides);
    for (uint32_t match = 0; match < matching->functions.count; match++) {
        const struct matched_function *function = &matching->functions.items[match];
        struct function_change change = {.match = match,
                                         .own = function->own,
                                         .base_ns = NAN,
                                         .head_ns = NAN,
                                         .delta_ns = NAN,
                                         .noise_ns = NAN};
        set_sizes(&change, matching, function);
        if (times.amounts && sides->is_simulated)
            set_counts(&change, sides, &times);
        else if (times.amounts)
            set_times(&change, matching, sides, &times);
        if (!change.time_changed && change.head_count == change.base_count &&
            !(function->own && fabs(change.delta_bytes) > 0))
            continue;
        change.name = xstrdup(function->name);
        change.short_name = xstrdup(function->short_name);
        change.old_name = function->old_name ? xstrdup(function->old_name) : NULL;
        change.object = xstrdup(function->object);
        VEC_PUSH(&why->functions, change);
    }
    VEC_SORT(&why->functions, function_change_time_order);
    VEC_EACH (function, &why->functions) {
        if (listings && times.amounts && !sides->is_simulated && function->own &&
            !isnan(function->delta_bytes))
            instructions_align(function, sides, &matching->functions.items[function->match]);
        listings -= function->instructions.count > 0;
    }
    linking_trace(why, matching, BASE);
    linking_trace(why, matching, HEAD);
    free(times.amounts);
    VEC_FREE(&times.calls);
    int_map_free(&times.call_numbers);
}
