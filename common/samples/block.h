/* One `samples` record, in both directions: the frames and stacks that it defines, and its samples.
 * docs/format.md describes the encoding. */
#pragma once

#include "common/base/buffer.h"
#include "common/wire/value.h"

/* Of each of frames, stacks and samples. */
enum { SAMPLE_BLOCK_MAX_ROWS = 1 << 20 };

enum frame_kind { FRAME_FILE, FRAME_JIT, FRAME_KERNEL, FRAME_VDSO, FRAME_UNKNOWN, FRAME_NAMED, FRAME_KINDS };

struct stored_frame {
    uint32_t kind;    /* enum frame_kind */
    uint32_t owner;   /* an object's id for FRAME_FILE, a function's for FRAME_NAMED, a pid for FRAME_JIT */
    uint64_t address; /* ready to look up: a return address is already less 1. For FRAME_NAMED, a line. */
};

/* Frames and stacks are numbered from 1 through a run. The stack 0 is empty. */
struct stored_stack {
    uint32_t parent, frame;
};

enum sample_flag {
    SAMPLE_CUT = 1,    /* the stack was deeper than the copy */
    SAMPLE_BROKEN = 2, /* the unwinder found no way to the next caller */
    SAMPLE_TORN = 4,   /* an interpreter's frames changed while they were read, or could not be */
};

struct stored_sample {
    uint64_t t, weight;
    uint32_t pid, tid, stack, flags;
    uint64_t cpu; /* plus 1, or 0 if it was not recorded */
};

/* A zeroed block is empty. A writer starts both numbers at 1. */
struct sample_block {
    uint32_t first_frame, first_stack; /* the numbers of frames.items[0] and stacks.items[0] */
    VEC(struct stored_frame) frames;
    VEC(struct stored_stack) stacks;
    VEC(struct stored_sample) samples;
    /* Kept from one block to the next. */
    struct buffer columns;
    struct ZSTD_CCtx_s *compressor;
    struct ZSTD_DCtx_s *decompressor;
};

/* Adds the block's keys to a record begun as "samples". */
void sample_block_pack(struct sample_block *block, struct packer *p);

/* Replaces the block's contents with those of a record, which is untrusted. On success every kind is
 * known, each stack's parent is below it, and no number is past the last that this block defines.
 * After a lost block, `first_frame` and `first_stack` are beyond what the caller has seen. */
MUST_CHECK bool sample_block_unpack(struct sample_block *block, const wire_value *record, struct error *err);

/* Empties the block, and numbers its next frame and stack after those that it held. */
void sample_block_advance(struct sample_block *block);
void sample_block_free(struct sample_block *block);
