/* The symbol store, as profiles and sealing see it. */
#pragma once

#include "analyzer/symbols/naming.h"
#include "analyzer/symbols/source.h"
#include "common/wire/writer.h"

/* One object of one recording, which all of its runs share. */
struct object_symbols;

NEVER_NULL struct object_symbols *store_object(struct symbols *symbols, const struct run *run,
                                               const struct object *object);

/* The same pointer for one build of an object, whichever recording has it. */
const void *object_build(const struct object_symbols *entry);

/* Strings that live as long as the store. */
struct string_pool *store_strings(struct symbols *symbols);

/* Sets `*calls` to the place's first call, valid until the next lookup. If the place is neither sealed
 * nor in a file, nothing is known of it, and object_missing says why. */
struct place object_place(struct object_symbols *entry, uint64_t link_addr, const struct source_call **calls);

/* NULL if the function is neither sealed nor in a file. */
const struct listing *object_listing(struct object_symbols *entry, const struct symbol *function);

/* The source of an interpreted or JIT function, if it was sealed with the run or has been read; otherwise
 * NULL. */
const struct listing *store_script(struct symbols *symbols, const struct run *run,
                                   const struct function *function);

/* Reads it, with the lines that were sampled. It must have a file. */
NEVER_NULL const struct listing *store_read_script(struct symbols *symbols, const struct run *run,
                                                   const struct function *function,
                                                   const line_numbers *sampled);

/* The function table, still mangled; NULL if it is neither sealed nor in a file. */
const symbol_list *object_functions(struct object_symbols *entry);

/* The object's file and its debug file, if they have been opened; otherwise NULL. */
struct elf_file;
const struct elf_file *object_open_file(const struct object_symbols *entry, const struct elf_file **debug);

/* Why the object's file was needed and could not be used; otherwise NULL. */
const char *object_missing(const struct object_symbols *entry);

/* A sentence for each debug file that its places were wanted from, and that could not be used. */
NEVER_NULL const problem_list *object_problems(const struct object_symbols *entry);

/* Appends each object_missing and each new problem, worded to follow "without". The list owns the copies. */
void store_list_missing(const struct symbols *symbols, string_list *reasons);

/* Writes sealed records for all that was read from files. */
void store_seal(const struct symbols *symbols, struct wire_writer *out);

/* Whether store_seal would write anything. */
bool store_has_unsealed(const struct symbols *symbols);
