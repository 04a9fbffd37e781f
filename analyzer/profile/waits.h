/* What a profile of waiting says: which function waited for what, and how the run's own length was spent. */
#pragma once

#include "analyzer/profile/profile.h"

static inline bool stream_is_blocked_time(const struct stream *stream)
{
    return stream->kind == STREAM_WAIT || stream->kind == STREAM_IDLE;
}

/* "lock", "sync: /var/db/journal": the name of a stack's last frame without its brackets, for the caller to
 * free. "unknown" if the function is no such frame. */
char *wait_reason_named(const struct function *function);

/* For each stack, the frame that answers for its waits: the innermost of the user's, or failing that of a
 * dependency's, or of any; PROFILE_NONE if it has none. The caller frees the array. */
uint32_t *wait_frames_of(const struct profile *profile);

struct wait_row {
    const struct function *function; /* NULL if the stack is unknown */
    const char *file;                /* of the call that waited, or NULL */
    uint32_t line;
    char *reason;
    struct tally time;
};
typedef VEC(struct wait_row) wait_row_list;

/* The longest first. */
wait_row_list wait_rows_of(const struct profile *profile);
void wait_rows_free(wait_row_list *rows);

/* The last three times add up to the first. */
struct time_split {
    const char *name;
    uint32_t pid, tid;
    uint64_t life_ns, running_ns, ready_ns, blocked_ns;
};
typedef VEC(struct time_split) time_split_list;

/* The command's first thread, whose life is the wall time; then each thread that it waited for, directly or
 * not, during at least half of that. Empty without --profile-wait. */
time_split_list run_time_splits(const struct run *run);
