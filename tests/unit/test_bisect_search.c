/* The search of `assay bisect`, on made-up histories whose runs are noisy. */
#include "tests/unit/unit.h"

#include "launcher/bisect/search.h"

#include <math.h>

enum { COMMITS = 64, TRIES = 40, USUAL_ROUNDS = 200 };

struct history {
    char ids[COMMITS]; /* only their addresses count */
    double levels[COMMITS];
    bool broken[COMMITS];
    uint64_t random;
};

static double uniform(struct history *history)
{
    return (double)(next_random(&history->random) >> 11) * 0x1p-53;
}

static bool list_line(void *context, const char *from, const char *to, commit_list *line, struct error *err)
{
    (void)context, (void)err;
    for (const char *commit = from; commit <= to; commit++)
        VEC_PUSH(line, commit);
    return true;
}

static bool list_parents(void *context, const char *commit, commit_list *parents, struct error *err)
{
    return list_line(context, commit - 1, commit - 1, parents, err);
}

/* The machine's speed wanders from round to round, each run has noise of its own, and one in 20 stalls. */
static bool measure(void *context, struct trial *trial, size_t rounds, struct error *err)
{
    (void)err;
    struct history *history = context;
    for (size_t i = 0; i < trial->count; i++)
        if (history->broken[trial->commits[i] - history->ids])
            trial->broken = trial->commits[i];
    if (!trial->metrics.count)
        VEC_PUSH(&trial->metrics, {"wall_ns", "wall time", "ns", ROLE_MAIN, 0.03});
    for (; rounds && !trial->broken; rounds--, trial->rounds++) {
        double speed = 1 + uniform(history);
        for (size_t i = 0; i < trial->count; i++) {
            double noise = (1 + 0.2 * uniform(history)) * (uniform(history) < 0.05 ? 2 : 1);
            VEC_PUSH(&trial->metrics.items->values[i],
                     history->levels[trial->commits[i] - history->ids] * speed * noise);
        }
    }
    trial->usual_rounds = trial->most_rounds = USUAL_ROUNDS;
    return true;
}

static struct history flat_history(uint64_t seed)
{
    struct history history = {.random = seed};
    for (size_t at = 0; at < COMMITS; at++) {
        history.levels[at] = 1;
        history.broken[at] = at && at + 1 < COMMITS && uniform(&history) < 0.15;
    }
    return history;
}

static void add_step(struct history *history, size_t commit, double ratio)
{
    history->broken[commit - 1] = history->broken[commit] = false;
    for (size_t at = commit; at < COMMITS; at++)
        history->levels[at] *= ratio;
}

static struct search_result search(struct history *history)
{
    struct search_result result;
    struct error err;
    assert_true(search_steps(&(struct search_request){history->ids, history->ids + COMMITS - 1},
                             &(struct measurer){history, list_line, list_parents, measure}, &result, &err));
    return result;
}

static void a_step_of_a_tenth_is_found_and_nothing_else(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < TRIES; seed++) {
        struct history history = flat_history(seed);
        size_t culprit = 1 + seed * (COMMITS - 2) / (TRIES - 1);
        add_step(&history, culprit, 1.1);
        struct search_result result = search(&history);
        assert_int_equal(result.steps.count, 1);
        assert_ptr_equal(result.steps.items->commit, history.ids + culprit);
        search_result_free(&result);
    }
}

static void noise_alone_blames_nobody(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < TRIES; seed++) {
        struct history history = flat_history(seed);
        struct search_result result = search(&history);
        assert_int_not_equal(result.change.decision, DECISION_OVER);
        search_result_free(&result);
    }
}

static void both_of_two_steps_are_found(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < TRIES; seed++) {
        struct history history = flat_history(seed);
        add_step(&history, 10, seed % 2 ? 1.12 : 1.2);
        add_step(&history, 11 + seed, seed % 2 ? 1.2 : 1.12);
        struct search_result result = search(&history);
        assert_int_equal(result.steps.count, 2);
        assert_ptr_equal(result.steps.items[1].commit, history.ids + 11 + seed);
        search_result_free(&result);
    }
}

static void slow_drift_is_laid_on_no_commit(void **state)
{
    (void)state;
    struct history history = flat_history(1);
    for (size_t at = 0; at < COMMITS; at++)
        history.levels[at] = pow(1.003, (double)at);
    struct search_result result = search(&history);
    assert_int_equal(result.change.decision, DECISION_OVER);
    assert_int_equal(result.steps.count, 0);
    search_result_free(&result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_of_a_tenth_is_found_and_nothing_else),
        cmocka_unit_test(noise_alone_blames_nobody),
        cmocka_unit_test(both_of_two_steps_are_found),
        cmocka_unit_test(slow_drift_is_laid_on_no_commit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
