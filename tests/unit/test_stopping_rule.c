/* The rule that ends a series, and seeded simulations of how often it ends one wrongly. */
#include "tests/unit/unit.h"

#include "common/stats/shift.h"
#include "launcher/bench/stopping_rule.h"

#include <math.h>
#include <stdio.h>

enum { ROUNDS = 8, TRIALS = 300 };

static void drift_that_all_share_costs_no_precision_even_beside_a_command_that_fails(void **state)
{
    (void)state;
    double drifting[ROUNDS] = {1, 2, 3, 4, 5, 6, 7, 8}, failed[ROUNDS];
    for (size_t i = 0; i < ROUNDS; i++)
        failed[i] = NAN;
    struct bench_command commands[] = {{.wall_ns = {drifting, ROUNDS}},
                                       {.wall_ns = {failed, ROUNDS}, .failures = ROUNDS},
                                       {.wall_ns = {drifting, ROUNDS}}};
    struct stopping_rule rule = {0};
    assert_true(stopping_precision(&rule, &(bench_command_list){commands, 3}) < 1e-9);
    /* With no other to compare it with, the spread of its own times is what counts. */
    assert_true(stopping_precision(&rule, &(bench_command_list){commands, 2}) > 0.1);
}

/* About normal, with one run in twenty held up by half. */
static double noisy_time(double ns, double noise, uint64_t *seed)
{
    double sum = 0;
    for (int i = 0; i < 3; i++)
        sum += (double)(next_random(seed) >> 11) / 0x1p52 - 1;
    return ns * exp(noise * sum) * (next_random(seed) % 20 ? 1 : 1.5);
}

/* Of TRIALS series, as percentages: how `compare` would judge them by the limit. */
struct outcomes {
    double over, under, mean_rounds;
};

static struct outcomes simulate(struct stopping_options options, double run_ns, double ratio, double noise,
                                double limit)
{
    struct stopping_rule rule;
    struct error err;
    assert_true(stopping_rule_choose(&options, 2, &rule, &err));
    struct outcomes outcomes = {0};
    uint64_t seed = 5;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct bench_command sides[2] = {0};
        number_list logarithms = {0};
        uint64_t rounds = 0;
        for (uint64_t total = rule.fewest; rounds < total;) {
            for (; rounds < total; rounds++) {
                VEC_PUSH(&sides[0].wall_ns, noisy_time(run_ns, noise, &seed));
                VEC_PUSH(&sides[1].wall_ns, noisy_time(run_ns * ratio, noise, &seed));
                VEC_PUSH(&logarithms, log(sides[1].wall_ns.items[rounds] / sides[0].wall_ns.items[rounds]));
            }
            bench_command_list commands = {sides, 2};
            double spent_ns = 2 * run_ns * (double)rounds;
            total = stopping_total_rounds(&rule, rounds, spent_ns, NAN);
            total = total > rounds ? total : stopping_next_look(&rule, &commands, rounds, spent_ns);
        }
        struct shift shift = shift_paired(&logarithms, DEFAULT_CONFIDENCE);
        outcomes.over += (shift.low > log1p(limit)) * 100.0 / TRIALS;
        outcomes.under += (shift.high <= log1p(limit)) * 100.0 / TRIALS;
        outcomes.mean_rounds += (double)rounds / TRIALS;
        VEC_FREE(&sides[0].wall_ns);
        VEC_FREE(&sides[1].wall_ns);
        VEC_FREE(&logarithms);
    }
    printf("change %+.0f%%, noise %.0f%%, limit %.1f%%: over in %.1f%%, under in %.1f%%, %.0f rounds\n",
           (ratio - 1) * 100, noise * 100, limit * 100, outcomes.over, outcomes.under, outcomes.mean_rounds);
    return outcomes;
}

static struct stopping_options with_limit_of_5_percent(void)
{
    static struct limit limit = {NULL, 0.05};
    struct stopping_options options = STOPPING_NOT_GIVEN;
    options.limits = (limit_list){&limit, 1};
    return options;
}

/* A change of just the limit is the worst case: every answer is then an error. */
static void looking_after_every_round_errs_either_way_at_most_5_times_in_100(void **state)
{
    (void)state;
    struct outcomes outcomes = simulate(with_limit_of_5_percent(), 2e8, 1.05, 0.1, 0.05);
    assert_true(outcomes.over <= 5 && outcomes.under <= 5 && outcomes.mean_rounds > 140);
}

static void a_limit_ends_the_series_as_soon_as_it_is_decided(void **state)
{
    (void)state;
    struct outcomes slower = simulate(with_limit_of_5_percent(), 1e7, 1.15, 0.1, 0.05);
    struct outcomes same = simulate(with_limit_of_5_percent(), 1e7, 1, 0.02, 0.05);
    assert_true(slower.over > 99.9 && slower.mean_rounds < 60);
    assert_true(same.under > 99.9 && same.mean_rounds < 25);
}

static void by_default_it_goes_on_while_a_large_regression_is_undecided(void **state)
{
    (void)state;
    struct stopping_options usual = STOPPING_NOT_GIVEN, ten_rounds = STOPPING_NOT_GIVEN;
    ten_rounds.runs = 10;
    assert_true(simulate(ten_rounds, 5e8, 1.15, 0.1, 0.05).over < 50);
    assert_true(simulate(usual, 5e8, 1.15, 0.1, 0.05).over > 90);
    assert_true(simulate(usual, 1e8, 1.15, 0.1, 0.1).over > 80);
    assert_true(simulate(usual, 5e8, 1, 0.1, NEGLIGIBLE_CHANGE).over <= 5);
}

static void a_time_budget_holds_whatever_is_undecided(void **state)
{
    (void)state;
    struct stopping_options options = with_limit_of_5_percent();
    options.budget_seconds = 8;
    assert_true(simulate(options, 5e8, 1.05, 0.1, 0.05).mean_rounds < 8.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(drift_that_all_share_costs_no_precision_even_beside_a_command_that_fails),
        cmocka_unit_test(looking_after_every_round_errs_either_way_at_most_5_times_in_100),
        cmocka_unit_test(a_limit_ends_the_series_as_soon_as_it_is_decided),
        cmocka_unit_test(by_default_it_goes_on_while_a_large_regression_is_undecided),
        cmocka_unit_test(a_time_budget_holds_whatever_is_undecided),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
