/* A suite file, read and checked. docs/suites.md describes it. */
#pragma once

#include "common/base/vec.h"

#include <stdint.h>

enum { SUITE_MAX_BYTES = 16 << 20, SUITE_MAX_RUNS = 1000000 };

/* It owns its strings. */
struct suite_benchmark {
    char *name;
    string_list command; /* a NULL follows the last word */
    uint64_t runs, warmups;
    char *directory, *input; /* or NULL */
    string_list env, tags;   /* KEY=VALUE */
    double timeout_seconds;  /* or 0 */
};

struct suite {
    VEC(struct suite_benchmark) benchmarks; /* at least one; no two have the same name */
};

/* Errors begin "PATH:LINE: ". The caller frees the suite, whatever the result. */
MUST_CHECK bool suite_read(struct suite *suite, const char *path, struct error *err);
void suite_free(struct suite *suite);
