/* Adds up a profile in one walk of its stacks, so the time does not grow with their depth. */
#include "analyzer/profile/totals.h"

#include "analyzer/profile/builder.h"
#include "analyzer/profile/waits.h"

#include <string.h>

/* A group's total is what the walk passes between its outermost frame being entered and being left. */
struct walk {
    const struct profile *profile;
    const uint32_t *group_of_frame;
    struct tally passed, *totals;
    uint32_t *open; /* for each group, how many of its frames are on the stack */
};

static void cross(struct walk *walk, uint32_t stack, bool entering)
{
    const struct profile *profile = walk->profile;
    const struct profile_location *location =
        &profile->locations.items[profile->stacks.items[stack].location];
    for (uint32_t i = 0; i < location->frame_count; i++) {
        uint32_t group = walk->group_of_frame[location->first_frame + i];
        if (group == PROFILE_NONE)
            continue;
        if (entering && walk->open[group]++ == 0)
            tally_add(&walk->totals[group], (struct tally){-walk->passed.samples, -walk->passed.weight});
        else if (!entering && --walk->open[group] == 0)
            tally_add(&walk->totals[group], walk->passed);
    }
    if (entering)
        tally_add(&walk->passed, profile->stacks.items[stack].self);
}

struct tally *profile_totals(const struct profile *profile, const uint32_t *group_of_frame,
                             size_t group_count)
{
    size_t count = profile->stacks.count;
    /* The last row of `first_callee` is for the roots. */
    uint32_t *first_callee = xcalloc(count + 1, sizeof(uint32_t)), *next = xcalloc(count, sizeof(uint32_t));
    memset(first_callee, 0xff, (count + 1) * sizeof(uint32_t));
    for (uint32_t stack = 0; stack < count; stack++) {
        uint32_t caller = profile->stacks.items[stack].caller;
        uint32_t *first = &first_callee[caller == PROFILE_NONE ? count : caller];
        next[stack] = *first;
        *first = stack;
    }
    struct walk walk = {profile, group_of_frame, .totals = xcalloc(group_count, sizeof(struct tally)),
                        .open = xcalloc(group_count, sizeof(uint32_t))};
    bool entering = true;
    for (uint32_t stack = first_callee[count]; stack != PROFILE_NONE;) {
        cross(&walk, stack, entering);
        uint32_t onward = entering ? first_callee[stack] : next[stack];
        if (onward != PROFILE_NONE)
            stack = onward;
        else if (!entering)
            stack = profile->stacks.items[stack].caller;
        entering = onward != PROFILE_NONE;
    }
    free(walk.open);
    free(first_callee);
    free(next);
    return walk.totals;
}

static int hotter_first(const void *a, const void *b, void *context)
{
    const struct profile *profile = context;
    uint32_t i = *(const uint32_t *)a, j = *(const uint32_t *)b;
    const struct function_cost *x = &profile->costs[i], *y = &profile->costs[j];
    if (x->self.weight != y->self.weight)
        return ORDER(y->self.weight, x->self.weight);
    if (x->total.weight != y->total.weight)
        return ORDER(y->total.weight, x->total.weight);
    int by_name = strcmp(profile->functions.items[i].name, profile->functions.items[j].name);
    return by_name ? by_name : ORDER(i, j);
}

/* A wait's last frame only names what it was for. Its time is the own time of the call that answers for it.
 */
static void add_up_locations(struct profile *profile)
{
    uint32_t *waiters = stream_is_blocked_time(&profile->stream) ? wait_frames_of(profile) : NULL;
    VEC_EACH (stack, &profile->stacks) {
        uint32_t frame = waiters ? waiters[stack - profile->stacks.items] : PROFILE_NONE;
        size_t location = frame == PROFILE_NONE
                              ? stack->location
                              : VEC_COUNT_UP_TO(&profile->locations, first_frame, frame) - 1;
        tally_add(&profile->locations.items[location].self, stack->self);
    }
    free(waiters);
}

void profile_add_up(struct profile *profile)
{
    struct function_cost *costs = profile->costs = xcalloc(profile->functions.count, sizeof *costs);
    add_up_locations(profile);
    VEC_EACH (location, &profile->locations) {
        const struct profile_frame *frames = &profile->frames.items[location->first_frame];
        tally_add(&costs[frames[0].function].self, location->self);
        tally_add(&costs[frames[location->frame_count - 1].function].innermost, location->self);
    }
    uint32_t *function_of_frame = xcalloc(profile->frames.count, sizeof(uint32_t));
    for (size_t i = 0; i < profile->frames.count; i++)
        function_of_frame[i] = profile->frames.items[i].function;
    struct tally *totals = profile_totals(profile, function_of_frame, profile->functions.count);
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        costs[i].total = totals[i];
        if (totals[i].samples)
            VEC_PUSH(&profile->hottest, i);
    }
    free(totals);
    free(function_of_frame);
    if (profile->hottest.count)
        qsort_r(profile->hottest.items, profile->hottest.count, sizeof(uint32_t), hotter_first, profile);
}
