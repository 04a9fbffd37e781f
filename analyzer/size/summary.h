/* Every byte of an ELF file by section and symbol, for reports other than `assay size`. */
#pragma once

#include "common/base/map.h"
#include "common/elf/file.h"

struct size_entry {
    const char *section; /* ".text"; in brackets for headers and padding */
    const char *symbol;  /* by name_stable; in brackets for bytes that no symbol owns */
    uint64_t vm_bytes, file_bytes;
};

/* The entries add up to the whole file, and come by section, then symbol. It owns their strings. */
struct size_summary {
    VEC(struct size_entry) entries;
    struct string_pool names;
};

/* Fills a zeroed summary, which the caller frees whatever the result. A stripped file takes its
 * symbols from a separate debug file, if one is found. */
MUST_CHECK bool size_summary_read(struct size_summary *summary, const struct elf_file *file,
                                  struct error *err);
void size_summary_free(struct size_summary *summary);
