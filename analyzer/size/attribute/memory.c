/* Sorts sections into flash and RAM, and into the regions of a linker script. */
#include "analyzer/size/attribute/memory.h"

#include <sys/param.h>

/* Sections that are further apart than this are taken to be in different memories. */
enum { MEMORY_GAP_BYTES = 64 << 10 };

/* Some linkers leave every load address at 0. */
static bool has_load_addresses(const struct size_input *input)
{
    const struct elf_info *info = input->is_linked ? elf_file_info(input->members.items[0].elf) : NULL;
    size_t loads = 0;
    for (size_t i = 0; info && i < info->segment_count; i++) {
        if (info->segments[i].p_type == PT_LOAD && info->segments[i].p_paddr)
            return true;
        loads += info->segments[i].p_type == PT_LOAD;
    }
    return loads == 1;
}

static uint64_t load_address(const struct placed_section *placed, bool has_any)
{
    const GElf_Phdr *segment = has_any ? placed->segment : NULL;
    return placed->section->header.sh_addr + (segment ? segment->p_paddr - segment->p_vaddr : 0);
}

static bool is_writable(const struct placed_section *placed)
{
    return placed->section->header.sh_flags & SHF_WRITE;
}

static bool is_surely_in_ram(const struct placed_section *placed, bool has_load)
{
    if (!placed->section->bytes)
        return is_writable(placed);
    return load_address(placed, has_load) != placed->section->header.sh_addr;
}

/* Sections that lie together. */
struct bank {
    size_t end; /* an index */
    bool has_ram, has_read_only;
};

static struct bank bank_from(const struct placement *placement, size_t first, bool has_load)
{
    struct bank bank = {first};
    for (uint64_t end = placement->sections.items[first].start; bank.end < placement->sections.count;
         bank.end++) {
        const struct placed_section *placed = &placement->sections.items[bank.end];
        if (placed->start > end && placed->start - end > MEMORY_GAP_BYTES)
            break;
        end = MAX(end, placed->end);
        bank.has_ram |= is_surely_in_ram(placed, has_load);
        bank.has_read_only |= !is_writable(placed);
    }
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
    bool has_load = has_load_addresses(input), has_ram = false;
    VEC_EACH (placed, &placement->sections)
        has_ram |= is_surely_in_ram(placed, has_load);
    struct bank bank = {0};
    for (size_t i = 0; i < placement->sections.count; i++) {
        const struct placed_section *placed = &placement->sections.items[i];
        bank = i == bank.end ? bank_from(placement, i, has_load) : bank;
        /* Compilers mark .init_array and the like as writable, and scripts leave them in flash. */
        bool stays_in_flash = placement->is_static && !bank.has_ram && bank.has_read_only &&
                              (has_ram || is_list_of_functions(placed->section));
        if (placed->section->bytes)
            range_map_claim(maps[DOMAIN_FLASH], placed->offset, placed->offset + placed->end - placed->start,
                            0);
        if (is_surely_in_ram(placed, has_load) || (is_writable(placed) && !stays_in_flash) ||
            (!placed->section->bytes && (bank.has_ram || !bank.has_read_only)))
            range_map_claim(maps[DOMAIN_RAM], placed->start + placed->shared_bytes, placed->end, 0);
    }
}

bool memory_use_read(struct memory_use *use, const struct size_input *input, struct error *err)
{
    if (input->is_linked && elf_file_info(input->members.items[0].elf)->section_count == 0)
        return fail(err, "%s has no section headers, which tell flash from RAM", input->path);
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

/* Scripts may name the parts of a memory as well as the whole. */
static struct memory_region *smallest_holding(const struct memory_regions *regions, uint64_t address)
{
    struct memory_region *found = NULL;
    VEC_EACH (region, &regions->all)
        if (address >= region->origin && address - region->origin < region->size_bytes &&
            (!found || region->size_bytes < found->size_bytes))
            found = region;
    return found;
}

static bool use_region(struct memory_regions *regions, uint64_t address, uint64_t size_bytes)
{
    struct memory_region *region = smallest_holding(regions, address);
    if (region)
        region->used_bytes = MAX(region->used_bytes, address - region->origin + size_bytes);
    return region != NULL;
}

/* An empty section that a script keeps still moves the region's end to its alignment. */
static void align_ends(struct memory_regions *regions, const struct elf_info *info)
{
    for (size_t i = 1; i < info->section_count; i++) {
        const GElf_Shdr *header = &info->sections[i].header;
        struct memory_region *region = (header->sh_flags & SHF_ALLOC) && !header->sh_size
                                           ? smallest_holding(regions, header->sh_addr)
                                           : NULL;
        if (region && header->sh_addr - region->origin - region->used_bytes < header->sh_addralign)
            region->used_bytes = header->sh_addr - region->origin;
    }
}

void memory_regions_measure(struct memory_regions *regions, const struct size_input *input)
{
    bool has_load = has_load_addresses(input);
    VEC_EACH (placed, &input->placement.sections) {
        const GElf_Shdr *header = &placed->section->header;
        if (section_is_thread_zeros(placed->section))
            continue;
        bool runs_inside = use_region(regions, header->sh_addr, header->sh_size);
        bool is_stored_inside =
            !placed->section->bytes || use_region(regions, load_address(placed, has_load), header->sh_size);
        regions->outside_bytes += runs_inside && is_stored_inside ? 0 : header->sh_size;
    }
    align_ends(regions, elf_file_info(input->members.items[0].elf));
}

void memory_regions_free(struct memory_regions *regions)
{
    VEC_EACH (region, &regions->all)
        free(region->name);
    VEC_FREE(&regions->all);
}

void claim_memory_regions(struct claims *claims, const struct size_input *input)
{
    bool has_load = has_load_addresses(input);
    VEC_EACH (placed, &input->placement.sections) {
        const uint64_t addresses[DOMAIN_COUNT] = {
            [DOMAIN_RAM] = placed->section->header.sh_addr, [DOMAIN_FLASH] = load_address(placed, has_load)};
        for (enum size_domain domain = 0; domain < DOMAIN_COUNT; domain++) {
            const struct memory_region *holder =
                input->regions ? smallest_holding(input->regions, addresses[domain]) : NULL;
            struct region part = {{[DOMAIN_RAM] = placed->start, [DOMAIN_FLASH] = placed->offset}};
            part.size_bytes[domain] =
                domain == DOMAIN_RAM || placed->section->bytes ? placed->end - placed->start : 0;
            claims_add_region(claims, &part,
                              claims_named_owner(claims, holder ? holder->name : NO_REGION_LABEL));
        }
    }
}
