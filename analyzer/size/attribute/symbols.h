/* The symbols that take up room in an input, and the claims that follow from them. */
#pragma once

#include "analyzer/size/attribute/claims.h"
#include "analyzer/size/attribute/symbol_list.h"
#include "analyzer/size/references/references.h"

/* What else a table of symbols tells a reader of code. */
struct code_hints {
    code_mark_list marks; /* in order */
    uint64_t global_pointer;
};

/* Where an entry of a member's table is, in the input as a whole. */
static inline uint64_t size_symbol_address(const struct size_input *input, const struct size_member *member,
                                           const struct elf_symbol *entry)
{
    const GElf_Phdr *block = entry->type == STT_TLS ? input->placement.thread_block : NULL;
    return size_input_address(input, member, entry->section, entry->link_addr + (block ? block->p_vaddr : 0));
}

/* bloaty takes a Thumb function's odd value for its address, and the figures must agree. */
static inline unsigned size_symbol_delay(const struct size_input *input, bool is_thumb)
{
    return is_thumb && !input->is_exact;
}

/* Lists the entries of .symtab that own bytes, in the order in which they claim them: last, by address,
 * come those without a size. A stripped input takes them from its debug file. The caller frees the marks. */
MUST_CHECK bool size_symbols_read(size_symbol_list *symbols, struct code_hints *hints,
                                  struct size_input *input, struct error *err);

/* Those in memory as a list for elf_symbols_find. The caller frees it. */
elf_symbol_list size_symbols_sorted(const size_symbol_list *symbols);

/* Each symbol becomes the owner whose number is its place in the list. */
void claim_symbols(struct claims *claims, const struct size_input *input, const size_symbol_list *symbols);
