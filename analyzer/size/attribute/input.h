/* A file whose size is to be explained: one ELF file, or an archive of them. */
#pragma once

#include "analyzer/size/attribute/placement.h"
#include "common/base/file.h"
#include "common/elf/debug_file.h"
#include "common/elf/symbols.h"

struct memory_regions;

struct size_member {
    const struct elf_file *elf;
    char *name;
    uint64_t offset, size_bytes; /* in the input */
    uint64_t first_section;      /* how many sections the members before it have */
};

struct archive_part {
    const char *label;
    uint64_t offset, size_bytes;
};

struct size_input {
    const char *path;
    const uint8_t *bytes;
    uint64_t size_bytes;
    bool is_linked; /* not an object or an archive */
    bool is_exact;  /* without the habits of bloaty that misplace bytes; set before it is opened */
    VEC(struct size_member) members;
    struct placement placement;
    const struct memory_regions *regions;   /* of its linker script, or NULL */
    VEC(struct archive_part) archive_parts; /* all of an archive that is not ELF */
    const struct elf_file *debug;           /* the separate file of symbols and DWARF, or NULL */
    bool debug_is_settled;                  /* no more searching for it */
    struct debug_search search;             /* which names the debug files that could not be used */
    struct file_view view;
    VEC(struct elf_file *) owned;
};

/* Both fill a zeroed input, which borrows their argument and is closed whatever the result. */
MUST_CHECK bool size_input_open(struct size_input *input, const char *path, struct error *err);
MUST_CHECK bool size_input_borrow(struct size_input *input, const struct elf_file *file, struct error *err);
void size_input_close(struct size_input *input);

/* The input's debug file, searched for on first use; or NULL. */
const struct elf_file *size_input_debug_file(struct size_input *input);

/* For a linked input: itself if it has .symtab, or else its debug file if there is one. */
const struct elf_file *size_input_named_file(struct size_input *input);

/* Sections of objects all start at 0, so each is given this many bits of addresses of its own. */
enum { OBJECT_SECTION_BITS = 40 };

/* The address, in the input as a whole, of `address` in a member's section. 0 if it can have none. */
static inline uint64_t size_input_address(const struct size_input *input, const struct size_member *member,
                                          uint64_t section, uint64_t address)
{
    if (input->is_linked && !input->placement.shifts)
        return address;
    bool exists = section < elf_file_info(member->elf)->section_count;
    if (input->is_linked)
        return address + (exists ? input->placement.shifts[section] : 0);
    return exists && address >> OBJECT_SECTION_BITS == 0
               ? (member->first_section + section) << OBJECT_SECTION_BITS | address
               : 0;
}

/* As in the header of its first member. */
unsigned size_input_machine(const struct size_input *input);

/* Whether it is linked, for ARM, AArch64 or RISC-V. */
bool size_input_is_risc(const struct size_input *input);

/* Fills in `members` and `archive_parts`; for size_input_open. */
MUST_CHECK bool archive_read(struct size_input *input, struct error *err);
MUST_CHECK bool size_input_add_member(struct size_input *input, const struct elf_file *elf, const char *name,
                                      struct error *err);
