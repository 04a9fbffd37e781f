/* Swift's mangling is a postfix language: each operator takes its operands from a stack. This is that stack,
 * and the reading of what all operators share. A node holds its text, so no tree is kept. */
#pragma once

#include "common/base/map.h"
#include "common/base/vec.h"

enum swift_kind {
    SWIFT_IDENTIFIER = 1 << 0,
    SWIFT_NAME = 1 << 1, /* of an operator, or private */
    SWIFT_LOCAL_NAME = 1 << 2,
    SWIFT_MODULE = 1 << 3,
    SWIFT_NOMINAL = 1 << 4, /* a class, struct, enum or protocol */
    SWIFT_TUPLE = 1 << 5,
    SWIFT_FUNCTION_TYPE = 1 << 6,
    SWIFT_OTHER_TYPE = 1 << 7,
    SWIFT_EXTENSION = 1 << 8,
    SWIFT_ENTITY = 1 << 9,   /* a function, variable, accessor or closure */
    SWIFT_DERIVED = 1 << 10, /* metadata, a thunk or the like */
    SWIFT_SIGNATURE = 1 << 11,
    SWIFT_REQUIREMENT = 1 << 12,
    SWIFT_EMPTY_LIST = 1 << 13,
    SWIFT_FIRST_ELEMENT = 1 << 14,
    SWIFT_VARIADIC = 1 << 15,
    SWIFT_EFFECT = 1 << 16, /* async, or throws */

    SWIFT_ANY_NAME = SWIFT_IDENTIFIER | SWIFT_NAME | SWIFT_LOCAL_NAME,
    SWIFT_ANY_TYPE = SWIFT_NOMINAL | SWIFT_TUPLE | SWIFT_FUNCTION_TYPE | SWIFT_OTHER_TYPE,
    SWIFT_ANY_SYMBOL = SWIFT_ENTITY | SWIFT_DERIVED,
};

struct swift_node {
    enum swift_kind kind; /* 0 for none */
    const char *text;
    /* As the context of something, what goes before that one's name, and what follows " in ". Either may be
     * empty. */
    const char *prefix, *outer;
    /* Of a tuple, or of a function's parameters: a place in `elements`. A lone parameter is no tuple. */
    size_t first_element, element_count;
    bool is_tuple, is_class;
    const char *signature, *result; /* of a function type: what goes before its parameters, and after */
    bool needs_brackets;            /* before "?" */
};

enum { SWIFT_MOST_WORDS = 26 };

struct swift_reader {
    const char *at;
    bool failed, is_short;
    size_t text_bytes;
    VEC(struct swift_node) stack, substitutions;
    VEC(const char *) elements;
    const char *words[SWIFT_MOST_WORDS];
    size_t word_count;
    struct string_pool texts;
};

/* Ends the reading. Returns an empty node. */
struct swift_node swift_refuse(struct swift_reader *r);

/* A text that lives as long as the reader. */
PRINTF_LIKE(2) const char *swift_text(struct swift_reader *r, const char *format, ...);

bool swift_accept(struct swift_reader *r, const char *code);
/* "_" is 0, and "N_" is N + 1. */
unsigned swift_index(struct swift_reader *r);

/* The top node if it is of one of the kinds; otherwise an empty one. The second then refuses. */
struct swift_node swift_pop(struct swift_reader *r, unsigned kinds);
struct swift_node swift_need(struct swift_reader *r, unsigned kinds);
struct swift_node swift_need_module(struct swift_reader *r);
struct swift_node swift_need_context(struct swift_reader *r);

/* Lets later substitutions refer to the node, and returns it. */
struct swift_node swift_remember(struct swift_reader *r, struct swift_node node);

struct swift_node swift_read_identifier(struct swift_reader *r);
/* After "A". All but the last of the nodes are pushed. */
struct swift_node swift_read_substitutions(struct swift_reader *r);
/* After "S", for a type of the standard library. */
struct swift_node swift_read_standard(struct swift_reader *r);

/* In swift_types.c. The first reads the operator that starts with `code`, which has been taken. */
struct swift_node swift_read_type(struct swift_reader *r, char code);
struct swift_node swift_pop_function_type(struct swift_reader *r);
struct swift_node swift_need_protocol(struct swift_reader *r);
/* A list that ends with its first element's mark, with `separator` between its items. */
const char *swift_pop_types(struct swift_reader *r, const char *separator, size_t *count);

static inline struct swift_node swift_leaf(enum swift_kind kind, const char *text)
{
    return (struct swift_node){kind, text, "", "", .signature = "", .result = ""};
}
