/* Reduces a row of libdw's CFI to a rule. */
#include "common/unwind/rule.h"

#include "common/unwind/machine.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>

enum { MAX_CFA_OFFSET = (1 << 26) - 1 };

enum place { PLACE_UNDEFINED, PLACE_REGISTER, PLACE_SLOT, PLACE_IS_CFA, PLACE_OTHER };

/* Where the caller's value of a register is. `*offset` is set for PLACE_SLOT. */
static enum place find_register(Dwarf_Frame *row, int number, int16_t *offset)
{
    Dwarf_Op storage[3], *ops;
    size_t count;
    if (dwarf_frame_register(row, number, storage, &ops, &count) != 0)
        return PLACE_OTHER;
    if (count == 0)
        return ops ? PLACE_UNDEFINED : PLACE_REGISTER;
    if (count != 2 || ops[0].atom != DW_OP_call_frame_cfa)
        return PLACE_OTHER;
    if (ops[1].atom == DW_OP_stack_value)
        return PLACE_IS_CFA;
    int64_t distance = (int64_t)ops[1].number;
    if (ops[1].atom != DW_OP_plus_uconst || distance < INT16_MIN || distance > INT16_MAX)
        return PLACE_OTHER;
    *offset = (int16_t)distance;
    return PLACE_SLOT;
}

static struct unwind_rule reduce(Dwarf_Frame *row)
{
    const struct unwind_rule general = {.kind = RULE_GENERAL};
    bool is_signal = false;
    int return_column = dwarf_frame_info(row, NULL, NULL, &is_signal);
    if (is_signal)
        return (struct unwind_rule){.kind = RULE_SIGNAL};

    int16_t return_offset = 0, fp_offset = 0, unused;
    enum place return_place = find_register(row, return_column, &return_offset);
    if (return_place == PLACE_UNDEFINED)
        return (struct unwind_rule){.kind = RULE_ROOT};
    bool in_link_register = return_place == PLACE_REGISTER && return_column == this_machine.return_address &&
                            return_column != this_machine.pc;
    enum place sp_place = find_register(row, this_machine.sp, &unused);
    if ((return_place != PLACE_SLOT && !in_link_register) || sp_place == PLACE_SLOT ||
        sp_place == PLACE_OTHER || find_register(row, this_machine.fp, &fp_offset) > PLACE_SLOT)
        return general;

    Dwarf_Op *cfa;
    size_t count;
    if (dwarf_frame_cfa(row, &cfa, &count) != 0 || count != 1 || cfa->atom != DW_OP_bregx ||
        (cfa->number != this_machine.sp && cfa->number != this_machine.fp) || cfa->number2 > MAX_CFA_OFFSET)
        return general;
    return (struct unwind_rule){.kind = cfa->number == this_machine.sp ? RULE_FROM_SP : RULE_FROM_FP,
                                .cfa_offset = (int64_t)cfa->number2,
                                .return_offset = return_offset,
                                .fp_offset = fp_offset};
}

static bool is_unknown_register(const Dwarf_Op *ops, size_t count)
{
    return count && (ops->atom == DW_OP_regx || ops->atom == DW_OP_bregx) && ops->number > this_machine.pc;
}

/* libunwind, which may come to repeat any step, takes a register's number as an index and does not check it.
 */
static bool is_safe(Dwarf_Frame *row)
{
    Dwarf_Op storage[3], *ops;
    size_t count;
    if (dwarf_frame_cfa(row, &ops, &count) == 0 && is_unknown_register(ops, count))
        return false;
    for (unsigned number = 0; number <= this_machine.pc; number++)
        if (dwarf_frame_register(row, (int)number, storage, &ops, &count) == 0 &&
            is_unknown_register(ops, count))
            return false;
    return true;
}

struct unwind_rule unwind_rule_from_cfi(Dwarf_CFI *cfi, uint64_t link_addr)
{
    Dwarf_Frame *row;
    if (!cfi || dwarf_cfi_addrframe(cfi, link_addr, &row) != 0)
        return (struct unwind_rule){.kind = RULE_NONE};
    struct unwind_rule rule = is_safe(row) ? reduce(row) : (struct unwind_rule){.kind = RULE_NONE};
    free(row);
    return rule;
}

struct unwind_rule unwind_rule_at_entry(void)
{
    return (struct unwind_rule){.kind = RULE_FROM_SP,
                                .cfa_offset = this_machine.call_push_bytes,
                                .return_offset = -this_machine.call_push_bytes};
}
