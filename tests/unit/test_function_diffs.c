/* Finding the lines of a diff that touch one function. */
#include "tests/unit/unit.h"

#include "analyzer/outline/function_diffs.h"
#include "common/base/file.h"

#include <string.h>

static void each_place_gets_the_lines_of_its_own_function(void **state)
{
    (void)state;
    static const struct {
        struct function_place place;
        const char *changes; /* NULL for no diff */
    } cases[] = {
        {{"total", "/cache/tree/sums.c", 1},
         "@@ -1,4 +1,4 @@\n int total(int n)\n {\n-    return n;\n+    return n * n;\n }\n"},
        {{"ns::total<a::b>(int, int)", "../sums.c", 6}, " {\n+    n++;\n"},
        {{"total"}, NULL},
        {{"total", "/cache/tree/checksums.c", 1}, NULL},
        {{"gone.part.0"}, "-int gone(void)\n"},
        {{"same", "sums.c", 13}, NULL},
        {{"Cart.price", "/cache/tree/my lib/shop.py", 3}, "-        return 1\n+        return 2\n"},
        {{"shop.(*Cart).price"}, "+        return 2\n"},
        {{"", "my lib/shop.py"}, "+import json\n"},
    };
    struct buffer diff = {0}, stored = {0};
    struct error err;
    assert_true(file_read(FIXTURES "/diffs/sums.diff", 1 << 20, &diff, &err));
    function_diffs_write(diff.data, &stored);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *found = function_diffs_find(stored.data, &cases[i].place);
        if (cases[i].changes ? !found || !strstr(found, cases[i].changes) : found != NULL)
            fail_msg("%s gave %s", cases[i].place.name, found ? found : "nothing");
        free(found);
    }
    buffer_free(&diff);
    buffer_free(&stored);
}

static void neighbours_of_one_line_each_get_one_hunk(void **state)
{
    (void)state;
    char diff[] = "diff --git a/a.c b/a.c\n--- a/a.c\n+++ b/a.c\n@@ -1,2 +1,3 @@\n"
                  "-int f(void) { return 1; }\n-int g(void) { return 2; }\n"
                  "+int f(void) { return 3; }\n+int h(void) { return 4; }\n+int g(void) { return 5; }\n";
    static const char *const cases[][2] = {
        {"f", "@@ -1,1 +1,1 @@\n-int f(void) { return 1; }\n+int f(void) { return 3; }\n"},
        {"h", "@@ -1,0 +2,1 @@\n+int h(void) { return 4; }\n"},
        {"g", "@@ -2,1 +3,1 @@\n-int g(void) { return 2; }\n+int g(void) { return 5; }\n"},
    };
    struct buffer stored = {0};
    function_diffs_write(diff, &stored);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *found = function_diffs_find(stored.data, &(struct function_place){cases[i][0]});
        assert_non_null(found);
        assert_string_equal(strstr(found, "@@"), cases[i][1]);
        free(found);
    }
    buffer_free(&stored);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_place_gets_the_lines_of_its_own_function),
                                       cmocka_unit_test(neighbours_of_one_line_each_get_one_hunk)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
