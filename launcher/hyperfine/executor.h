/* Starts one command as hyperfine does, and times it. Nothing is preloaded or recorded. */
#pragma once

#include "launcher/hyperfine/benchmarks.h"

struct executor {
    const char *shell; /* a command line, or NULL for none */
    const char *input; /* a path */
    bool pretends;     /* runs nothing, and takes 'sleep N' at its word */
    struct timing shell_cost;
};

/* Measures the cost of starting the shell, which later runs then leave out. */
MUST_CHECK bool executor_calibrate(struct executor *executor, struct error *err);

/* `iteration` is for $HYPERFINE_ITERATION, or NULL. Fails only if the command cannot start. */
MUST_CHECK bool executor_run(const struct executor *executor, const char *command, const char *output,
                             const char *iteration, struct timing *timing, bool *signalled,
                             struct error *err);
