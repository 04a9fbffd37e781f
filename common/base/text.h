/* Small operations on strings. None depends on the locale. */
#pragma once

#include "common/base/buffer.h"

#include <stdint.h>
#include <string.h>

static inline bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* Whether `word` is one of the words that spaces separate in `words`. */
bool words_hold(const char *words, const char *word, size_t length);

/* Whether `text` is one of the `count` words, or starts with one of the prefixes. */
bool text_is_any(const char *text, const char *const *words, size_t count);
bool text_starts_with_any(const char *text, const char *const *prefixes, size_t count);

/* What follows the last slash. */
NEVER_NULL const char *path_base_name(const char *path);

/* `path` as it leads from any directory, for the caller to free. NULL gives NULL. */
char *path_absolute(const char *path);

/* The whole text must be a number, in decimal or after "0x" in hex: no sign, nothing infinite. */
MUST_CHECK bool text_to_u64(const char *text, uint64_t *value);
MUST_CHECK bool text_to_double(const char *text, double *value);

/* Appends valid UTF-8: each byte that is not part of a character, and NUL, becomes \xNN. */
void text_append_utf8(struct buffer *out, const char *bytes, size_t size);

/* Appends one word as a POSIX shell would need it typed. */
void text_append_shell_word(struct buffer *out, const char *word);
/* The same for a whole command, for the caller to free. `words` ends with NULL, or is NULL. */
NEVER_NULL char *text_shell_line(char *const *words);

/* Writes 2 * size digits and a NUL. */
void text_from_bytes(char *hex, const void *bytes, size_t size);

/* Insertions, deletions, substitutions and swaps that turn one into the other, ignoring case. */
size_t text_distance(const char *a, const char *b);
