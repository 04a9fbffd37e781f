/* A benchmark on one side of a suite, with the setup and the server that its runs need. */
#pragma once

#include "launcher/bench/duet_fitness.h"
#include "launcher/driver/single_run.h"
#include "launcher/suite/fixture.h"
#include "launcher/suite/plan.h"

/* What all lanes share. */
struct lane_settings {
    const struct plan *plan;
    const struct run_options *options;
    bool duet, show_output;
    char *input, *log; /* the command line's, made absolute: a benchmark may run elsewhere */
    char series[40];
};

/* That of the whole suite, on one side. The first lane to need it begins it; its owner ends it. */
struct suite_fixture {
    struct fixture fixture;
    bool broken;
    struct error cause;
};

struct lane {
    struct planned_benchmark *planned;
    size_t side;
    char *label; /* for messages */
    struct fixture fixture;
    struct harness_watch watch;
    struct duet_fitness fitness;
    struct run_cache cache; /* for a duet, which needs only its peak */
    bool has_failed, gave_up;
};

/* Begins `whole` if no lane has, and then the lane's own fixture, which the caller ends whatever the result.
 */
MUST_CHECK bool lane_begin(struct lane *lane, const struct lane_settings *settings,
                           struct suite_fixture *whole, struct error *err);

/* Its own, or the suite's. */
bool lane_has_server(const struct lane *lane);

/* "base" or "head". */
const char *lane_side_name(const struct lane *lane);
