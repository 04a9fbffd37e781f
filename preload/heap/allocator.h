/* The program's allocator: the functions that the stand-ins hide, and what it does out of their sight. */
#pragma once

#include "preload/system.h"

enum heap_function {
#define ALLOCATES(symbol, ...) HEAP_##symbol,
#define FREES ALLOCATES
#define BY_HAND ALLOCATES
#include "preload/heap/functions.def"
#undef ALLOCATES
#undef FREES
#undef BY_HAND
    HEAP_FUNCTIONS,
    FIRST_WRAPPER = HEAP_calloc,
    FIRST_GLIBC_WRAPPER = HEAP_reallocarray,
    FIRST_OPERATOR = HEAP__Znwm,
};

struct allocator {
    void *next[HEAP_FUNCTIONS];    /* the definitions that the stand-ins hide */
    bool counted[HEAP_FUNCTIONS];  /* all false until they have been looked up */
    struct address_range own_code; /* of an allocator that is a library of its own */
};

extern struct allocator allocator __attribute__((visibility("hidden")));

/* Looks up all the functions the first time, since other libraries allocate before the shim's constructor
 * runs. NULL if there is no such function. */
void *allocator_function(enum heap_function function);

/* An allocator's calls of mmap, and of its own functions, serve a call that is already counted. */
static inline bool allocator_is_caller(const void *return_address)
{
    return (uintptr_t)return_address - allocator.own_code.start <
           allocator.own_code.end - allocator.own_code.start;
}

/* What goes unseen in this process, as a word of common/wire/heap.h, or NULL. Not for use within a stand-in.
 */
const char *allocator_blind_spot(void);
