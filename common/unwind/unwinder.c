/* Walks a stack by cached rules, following only the pc, the stack pointer and the frame pointer.
 *
 * A row that no rule expresses may need any register. So the general engine starts from the last frame
 * that it could not have reached itself (at first, the sample), catches up, takes that one step, and
 * hands back. A PLT stub costs it one step, and most stacks never wake it. */
#include "common/unwind/unwinder.h"

#include "common/unwind/general.h"
#include "common/unwind/module.h"

/* A caller further than this above the stack pointer is taken to be on another stack. */
enum { MAX_STACK_BYTES = 16 << 20 };

struct unwinder {
    enum unwind_method method;
    struct general_engine *general; /* made on first use */
    struct unwound_frame *frames;
};

struct position {
    uint64_t pc, sp, fp;
    uint64_t link; /* the link register, while it is known; else 0 */
    bool interrupted, sp_is_bound;
};

struct walk {
    struct unwinder *unwinder;
    const struct code_space *space;
    const struct snapshot *snapshot;
    struct stack_copy stack;
    struct position at;
    size_t depth;
    enum unwind_end end;
    bool by_frame_pointer; /* the last step was */
    /* Where the general engine is, or will start. */
    struct position general_at;
    size_t general_depth;
    bool general_started;
    struct registers general_registers;
};

struct unwinder *unwinder_new(enum unwind_method method)
{
    struct unwinder *unwinder = xcalloc(1, sizeof *unwinder);
    unwinder->method = method;
    unwinder->frames = xrealloc(NULL, UNWIND_MAX_FRAMES, sizeof *unwinder->frames);
    return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
    if (!unwinder)
        return;
    general_engine_free(unwinder->general);
    free(unwinder->frames);
    free(unwinder);
}

static uint64_t lookup_address(const struct position *at)
{
    return at->interrupted ? at->pc : at->pc - 1;
}

static bool stop(struct walk *walk, enum unwind_end end)
{
    walk->end = end;
    return false;
}

static bool stop_after_miss(struct walk *walk)
{
    if (!walk->stack.missed)
        return stop(walk, UNWIND_BROKEN);
    return stop(walk,
                walk->stack.missed - walk->stack.start < MAX_STACK_BYTES ? UNWIND_CUT : UNWIND_SWITCHED);
}

static bool step_by_rule(struct walk *walk, struct unwind_rule rule)
{
    const struct position *at = &walk->at;
    uint64_t cfa = (rule.kind == RULE_FROM_SP ? at->sp : at->fp) + (uint64_t)(int64_t)rule.cfa_offset;
    /* The frame pointer points at its own saved value, which places the frame when sp cannot. */
    if (at->sp_is_bound && rule.fp_offset)
        cfa = at->fp - (uint64_t)(int64_t)rule.fp_offset;
    struct position next = {.pc = at->link, .sp = cfa, .fp = at->fp};
    if ((rule.return_offset && !stack_copy_read(&walk->stack, cfa + rule.return_offset, &next.pc)) ||
        (rule.fp_offset && !stack_copy_read(&walk->stack, cfa + rule.fp_offset, &next.fp)))
        return stop_after_miss(walk);
    if (rule.return_offset ? cfa <= at->sp : !at->link)
        return stop(walk, UNWIND_BROKEN);
    walk->at = next;
    return true;
}

static bool step_by_frame_pointer(struct walk *walk)
{
    uint64_t record = walk->at.fp;
    if (record == 0)
        return stop(walk, UNWIND_ROOT);
    if (record < walk->at.sp || record % sizeof record)
        return stop(walk, UNWIND_SWITCHED);
    struct position next = {.sp = record + 2 * sizeof record,
                            .sp_is_bound = !this_machine.frame_record_is_topmost};
    if (!stack_copy_read(&walk->stack, record, &next.fp) ||
        !stack_copy_read(&walk->stack, record + sizeof record, &next.pc))
        return stop_after_miss(walk);
    walk->at = next;
    return true;
}

