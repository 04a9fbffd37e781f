/* A suite file, read and checked. docs/suites.md describes it. */
#pragma once

#include "common/base/vec.h"

#include <stdint.h>

enum { SUITE_MAX_BYTES = 16 << 20, SUITE_MAX_RUNS = 1000000 };

/* The commands round the runs, in the order in which they start. */
enum fixture_step { STEP_SETUP, STEP_SERVER, STEP_READY, STEP_TEARDOWN, FIXTURE_STEPS };

/* It owns its strings. In a command, a NULL follows the last word. */
struct suite_benchmark {
    char *name;
    string_list command;
    string_list steps[FIXTURE_STEPS]; /* each may be empty */
    uint64_t runs;                    /* or 0, if the file does not say */
    uint64_t warmups;
    char *directory, *input;   /* or NULL */
    string_list env, tags;     /* KEY=VALUE */
    char *harness, *stdout_to; /* as the options of those names, or NULL */
    string_list metrics, higher_metrics;
    double timeout_seconds; /* or 0 */
};

struct suite {
    VEC(struct suite_benchmark) benchmarks; /* at least one; no two have the same name */
    struct suite_benchmark whole;           /* the steps round them all, and the default `env` */
};

/* Errors begin "PATH:LINE: ". The caller frees the suite, whatever the result. */
MUST_CHECK bool suite_read(struct suite *suite, const char *path, struct error *err);
void suite_free(struct suite *suite);

/* Its key in the file. */
const char *fixture_step_name(enum fixture_step step);
