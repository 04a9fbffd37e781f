/* Sorts sections into flash and RAM. */
#include "analyzer/size/attribute/memory.h"

#include "common/base/text.h"

#include <sys/param.h>

/* Sections that are further apart than this are taken to be in different memories. */
enum { MEMORY_GAP_BYTES = 64 << 10 };

static bool is_writable(const struct placed_section *placed)
{
    return placed->section->header.sh_flags & SHF_WRITE;
}

static bool is_copied(const struct placed_section *placed)
{
    return placed->section->bytes && placed->load_address != placed->section->header.sh_addr;
}

static bool seems_in_ram(const struct placed_section *placed)
{
    return placed->section->bytes ? is_copied(placed) : is_writable(placed);
}

/* Sections that lie together. */
struct bank {
    size_t end; /* an index */
    bool has_ram, has_read_only;
};

static bool has_variables(const struct placed_section *placed)
{
    const char *name = placed->section->name;
    return is_copied(placed) || strcasestr(name, "bss") || text_starts_with(name, ".data");
}

/* `store` is a load address of something that is copied, or UINT64_MAX. */
static struct bank bank_from(const struct placement *placement, size_t first, uint64_t store)
{
    struct bank bank = {first};
    bool has_any_variables = false;
    uint64_t start = placement->sections.items[first].start, end = start;
    for (; bank.end < placement->sections.count; bank.end++) {
        const struct placed_section *placed = &placement->sections.items[bank.end];
        if (placed->start > end && placed->start - end > MEMORY_GAP_BYTES)
            break;
        end = MAX(end, placed->end);
        has_any_variables |= has_variables(placed);
        bank.has_ram |= seems_in_ram(placed);
        bank.has_read_only |= !is_writable(placed);
    }
    /* Room that a script sets aside in flash looks like .bss. */
    if (bank.has_read_only && !has_any_variables && store >= start &&
        store - start <= end - start + MEMORY_GAP_BYTES)
        bank.has_ram = false;
    return bank;
}

static bool is_list_of_functions(const struct elf_section *section)
{
    uint32_t type = section->header.sh_type;
    return type == SHT_INIT_ARRAY || type == SHT_FINI_ARRAY || type == SHT_PREINIT_ARRAY;
}

static void add_sections(const struct size_input *input, struct range_map *maps[DOMAIN_COUNT])
{
    const struct placement *placement = &input->placement;
    bool has_ram = false;
    uint64_t store = UINT64_MAX;
    VEC_EACH (placed, &placement->sections) {
        has_ram |= seems_in_ram(placed);
        store = is_copied(placed) ? MIN(store, placed->load_address) : store;
    }
    struct bank bank = {0};
    for (size_t i = 0; i < placement->sections.count; i++) {
        const struct placed_section *placed = &placement->sections.items[i];
        bank = i == bank.end ? bank_from(placement, i, store) : bank;
        /* Compilers mark .init_array and the like as writable, and scripts leave them in flash. */
        bool stays_in_flash = placement->is_static && !bank.has_ram && bank.has_read_only &&
                              (has_ram || is_list_of_functions(placed->section));
        if (placed->section->bytes)
            range_map_claim(maps[DOMAIN_FLASH], placed->offset, placed->offset + placed->end - placed->start,
                            0);
        if (is_copied(placed) || (is_writable(placed) && !stays_in_flash) ||
            (!placed->section->bytes && (bank.has_ram || !bank.has_read_only)))
            range_map_claim(maps[DOMAIN_RAM], placed->start + placed->shared_bytes, placed->end, 0);
    }
}

/* objcopy --only-keep-debug empties every section but the notes, so that all would look like .bss. */
static bool is_debug_file(const struct placement *placement)
{
    bool has_code = false;
    VEC_EACH (placed, &placement->sections) {
        if (placed->section->bytes && placed->section->header.sh_type != SHT_NOTE)
            return false;
        has_code |= (placed->section->header.sh_flags & SHF_EXECINSTR) != 0;
    }
    return has_code;
}

bool memory_use_read(struct memory_use *use, const struct size_input *input, struct error *err)
{
    if (input->is_linked && elf_file_info(input->members.items[0].elf)->section_count == 0)
        return fail(err, "%s has no section headers, which tell flash from RAM", input->path);
    if (is_debug_file(&input->placement))
        return fail(
            err, "%s has only debug information, which does not tell flash from RAM; name the image itself",
            input->path);
    struct range_map *maps[DOMAIN_COUNT] = {range_map_new(), range_map_new()};
    add_sections(input, maps);
    for (enum size_domain domain = 0; domain < DOMAIN_COUNT; domain++) {
        struct range range;
        for (struct range_cursor at = range_map_from(maps[domain], 0); range_map_next(&at, &range);) {
            VEC_PUSH(&use->parts[domain], range);
            use->bytes[domain] +=
                (int64_t)MIN(range.end - range.start, MEMORY_LIMIT_BYTES - use->bytes[domain]);
        }
        range_map_free(maps[domain]);
    }
    return true;
}

void memory_use_free(struct memory_use *use)
{
    VEC_FREE(&use->parts[DOMAIN_FLASH]);
    VEC_FREE(&use->parts[DOMAIN_RAM]);
}
