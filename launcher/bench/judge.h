/* Has `assay compare` hold a series to the limits of --fail-over. */
#pragma once

#include "launcher/record/output.h"

/* As they were typed. */
struct judge {
    string_list fail_over;
    bool strict, allow_missing;
};

/* Prints the comparison, and returns the gate's status. The analyzer inherits `fd`. */
int judge_conclude(const struct judge *judge, const char *path, int fd);

/* Whether more rounds could decide what those in the recording leave open. It may be asked again and again,
 * and prints nothing. */
bool judge_needs_runs(const struct judge *judge, const struct run_output *recording);
