/* One ELF file's call frame information (CFI), and a cache of what it says about each address. */
#pragma once

#include "common/unwind/rule.h"

#include <stddef.h>

struct unwind_module;

/* Returns NULL unless `fd`, which it borrows, is an ELF file. The file is read and never mapped, so
 * that a build which overwrites it cannot raise SIGBUS here. Its CFI is read at the first lookup. */
struct unwind_module *unwind_module_open(int fd);
/* The vDSO of this process, which is that of every other of its word size. NULL if there is none. */
struct unwind_module *unwind_module_open_vdso(void);
/* Stripping moves .debug_frame to a debug file. `find` is called at most once, for the first address that has
 * no other CFI, and returns a descriptor that the module then owns, or -1. */
typedef int debug_frame_finder(int fd, const char *path);
void unwind_module_seek_debug_frame(struct unwind_module *module, debug_frame_finder *find, const char *path);
void unwind_module_free(struct unwind_module *module);

/* The file, for as long as the module lives. */
struct Elf *unwind_module_elf(const struct unwind_module *module);

/* The link-time address of `file_offset`, where an executable mapping of the file starts. */
bool unwind_module_link_addr(const struct unwind_module *module, uint64_t file_offset, uint64_t size_bytes,
                             uint64_t *link_addr);

struct code_segment {
    uint64_t link_addr, size_bytes, file_offset;
};

/* The executable segments, for as long as the module lives. */
const struct code_segment *unwind_module_segments(const struct unwind_module *module, size_t *count);

/* The link-time range that spans the executable segments. */
void unwind_module_code_span(const struct unwind_module *module, uint64_t *start, uint64_t *end);

struct unwind_rule unwind_module_rule(struct unwind_module *module, uint64_t link_addr);

/* Where .eh_frame_hdr's search table is, for libunwind. Addresses are link-time. */
struct search_table {
    uint64_t header_addr, table_addr, entries;
};

bool unwind_module_search_table(struct unwind_module *module, struct search_table *table);

/* The start of the last function with CFI that starts at or before an address, or 0. */
uint64_t unwind_module_function_start(struct unwind_module *module, uint64_t link_addr);

/* Reads a word of .eh_frame or .eh_frame_hdr. Bytes outside them read as 0; false if all are. */
bool unwind_module_read(const struct unwind_module *module, uint64_t link_addr, uint64_t *word);
