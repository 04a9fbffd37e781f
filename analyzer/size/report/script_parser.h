/* What a reader of a linker script's commands stands on: its words, symbols and expressions. */
#pragma once

#include "analyzer/size/report/linker_file.h"

enum { SCRIPT_WORD_BYTES = 1024 };

/* An expression's value may be unknown without harm, if no region comes to depend on it. */
struct script_value {
    uint64_t number;
    const char *unknown; /* the name that it lacks, or NULL */
};

struct script {
    const struct linker_text *first;
    struct memory_regions *regions;
    struct string_pool names, texts;
    VEC(struct script_value) values; /* of the names */
    size_t linked_count;             /* the first names are the program's symbols, whose values are final */
    struct string_pool region_names; /* aliases too */
    VEC(uint32_t) region_numbers;    /* of those, from 1 */
    unsigned include_count;
    const char *missing_include; /* the first */
    struct error *err;
};

struct script_parser {
    struct script *script;
    const char *path, *text, *at;
    char word[SCRIPT_WORD_BYTES]; /* the current token; empty at the end */
    const char *word_at;
    unsigned depth;
    bool failed;
};

void script_advance(struct script_parser *p);

/* Reads the current word again: a file's or a region's name may hold what elsewhere is an operator. */
void script_reread_up_to(struct script_parser *p, const char *stops);

/* Both step over the word if it is the current one. Otherwise the second sets `failed`. */
bool script_accept(struct script_parser *p, const char *word);
void script_expect(struct script_parser *p, const char *word);

/* NULL if it is not defined. */
const struct script_value *script_find_symbol(const struct script *script, const char *name);
void script_define(struct script *script, const char *name, struct script_value value);

/* Counted from 1; 0 if no region has this name or alias. */
uint32_t script_find_region(const struct script *script, const char *name);

/* How tightly the word binds, or 0 if it is no operator; and in `result` what it makes of its operands. */
unsigned script_operator(const char *word, uint64_t a, uint64_t b, uint64_t *result);

struct script_value script_expression(struct script_parser *p);
