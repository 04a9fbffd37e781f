/* A progress bar on standard error, if that is a terminal. It is drawn between runs, never during one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
    bool enabled, drawn;
    uint64_t drawn_t;
};

struct progress progress_start(bool wanted);

/* `done` runs from 0 to 1. A negative `left_ns` is not known yet. */
void progress_show(struct progress *progress, double done, double left_ns, const char *label);

/* Erases the bar, before a message or at the end. */
void progress_clear(struct progress *progress);
