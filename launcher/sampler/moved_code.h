/* Code that a program copied out of its file: onto huge pages in the same place, or anywhere else.
 * The kernel reports only anonymous memory, so the bytes tell whose code it is. */
#pragma once

#include "launcher/sampler/tasks.h"

/* For an address in a range that has `checks_left`, which the thread `tid` was running. Returns true if the
 * process's space has changed. One that names its own code, in `jit` or a perf map, is not searched. */
bool moved_code_check(struct tasks *tasks, const struct jit_files *jit, struct process *process, uint32_t tid,
                      uint64_t address);
