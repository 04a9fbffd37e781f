/* Containers, text, units, files and options. */
#include "tests/unit/unit.h"

#include "analyzer/render/escape.h"
#include "common/base/elf_view.h"
#include "common/base/file.h"
#include "common/base/map.h"
#include "common/base/options.h"
#include "common/base/output.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <unistd.h>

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

static void the_pool_numbers_strings_in_order_and_never_moves_them(void **state)
{
    (void)state;
    struct string_pool pool = {0};
    assert_int_equal(string_pool_find(&pool, "", 0), STRING_POOL_MISSING);
    const char *empty = string_pool_intern(&pool, "");
    for (int round = 0; round < 2; round++) {
        for (uint32_t id = 1; id < 5000; id++) {
            char *text = xformat("%*u", id % 1000 ? 1 : 200000, id);
            assert_int_equal(string_pool_find(&pool, text, strlen(text)), round ? id : STRING_POOL_MISSING);
            assert_int_equal(string_pool_add(&pool, text, strlen(text)), id);
            assert_string_equal(string_pool_text(&pool, id), text);
            free(text);
        }
    }
    assert_ptr_equal(string_pool_intern(&pool, ""), empty);
    string_pool_free(&pool);
}

static void an_output_to_dev_stderr_keeps_what_its_file_holds(void **state)
{
    (void)state;
    struct error err;
    struct output_file out;
    FILE *log = tmpfile();
    int original = dup(STDERR_FILENO);
    dup2(fileno(log), STDERR_FILENO);
    fputs("one ", stderr);
    bool ok = output_file_open(&out, "/dev/stderr", OUTPUT_UNCHECKED, &err) &&
              fputs("two ", out.stream) >= 0 && output_file_commit(&out, &err);
    fputs("three", stderr);
    dup2(original, STDERR_FILENO);
    close(original);
    char text[32] = "";
    assert_true(ok && pread(fileno(log), text, sizeof text - 1, 0) > 0);
    assert_string_equal(text, "one two three");
    fclose(log);
}

static void sections_are_found_when_the_first_one_holds_their_number(void **state)
{
    (void)state;
    const struct image {
        Elf64_Ehdr header;
        Elf64_Shdr sections[2];
        char names[8];
    } image = {
        {.e_shoff = offsetof(struct image, sections), .e_shstrndx = SHN_XINDEX},
        {{.sh_size = 2, .sh_link = 1},
         {.sh_name = 1, .sh_offset = offsetof(struct image, names), .sh_size = 8}},
        "\0.names",
    };
    struct elf_view view = {{(const char *)&image, sizeof image}, image.header};
    assert_ptr_equal(elf_view_section(&view, ".names", NULL).data, image.names);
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
        cmocka_unit_test(the_pool_numbers_strings_in_order_and_never_moves_them),
        cmocka_unit_test(an_output_to_dev_stderr_keeps_what_its_file_holds),
        cmocka_unit_test(sections_are_found_when_the_first_one_holds_their_number),
        cmocka_unit_test(quantities_have_three_digits),
        cmocka_unit_test(hostile_text_stays_text),
        cmocka_unit_test(options_survive_being_passed_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
