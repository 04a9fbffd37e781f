/* Finds and decompresses DWARF sections. libelf cannot do the latter: zstd came with 0.189. */
#include "analyzer/dwarf/sections.h"

#include "common/base/text.h"

#include <stdio.h>
#include <zlib.h>
#include <zstd.h>

enum { COMPRESSED_ZLIB = 1, COMPRESSED_ZSTD = 2 };

/* Real DWARF shrinks to a third or a tenth. */
enum { EXPANSION_LIMIT = 100, EXPANSION_SLACK_BYTES = 16 << 20 };

static const char *const names[DEBUG_SECTION_COUNT] = {
    [DEBUG_INFO] = "info",         [DEBUG_TYPES] = "types",       [DEBUG_ABBREV] = "abbrev",
    [DEBUG_STR] = "str",           [DEBUG_LINE_STR] = "line_str", [DEBUG_STR_OFFSETS] = "str_offsets",
    [DEBUG_ADDR] = "addr",         [DEBUG_ARANGES] = "aranges",   [DEBUG_RANGES] = "ranges",
    [DEBUG_RNGLISTS] = "rnglists", [DEBUG_LOC] = "loc",           [DEBUG_LINE] = "line",
    [DEBUG_PUBNAMES] = "pubnames", [DEBUG_PUBTYPES] = "pubtypes", [DEBUG_CU_INDEX] = "cu_index",
};

struct cursor section_cursor(const struct elf_file *file, const struct elf_section *section)
{
    const struct elf_info *info = elf_file_info(file);
    const uint8_t *start = section && section->bytes ? section->bytes : info->bytes;
    return (struct cursor){start, start + (section && section->bytes ? section->header.sh_size : 0),
                           info->big_endian};
}

/* Of several with one name, the last: in a .dwo file, GCC gives each type unit a section before that. */
static const struct elf_section *find(const struct elf_file *file, enum debug_section which, bool split)
{
    char wanted[32];
    snprintf(wanted, sizeof wanted, "debug_%s%s", names[which],
             split && which != DEBUG_CU_INDEX ? ".dwo" : "");
    const struct elf_info *info = elf_file_info(file);
    for (size_t i = info->section_count; i-- > 1;) {
        const struct elf_section *section = &info->sections[i];
        const char *name = section->name;
        if (name[0] == '.' && text_equal(name + (name[1] == 'z' ? 2 : 1), wanted) && section->bytes &&
            section->header.sh_size)
            return section;
    }
    return NULL;
}

static bool is_needed(enum debug_section which, enum debug_purpose purpose, bool split)
{
    switch (which) {
    case DEBUG_ARANGES:
    case DEBUG_LOC:
    case DEBUG_PUBNAMES:
    case DEBUG_PUBTYPES:
        return purpose == DEBUG_FOR_SIZES && !split;
    case DEBUG_TYPES:
    case DEBUG_LINE:
        return !split;
    default:
        return true;
    }
}

bool debug_sections_present(const struct elf_file *file)
{
    return find(file, DEBUG_INFO, false) != NULL;
}

bool debug_sections_damaged(const struct debug_sections *sections, enum debug_section which,
                            struct error *err)
{
    return fail(err, "%s is damaged in .debug_%s", sections->path, names[which]);
}

static bool expand(uint64_t method, struct cursor packed, void *bytes, uint64_t size)
{
    if (method == COMPRESSED_ZSTD)
        return ZSTD_decompress(bytes, size, packed.at, cursor_left(&packed)) == size;
    uLongf written = size;
    return method == COMPRESSED_ZLIB &&
           uncompress(bytes, &written, packed.at, cursor_left(&packed)) == Z_OK && written == size;
}

static bool decompress(struct debug_sections *sections, enum debug_section which, const struct elf_file *file,
                       const struct elf_section *section, struct error *err)
{
    struct cursor packed = section_cursor(file, section);
    uint64_t method = COMPRESSED_ZLIB;
    uint64_t size;
    if (section->header.sh_flags & SHF_COMPRESSED) {
        unsigned word = elf_file_info(file)->is_64_bit ? 8 : 4;
        method = cursor_number(&packed, 4);
        cursor_skip(&packed, word - 4);
        size = cursor_number(&packed, word);
        cursor_skip(&packed, word);
    } else {
        packed.big_endian = true;
        cursor_skip(&packed, strlen("ZLIB"));
        size = cursor_number(&packed, 8);
    }
    if (size > EXPANSION_LIMIT * section->header.sh_size + EXPANSION_SLACK_BYTES)
        return fail(err, "%s is damaged: %s claims to grow more than %d times when decompressed",
                    sections->path, section->name, EXPANSION_LIMIT);
    uint8_t *bytes = sections->decompressed[which] = xrealloc(NULL, size + 1, 1);
    sections->bytes[which].at = bytes;
    sections->bytes[which].end = bytes + size;
    return expand(method, packed, bytes, size) ||
           fail(err, "%s is damaged: %s does not decompress", sections->path, section->name);
}

bool debug_sections_read(struct debug_sections *sections, const struct elf_file *file,
                         enum debug_purpose purpose, bool split, struct error *err)
{
    sections->path = elf_file_info(file)->path;
    sections->purpose = purpose;
    bool suffixed = split && find(file, DEBUG_INFO, true);
    for (enum debug_section which = 0; which < DEBUG_SECTION_COUNT; which++) {
        const struct elf_section *section =
            is_needed(which, purpose, split) ? find(file, which, suffixed) : NULL;
        struct cursor *bytes = &sections->bytes[which];
        *bytes = section_cursor(file, section);
        if (section &&
            ((section->header.sh_flags & SHF_COMPRESSED) || text_starts_with(section->name, ".z")) &&
            !decompress(sections, which, file, section, err))
            return false;
        /* With this, any offset into a table of strings gives a string that ends. */
        if ((which == DEBUG_STR || which == DEBUG_LINE_STR) && cursor_left(bytes) && bytes->end[-1] != '\0')
            return debug_sections_damaged(sections, which, err);
        sections->total_bytes += cursor_left(bytes);
    }
    return true;
}

void debug_sections_free(struct debug_sections *sections)
{
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
        free(sections->decompressed[i]);
}
