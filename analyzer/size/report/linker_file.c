/* Tells a map from a script, and reads GNU ld's map. */
#include "analyzer/size/report/linker_file.h"

#include "common/base/text.h"

enum { FILE_LIMIT_BYTES = 1 << 30, NAME_BYTES = 256 };

static bool read_row(const char *line, size_t length, struct memory_region *region)
{
    char name[NAME_BYTES], origin[NAME_BYTES], size[NAME_BYTES];
    char *copy = xmemdup(line, length);
    bool ok = sscanf(copy, "%255s %255s %255s", name, origin, size) == 3 && text_starts_with(origin, "0x") &&
              text_to_u64(origin, &region->origin) && text_to_u64(size, &region->size_bytes);
    free(copy);
    region->name = ok ? xstrdup(name) : NULL;
    return ok;
}

struct mapped_section {
    char name[NAME_BYTES];
    uint64_t address, size_bytes, load_address;
};

/* ".data  0x20000000  0xc8 load address 0x08000060", in any language, and broken after a long name. */
static bool read_copied_section(const char *line, struct mapped_section *section)
{
    size_t length = strcspn(line, " \r\n");
    if (!length || length >= NAME_BYTES)
        return false;
    *(char *)mempcpy(section->name, line, length) = '\0';
    const char *at = line + length + strspn(line + length, " \r\n"), *end = strchrnul(at, '\n');
    uint64_t *numbers[] = {&section->address, &section->size_bytes, &section->load_address};
    for (size_t i = 0; i < COUNT_OF(numbers); i++, at++) {
        if ((i == 0 && !text_starts_with(at, "0x")) || !(at = memmem(at, (size_t)(end - at), "0x", 2)))
            return false;
        *numbers[i] = strtoull(at, NULL, 16);
    }
    return true;
}

/* A map does not tell AT(address) from AT>REGION, but only the first leaves room in flash for .bss. */
static void find_bare_addresses(struct memory_regions *regions, const char *text)
{
    struct mapped_section first = {0}, last = {0}, next;
    for (const char *line = text; (line = strchr(line, '\n'));) {
        if (!read_copied_section(++line, &next))
            continue;
        if (next.load_address - next.address != first.load_address - first.address)
            first = next;
        else if (last.size_bytes && strcasestr(last.name, "bss"))
            memory_regions_add_rule(regions, first.name,
                                    (struct section_rule){.has_address[DOMAIN_FLASH] = true});
        last = next;
    }
}

/* The table's headings are in the user's language, but its last row never is. */
static bool read_map(struct memory_regions *regions, const struct linker_text *map, const char *last_row,
                     struct error *err)
{
    for (const char *end = last_row; end > map->text && regions->all.count <= MEMORY_REGION_LIMIT;) {
        const char *newline = memrchr(map->text, '\n', (size_t)(end - map->text));
        const char *line = newline ? newline + 1 : map->text;
        struct memory_region region = {0};
        if (!read_row(line, (size_t)(end - line), &region))
            break;
        VEC_PUSH(&regions->all, region);
        end = newline ?: map->text;
    }
    for (size_t first = 0, last = regions->all.count; first + 1 < last; first++) {
        struct memory_region region = regions->all.items[first];
        regions->all.items[first] = regions->all.items[--last];
        regions->all.items[last] = region;
    }
    find_bare_addresses(regions, last_row);
    return regions->all.count ||
           fail(err, "%s lists no memory regions: its script has no MEMORY command", map->path);
}

static bool is_map_of_lld(const char *text)
{
    const char *heading = text + strspn(text, " ");
    return text_starts_with(heading, "VMA ") && strstr(heading, " LMA ");
}

bool linker_text_parse(struct memory_regions *regions, const struct linker_text *text, struct error *err)
{
    const char *last_row = strstr(text->text, "\n*default* ");
    if (text_starts_with(text->text, ELFMAG))
        return fail(err, "%s is an ELF file, not a linker's map or script", text->path);
    if (text_starts_with(text->text, "\xff\xfe") || text_starts_with(text->text, "\xfe\xff"))
        return fail(err, "%s is in UTF-16; save it as UTF-8", text->path);
    if (is_map_of_lld(text->text))
        return fail(err, "%s is a map from lld, which lists no memory regions; give the linker script",
                    text->path);
    if (!(last_row ? read_map(regions, text, last_row, err) : linker_script_parse(regions, text, err)))
        return false;
    if (regions->all.count > MEMORY_REGION_LIMIT)
        return fail(err, "%s has more than %d memory regions, which is the limit", text->path,
                    MEMORY_REGION_LIMIT);
    return regions->all.count ||
           fail(err,
                "%s names no memory regions; give the map that -Wl,-Map writes, or the script with MEMORY",
                text->path);
}

bool linker_file_read(struct memory_regions *regions, const char *path, struct size_input *input,
                      struct error *err)
{
    if (!input->is_linked)
        return fail(err, "%s is not linked, so it is in no memory region yet", input->path);
    const struct elf_file *named = size_input_named_file(input);
    const struct elf_section *table = elf_file_section_of_type(named, SHT_SYMTAB);
    struct buffer text = {0};
    elf_symbol_list symbols = {0};
    bool ok =
        file_read(path, FILE_LIMIT_BYTES, &text, err) &&
        (!table || elf_symbols_read(named, table, &symbols, err)) &&
        linker_text_parse(regions, &(struct linker_text){path, buffer_text(&text), &symbols, true}, err);
    if (ok)
        memory_regions_measure(regions, input);
    VEC_FREE(&symbols);
    buffer_free(&text);
    return ok;
}
