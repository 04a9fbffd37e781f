/* Whether a command's CPU time says how long it takes. */
#pragma once

#include <string.h>

enum work_shape { WORK_SERIAL, WORK_PARALLEL, WORK_WAITING };

/* From the mean number of its threads that ran or were ready to, which a busy machine leaves alone. */
static inline enum work_shape work_shape_of(double awake_threads)
{
    return awake_threads > 1.3 ? WORK_PARALLEL : awake_threads < 0.5 ? WORK_WAITING : WORK_SERIAL;
}

/* As it is recorded. */
static inline const char *work_shape_name(enum work_shape shape)
{
    return shape == WORK_PARALLEL ? "parallel" : shape == WORK_WAITING ? "waiting" : "serial";
}

/* Serial, unless the name is another's. It may be NULL. */
static inline enum work_shape work_shape_named(const char *name)
{
    for (enum work_shape shape = WORK_PARALLEL; name && shape <= WORK_WAITING; shape++)
        if (strcmp(name, work_shape_name(shape)) == 0)
            return shape;
    return WORK_SERIAL;
}

/* Why a duet does not suit work of that shape, to follow the command's name. */
static inline const char *work_shape_objection(enum work_shape shape)
{
    return shape == WORK_PARALLEL
               ? "runs threads or processes in parallel; a duet gives them one CPU, and cannot see how "
                 "well they scale"
               : "mostly waits; a duet judges CPU time, and cannot see a longer wait";
}

/* Unless the user has set it, a duet does: alike for both sides, and anew in each round. */
#define DUET_SEED_VARIABLE "PYTHONHASHSEED"
