/* The bounds of functions, from .eh_frame, which stripping leaves in. */
#include "analyzer/symbols/functions.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

struct frame_reader {
    const struct elf_file *file;
    const struct elf_info *info;
    const struct elf_section *section;
    struct int_map encoding_of_cie; /* by offset */
};

/* The width of a pointer in this encoding; 0 for those that vary, which no compiler uses here. */
static size_t encoded_bytes(const struct frame_reader *reader, unsigned encoding)
{
    static const size_t widths[8] = {[DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8};
    if ((encoding & 7) == DW_EH_PE_absptr)
        return reader->info->is_64_bit ? 8 : 4;
    return widths[encoding & 7];
}

static unsigned address_encoding(const struct frame_reader *reader, const Dwarf_CIE *cie)
{
    if (cie->augmentation[0] != 'z')
        return DW_EH_PE_absptr;
    size_t at = 0;
    for (const char *letter = cie->augmentation + 1; *letter && at < cie->augmentation_data_size; letter++) {
        if (*letter == 'R')
            return cie->augmentation_data[at];
        if (*letter == 'P')
            at += encoded_bytes(reader, cie->augmentation_data[at]);
        at += *letter == 'P' || *letter == 'L';
    }
    return DW_EH_PE_absptr;
}

static uint64_t read_number(const struct frame_reader *reader, const uint8_t *bytes, size_t width,
                            bool is_signed)
{
    uint64_t value = 0, sign = UINT64_C(1) << (8 * width - 1);
    for (size_t i = 0; i < width; i++)
        value = value << 8 | bytes[reader->info->big_endian ? i : width - 1 - i];
    return is_signed ? (value ^ sign) - sign : value;
}

static void add_entry(const struct frame_reader *reader, const Dwarf_FDE *fde, symbol_list *bounds)
{
    const uint64_t *encoding = int_map_find(&reader->encoding_of_cie, fde->CIE_pointer);
    size_t width = encoding ? encoded_bytes(reader, (unsigned)*encoding) : 0;
    if (!width || fde->end - fde->start < (ptrdiff_t)(2 * width))
        return;
    uint64_t start = read_number(reader, fde->start, width, *encoding & DW_EH_PE_signed);
    if ((*encoding & 0x70) == DW_EH_PE_pcrel)
        start += reader->section->header.sh_addr + (uint64_t)(fde->start - reader->section->bytes);
    size_t available;
    uint64_t size_bytes = read_number(reader, fde->start + width, width, false);
    if (start && elf_file_bytes_at(reader->file, start, &available) && size_bytes <= available)
        VEC_PUSH(bounds, {NULL, start, size_bytes});
}

void functions_from_unwind_entries(const struct elf_file *file, symbol_list *bounds)
{
    struct frame_reader reader = {file, elf_file_info(file), elf_file_section(file, ".eh_frame")};
    if (!reader.section || !reader.section->bytes)
        return;
    Elf_Data data = {.d_buf = (void *)reader.section->bytes, .d_size = reader.section->header.sh_size};
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0, next = 0;; offset = next) {
        /* After an error, `next` has moved on if the rest can still be read. */
        int result = dwarf_next_cfi(reader.info->header.e_ident, &data, true, offset, &next, &entry);
        if (result > 0 || next <= offset)
            break;
        if (result == 0 && dwarf_cfi_cie_p(&entry))
            *int_map_slot(&reader.encoding_of_cie, offset) = address_encoding(&reader, &entry.cie);
        else if (result == 0)
            add_entry(&reader, &entry.fde, bounds);
    }
    int_map_free(&reader.encoding_of_cie);
}
