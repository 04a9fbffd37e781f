/* Makes the runs of a suite's plan that are not finished yet, and seals the output. */
#pragma once

#include "launcher/driver/series_file.h"
#include "launcher/suite/extra_rounds.h"
#include "launcher/suite/plan.h"

struct runner_style {
    bool interleave, duet, show_output, verbose;
    const struct judge *judge; /* with one, a benchmark goes on while its limits are open, as `rule` allows */
    struct stopping_rule rule;
};

/* `options` apply to every benchmark, over what the suite file says. A benchmark that fails is reported, and
 * noted in the plan. Neither that nor an interrupt is an error. Failing to keep a run is, and so is a failure
 * of the whole suite's teardown. */
MUST_CHECK bool runner_run(struct plan *plan, const struct run_options *options, struct runner_style style,
                           struct series_file *output, struct error *err);
