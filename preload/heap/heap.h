/* What the rest of the shim tells the allocation sampler. Only libassay-heap.so, which is the shim with the
 * files of this folder, has one: no other run has a stand-in for malloc. */
#pragma once

#include <stdlib.h>

#ifdef SHIM_WITH_HEAP

/* Around the shim's own start, whose allocations are not the program's. */
void heap_pause(void);
void heap_start(void);

/* In the child of a fork, whose inherited blocks remain its parent's. */
void heap_forked(void);

/* The malloc that the program would have called. */
const void *heap_programs_malloc(void);

#else

#define heap_pause() ((void)0)
#define heap_start() ((void)0)
#define heap_forked() ((void)0)
#define heap_programs_malloc() ((const void *)malloc)

#endif
