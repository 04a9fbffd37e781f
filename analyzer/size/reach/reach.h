/* What is reachable in a linked file, and from where.
 *
 * Memory is cut into pieces: the symbols, and between them a piece for each address that something
 * refers to, such as a slot of the GOT or a table of jumps. A search then spreads from the roots. */
#pragma once

#include "analyzer/size/attribute/addresses.h"
#include "analyzer/size/attribute/input.h"

struct reach {
    elf_symbol_list symbols; /* sorted */
    address_list starts;     /* of the pieces */
    struct reached {
        const char *root; /* the kind of root that leads here; NULL if none does */
        uint32_t from;    /* the piece before it on the way; itself, for a root */
        uint32_t rank;    /* in the order in which they were found */
    } * pieces;
    VEC(uint32_t) found; /* the pieces, by rank */
};

/* Fills a zeroed struct, which borrows the input's names and is freed whatever the result. */
MUST_CHECK bool reach_search(struct reach *reach, struct size_input *input, struct error *err);
void reach_free(struct reach *reach);

uint32_t reach_piece_at(const struct reach *reach, uint64_t address);
