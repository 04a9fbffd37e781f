/* JSON as people type it: with comments, trailing commas, any quotes, and none round a key or a word.
 * Each value keeps its line, so that a message can point at it. */
#pragma once

#include "common/base/map.h"

enum { DOCUMENT_MAX_VALUES = 4000000, DOCUMENT_MAX_DEPTH = 64 };

enum node_kind {
    NODE_NULL,
    NODE_WORD, /* with no quotes: a number, true, or 30s */
    NODE_STRING,
    NODE_LIST,
    NODE_OBJECT,
};

struct node {
    enum node_kind kind;
    uint32_t line;    /* from 1 */
    const char *key;  /* in an object */
    const char *text; /* of a word or a string; NULL for anything else, and if it holds a NUL */
    size_t size;      /* in nodes: itself and all within it, which follow it */
};

#define NODE_EACH(item, list)                                                                                \
    /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                                         \
    for (const struct node *item = (list) + 1; (item) < (list) + (list)->size; (item) += (item)->size)

struct document {
    VEC(struct node) nodes; /* the first is the whole */
    struct string_pool texts;
};

/* `text` is followed by a NUL. Errors begin "PATH:LINE: ". The caller frees the document either way. */
MUST_CHECK bool document_parse(struct document *document, const char *path, const char *text, size_t size,
                               struct error *err);
void document_free(struct document *document);
