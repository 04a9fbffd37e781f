/* What the functions on a blocked thread's stack say of its wait. */
#pragma once

#include "launcher/sampler/wait_tasks.h"

struct wait_hint {
    enum wait_class class;
    const char *word;
    const char *names; /* each is followed by a space; NULL in the hint that says nothing */
};

/* `known` keeps what has been found, by file and address. */
NEVER_NULL const struct wait_hint *wait_hint_of_frames(struct int_map *known, const struct unwound *native);

/* The same for a parked goroutine. It always has a class and a word. */
NEVER_NULL const struct wait_hint *wait_hint_of_goroutine(struct int_map *known,
                                                          const struct unwound *native);

/* By the names of an interpreter's frames. Either may be NULL. */
NEVER_NULL const struct wait_hint *wait_hint_of_names(const char *innermost, const char *caller);
