/* Spreads work over the processors that this process may use. Where no thread can be started, the
 * caller does it all. */
#pragma once

#include <stddef.h>

/* How many tasks can run at once. */
size_t parallel_width(void);

typedef void parallel_task(void *context, size_t index);

/* Runs `task` for each index below `count`, and returns when all are done. Tasks start in order. */
void parallel_for(size_t count, parallel_task *task, void *context);
