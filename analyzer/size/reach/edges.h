/* All the references in a linked file that may keep something in it. */
#pragma once

#include "analyzer/size/attribute/symbols.h"

/* Where memory starts near 0, a small number may be an address or not. */
enum certainty { EDGES_LIKELY, EDGES_DOUBTFUL, CERTAINTIES };

struct edges {
    reference_list lists[CERTAINTIES]; /* each by `from` */
    elf_symbol_list dynamic;           /* all of .dynsym */
};

/* Fills a zeroed struct, which is freed whatever the result, and sets `sorted` to the file's symbols. */
MUST_CHECK bool edges_find(struct edges *edges, elf_symbol_list *sorted, struct size_input *input,
                           struct error *err);
void edges_free(struct edges *edges);
