/* Which functions were edited, renamed, added or removed between two sides, by their outlines. */
#pragma once

#include "analyzer/compare/causes/sides.h"
#include "analyzer/seal/outlines.h"

enum edit {
    EDIT_UNKNOWN,
    EDIT_NONE, /* though it may have moved, or have another name */
    EDIT_CHANGED,
    EDIT_ADDED,
    EDIT_REMOVED,
};

/* One function, as each side has it. */
struct source_function {
    const struct outline_function *of[SIDES]; /* NULL where it is absent */
    const char *paths[SIDES];
    enum edit edit;
    bool is_top_level; /* it stands for all of a file that is in no function */
};

struct edits {
    VEC(struct source_function) functions;
    struct edited_side {
        struct sampled_code code;
        struct string_pool paths; /* of the outlines below */
        VEC(struct outlined_file *) files;
        struct string_pool methods; /* of the JVM or .NET, by name */
        VEC(uint32_t) method_functions;
        struct int_map file_by_frame; /* a cache */
    } sides[SIDES];
};

struct edits edits_find(struct profile *const profiles[SIDES]);
void edits_free(struct edits *edits);

/* The index of the function that holds a frame, or PROFILE_NONE. A closure is held by the function around it.
 */
uint32_t edits_function_of(struct edits *edits, enum side side, const struct function *function,
                           const struct profile_frame *frame);

/* The head's version of the function, or else the base's. */
static inline enum side source_function_side(const struct source_function *function)
{
    return function->of[HEAD] ? HEAD : BASE;
}

/* The last two parts of a name in an outline, as in "Range.parse"; or NULL if it has only one. */
const char *source_function_holder(const char *name);

/* The word by which other code refers to it. It is `*length` bytes long. */
const char *source_function_word(const struct source_function *function, size_t *length);

/* A word that an edited function has on one side, and no function on the other. */
struct new_word {
    const struct source_function *function; /* NULL if there is none */
    const char *word;
    size_t length;
};

/* The first that is a module, without its mark, and ends with `ending`; or, with NULL, the first Java class.
 */
struct new_word edits_new_import(const struct edits *edits, enum side side, const char *ending);

/* Whether this side sampled anything in the function's file. */
bool edits_file_is_sampled(const struct edits *edits, const struct source_function *function, enum side side);
