/* The harnesses whose output assay reads. Adding one is a file here and a row in harness.c. */
#pragma once

#include "common/harness/names.h"
#include "common/harness/report.h"
#include "common/harness/source.h"

/* Adds the results that the source has, if any. It fails only on output that is plainly this harness's. */
typedef bool harness_reader(struct source *source, struct report *report, struct error *err);
harness_reader google_read, go_read, criterion_read, pytest_read, jmh_read;

struct harness {
    const char *name;
    const char *aliases; /* words */
    harness_reader *read;
    const char *file_option; /* of its command line, which names a file of results; or NULL */
};

/* Up to a zeroed row. */
extern const struct harness harnesses[];

/* By its name or an alias, in any case. NULL if there is none. */
const struct harness *harness_named(const char *name);

/* Reads `only` that harness, or with NULL every one, and finishes the report. Its `harness` stays NULL if
 * none recognised the source. */
MUST_CHECK bool harness_read(const struct harness *only, struct source *source, struct report *report,
                             struct error *err);
