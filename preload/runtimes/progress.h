/* A collector's figures so far, kept in the run's shared memory for a process that a signal may end. */
#pragma once

#include "preload/runtimes/adapter.h"

void progress_publish(const struct gc_report *report);

/* In the child of a fork, whose figures are its own. */
void progress_forked(void);

/* The final figures are about to be sent. */
void progress_end(void);
