/* Names the methods in a blocked JVM thread's interpreted frames. Code that waits is seldom hot enough to
 * have been compiled, and a perf map calls all the rest "Interpreter". */
#pragma once

#include "common/interpreters/memory.h"
#include "common/samples/block.h"
#include "common/unwind/unwinder.h"
#include "launcher/sampler/named_functions.h"
#include "launcher/sampler/tasks.h"

/* What is known of one program. */
struct hotspot;

/* NULL unless the process has a HotSpot JVM whose structures are as expected. */
struct hotspot *hotspot_attach(const struct process *process, struct memory *memory);
void hotspot_free(struct hotspot *hotspot);

/* Replaces those of `stored`, which is `native` from the outermost frame on, that are the interpreter's. */
void hotspot_name_frames(struct hotspot *hotspot, const struct snapshot *snapshot,
                         const struct unwound *native, struct memory *memory,
                         struct named_functions *functions, struct stored_frame *stored);
