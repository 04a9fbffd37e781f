/* A frame pointer points to a frame record: the caller's frame pointer, then the return address. Variables
 * that were never set hold the records of calls long past, so a record is judged by the call before its
 * return address, which should lead to the function whose frame it is. */
#include "launcher/sampler/frame_pointer.h"

#include "launcher/sampler/module_symbols.h"

#include <elf.h>
#include <sys/param.h>

/* No frame record is at this address, and unlike 0 it does not mark the outermost frame. */
enum { UNKNOWN_FP = 1, MOST_TRIALS = 16, RECORD_BYTES = 16 };

enum fit { FIT_NONE, FIT_OTHER_CALL, FIT_UNKNOWN_CALL, FIT_THIS_CALL };

/* Where the call before a return address leads, or 0 unless it is a direct one. */
static uint64_t call_target(struct memory *code, uint64_t return_addr)
{
    enum { X86_CALL = 0xe8, X86_CALL_BYTES = 5, ARM_BL = 0x25, ARM_OFFSET_BITS = 26, ARM_BYTES = 4 };
    uint32_t last = memory_u32(code, return_addr - sizeof last);
    if (this_machine.elf_machine == EM_X86_64)
        return (uint8_t)memory_u32(code, return_addr - X86_CALL_BYTES) == X86_CALL
                   ? return_addr + (uint64_t)(int64_t)(int32_t)last
                   : 0;
    int64_t words = (int32_t)(last << (32 - ARM_OFFSET_BITS)) >> (32 - ARM_OFFSET_BITS);
    return last >> ARM_OFFSET_BITS == ARM_BL ? return_addr + (uint64_t)((words - 1) * ARM_BYTES) : 0;
}

/* 0 if the file does not say. */
static uint64_t start_of_function(const struct code_range *range, uint64_t address)
{
    uint64_t start =
        range && range->module ? unwind_module_function_start(range->module, address - range->bias) : 0;
    return start ? start + range->bias : 0;
}

static enum fit fit_of(const struct code_space *space, struct memory *code, const struct unwound_frame *frame,
                       uint64_t return_addr)
{
    const struct code_range *caller = code_space_find(space, return_addr - 1);
    if (!caller)
        return FIT_NONE;
    uint64_t start = start_of_function(frame->range, frame->address), target = call_target(code, return_addr);
    if (!start)
        return FIT_THIS_CALL;
    if (target == start)
        return FIT_THIS_CALL;
    if (start_of_function(caller, return_addr - 1) == start)
        return FIT_NONE;
    /* A call from another file goes through a stub, and any call may have been followed by a jump. */
    return !target || caller->module != frame->range->module ? FIT_UNKNOWN_CALL : FIT_OTHER_CALL;
}

static bool is_whole(enum unwind_end end)
{
    return end == UNWIND_ROOT || end == UNWIND_CUT;
}

/* Returns the best record's address, or UNKNOWN_FP. */
static uint64_t search(struct unwinder *unwinder, const struct code_space *space, struct snapshot snapshot,
                       struct memory *code, const struct unwound_frame *frame)
{
    uint64_t sp = snapshot.registers.of[this_machine.sp], found = UNKNOWN_FP;
    enum fit best = FIT_NONE;
    size_t trials = 0;
    for (size_t at = frame->sp - sp;
         at + RECORD_BYTES <= snapshot.stack_bytes && best != FIT_THIS_CALL && trials < MOST_TRIALS;
         at += sizeof at) {
        enum fit fit =
            fit_of(space, code, frame, machine_strip_signature(word_in(snapshot.stack, at + sizeof at)));
        if (fit <= best)
            continue;
        trials++;
        snapshot.registers.of[this_machine.fp] = sp + at;
        /* A runtime's chain of records may lead on to another stack, but never downwards in this one. */
        enum unwind_end end = unwinder_walk(unwinder, space, &snapshot).end;
        if (is_whole(end) ||
            (end == UNWIND_SWITCHED && word_in(snapshot.stack, at) - sp - at - 1 < snapshot.stack_bytes)) {
            best = fit;
            found = sp + at;
        }
    }
    return found;
}

/* Go's files do not tell an unwinder where functions start. But of the calls on the stack, the one that leads
 * nearest before the pc leads to its function. Returns that record's address, or UNKNOWN_FP. */
static uint64_t search_by_nearest_call(const struct snapshot *snapshot, struct memory *code,
                                       const struct unwound_frame *frame)
{
    enum { LARGEST_FUNCTION_BYTES = 2048, LARGEST_FRAME_BYTES = 2048 };
    const struct code_range *range = frame->range;
    if (!range || !range->module || start_of_function(range, frame->address) || !module_is_go(range->module))
        return UNKNOWN_FP;
    uint64_t sp = snapshot->registers.of[this_machine.sp], found = UNKNOWN_FP,
             nearest = LARGEST_FUNCTION_BYTES;
    size_t end = MIN(snapshot->stack_bytes, frame->sp - sp + LARGEST_FRAME_BYTES);
    for (size_t at = frame->sp - sp; at + RECORD_BYTES <= end; at += sizeof at) {
        uint64_t return_addr = machine_strip_signature(word_in(snapshot->stack, at + sizeof at));
        if (return_addr - range->start >= range->end - range->start)
            continue;
        uint64_t distance = frame->address - call_target(code, return_addr);
        if (distance < nearest && word_in(snapshot->stack, at) > sp + at) {
            nearest = distance;
            found = sp + at;
        }
    }
    return found;
}

struct unwound unwind_without_frame_pointer(struct unwinder *unwinder, const struct code_space *space,
                                            struct snapshot *snapshot, struct memory *code,
                                            struct int_map *known_fps)
{
    uint64_t *fp = &snapshot->registers.of[this_machine.fp];
    *fp = UNKNOWN_FP;
    struct unwound unwound = unwinder_walk(unwinder, space, snapshot);
    struct unwound_frame frame = unwound.frames[unwound.count - 1];
    if (unwound.end != UNWIND_SWITCHED ||
        frame.sp - snapshot->registers.of[this_machine.sp] >= snapshot->stack_bytes)
        return unwound;
    /* The same function may have a frame of another size, if it uses alloca. */
    const uint64_t place[] = {frame.address, frame.sp};
    uint64_t *known = int_map_slot(known_fps, hash_bytes(place, sizeof place));
    if (*known) {
        *fp = *known;
        if (is_whole((unwound = unwinder_walk(unwinder, space, snapshot)).end) || *known == UNKNOWN_FP)
            return unwound;
    }
    uint64_t nearest = search_by_nearest_call(snapshot, code, &frame);
    *fp = *known = nearest != UNKNOWN_FP ? nearest : search(unwinder, space, *snapshot, code, &frame);
    return unwinder_walk(unwinder, space, snapshot);
}
