/* An object's ELF file, with its debug file: what they say as they are on disk. */
#pragma once

#include "analyzer/symbols/binary_finder.h"
#include "analyzer/symbols/code.h"

struct binary;

/* Returns NULL unless it finds the very file that was recorded. It borrows `object`, and every name goes into
 * `strings`. */
struct binary *binary_open(struct binary_finder *finder, const struct object *object,
                           struct string_pool *strings, struct error *err);
void binary_close(struct binary *binary);

/* `debug` is set to NULL unless one has been needed and found. */
const struct elf_file *binary_file(const struct binary *binary, const struct elf_file **debug);

void binary_summarize(struct binary *binary, struct code_summary *summary);

/* By address, without overlaps. The list stays the binary's. */
const symbol_list *binary_functions(struct binary *binary);

/* A sentence for each debug file that was needed so far, and could not be used. */
NEVER_NULL const string_list *binary_problems(const struct binary *binary);

/* NULL if the file does not say. */
const char *binary_compiler(struct binary *binary);

/* Appends where `link_addr` is in the source, outermost call first; nothing if that is not known. */
void binary_calls(struct binary *binary, uint64_t link_addr, call_list *calls);

/* For the caller to free. It has no bytes if the file has none for the function. */
NEVER_NULL struct listing *binary_listing(struct binary *binary, const struct symbol *function);
