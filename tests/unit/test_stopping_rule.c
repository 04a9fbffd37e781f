/* The rule that ends a series. */
#include "tests/unit/unit.h"

#include "launcher/bench/stopping_rule.h"

#include <math.h>

enum { ROUNDS = 8 };

static void drift_that_all_share_costs_no_precision_even_beside_a_command_that_fails(void **state)
{
    (void)state;
    double drifting[ROUNDS] = {1, 2, 3, 4, 5, 6, 7, 8}, failed[ROUNDS];
    for (size_t i = 0; i < ROUNDS; i++)
        failed[i] = NAN;
    struct bench_command commands[] = {{.wall_ns = {drifting, ROUNDS}},
                                       {.wall_ns = {failed, ROUNDS}, .failures = ROUNDS},
                                       {.wall_ns = {drifting, ROUNDS}}};
    assert_true(stopping_precision(&(bench_command_list){commands, 3}) < 1e-9);
    /* With no other to compare it with, the spread of its own times is what counts. */
    assert_true(stopping_precision(&(bench_command_list){commands, 2}) > 0.1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(drift_that_all_share_costs_no_precision_even_beside_a_command_that_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
