/* Symbols without a size, as assembly leaves them. Each reaches to the next symbol. */
#pragma once

#include "analyzer/size/attribute/claims.h"
#include "analyzer/size/attribute/symbol_list.h"

struct unsized_symbol {
    struct size_symbol symbol; /* with the size that is left of its section */
    bool is_bound;             /* it only marks where something starts or ends */
};

typedef VEC(struct unsized_symbol) unsized_list;

/* Adds the symbol, unless it can own nothing. It is `offset` bytes into its section. */
void unsized_add(unsized_list *list, const struct size_input *input, const struct elf_section *section,
                 uint64_t offset, struct size_symbol symbol);

/* Appends those that no symbol of `symbols` covers, in order, and frees the list. */
void unsized_finish(unsized_list *list, size_symbol_list *symbols);

/* Whether it holds what a programmer wrote, and not a table that the toolchain makes. */
bool section_holds_program(const struct elf_section *section);
