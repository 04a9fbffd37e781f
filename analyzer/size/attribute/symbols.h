/* The symbols that take up room in an input, and the claims that follow from them. */
#pragma once

#include "analyzer/size/attribute/claims.h"
#include "analyzer/size/attribute/x86.h"

struct size_symbol {
    const char *name; /* mangled; empty if it has none */
    uint64_t start, size_bytes;
    uint32_t index; /* in its table */
    uint8_t domain; /* DOMAIN_FILE for one in a section that is not loaded */
    bool is_x86_64_code;
};

typedef VEC(struct size_symbol) size_symbol_list;

/* bloaty takes a symbol's value for its address, and the figures must agree. So a Thumb function starts
 * a byte late, and a thread-local variable at its offset in the thread's block. */
static inline uint64_t size_symbol_value(const struct elf_symbol *symbol)
{
    return symbol->link_addr + symbol->thumb;
}

/* Lists the entries of .symtab that have a size, in the order in which they claim their bytes.
 * A stripped input takes them from its debug file. */
MUST_CHECK bool size_symbols_read(size_symbol_list *symbols, struct size_input *input, struct error *err);

/* Each symbol becomes the owner whose number is its place in the list. */
void claim_symbols(struct claims *claims, const size_symbol_list *symbols);

/* Gives what an instruction refers to, such as a string or a slot of the GOT, to the owner of the
 * instruction. Then gives each entry of the tables of symbols, relocations and frames to the owner
 * of the address that it describes. */
MUST_CHECK bool claim_dependents(struct claims *claims, const struct size_input *input,
                                 const reference_list *references, struct error *err);

/* Appends the references of the functions in the list, in its order, scanning them in parallel. */
void size_symbols_scan(const size_symbol_list *symbols, const struct size_input *input,
                       const struct size_layout *layout, unsigned kinds, reference_list *references);
