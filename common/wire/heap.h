/* What the shim's allocation sampler (preload/heap/) tells the launcher. None of it goes into a recording.
 *
 *     heap_start  a program or a forked child has an empty heap; perhaps with `path` and `blind_spot`
 *     heap_files  as `timer_files`
 *     heap        `live`: the bytes in the process's blocks, mappings aside; `grain`: what each block that
 *                 went into that estimate lately stands for; and any of these:
 *         freed, freed_bytes  a block that was sampled, or with its size a range that is unmapped
 *         address, size       a new block, or with `mapped` a mapping. With `moved`, it is `freed` at a new
 *                             place, and counts only if that was anonymous.
 *         weight              the bytes that it stands for, if it is sampled. The keys of a `timer_sample`
 *                             give its stack.
 *         unplaced            bytes for which the ring had no room */
#pragma once

#define HEAP_UNDER_SANITIZER "sanitizer"
#define HEAP_OWN_MALLOC "own malloc"
#define HEAP_SPECIAL_CALLS "special calls"

/* The mean distance between stacks, but in a program that allocates very little or very fast. */
enum { HEAP_USUAL_PERIOD_BYTES = 512 << 10 };
