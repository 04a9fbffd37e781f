/* The statistics against published tables and against brute force. */
#include "tests/unit/unit.h"

#include "common/stats/critical.h"
#include "common/stats/shift.h"

#include <math.h>

#define LIST(...) ((number_list){(double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double)})
#define assert_near(a, b, tolerance) assert_true(fabs((a) - (b)) <= (tolerance))

static void critical_values_match_the_tables(void **state)
{
    (void)state;
    assert_near(critical_normal(0.95), 1.960, 1e-3);
    assert_near(critical_student(0.95, 1), 12.706, 1e-3);
    assert_near(critical_student(0.95, 4), 2.776, 1e-3);
    assert_near(critical_student(0.999, 9), 4.781, 1e-3);
    /* The tables give the largest statistic that is significant, which is one less than the rank. */
    assert_int_equal(critical_signed_rank(0.95, 5), 0);
    assert_int_equal(critical_signed_rank(0.95, 6), 0 + 1);
    assert_int_equal(critical_signed_rank(0.95, 20), 52 + 1);
    assert_int_equal(critical_signed_rank(0.99, 20), 37 + 1);
    assert_in_range(critical_signed_rank(0.95, 50), 434, 434 + 1); /* approximated, on the safe side */
    assert_int_equal(critical_rank_sum(0.95, 3, 3), 0);
    assert_int_equal(critical_rank_sum(0.95, 10, 10), 23 + 1);
    assert_int_equal(critical_rank_sum(0.95, 5, 20), 20 + 1);
    assert_int_equal(critical_rank_sum(0.95, 20, 20), 127 + 1);
}

static void a_summary_leaves_out_what_was_not_measured(void **state)
{
    (void)state;
    number_list values = LIST(4, NAN, 1, 3, 2, 5, 100);
    struct summary s = summary_of(values.items, values.count);
    assert_int_equal(s.count, 6);
    assert_true(s.median == 3.5 && s.min == 1 && s.max == 100 && s.median_low == 1 && s.median_high == 100);
    assert_int_equal(s.outliers, 1);
    assert_true(isnan(summary_of(values.items, 1).stddev));
    assert_true(isnan(summary_of(values.items, 0).median));
}

/* Small whole numbers, so that there are ties. */
static number_list random_values(uint64_t *seed, size_t count)
{
    number_list values = {0};
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(&values, (double)(next_random(seed) % 40) - 20);
    return values;
}

static void check_against_table(struct shift shift, number_list *table, size_t rank, bool widened)
{
    if (!table->items)
        abort();
    VEC_SORT(table, number_order);
    assert_true(shift.estimate == summary_of(table->items, table->count).median);
    double low = table->items[rank - 1], high = table->items[table->count - rank];
    assert_true(widened ? shift.low <= low && shift.high >= high : shift.low == low && shift.high == high);
    VEC_FREE(table);
}

static void shifts_equal_those_found_by_brute_force(void **state)
{
    (void)state;
    for (uint64_t seed = 0, trial = 0; trial < 300; trial++) {
        number_list a = random_values(&seed, 6 + trial % 40), b = random_values(&seed, 4 + trial % 17),
                    table = {0};
        for (size_t i = 0; i < a.count; i++)
            for (size_t j = i; j < a.count; j++)
                VEC_PUSH(&table, (a.items[i] + a.items[j]) / 2);
        check_against_table(shift_paired(&a, 0.95), &table, critical_signed_rank(0.95, a.count), false);
        VEC_EACH (x, &a)
            VEC_EACH (y, &b)
                VEC_PUSH(&table, *y - *x);
        check_against_table(shift_unpaired(&a, &b, 0.95), &table, critical_rank_sum(0.95, a.count, b.count),
                            true);
        VEC_FREE(&a);
        VEC_FREE(&b);
    }
}

static void one_value_gives_no_interval(void **state)
{
    (void)state;
    assert_true(isnan(shift_paired(&LIST(1), 0.95).low));
    number_list many = random_values(&(uint64_t){1}, 100);
    assert_true(isnan(shift_unpaired(&LIST(1), &many, 0.95).high));
    VEC_FREE(&many);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(critical_values_match_the_tables),
        cmocka_unit_test(a_summary_leaves_out_what_was_not_measured),
        cmocka_unit_test(shifts_equal_those_found_by_brute_force),
        cmocka_unit_test(one_value_gives_no_interval),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
