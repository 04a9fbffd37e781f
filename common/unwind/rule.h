/* How to get from a frame to its caller's. Nearly every row of CFI says "the canonical frame address
 * (CFA) is a register plus a constant, and the return address and frame pointer are at fixed offsets
 * from it". Such a row fits in one word, and following it costs two loads. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum rule_kind {
    RULE_NONE,    /* no CFI covers the address: try the frame pointer */
    RULE_FROM_SP, /* CFA = sp + cfa_offset */
    RULE_FROM_FP, /* CFA = fp + cfa_offset */
    RULE_ROOT,    /* there is no caller */
    RULE_GENERAL, /* anything else, which libunwind takes */
    RULE_SIGNAL,  /* the same, and the caller was interrupted, not calling */
};

struct unwind_rule {
    uint64_t kind : 3;
    uint64_t searchable : 1; /* it is from .eh_frame, so libunwind can find it too */
    uint64_t leaf_only : 1;  /* in a caller, the frame pointer is the better guide */
    int64_t cfa_offset : 27;
    /* From the CFA; 0 if the value is still in its register. */
    int64_t return_offset : 16, fp_offset : 16;
};

struct Dwarf_CFI_s;

/* What `cfi`, which may be NULL, says of an address. */
struct unwind_rule unwind_rule_from_cfi(struct Dwarf_CFI_s *cfi, uint64_t link_addr);

/* The rule at a function's first instruction, and throughout one that makes no frame. */
struct unwind_rule unwind_rule_at_entry(void);
