/* Keeps a recorder's file safe from --force, and notices when it has gone. */
#pragma once

#include "launcher/record/output.h"

struct guarded_output {
    struct run_output file;
    char *earlier_path; /* a second name for the file that --force replaced, or NULL */
};

/* Like run_output_open, but refuses a file that a recorder is writing. Settle it whatever the result. */
MUST_CHECK bool output_guard_open(struct guarded_output *output, const struct run_options *options,
                                  struct error *err);
/* Lets go of the replaced file if recording began. If not, closes the new one and puts that back. */
void output_guard_settle(struct guarded_output *output, bool began);
/* False if its path no longer leads to the file. */
MUST_CHECK bool output_guard_check(const struct guarded_output *output, struct error *err);
