/* Reads a function once, from start to end. Where the instruction before cannot lead, the registers are
 * those of a branch that does. */
#include "analyzer/size/references/tracker.h"

/* A loop may start its pointer this far before what it reads. */
enum { STEP_BACK_BYTES = 16, SAVED_LIMIT = 4096 };

static uint64_t wrapped(const struct tracker *t, uint64_t value)
{
    return t->function->is_64_bit ? value : (uint32_t)value;
}

static bool is_inside(const struct tracker *t, uint64_t address)
{
    return address >= t->function->start && address < t->function->end;
}

void track_refer(struct tracker *t, uint64_t address, enum reference_kinds kind)
{
    address = wrapped(t, address);
    if ((t->kinds & kind) && !is_inside(t, address) && (address || kind != REFERENCES_ABSOLUTE))
        VEC_PUSH(t->references, {t->pc, address});
}

static bool is_relative(const struct tracker *t, unsigned source)
{
    return t->now.relative >> source & 1;
}

static void store(struct tracker *t, unsigned target, enum value_kind kind, uint64_t value, bool relative)
{
    t->now.known |= 1U << target;
    t->now.relative = (t->now.relative & ~(1U << target)) | (uint32_t)relative << target;
    t->now.kinds[target] = kind;
    t->now.values[target] = value;
}

void track_set(struct tracker *t, unsigned target, enum value_kind kind, uint64_t value, bool relative)
{
    store(t, target, kind, value, relative);
    if (kind == VALUE_ADDRESS)
        track_refer(t, value, relative ? REFERENCES_RELATIVE : REFERENCES_ABSOLUTE);
}

void track_copy(struct tracker *t, unsigned target, unsigned source)
{
    if (track_kind(t, source))
        store(t, target, t->now.kinds[source], t->now.values[source], is_relative(t, source));
    else
        track_forget(t, target);
}

void track_insert(struct tracker *t, unsigned target, uint64_t bits, unsigned lowest)
{
    if (track_kind(t, target) && !is_relative(t, target))
        track_set(t, target, VALUE_ADDRESS,
                  (t->now.values[target] & ~((uint64_t)UINT16_MAX << lowest)) | bits << lowest, false);
    else
        track_forget(t, target);
}

/* A whole address is a base too: compilers reach the variables of a file from one anchor. */
void track_add(struct tracker *t, unsigned target, unsigned base, uint64_t offset)
{
    enum value_kind kind = track_kind(t, base);
    if (kind < VALUE_HIGH)
        track_forget(t, target);
    else if (kind == VALUE_ADDRESS && -offset <= STEP_BACK_BYTES)
        store(t, target, kind, t->now.values[base] + offset, is_relative(t, base));
    else
        track_set(t, target, VALUE_ADDRESS, t->now.values[base] + offset, is_relative(t, base));
}

/* Position-independent ARM code adds a constant to the PC, or to the address of the GOT. */
static bool are_base_and_offset(const struct tracker *t, unsigned left, unsigned right)
{
    return track_kind(t, left) && track_kind(t, right) && is_relative(t, left) != is_relative(t, right);
}

void track_add_registers(struct tracker *t, unsigned target, unsigned left, unsigned right)
{
    if (are_base_and_offset(t, left, right))
        track_set(t, target, VALUE_ADDRESS, t->now.values[left] + t->now.values[right], true);
    else
        track_forget(t, target);
}

void track_access(struct tracker *t, unsigned base, uint64_t offset)
{
    enum value_kind kind = track_kind(t, base);
    if (kind == VALUE_HIGH || (kind == VALUE_ADDRESS && offset))
        track_refer(t, t->now.values[base] + offset,
                    is_relative(t, base) ? REFERENCES_RELATIVE : REFERENCES_ABSOLUTE);
}

void track_indexed_access(struct tracker *t, unsigned left, unsigned right)
{
    if (are_base_and_offset(t, left, right))
        track_refer(t, t->now.values[left] + t->now.values[right], REFERENCES_RELATIVE);
}

