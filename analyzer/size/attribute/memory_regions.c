/* Finds the region of each section: the one that its script names, or else the one at its address. */
#include "analyzer/size/attribute/memory_regions.h"

#include <string.h>
#include <sys/param.h>

void memory_regions_add_rule(struct memory_regions *regions, const char *section, struct section_rule rule)
{
    if (string_pool_add(&regions->ruled_sections, section, strlen(section)) == regions->rules.count)
        VEC_PUSH(&regions->rules, rule);
}

static struct section_rule rule_of(const struct memory_regions *regions, const struct elf_section *section)
{
    uint32_t index = string_pool_find(&regions->ruled_sections, section->name, strlen(section->name));
    return index == STRING_POOL_MISSING ? (struct section_rule){0} : regions->rules.items[index];
}

static bool holds(const struct memory_region *region, uint64_t address, uint64_t size_bytes)
{
    return address >= region->origin && address - region->origin < region->size_bytes &&
           size_bytes <= region->size_bytes - (address - region->origin);
}

/* Scripts may name the parts of a memory as well as the whole. */
static struct memory_region *smallest_holding(const struct memory_regions *regions, uint64_t address,
                                              uint64_t size_bytes)
{
    struct memory_region *found = NULL;
    VEC_EACH (region, &regions->all)
        if (holds(region, address, size_bytes) && (!found || region->size_bytes < found->size_bytes))
            found = region;
    return found;
}

static uint64_t address_in(const struct placed_section *placed, enum size_domain domain)
{
    return domain == DOMAIN_RAM ? placed->section->header.sh_addr : placed->load_address;
}

/* Without a copy, a section is stored where it runs. */
static enum size_domain deciding_domain(const struct placed_section *placed, enum size_domain domain)
{
    return address_in(placed, DOMAIN_FLASH) == address_in(placed, DOMAIN_RAM) ? DOMAIN_RAM : domain;
}

/* ld goes on filling a region that is too small, and counts all that it sends there. */
static bool spills_to(const struct memory_region *region, uint64_t address, uint64_t alignment)
{
    uint64_t into = address - region->origin;
    return region->filled_bytes > region->size_bytes && address >= region->origin &&
           into >= region->size_bytes &&
           (into <= region->filled_bytes || into - region->filled_bytes < alignment);
}

static struct memory_region *region_of(const struct memory_regions *regions,
                                       const struct placed_section *placed, enum size_domain domain)
{
    uint64_t address = address_in(placed, domain);
    uint32_t named = rule_of(regions, placed->section).regions[deciding_domain(placed, domain)];
    if (named && holds(&regions->all.items[named - 1], address, 0))
        return &regions->all.items[named - 1];
    VEC_EACH (region, &regions->all)
        if (spills_to(region, address, placed->section->header.sh_addralign))
            return region;
    /* A copy is stored after the code. */
    VEC_EACH (region, &regions->all)
        if (deciding_domain(placed, domain) == DOMAIN_FLASH && region->filled_bytes &&
            holds(region, address, 0) && address - region->origin <= region->filled_bytes)
            return region;
    return smallest_holding(regions, address, placed->section->header.sh_size)
               ?: smallest_holding(regions, address, 0);
}

static bool use_region(struct memory_regions *regions, const struct placed_section *placed,
                       enum size_domain domain, bool is_counted)
{
    struct memory_region *region = region_of(regions, placed, domain);
    if (!region)
        return false;
    uint64_t bytes = address_in(placed, domain) - region->origin + placed->section->header.sh_size;
    region->filled_bytes = MAX(region->filled_bytes, bytes);
    region->used_bytes = MAX(region->used_bytes, is_counted ? bytes : 0);
    return true;
}

/* An empty section that a script keeps still moves the region's end to its alignment. */
static void align_ends(struct memory_regions *regions, const struct elf_info *info)
{
    for (size_t i = 1; i < info->section_count; i++) {
        const GElf_Shdr *header = &info->sections[i].header;
        struct memory_region *region = (header->sh_flags & SHF_ALLOC) && !header->sh_size
                                           ? smallest_holding(regions, header->sh_addr, 0)
                                           : NULL;
        if (region && header->sh_addr - region->origin - region->used_bytes < header->sh_addralign) {
            region->used_bytes = header->sh_addr - region->origin;
            region->filled_bytes = MAX(region->filled_bytes, region->used_bytes);
        }
    }
}

void memory_regions_measure(struct memory_regions *regions, const struct size_input *input)
{
    bool is_stored_by_address = false; /* which a section that says nothing takes from the one before */
    VEC_EACH (placed, &input->placement.sections) {
        if (section_is_thread_zeros(placed->section))
            continue;
        struct section_rule rule = rule_of(regions, placed->section);
        bool is_copied = deciding_domain(placed, DOMAIN_FLASH) == DOMAIN_FLASH;
        is_stored_by_address = is_copied && !rule.regions[DOMAIN_FLASH] &&
                               (is_stored_by_address || rule.has_address[DOMAIN_FLASH]);
        bool runs_inside = use_region(regions, placed, DOMAIN_RAM,
                                      rule.regions[DOMAIN_RAM] || !rule.has_address[DOMAIN_RAM]);
        bool is_stored_inside = !placed->section->bytes || !is_copied ||
                                use_region(regions, placed, DOMAIN_FLASH, !is_stored_by_address);
        regions->outside_bytes += runs_inside && is_stored_inside ? 0 : placed->section->header.sh_size;
    }
    align_ends(regions, elf_file_info(input->members.items[0].elf));
}

void memory_regions_free(struct memory_regions *regions)
{
    VEC_EACH (region, &regions->all)
        free(region->name);
    VEC_FREE(&regions->all);
    VEC_FREE(&regions->rules);
    string_pool_free(&regions->ruled_sections);
}

void claim_memory_regions(struct claims *claims, const struct size_input *input)
{
    VEC_EACH (placed, &input->placement.sections) {
        for (enum size_domain domain = 0; domain < DOMAIN_COUNT; domain++) {
            const struct memory_region *holder =
                input->regions ? region_of(input->regions, placed, domain) : NULL;
            struct region part = {{[DOMAIN_RAM] = placed->start, [DOMAIN_FLASH] = placed->offset}};
            part.size_bytes[domain] =
                domain == DOMAIN_RAM || placed->section->bytes ? placed->end - placed->start : 0;
            claims_add_region(claims, &part,
                              claims_named_owner(claims, holder ? holder->name : NO_REGION_LABEL));
        }
    }
}
