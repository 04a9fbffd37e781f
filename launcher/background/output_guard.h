/* Keeps a recorder's file safe from --force, and notices when it has gone. */
#pragma once

#include "launcher/record/output.h"

/* Like run_output_open, but refuses a file that a recorder is writing. */
MUST_CHECK bool output_guard_open(struct run_output *output, const struct run_options *options,
                                  struct error *err);
/* False if its path no longer leads to the file. */
MUST_CHECK bool output_guard_check(const struct run_output *output, struct error *err);
