/* The diff between the two revisions of a series, by function: see analyzer/outline/function_diffs.h. */
#pragma once

#include "analyzer/recording/recording.h"
#include "common/wire/writer.h"

/* The stored form of the diff that the run names, for the caller to free: from its recording or, if that is
 * not sealed, from the cache of builds. NULL if there is none. */
char *run_function_diffs(const struct run *run);

/* Those that a recording lacks. A zeroed list is empty. */
typedef VEC(struct new_diff {
    const char *path; /* the recording's */
    char *stored;
}) new_diffs;

void new_diffs_make(new_diffs *diffs, const struct recording *recording);
void new_diffs_write(const new_diffs *diffs, struct wire_writer *out);
void new_diffs_free(new_diffs *diffs);
