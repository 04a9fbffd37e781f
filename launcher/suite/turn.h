/* Makes the runs of a lane, each with a recording of its server if it has one. */
#pragma once

#include "launcher/suite/lane.h"

/* One run, until it is kept. Set `lane` and `repeat`, and zero the rest. */
struct turn {
    struct lane *lane;
    uint64_t repeat;
    struct single_run client, server;
    bool recorded;
    bool last; /* the lane can make no more, for this cause */
    struct error cause;
};

/* Makes those that are not `last` already: one after the other, or as a duet where that is asked and can be.
 */
void turns_take(const struct lane_settings *settings, struct turn *turns, size_t count);
void turn_free(struct turn *turn);

/* Makes the runs that are not kept. A failure is left for the next run to report. */
void turns_warm_up(const struct lane_settings *settings, struct lane *lane);
