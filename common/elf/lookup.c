/* Finds things in an open ELF file: sections by name, and bytes by address. */
#include "common/base/text.h"
#include "common/elf/file.h"

const struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
    const struct elf_info *info = elf_file_info(file);
    for (size_t i = 1; i < info->section_count; i++)
        if (text_equal(info->sections[i].name, name))
            return &info->sections[i];
    return NULL;
}

const struct elf_section *elf_file_section_of_type(const struct elf_file *file, uint32_t type)
{
    const struct elf_info *info = elf_file_info(file);
    for (size_t i = 1; i < info->section_count; i++)
        if (info->sections[i].header.sh_type == type)
            return &info->sections[i];
    return NULL;
}

const GElf_Phdr *elf_file_segment_of_type(const struct elf_file *file, uint32_t type)
{
    const struct elf_info *info = elf_file_info(file);
    for (size_t i = 0; i < info->segment_count; i++)
        if (info->segments[i].p_type == type)
            return &info->segments[i];
    return NULL;
}

const uint8_t *elf_file_bytes_at(const struct elf_file *file, uint64_t link_addr, size_t *available_bytes)
{
    const struct elf_info *info = elf_file_info(file);
    for (size_t i = 0; i < info->segment_count; i++) {
        const GElf_Phdr *segment = &info->segments[i];
        uint64_t into = link_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && into < segment->p_filesz) {
            *available_bytes = segment->p_filesz - into;
            return info->bytes + segment->p_offset + into;
        }
    }
    *available_bytes = 0;
    return NULL;
}
