/* Joins two profiles on their functions' identities. */
#include "analyzer/profile/difference.h"

#include <math.h>

#define STANDARD_ERRORS 2.5

static int largest_first(const void *a, const void *b)
{
    const struct weight_change *x = a, *y = b;
    int order = ORDER(fabs(y->self[1] - y->self[0]), fabs(x->self[1] - x->self[0]));
    return order ? order : strcmp(x->function->identity, y->function->identity);
}

static void add_side(struct profile_difference *difference, struct string_pool *identities, size_t side)
{
    const struct profile *profile = difference->profiles[side];
    double runs = (double)profile->run_count;
    difference->weight[side] = (double)profile->stream.all.weight / runs;
    VEC_EACH (function, &profile->functions) {
        const struct function_cost *cost = &profile->costs[function - profile->functions.items];
        uint32_t row = string_pool_add(identities, function->identity, strlen(function->identity));
        while (row >= difference->functions.count)
            VEC_PUSH(&difference->functions, {0});
        struct weight_change *change = &difference->functions.items[row];
        double self = (double)cost->self.weight / runs;
        change->function = function;
        change->self[side] += self;
        /* The parts of a split function call each other, so their totals overlap. */
        change->total[side] =
            fmax(fmax(change->total[side], (double)cost->total.weight / runs), change->self[side]);
        if (cost->self.samples)
            change->noise = hypot(change->noise, STANDARD_ERRORS * self / sqrt((double)cost->self.samples));
    }
}

bool profile_difference_of(struct profile_difference *difference, struct profile *base, struct profile *head,
                           struct error *err)
{
    *difference = (struct profile_difference){{base, head}};
    if (!streams_can_be_compared(&base->stream, &head->stream, err))
        return false;
    profile_align(base, head);
    struct string_pool identities = {0};
    add_side(difference, &identities, 0);
    add_side(difference, &identities, 1);
    string_pool_free(&identities);
    VEC_SORT(&difference->functions, largest_first);
    return true;
}

void profile_difference_free(struct profile_difference *difference)
{
    profile_free(difference->profiles[0]);
    profile_free(difference->profiles[1]);
    VEC_FREE(&difference->functions);
}
