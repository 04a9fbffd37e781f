/* The quick spelling of numbers, against printf. */
#include "analyzer/render/digits.h"
#include "tests/unit/unit.h"

#include <inttypes.h>
#include <stdio.h>

static void integers_are_spelled_as_by_printf(void **state)
{
    (void)state;
    static const int64_t numbers[] = {0, 1, -1, 9, 10, -1000, INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        char expected[32];
        struct buffer text = {0};
        snprintf(expected, sizeof expected, "%" PRId64, numbers[i]);
        digits_append(&text, numbers[i]);
        assert_string_equal(buffer_text(&text), expected);
        buffer_free(&text);
    }
}

static void halves_round_as_in_printf(void **state)
{
    (void)state;
    struct buffer text = {0};
    for (int i = 0; i < 60000; i++) {
        double amount = i / (i % 2 ? 1024.0 : 400.0);
        char expected[32];
        snprintf(expected, sizeof expected, "%+6.*f%%", i % 3, amount);
        buffer_truncate(&text, 0);
        digits_append_fixed(&text, 7, "+", amount, i % 3, "%");
        assert_string_equal(buffer_text(&text), expected);
    }
    buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(integers_are_spelled_as_by_printf),
                                       cmocka_unit_test(halves_round_as_in_printf)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
