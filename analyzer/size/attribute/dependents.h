/* The bytes that are in an input only because of others. */
#pragma once

#include "analyzer/size/attribute/symbols.h"

/* What has no global name, such as a string, a literal pool or a slot of the GOT. */
struct constant {
    uint64_t from; /* in what refers to it */
    uint64_t start, end;
};

typedef VEC(struct constant) constant_list;

struct constants {
    reference_list open; /* on x86-64, as in bloaty: each reaches to the next claim */
    constant_list measured;
};

/* Fills a zeroed struct. A symbol without a size is cut short where the strings of others begin. */
void constants_find(struct constants *constants, size_symbol_list *symbols, const struct code_hints *hints,
                    const struct size_input *input, const struct size_layout *layout);
void constants_free(struct constants *constants);

/* Gives each constant to the owner of what first refers to it. Then gives each entry of the tables of
 * symbols, relocations and frames to the owner of the address that it describes. */
MUST_CHECK bool claim_dependents(struct claims *claims, const struct size_input *input,
                                 const struct constants *constants, struct error *err);
