/* A program's output as the readers of harnesses see it: lines of words, and the JSON among them. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/vec.h"

#include <jansson.h>

/* Of a file of results. */
enum { SOURCE_MOST_BYTES = 256 << 20 };

struct source_document {
    json_t *json; /* NULL if it is broken at `end` */
    size_t begin, end;
    bool is_cut; /* it is broken because the text ends */
};

struct source {
    struct buffer text; /* as long as the output; colours, a byte order mark and NULs have become spaces */
    VEC(struct source_document) documents;
    bool has_documents; /* they are parsed when first asked for */
};

struct source source_of(const char *bytes, size_t size);
void source_free(struct source *source);

bool source_holds(const struct source *source, const char *text);

/* The number of the line that holds a byte, from 1. */
size_t source_line_number(const struct source *source, size_t offset);

/* Finds the JSON values that start a line, unless the text lacks `key`, which has its quotes. Fails if a
 * value that has the key is broken. */
MUST_CHECK bool source_parse_json(struct source *source, const char *key, struct error *err);

/* Members of a JSON object: NULL, or NaN, if absent or of another type. */
const char *json_text_at(const json_t *object, const char *key);
double json_number_at(const json_t *object, const char *key);

/* Set `source` and leave the rest zeroed. */
struct line {
    const struct source *source;
    size_t number, begin, end; /* `end` is the offset after its newline */
    const char *text;          /* without white space at either end */
    string_list words;
    struct buffer whole, split;
};

/* Moves to the next line that is not blank. */
bool line_next(struct line *line);
void line_free(struct line *line);

/* Word `index`, or "" if there is none. */
const char *line_word(const struct line *line, size_t index);
/* The index of the first word that is `word`, or the number of words. */
size_t line_find(const struct line *line, const char *word);
/* The text before word `index`, for the caller to free. */
NEVER_NULL char *line_before(const struct line *line, size_t index);
/* The text from word `index` on. */
const char *line_from(const struct line *line, size_t index);
