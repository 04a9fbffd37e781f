/* What is known of one object's code, in the form that sealing stores. Sealed records and ELF files both
 * fill it, which is why a sealed recording gives the same reports. Strings belong to the store's pool. */
#pragma once

#include "analyzer/symbols/symbols.h"
#include "common/base/buffer.h"

typedef VEC(struct symbol) symbol_list;

/* A position in the source of a function. */
struct source_call {
    const char *name; /* mangled; NULL for the function that holds the address, which its symbol names */
    const char *file; /* or NULL */
    uint32_t line;
    struct definition definition; /* of the function */
};
typedef VEC(struct source_call) call_list;

/* What one address means. */
struct place {
    uint64_t link_addr;
    struct symbol function;          /* of size 0 if none holds it */
    uint32_t first_call, call_count; /* in `calls`, outermost first; none without debug information */
};

/* The code from `link_addr` up to the next row comes from this line. */
struct listing_line {
    uint64_t link_addr;
    const char *file, *text; /* either may be NULL */
    uint32_t line;
};
typedef VEC(struct listing_line) line_list;

enum source_state { SOURCE_READ, SOURCE_MISSING, SOURCE_NEWER, SOURCE_STATES };

struct source_file {
    const char *path;
    enum source_state state;
    uint32_t crc; /* of its contents, unless it was missing */
};

/* One function's bytes, and all that annotating them takes. That of a script has only its lines. */
struct listing {
    const char *name;            /* as in struct symbol */
    uint64_t link_addr, machine; /* EM_X86_64... */
    struct buffer bytes;
    line_list lines;
    symbol_list targets; /* the functions that it calls directly, by address */
    VEC(struct source_file) sources;
};

/* Each part has a type of sealed record. */
enum code_part { PART_SUMMARY, PART_FUNCTIONS, PART_PLACES, PART_LISTINGS, CODE_PARTS };

typedef VEC(const char *) problem_list;

struct object_code {
    struct code_summary summary;
    const char *compiler;
    symbol_list functions; /* by address, without overlaps */
    VEC(struct place) places;
    call_list calls;
    problem_list problems; /* a sentence for each debug file that was wanted; sealed with the places */
    VEC(struct listing *) listings;
};

/* The function of a sorted list that holds `link_addr`, or NULL. */
const struct symbol *symbol_list_find(const symbol_list *functions, uint64_t link_addr);

/* A qsort comparison: by address, then the larger first, then by name. */
int symbol_order(const void *a, const void *b);

/* Takes out all that tells of the functions that `unwanted` picks by their mangled names, which may be
 * NULL. Returns whether there were any. */
typedef bool name_test(void *context, const char *name);
bool object_code_remove(struct object_code *code, name_test *unwanted, void *context);

void listing_free(struct listing *listing);
void object_code_free(struct object_code *code);
