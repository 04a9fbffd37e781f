/* The DWARF sections of an ELF file, decompressed where they must be. */
#pragma once

#include "common/base/cursor.h"
#include "common/elf/file.h"

enum debug_section {
    DEBUG_INFO,
    DEBUG_TYPES,
    DEBUG_ABBREV,
    DEBUG_STR,
    DEBUG_LINE_STR,
    DEBUG_STR_OFFSETS,
    DEBUG_ADDR,
    DEBUG_ARANGES,
    DEBUG_RANGES,
    DEBUG_RNGLISTS,
    DEBUG_LOC,
    DEBUG_LINE,
    DEBUG_PUBNAMES,
    DEBUG_PUBTYPES,
    DEBUG_CU_INDEX,
    DEBUG_SECTION_COUNT
};

/* Each spares the work of decompressing and decoding what only the other needs. */
enum debug_purpose {
    DEBUG_FOR_SIZES, /* where things are, in memory and in the file */
    DEBUG_FOR_SOURCE /* what code is called, and where it was written */
};

struct debug_sections {
    const char *path;
    enum debug_purpose purpose;
    struct cursor shared_strings;             /* .debug_str of the supplementary file */
    struct cursor bytes[DEBUG_SECTION_COUNT]; /* empty for one that is missing */
    void *decompressed[DEBUG_SECTION_COUNT];  /* NULL where `bytes` points into the file */
    uint64_t total_bytes;
};

bool debug_sections_present(const struct elf_file *file);

/* Fills a zeroed struct, which borrows `file` and which the caller frees whatever the result.
 * With `split`, it takes the sections whose names end in .dwo, if there are any. */
MUST_CHECK bool debug_sections_read(struct debug_sections *sections, const struct elf_file *file,
                                    enum debug_purpose purpose, bool split, struct error *err);
void debug_sections_free(struct debug_sections *sections);

/* Reports damage in a section, and yields false. */
MUST_CHECK bool debug_sections_damaged(const struct debug_sections *sections, enum debug_section which,
                                       struct error *err);

/* A cursor over a section as it is stored. */
struct cursor section_cursor(const struct elf_file *file, const struct elf_section *section);
