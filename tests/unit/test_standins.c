/* What the stand-ins print for figures that a test cannot bring about: hours, and hardware counters. */
#include "common/base/clock.h"
#include "launcher/compat/stat_report.h"
#include "launcher/compat/time_format.h"
#include "tests/unit/unit.h"

static void assert_elapsed(uint64_t ms, const char *expected)
{
    struct buffer text = {0};
    time_format(&text, "%E %e %P",
                &(struct timed_command){.elapsed_ns = ms * NS_PER_MS, .usage.ru_utime = {30}});
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
}

static void time_cuts_to_hundredths_and_shows_hours(void **state)
{
    (void)state;
    assert_elapsed(0, "0:00.00 0.00 ?%\n");
    assert_elapsed(59999, "0:59.99 59.99 50%\n");
    assert_elapsed(3599999, "59:59.99 3599.99 0%\n");
    assert_elapsed(3661500, "1:01:01 3661.50 0%\n");
}

static void add_row(struct stat_report *report, const char *event, double value, double running_ns)
{
    struct stat_row row = {event, -1, report->rows.count ? STAT_EVENTS : STAT_CPU_NS};
    series_add(&row.value, value);
    series_add(&row.enabled_ns, 1e9);
    series_add(&row.running_ns, running_ns);
    VEC_PUSH(&report->rows, row);
}

static void assert_printed(struct stat_report *report, const char *expected)
{
    char text[1024] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    stat_print(report, &(struct stat_style){.separator = ","}, out);
    fclose(out);
    VEC_FREE(&report->rows);
    assert_string_equal(text, expected);
}

static void stat_derives_ratios_from_hardware_counts(void **state)
{
    (void)state;
    struct stat_report report = {.elapsed_ns = {1, 2e9}};
    add_row(&report, "task-clock", 1e9, 1e9);
    add_row(&report, "cycles:u", 3e9, 5e8);
    add_row(&report, "instructions:u", 45e8, 1e9);
    add_row(&report, "branches", 2e6, 1e9);
    add_row(&report, "branch-misses", 5e4, 1e9);
    assert_printed(&report, "1000.00,msec,task-clock,1000000000,100.00,0.500,CPUs utilized\n"
                            "3000000000,,cycles:u,500000000,50.00,3.000,GHz\n"
                            "4500000000,,instructions:u,1000000000,100.00,1.50,insn per cycle\n"
                            "2000000,,branches,1000000000,100.00,2.000,M/sec\n"
                            "50000,,branch-misses,1000000000,100.00,2.50,of all branches\n");
}

static void repeats_give_the_standard_error_of_the_mean(void **state)
{
    (void)state;
    struct stat_report report = {.elapsed_ns = {2, 1e9}};
    add_row(&report, "task-clock", 9e8, 1e9);
    series_add(&report.rows.items[0].value, 11e8);
    assert_printed(&report, "1000.00,msec,task-clock,10.00%,1000000000,100.00,1.000,CPUs utilized\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_cuts_to_hundredths_and_shows_hours),
        cmocka_unit_test(stat_derives_ratios_from_hardware_counts),
        cmocka_unit_test(repeats_give_the_standard_error_of_the_mean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
