/* Has the kernel name single addresses, which is far quicker than reading its list of all functions. */
#pragma once

#include "launcher/sampler/kernel_symbols.h"

struct kernel_namer;

/* NULL without CAP_BPF and CAP_PERFMON, or before Linux 5.14. */
struct kernel_namer *kernel_namer_open(void);
void kernel_namer_close(struct kernel_namer *namer);

/* The name lasts until the next call. */
bool kernel_namer_find(struct kernel_namer *namer, uint64_t address, struct kernel_function *function);
