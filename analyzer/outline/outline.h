/* The outline of a source file or a class path entry: its functions, each with a digest of its code. Two
 * outlines tell which functions were edited or renamed, without holding the code itself. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/map.h"

/* Among a function's words, a module that it imports has this before its name. */
#define IMPORT_MARK '+'

/* Two functions are the same code if `shape` and `words` are equal; comments and layout do not count. */
struct outline_function {
    const char *name; /* within its classes: "Registry._sort". Empty for the code outside all functions. */
    const char *file; /* a class's source from the root package, or an assembly; empty in a source file */
    uint32_t first_line, last_line; /* 0 if unknown */
    uint64_t shape;    /* a hash of the code, in which each name is replaced by its place in `words` */
    const char *words; /* the names that the code uses, once each and in order, with spaces between */
};

/* A zeroed one is empty. In a source file, a function comes before those that are nested in it. */
struct outline {
    VEC(struct outline_function) functions;
    struct string_pool texts;
};

void outline_free(struct outline *outline);

/* The innermost definition that holds the line, or NULL. */
const struct outline_function *outline_at_line(const struct outline *outline, uint32_t line);

/* Collects the shape and words of one function. A zeroed one is ready. */
struct digest {
    uint64_t shape;
    struct string_pool words;
};

void digest_bytes(struct digest *digest, const void *bytes, size_t size);
void digest_word(struct digest *digest, const char *word, size_t size);

/* Adds a copy of the definition, with the digest's shape and words, and frees the digest. */
void outline_add(struct outline *outline, struct outline_function function, struct digest *digest);

/* The methods of compiled code, by name: all of one name add to one digest. A zeroed one is empty. */
struct method {
    struct digest digest;
    uint32_t first_line, last_line;
};

struct method_set {
    struct string_pool names;
    VEC(struct method) all;
};

/* Valid until the next call. */
struct method *method_set_add(struct method_set *methods, const char *name, size_t size);

/* Adds each method, with `prefix` before its name, unless `outline` is NULL; and frees the set. */
void outline_add_methods(struct outline *outline, struct method_set *methods, const char *prefix,
                         const char *file);

/* The stored form: a line for each definition, with tabs between its members. */
void outline_write(const struct outline *outline, struct buffer *text);
/* Takes untrusted text, which it overwrites, and skips the lines that are malformed. */
void outline_read(struct outline *outline, char *text);
