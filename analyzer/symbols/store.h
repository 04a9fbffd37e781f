/* The symbol store, as the rest of this folder sees it. */
#pragma once

#include "analyzer/symbols/facts.h"
#include "common/wire/writer.h"

/* One object of one recording, which all of its runs share. */
struct known_object;

NEVER_NULL struct known_object *store_object(struct symbols *symbols, const struct run *run,
                                             const struct object *object);

/* The same pointer for one build of an object, whichever recording has it. */
const void *known_build(const struct known_object *known);

/* Strings that live as long as the store. */
struct string_pool *store_strings(struct symbols *symbols);

/* The names of a function for display and for comparison. `object` is the base name of its file. */
struct code_function store_name(struct symbols *symbols, const struct symbol *symbol, const char *object);

/* Sets `*calls` to the place's first call, valid until the next lookup. If the place is neither sealed
 * nor in a file, nothing is known of it, and known_missing says why. */
struct place known_place(struct known_object *known, uint64_t link_addr, const struct source_call **calls);

/* NULL if the function is neither sealed nor in a file. */
const struct listing *known_listing(struct known_object *known, const struct symbol *function);

/* The function table, still mangled; NULL if it is neither sealed nor in a file. */
const symbol_list *known_functions(struct known_object *known);

/* Why the object's file was needed and could not be used; otherwise NULL. */
const char *known_missing(const struct known_object *known);

/* Appends each known_missing. The list owns the copies. */
void store_list_missing(const struct symbols *symbols, string_list *reasons);

/* Writes sealed records for all that was read from files. */
void store_seal(const struct symbols *symbols, struct wire_writer *out);

/* Whether store_seal would write anything. */
bool store_has_unsealed(const struct symbols *symbols);