static bool start_general(struct walk *walk)
{
    if (!walk->unwinder->general)
        walk->unwinder->general = general_engine_new();
    /* Past the first frame the other registers are stale, but they are the best that there is. */
    struct registers *registers = &walk->general_registers;
    *registers = walk->snapshot->registers;
    registers->of[this_machine.pc] = lookup_address(&walk->general_at);
    registers->of[this_machine.sp] = walk->general_at.sp;
    registers->of[this_machine.fp] = walk->general_at.fp;
    walk->general_started = true;
    return general_engine_start(walk->unwinder->general, walk->space, &walk->stack, registers);
}

static bool step_generally(struct walk *walk, bool is_signal)
{
    if (!walk->general_started && !start_general(walk))
        return stop(walk, UNWIND_BROKEN);
    struct general_engine *engine = walk->unwinder->general;
    for (; walk->general_depth <= walk->depth; walk->general_depth++) {
        enum general_step step = general_engine_step(engine);
        if (step != GENERAL_STEPPED)
            return step == GENERAL_ROOT ? stop(walk, UNWIND_ROOT) : stop_after_miss(walk);
    }
    walk->at = (struct position){
        .pc = general_engine_register(engine, this_machine.pc),
        .sp = general_engine_register(engine, this_machine.sp),
        .fp = general_engine_register(engine, this_machine.fp),
        .interrupted = is_signal,
    };
    return true;
}

static struct unwind_rule rule_of(const struct unwound_frame *frame, bool interrupted)
{
    struct unwind_rule rule = {.kind = RULE_NONE};
    if (frame->range && frame->range->module)
        rule = unwind_module_rule(frame->range->module, frame->address - frame->range->bias);
    if (rule.leaf_only && !interrupted)
        rule.kind = RULE_NONE;
    return rule;
}

static bool step(struct walk *walk, const struct unwound_frame *frame)
{
    struct unwind_rule rule = rule_of(frame, walk->at.interrupted);
    bool is_simple = rule.kind == RULE_FROM_SP || rule.kind == RULE_FROM_FP;
    walk->by_frame_pointer = rule.kind == RULE_NONE;
    bool by_reference = walk->unwinder->method == UNWIND_LIBUNWIND;
    if (rule.searchable && !walk->at.sp_is_bound) {
        if (by_reference || rule.kind >= RULE_GENERAL)
            return step_generally(walk, rule.kind == RULE_SIGNAL);
        if (is_simple)
            return step_by_rule(walk, rule);
    }
    if (rule.kind == RULE_ROOT)
        return stop(walk, UNWIND_ROOT);
    /* libunwind cannot repeat this step, so it would have to start after it. */
    bool stepped = is_simple ? step_by_rule(walk, rule) : step_by_frame_pointer(walk);
    walk->at.pc = machine_strip_signature(walk->at.pc);
    walk->general_at = walk->at;
    walk->general_depth = walk->depth + 1;
    walk->general_started = false;
    return stepped;
}

/* The index in the chain of the last frame found, or the chain's length. In a recursion, an address
 * comes as many times in one as in the other. */
static size_t place_in_chain(const struct walk *walk)
{
    const struct unwound_frame *frames = walk->unwinder->frames;
    uint64_t address = frames[walk->depth].address;
    size_t repeats = 0;
    for (size_t i = 0; i < walk->depth; i++)
        repeats += frames[i].address == address;
    size_t at = 0;
    while (at < walk->snapshot->chain_count &&
           (walk->snapshot->chain[at] - (at > 0) != address || repeats-- > 0))
        at++;
    return at;
}

static void continue_by_chain(struct walk *walk)
{
    const struct snapshot *snapshot = walk->snapshot;
    for (size_t at = place_in_chain(walk) + 1;
         at < snapshot->chain_count && walk->depth + 1 < UNWIND_MAX_FRAMES; at++) {
        uint64_t address = snapshot->chain[at] - 1;
        const struct code_range *range = code_space_find(walk->space, address);
        if (!range) {
            walk->end = UNWIND_BROKEN;
            return;
        }
        walk->unwinder->frames[++walk->depth] = (struct unwound_frame){address, range};
        walk->end = snapshot->chain_is_cut ? UNWIND_CUT : UNWIND_ROOT;
    }
}

/* Whether the frame pointer is that of this frame, and not a caller's or a mere variable. Among the rows that
 * no rule expresses, those of callers are of functions that align their stack, which takes one. */
