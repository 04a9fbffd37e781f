/* Tells the waits that held a run up from those of threads that are idle by design. */
#pragma once

#include "launcher/sampler/wait_tasks.h"

/* What is known of a thread when its waits are written. */
struct thread_story {
    bool is_command;    /* the first thread of the run */
    bool is_foreground; /* it is that, or something in the foreground spent its time waiting for it */
    bool is_in_background_process;
    bool was_killed; /* by the end of its process */
    /* That end came while the main thread waited for others and none ran, so one of their waits was its
     * cause. */
    bool may_have_ended_process;
    uint64_t life_ns, blocked_ns[WAIT_CLASSES];
    double busy_share; /* of its WAIT_SCHEDULER time: while another thread of its process was at work */
};

/* How much of a wait was idling, from 0 to 1. `is_resting_place` says that the thread's first or last wait of
 * the same class had the same stack, and `is_last_place` that its very last one did. */
double wait_idle_share(const struct thread_story *thread, enum wait_class class, bool is_resting_place,
                       bool is_last_place);
