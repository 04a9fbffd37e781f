/* Walks .eh_frame and .eh_frame_hdr, as the Linux Standard Base lays them out. */
#include "analyzer/dwarf/frames.h"

#include "common/base/map.h"

#include <dwarf.h>

enum { FORMAT_MASK = 0x07, ORIGIN_MASK = 0x70 };

static uint64_t read_pointer(const struct frame_section *section, struct cursor *c, uint64_t encoding)
{
    if (encoding == DW_EH_PE_omit)
        return 0;
    uint64_t here = section->address + (uint64_t)(c->at - section->bytes.at);
    uint64_t format = encoding & FORMAT_MASK;
    uint64_t value = 0;
    if (format == DW_EH_PE_uleb128) {
        value = cursor_leb(c, encoding & DW_EH_PE_signed);
    } else if (format <= DW_EH_PE_udata8) {
        unsigned size = format == DW_EH_PE_absptr ? section->address_bytes : 1U << (format - 1);
        value = cursor_number(c, size);
        value = encoding & DW_EH_PE_signed ? sign_extended(value, 8 * size) : value;
    } else {
        cursor_fail(c);
    }
    uint64_t origin = encoding & ORIGIN_MASK;
    return value + (origin == DW_EH_PE_pcrel ? here : origin == DW_EH_PE_datarel ? section->address : 0);
}

/* Reads a CIE as far as the encoding of the addresses in its FDEs. */
static uint64_t read_encoding(const struct frame_section *section, struct cursor *c)
{
    uint64_t version = cursor_number(c, 1);
    const char *augmentation = cursor_string(c);
    if (*augmentation != 'z')
        return DW_EH_PE_absptr;
    cursor_skip(c, version >= 4 ? 2 : 0); /* the sizes of an address and a segment */
    cursor_uleb(c);                       /* the alignment of code */
    cursor_uleb(c);                       /* and of data */
    if (version == 1)                     /* the return address's register */
        cursor_skip(c, 1);
    else
        cursor_uleb(c);
    cursor_uleb(c); /* the size of what follows */
    for (; *augmentation && *augmentation != 'R'; augmentation++) {
        if (*augmentation == 'L')
            cursor_skip(c, 1);
        else if (*augmentation == 'P')
            read_pointer(section, c, cursor_number(c, 1));
    }
    return *augmentation ? cursor_number(c, 1) : DW_EH_PE_absptr;
}

bool frames_visit_descriptions(const struct frame_section *section)
{
    struct int_map encodings = {0}; /* by the offset of each CIE */
    struct cursor rest = section->bytes;
    bool whole = true;
    while (cursor_left(&rest)) {
        const uint8_t *start = rest.at;
        uint8_t offset_bytes;
        struct cursor entry = cursor_unit(&rest, &offset_bytes);
        if (!cursor_left(&entry))
            continue;
        uint64_t here = (uint64_t)(entry.at - section->bytes.at);
        uint64_t back = cursor_number(&entry, 4);
        const uint64_t *encoding = int_map_find(&encodings, here - back);
        if (back == 0) {
            *int_map_slot(&encodings, (uint64_t)(start - section->bytes.at)) = read_encoding(section, &entry);
        } else if (encoding) {
            uint64_t address = read_pointer(section, &entry, *encoding);
            uint64_t code_bytes = read_pointer(section, &entry, *encoding & FORMAT_MASK);
            section->visit(section->context,
                           &(struct frame_entry){address, code_bytes, start, (size_t)(rest.at - start)});
        }
        whole &= !entry.failed;
    }
    int_map_free(&encodings);
    return whole && !rest.failed;
}

bool frames_visit_index(const struct frame_section *section)
{
    struct cursor c = section->bytes;
    /* A linker that could not sort the table leaves the section zeroed. */
    if (!cursor_left(&c) || cursor_number(&c, 1) != 1)
        return true;
    uint64_t frames_encoding = cursor_number(&c, 1);
    uint64_t count_encoding = cursor_number(&c, 1);
    uint64_t pair_encoding = cursor_number(&c, 1);
    read_pointer(section, &c, frames_encoding);
    uint64_t count = pair_encoding == DW_EH_PE_omit ? 0 : read_pointer(section, &c, count_encoding);
    for (; count && !c.failed; count--) {
        const uint8_t *start = c.at;
        uint64_t address = read_pointer(section, &c, pair_encoding);
        read_pointer(section, &c, pair_encoding);
        section->visit(section->context, &(struct frame_entry){address, 0, start, (size_t)(c.at - start)});
    }
    return !c.failed;
}

static struct frame_section loaded_at(const struct elf_file *file, uint64_t address)
{
    const struct elf_info *info = elf_file_info(file);
    size_t size;
    const uint8_t *bytes = elf_file_bytes_at(file, address, &size);
    struct frame_section section = {cursor_over(bytes, size), address, info->is_64_bit ? 8 : 4};
    section.bytes.big_endian = info->big_endian;
    return section;
}

struct frame_section frames_of_file(const struct elf_file *file)
{
    const struct elf_section *named = elf_file_section(file, ".eh_frame");
    const GElf_Phdr *segment = elf_file_segment_of_type(file, PT_GNU_EH_FRAME);
    if (named || !segment)
        return (struct frame_section){section_cursor(file, named), named ? named->header.sh_addr : 0,
                                      elf_file_info(file)->is_64_bit ? 8 : 4};
    struct frame_section index = loaded_at(file, segment->p_vaddr);
    struct cursor c = cursor_from(index.bytes, 1);
    uint64_t encoding = cursor_number(&c, 1);
    cursor_skip(&c, 2);
    struct frame_section frames = loaded_at(file, read_pointer(&index, &c, encoding));
    /* Only an empty entry marks its end. */
    struct cursor rest = frames.bytes, entry;
    uint8_t offset_bytes;
    do
        entry = cursor_unit(&rest, &offset_bytes);
    while (cursor_left(&entry));
    frames.bytes.end = rest.at;
    return frames;
}
