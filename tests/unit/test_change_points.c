/* Seeded series with known steps, drifts and noise. */
#include "analyzer/history/change_points.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum noise { NORMAL, WITH_OUTLIERS, SKEWED, LASTING, NOISES };
enum { BENCHMARKS = 20, POINTS = 60 };

static double normal(void)
{
    double radius = sqrt(-2 * log(1 - drand48()));
    return radius * cos(2 * M_PI * drand48());
}

/* Its standard deviation is 1, outliers apart. */
static double draw(enum noise noise, double previous)
{
    switch (noise) {
    case WITH_OUTLIERS:
        return drand48() < 0.05 ? 5 + 20 * drand48() : normal();
    case SKEWED:
        return -log(1 - drand48()) - 1;
    case LASTING:
        return 0.5 * previous + sqrt(0.75) * normal();
    default:
        return normal();
    }
}

/* `step` and `drift` are in standard deviations. */
static struct series series_of(enum noise noise, size_t at, double step, double drift)
{
    struct series series = {.weight = 1};
    double deviation = normal();
    for (size_t i = 0; i < POINTS; i++) {
        deviation = draw(noise, deviation);
        VEC_PUSH(&series.values, 100 + deviation + (i >= at ? step : 0) + drift * (double)i / POINTS);
        VEC_PUSH(&series.places, i);
    }
    return series;
}

static bool steps_near(const struct series *series, size_t at, size_t slack)
{
    VEC_EACH (change, &series->changes)
        if (!change->is_drift && change->first + slack >= at && change->first <= at + slack)
            return true;
    return false;
}

static void at_most_one_flat_suite_in_twenty_has_an_alarm(void **state)
{
    (void)state;
    srand48(1);
    for (enum noise noise = 0; noise < NOISES; noise++) {
        int alarms = 0;
        for (int suite = 0; suite < 100; suite++) {
            struct series all[BENCHMARKS];
            for (size_t i = 0; i < BENCHMARKS; i++)
                all[i] = series_of(noise, 0, 0, 0);
            change_points_find(all, BENCHMARKS);
            bool alarm = false;
            for (size_t i = 0; i < BENCHMARKS; i++) {
                alarm |= all[i].changes.count > 0;
                series_free(&all[i]);
            }
            alarms += alarm;
        }
        assert_in_range(alarms, 0, 5);
    }
}

/* Of 1,000 steps of three standard deviations. */
static int steps_found(enum noise noise, bool together, size_t slack)
{
    int found = 0;
    for (int suite = 0; suite < 1000 / BENCHMARKS; suite++) {
        struct series all[BENCHMARKS];
        size_t at[BENCHMARKS];
        for (size_t i = 0; i < BENCHMARKS; i++) {
            at[i] = together && i ? at[0] : 10 + (size_t)lrand48() % (POINTS - 20);
            all[i] = series_of(noise, at[i], i % 2 ? 3 : -3, 0);
        }
        change_points_find(all, BENCHMARKS);
        for (size_t i = 0; i < BENCHMARKS; i++) {
            found += steps_near(&all[i], at[i], slack);
            series_free(&all[i]);
        }
    }
    return found;
}

static void steps_of_three_deviations_are_found_within_one_point(void **state)
{
    (void)state;
    srand48(2);
    assert_in_range(steps_found(NORMAL, false, 1), 950, 1000);
    assert_in_range(steps_found(SKEWED, false, 1), 950, 1000);
    assert_in_range(steps_found(WITH_OUTLIERS, false, 1), 920, 1000);
}

static void steps_of_one_commit_are_put_at_that_very_commit(void **state)
{
    (void)state;
    srand48(3);
    assert_in_range(steps_found(NORMAL, true, 0), 980, 1000);
}

static void a_drift_is_not_taken_for_steps(void **state)
{
    (void)state;
    srand48(4);
    int drifts = 0;
    for (int i = 0; i < 100; i++) {
        struct series series = series_of(NORMAL, 0, 0, 8);
        change_points_find(&series, 1);
        const struct change_point *change = series.changes.items;
        drifts +=
            series.changes.count == 1 && change->is_drift && fabs(change->after - change->before - 8) < 2;
        series_free(&series);
    }
    assert_in_range(drifts, 93, 100);
}

static void one_outlier_is_no_change_wherever_it_is(void **state)
{
    (void)state;
    for (size_t at = 0; at < POINTS; at++) {
        srand48(5);
        struct series series = series_of(NORMAL, 0, 0, 0);
        series.values.items[at] *= 10;
        change_points_find(&series, 1);
        assert_int_equal(series.changes.count, 0);
        assert_int_equal(series.unconfirmed, at == POINTS - 1);
        series_free(&series);
    }
}

static void exact_figures_have_steps_and_creep(void **state)
{
    (void)state;
    struct series series = {.exact = true};
    for (size_t i = 0; i < POINTS; i++) {
        VEC_PUSH(&series.values,
                 1e5 + (i == 5 ? 9000 : 0) + (i >= 10 ? 600 : 0) + (i > 20 ? 100.0 * (i - 20) : 0));
        VEC_PUSH(&series.places, i);
    }
    change_points_find(&series, 1);
    assert_int_equal(series.changes.count, 2);
    assert_true(steps_near(&series, 10, 0));
    assert_true(series.changes.items[1].is_drift);
    assert_int_equal(series.changes.items[1].first, 20);
    series_free(&series);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(at_most_one_flat_suite_in_twenty_has_an_alarm),
        cmocka_unit_test(steps_of_three_deviations_are_found_within_one_point),
        cmocka_unit_test(steps_of_one_commit_are_put_at_that_very_commit),
        cmocka_unit_test(a_drift_is_not_taken_for_steps),
        cmocka_unit_test(one_outlier_is_no_change_wherever_it_is),
        cmocka_unit_test(exact_figures_have_steps_and_creep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
