/* Without privileges nothing says which thread woke which, so idling is told by its marks. A pool's worker
 * ends up where it waits for work; a ticker is still asleep when its process ends; a shell does nothing but
 * wait. */
#include "launcher/sampler/wait_idle.h"

#define NEARLY_ALL 0.9

/* Its children's time is in the profile already. A program that also does other things is held up by them. */
static bool only_supervises(const struct thread_story *thread)
{
    uint64_t for_others_ns = thread->blocked_ns[WAIT_PROCESS] + thread->blocked_ns[WAIT_THREAD], all_ns = 0;
    for (size_t i = 0; i < WAIT_CLASSES; i++)
        all_ns += thread->blocked_ns[i];
    return for_others_ns >= thread->life_ns / 2 && (double)for_others_ns >= NEARLY_ALL * (double)all_ns;
}

double wait_idle_share(const struct thread_story *thread, enum wait_class class, bool is_resting_place,
                       bool is_last_place)
{
    bool was_left_there = is_last_place && thread->was_killed && !thread->may_have_ended_process;
    switch (class) {
    case WAIT_THREAD:
        return 1;
    case WAIT_PROCESS:
        return only_supervises(thread);
    case WAIT_REQUEST:
        return !thread->is_command;
    case WAIT_SCHEDULER:
        return thread->is_foreground ? thread->busy_share : 1;
    case WAIT_EVENT:
        return !thread->is_foreground && is_resting_place;
    case WAIT_PIPE:
    case WAIT_SEMAPHORE:
        return !thread->is_foreground &&
               (was_left_there || (thread->is_in_background_process && is_resting_place));
    case WAIT_SLEEP:
    case WAIT_SOCKET:
        return !thread->is_foreground && was_left_there;
    default:
        return 0;
    }
}
