/* The input as a diff by git, and as the stored form of one.
 * Seeds: diffs/?* */
#include "analyzer/outline/function_diffs.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = xmemdup(data, size);
    struct buffer stored = {0};
    free(function_diffs_find(text, &(struct function_place){text, "sums.c", 3}));
    function_diffs_write(text, &stored);
    free(function_diffs_find(buffer_text(&stored), &(struct function_place){"total", "/a/sums.c", 3}));
    free(function_diffs_find(buffer_text(&stored), &(struct function_place){"total"}));
    buffer_free(&stored);
    free(text);
    return 0;
}
