/* Containers, text and units. */
#include "tests/unit/unit.h"

#include "analyzer/render/escape.h"
#include "common/base/map.h"
#include "common/base/options.h"
#include "common/base/text.h"
#include "common/base/units.h"

static void the_map_agrees_with_an_array(void **state)
{
    (void)state;
    struct int_map map = {0};
    uint64_t expected[257] = {0};
    uint64_t seed = 1;
    for (uint64_t step = 1; step < 50000; step++) {
        uint64_t key = next_random(&seed) % COUNT_OF(expected);
        const uint64_t *found = int_map_find(&map, key);
        assert_int_equal(found ? *found : 0, expected[key]);
        expected[key] = next_random(&seed) % 2 ? step : 0;
        if (expected[key])
            *int_map_slot(&map, key) = step;
        else
            int_map_remove(&map, key);
    }
    int_map_free(&map);
}

static void quantities_have_three_digits(void **state)
{
    (void)state;
    assert_string_equal(human_ns(294250965).text, "294 ms");
    assert_string_equal(human_ns(999.6e6).text, "1.00 s");
    assert_string_equal(human_ns(125e9).text, "2m 05s");
    assert_string_equal(human_bytes(9756672).text, "9.30 MiB");
    assert_string_equal(human_count(1890).text, "1,890");
    assert_string_equal(human_count(-12.3e6).text, "-12.3 M");
}

static void hostile_text_stays_text(void **state)
{
    (void)state;
    struct buffer out = {0};
    escape_terminal(&out, "\x1b[2J\xc0\xaf\xed\xa0\x80é ");
    escape_xml(&out, "</a> ");
    escape_markdown(&out, "a|`b` ");
    escape_csv(&out, "=1,\"2\"", true);
    assert_string_equal(out.data,
                        "\\x1b[2J\\xc0\\xaf\\xed\\xa0\\x80é &#60;/a&#62; a\\|\\`b\\` \"'=1,\"\"2\"\"\"");
    buffer_free(&out);
}

struct settings {
    bool flag;
    const char *rate;
    string_list items;
    double seconds;
};

static void options_survive_being_passed_on(void **state)
{
    (void)state;
    const struct command_spec spec = {.options = (const struct option_spec[]){
                                          {'f', "flag", OPTION_FLAG, offsetof(struct settings, flag)},
                                          {0, "rate", OPTION_OPTIONAL, offsetof(struct settings, rate)},
                                          {'i', NULL, OPTION_LIST, offsetof(struct settings, items)},
                                          {0, "time", OPTION_NUMBER, offsetof(struct settings, seconds)},
                                          {0}}};
    char *typed[] = {"x", "-fia", "word", "--rate", "-i", "--", "--time", "0.1", "--", "-f"};
    struct settings first = {0};
    struct settings second = {0};
    struct operands operands;
    assert_int_equal(options_parse(&spec, COUNT_OF(typed), typed, &first, &operands, NULL), OPTIONS_OK);
    assert_int_equal(operands.words.count, 2);
    assert_int_equal(operands.before_dashes, 1);

    string_list words = {0};
    VEC_PUSH(&words, xstrdup("x"));
    options_to_words(spec.options, &first, &words);
    options_free(&spec, &first, &operands);
    assert_int_equal(options_parse(&spec, (int)words.count, words.items, &second, &operands, NULL),
                     OPTIONS_OK);
    assert_true(second.flag && text_equal(second.rate, "") && second.seconds == 0.1);
    assert_string_equal(second.items.items[1], "--");
    options_free(&spec, &second, &operands);
    string_list_free(&words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_map_agrees_with_an_array),
        cmocka_unit_test(quantities_have_three_digits),
        cmocka_unit_test(hostile_text_stays_text),
        cmocka_unit_test(options_survive_being_passed_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
