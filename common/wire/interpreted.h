/* An interpreter's frames, as the shim adds them to a `timer_sample`, in the map `interpreter`:
 *
 *     code       an address in the interpreter's own machine code
 *     language
 *     functions  [key, name, file, first line] of each that this thread may not have sent before
 *     frames     bytes: a `struct sent_frame` for each, innermost first
 *     cut, torn */
#pragma once

#include <stdint.h>

enum frame_anchor {
    ANCHOR_NONE,
    ANCHOR_STACK,    /* `address` is on the native stack, within the call of the interpreter that runs it */
    ANCHOR_FUNCTION, /* `address` is that of the C function that it stands for */
};

struct sent_frame {
    uint64_t function; /* its key: a hash of its name and place, and so the same in every process */
    uint64_t address;
    uint32_t line, anchor;
};
