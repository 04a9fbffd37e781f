/* Suite files. Seeds: suites/[a-z]*.json */
#include "launcher/suite/plan.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    struct suite suite;
    struct plan plan = {0};
    if (suite_read(&suite, fuzz_input_path(data, size), &err) &&
        !plan_make(&plan, &suite, &(struct suite_choice){0}, (struct shard){1, 3}, &err))
        abort();
    plan_free(&plan);
    suite_free(&suite);
    return 0;
}
