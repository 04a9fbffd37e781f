/* An ELF file of any class, byte order and machine, mapped and checked.
 * Once it is open, every section and segment is known to lie inside the file.
 * Pointers that these functions return live as long as the file. */
#pragma once

#include "common/base/error.h"

#include <gelf.h>
#include <stdint.h>

struct elf_file;

struct elf_section {
    const char *name;
    GElf_Shdr header;
    const uint8_t *bytes; /* header.sh_size of them, as stored; NULL if it takes no room in the file */
};

struct elf_info {
    const char *path;
    const uint8_t *bytes; /* the whole file */
    size_t size_bytes;
    GElf_Ehdr header; /* e_machine, e_type, e_entry */
    bool is_64_bit, big_endian;
    const char *build_id;               /* in hex, or NULL */
    uint64_t text_bytes;                /* of the executable sections, or segments if it has no sections */
    const struct elf_section *sections; /* by index, so the first is the null section */
    size_t section_count;
    const GElf_Phdr *segments;
    size_t segment_count;
};

/* Each returns NULL, with the file and the part at fault in `err`, if it is cut, damaged or not ELF. */
struct elf_file *elf_file_open(const char *path, struct error *err);
/* `path` names it in messages and in the search for debug files. The caller may close `fd` at once. */
struct elf_file *elf_file_open_fd(int fd, const char *path, struct error *err);
/* Borrows `bytes`, such as the vDSO or an archive's member. */
struct elf_file *elf_file_open_memory(const void *bytes, size_t size, const char *path, struct error *err);
/* Takes `bytes` over, which are from malloc, whatever the result. */
struct elf_file *elf_file_adopt_memory(void *bytes, size_t size, const char *path, struct error *err);
void elf_file_close(struct elf_file *file);

const struct elf_info *elf_file_info(const struct elf_file *file);

/* libelf's handle. It stays the file's. */
Elf *elf_file_handle(const struct elf_file *file);

/* The first section or segment of that name or type, or NULL. */
const struct elf_section *elf_file_section(const struct elf_file *file, const char *name);
const struct elf_section *elf_file_section_of_type(const struct elf_file *file, uint32_t type);
const GElf_Phdr *elf_file_segment_of_type(const struct elf_file *file, uint32_t type);

/* The bytes loaded at `link_addr`, and how many follow in the same segment. NULL if none are. */
const uint8_t *elf_file_bytes_at(const struct elf_file *file, uint64_t link_addr, size_t *available_bytes);
