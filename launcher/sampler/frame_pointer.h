/* Unwinds a stack of which only the stack pointer and the pc are known. */
#pragma once

#include "common/base/map.h"
#include "common/interpreters/memory.h"
#include "common/unwind/unwinder.h"

/* If a frame needs the frame pointer before any callee has saved it, finds its value on the stack and puts it
 * in the snapshot. `known_fps` keeps what has been found in this program, and `code` reads its instructions.
 */
struct unwound unwind_without_frame_pointer(struct unwinder *unwinder, const struct code_space *space,
                                            struct snapshot *snapshot, struct memory *code,
                                            struct int_map *known_fps);