static struct cursor bytes_at(const struct risc_function *function, uint64_t address)
{
    return cursor_from(function->section, address - function->section_address);
}

static unsigned word_bytes(const struct risc_function *function)
{
    return function->is_64_bit ? 8 : 4;
}

void track_literal(struct tracker *t, unsigned target, uint64_t address, bool is_word)
{
    struct cursor literal = bytes_at(t->function, wrapped(t, address));
    uint64_t value = cursor_number(&literal, word_bytes(t->function));
    track_refer(t, address, REFERENCES_RELATIVE);
    if (is_word && !literal.failed)
        track_set(t, target, VALUE_ADDRESS, value, false);
    else
        track_forget(t, target);
}

void track_branch(struct tracker *t, uint64_t target, bool is_conditional)
{
    track_refer(t, target, REFERENCES_BRANCHES);
    t->leaves = !is_conditional;
    if (!is_inside(t, target)) {
        track_return(t, is_conditional);
        return;
    }
    t->at_last_branch = t->now;
    if (target > t->pc && t->saved.count < SAVED_LIMIT && !int_map_find(&t->saved_by_target, target)) {
        *int_map_slot(&t->saved_by_target, target) = t->saved.count;
        VEC_PUSH(&t->saved, t->now);
    }
}

void track_call(struct tracker *t, uint32_t results)
{
    track_forget_all(t, results);
    t->leaves = true;
}

void track_indirect_jump(struct tracker *t, bool is_conditional)
{
    t->at_last_branch = t->now;
    t->leaves = !is_conditional;
}

/* The epilogue has restored the caller's registers, and the code after it still has the function's own. */
void track_return(struct tracker *t, bool is_conditional)
{
    t->leaves = !is_conditional;
    if (t->leaves)
        t->now = t->at_last_branch;
}

static void scan_data(struct tracker *t, uint64_t end)
{
    unsigned word = word_bytes(t->function);
    for (t->pc += -t->pc % 4; t->pc < end && end - t->pc >= word; t->pc += 4) {
        struct cursor bytes = bytes_at(t->function, t->pc);
        track_refer(t, cursor_number(&bytes, word), REFERENCES_ABSOLUTE);
    }
    t->leaves = true;
}

static void scan_code(struct tracker *t, enum content_kind kind, uint64_t end)
{
    static void (*const decoders[])(struct tracker *, struct cursor *) = {
        [HOLDS_THUMB] = thumb_decode,
        [HOLDS_ARM] = arm_decode,
        [HOLDS_ARM64] = arm64_decode,
        [HOLDS_RISCV] = riscv_decode,
    };
    struct cursor rest = bytes_at(t->function, t->pc);
    struct cursor code = cursor_take(&rest, end - t->pc);
    code.big_endian = t->function->has_big_endian_code;
    for (; cursor_left(&code); t->pc = end - cursor_left(&code)) {
        bool had_left = t->leaves;
        const uint64_t *saved = had_left ? int_map_find(&t->saved_by_target, t->pc) : NULL;
        if (saved && t->saved.items)
            t->now = t->saved.items[*saved];
        t->leaves = t->is_padding = false;
        decoders[kind](t, &code);
        t->leaves |= t->is_padding && had_left;
    }
}

void risc_find_references(const struct risc_function *function, unsigned kinds, reference_list *references)
{
    struct tracker t = {function, kinds, references, function->start};
    enum content_kind kind = function->kind;
    for (size_t i = 0; i <= function->mark_count; i++) {
        bool is_last = i == function->mark_count;
        uint64_t end = is_last ? function->end : function->marks[i].address - function->mark_shift;
        if (end > t.pc && kind == HOLDS_DATA)
            scan_data(&t, end);
        else if (end > t.pc)
            scan_code(&t, kind, end);
        t.pc = end;
        kind = is_last ? kind : function->marks[i].kind;
    }
    t.pc = function->start;
    if (!t.leaves)
        track_refer(&t, function->end, REFERENCES_BRANCHES);
    VEC_FREE(&t.saved);
    int_map_free(&t.saved_by_target);
}