static bool has_frame_record(struct unwind_rule rule)
{
    if (rule.kind == RULE_FROM_SP && !this_machine.frame_record_is_topmost)
        return rule.fp_offset && rule.return_offset == rule.fp_offset + (int)sizeof(uint64_t);
    return rule.kind == RULE_FROM_FP || rule.kind == RULE_NONE || rule.kind == RULE_GENERAL;
}

/* The index in the chain of the return address in the last frame's record, or the chain's length. That frame
 * itself is missing from the chain if the function that it called has no record. */
static size_t caller_in_chain(struct walk *walk)
{
    uint64_t record = walk->stack.innermost_fp;
    for (size_t at = 1; at < walk->snapshot->chain_count && record >= walk->stack.start; at++) {
        if (record == walk->at.fp)
            return at;
        if (!stack_copy_read(&walk->stack, record, &record))
            break;
    }
    return walk->snapshot->chain_count;
}

/* Past the end of the copy, for as long as each function keeps a frame record: the chain skips the caller of
 * one that does not. */
static void continue_by_records(struct walk *walk)
{
    struct unwound_frame *frames = walk->unwinder->frames;
    struct unwind_rule rule = rule_of(&frames[walk->depth], walk->at.interrupted);
    for (size_t at = caller_in_chain(walk);
         at < walk->snapshot->chain_count && has_frame_record(rule) && walk->depth + 1 < UNWIND_MAX_FRAMES;
         at++) {
        uint64_t address = machine_strip_signature(walk->snapshot->chain[at]) - 1;
        const struct code_range *range = code_space_find(walk->space, address);
        if (!range)
            return;
        frames[++walk->depth] = (struct unwound_frame){address, range};
        rule = rule_of(&frames[walk->depth], false);
    }
    if (rule.kind == RULE_ROOT)
        walk->end = UNWIND_ROOT;
}

static void begin(struct walk *walk, const struct snapshot *snapshot)
{
    const uint64_t *registers = snapshot->registers.of;
    walk->snapshot = snapshot;
    walk->at = (struct position){
        .pc = registers[this_machine.pc],
        .sp = registers[this_machine.sp],
        .fp = registers[this_machine.fp],
        .link = this_machine.call_push_bytes ? 0 : registers[this_machine.return_address],
        .interrupted = true,
    };
    walk->stack = (struct stack_copy){snapshot->stack, walk->at.sp, snapshot->stack_bytes, walk->at.fp};
    walk->general_at = walk->at;
    walk->unwinder->frames[0] =
        (struct unwound_frame){walk->at.pc, code_space_find(walk->space, walk->at.pc), walk->at.sp};
}

struct unwound unwinder_walk(struct unwinder *unwinder, const struct code_space *space,
                             const struct snapshot *snapshot)
{
    struct walk walk = {.unwinder = unwinder, .space = space, .end = UNWIND_CUT};
    begin(&walk, snapshot);
    struct unwound_frame *frames = unwinder->frames;
    const struct code_range *range = frames[0].range;
    while (walk.depth + 1 < UNWIND_MAX_FRAMES && step(&walk, &frames[walk.depth])) {
        walk.at.pc = machine_strip_signature(walk.at.pc);
        uint64_t address = lookup_address(&walk.at);
        if (!range || address < range->start || address >= range->end)
            range = code_space_find(space, address);
        if (!range) {
            walk.end = walk.at.pc ? UNWIND_UNMAPPED : UNWIND_ROOT;
            break;
        }
        frames[++walk.depth] = (struct unwound_frame){address, range, walk.at.sp};
    }
    if (walk.end == UNWIND_SWITCHED || (walk.end == UNWIND_CUT && walk.by_frame_pointer))
        continue_by_chain(&walk);
    else if (walk.end == UNWIND_CUT)
        continue_by_records(&walk);
    return (struct unwound){frames, walk.depth + 1, walk.end};
}

struct unwound unwinder_follow_chain(struct unwinder *unwinder, const struct code_space *space,
                                     const struct snapshot *snapshot)
{
    struct walk walk = {.unwinder = unwinder, .space = space, .end = UNWIND_BROKEN};
    begin(&walk, snapshot);
    continue_by_chain(&walk);
    return (struct unwound){unwinder->frames, walk.depth + 1, walk.end};
}
