/* Lists an input's regions, and makes of them the layout and the simplest sources' claims. */
#include "analyzer/size/attribute/regions.h"

#include <string.h>
#include <sys/param.h>

enum { NAME_LIMIT_BYTES = 1 << 16 };

typedef void region_visitor(void *context, const struct region *region, const char *name);

/* A walk over regions, whose names get `before` and `after` around them. */
struct walk {
    const struct size_input *input;
    region_visitor *visit;
    void *context;
    const char *before, *after;
};

static void visit_named(const struct walk *walk, struct region region, const char *name)
{
    if (region.size_bytes[DOMAIN_VM] == 0 && region.size_bytes[DOMAIN_FILE] == 0)
        return;
    char *label = xformat("%s%.*s%s", walk->before, NAME_LIMIT_BYTES, name, walk->after);
    walk->visit(walk->context, &region, label);
    free(label);
}

static struct region in_file(uint64_t offset, uint64_t size_bytes)
{
    return (struct region){.start[DOMAIN_FILE] = offset, .size_bytes[DOMAIN_FILE] = size_bytes};
}

enum section_naming { BY_NAME, BY_FLAGS, BY_MEMBER };

static void walk_sections(const struct walk *walk, enum section_naming naming)
{
    VEC_EACH (member, &walk->input->members) {
        const struct elf_info *info = elf_file_info(member->elf);
        for (size_t i = 1; i < info->section_count; i++) {
            const struct elf_section *section = &info->sections[i];
            const GElf_Shdr *header = &section->header;
            struct region region =
                in_file(member->offset + header->sh_offset, section->bytes ? header->sh_size : 0);
            region.start[DOMAIN_VM] = size_input_address(walk->input, member, i, header->sh_addr);
            region.size_bytes[DOMAIN_VM] = header->sh_flags & SHF_ALLOC ? header->sh_size : 0;
            char flags[16];
            snprintf(flags, sizeof flags, "Section [%s%s%s]", header->sh_flags & SHF_ALLOC ? "A" : "",
                     header->sh_flags & SHF_WRITE ? "W" : "", header->sh_flags & SHF_EXECINSTR ? "X" : "");
            if (*section->name)
                visit_named(walk, region,
                            naming == BY_NAME    ? section->name
                            : naming == BY_FLAGS ? flags
                                                 : member->name);
        }
    }
}

static void visit_in_segment(const struct walk *walk, struct region region, const GElf_Phdr *segment)
{
    /* The number tells apart memories with the same rights, such as two banks of RAM. */
    char name[48];
    snprintf(name, sizeof name, "LOAD #%td [%s%s%s]",
             segment - elf_file_info(walk->input->members.items[0].elf)->segments,
             segment->p_flags & PF_R ? "R" : "", segment->p_flags & PF_W ? "W" : "",
             segment->p_flags & PF_X ? "X" : "");
    visit_named(walk, region, segment->p_type == PT_TLS ? "TLS" : name);
}

static void walk_segments_of_type(const struct walk *walk, uint32_t type)
{
    const struct elf_info *info = elf_file_info(walk->input->members.items[0].elf);
    for (size_t i = 0; i < info->segment_count; i++) {
        const GElf_Phdr *segment = &info->segments[i];
        if (segment->p_type != type)
            continue;
        uint64_t memory_bytes = MIN(segment->p_memsz, RANGE_OPEN - 1 - MIN(segment->p_vaddr, RANGE_OPEN - 1));
        /* The rest is in a section that has been moved, or that another segment has room for. */
        if (segment == walk->input->placement.thread_block && info->section_count)
            memory_bytes = MIN(memory_bytes, segment->p_filesz);
        visit_in_segment(
            walk, (struct region){{segment->p_vaddr, segment->p_offset}, {memory_bytes, segment->p_filesz}},
            segment);
    }
}

/* The sections of which the segments alone would give a wrong account: those that were moved, those that
 * overlays could hide, and memory that a script sets aside outside any segment. */
static void walk_placed_sections(const struct walk *walk)
{
    const struct placement *placement = &walk->input->placement;
    VEC_EACH (placed, &placement->sections) {
        uint64_t size_bytes = placed->end - placed->start;
        struct region region = {{placed->start, placed->offset},
                                {size_bytes, placed->section->bytes ? size_bytes : 0}};
        if (placed->segment && (placed_shift(placed) || placement->windows.count))
            visit_in_segment(walk, region, placed->segment);
        else if (placed->is_set_aside)
            visit_named(walk, region, "NOLOAD");
    }
}

/* An object has no segments; its sections, grouped by their flags, stand for them. */
static void walk_segments(const struct walk *walk)
{
    if (!walk->input->is_linked) {
        walk_sections(walk, BY_FLAGS);
        return;
    }
    walk_placed_sections(walk);
    walk_segments_of_type(walk, PT_LOAD);
    walk_segments_of_type(walk, PT_TLS);
}

static void walk_headers(const struct walk *walk)
{
    VEC_EACH (member, &walk->input->members) {
        const struct elf_info *info = elf_file_info(member->elf);
        const GElf_Ehdr *header = &info->header;
        visit_named(walk, in_file(member->offset, MIN(header->e_ehsize, info->size_bytes)), "[ELF Header]");
        visit_named(walk,
                    in_file(member->offset + header->e_shoff, info->section_count * header->e_shentsize),
                    "[ELF Section Headers]");
        visit_named(walk,
                    in_file(member->offset + header->e_phoff, info->segment_count * header->e_phentsize),
                    "[ELF Program Headers]");
    }
}

static void walk_archive_parts(const struct walk *walk)
{
    VEC_EACH (part, &walk->input->archive_parts)
        visit_named(walk, in_file(part->offset, part->size_bytes), part->label);
}

/* While the layout is drafted, the owner of a range is the index of the piece that it was cut from. */
struct draft {
    struct size_layout *layout;
    struct claims claims;
    VEC(struct layout_piece) wholes;
};

static void draft_piece(struct draft *draft, enum size_domain domain, struct layout_piece piece)
{
    if (draft->claims.work_left >= 0)
        draft->claims.work_left -= (int64_t)range_map_claim(draft->claims.maps[domain], piece.start,
                                                            piece.end, (uint32_t)draft->wholes.count);
    VEC_PUSH(&draft->wholes, piece);
}

static void draft_region(void *context, const struct region *region, const char *name)
{
    struct draft *draft = context;
    uint32_t id = string_pool_add(&draft->layout->names, name, strlen(name));
    uint64_t loaded_bytes = MIN(region->size_bytes[DOMAIN_VM], region->size_bytes[DOMAIN_FILE]);
    for (enum size_domain domain = 0; domain < DOMAIN_COUNT; domain++) {
        uint64_t start = region->start[domain];
        draft_piece(draft, domain,
                    (struct layout_piece){start, start + loaded_bytes, region->start[!domain], true, id});
        draft_piece(
            draft, domain,
            (struct layout_piece){start + loaded_bytes, start + region->size_bytes[domain], 0, false, id});
    }
}

bool size_layout_read(struct size_layout *layout, const struct size_input *input, struct error *err)
{
    struct draft draft = {.layout = layout};
    claims_init(&draft.claims, layout, 0);
    claims_allow(&draft.claims, input->size_bytes);
    struct walk walk = {input, draft_region, &draft, "", ""};
    walk_archive_parts(&walk);
    walk_segments(&walk);
    walk_headers(&walk);
    visit_named(&walk, in_file(0, input->size_bytes), "[Unmapped]");
    for (enum size_domain domain = 0; domain < DOMAIN_COUNT; domain++) {
        struct range range;
        for (struct range_cursor at = range_map_from(draft.claims.maps[domain], 0);
             draft.wholes.items && range_map_next(&at, &range);) {
            const struct layout_piece *whole = &draft.wholes.items[range.owner];
            VEC_PUSH(&layout->pieces[domain],
                     {range.start, range.end, whole->other_start + (range.start - whole->start),
                      whole->is_loaded, whole->name});
        }
    }
    bool ok = claims_check(&draft.claims, input, err);
    claims_free(&draft.claims);
    VEC_FREE(&draft.wholes);
    return ok;
}

void size_layout_free(struct size_layout *layout)
{
    VEC_FREE(&layout->pieces[DOMAIN_VM]);
    VEC_FREE(&layout->pieces[DOMAIN_FILE]);
    string_pool_free(&layout->names);
}

bool claims_check(const struct claims *claims, const struct size_input *input, struct error *err)
{
    return claims->work_left >= 0 ||
           fail(err, "%s is damaged: its sections, symbols or debug ranges overlap beyond reason",
                input->path);
}

static void claim_region(void *claims, const struct region *region, const char *name)
{
    claims_add_region(claims, region, claims_named_owner(claims, name));
}

static void claim_file_range(void *claims, const struct region *region, const char *name)
{
    claims_add(claims, DOMAIN_FILE, region->start[DOMAIN_FILE], region->size_bytes[DOMAIN_FILE],
               claims_named_owner(claims, name));
}

void claim_segments(struct claims *claims, const struct size_input *input)
{
    walk_segments(&(struct walk){input, claim_region, claims, "", ""});
}

void claim_sections(struct claims *claims, const struct size_input *input)
{
    walk_sections(&(struct walk){input, claim_region, claims, "", ""}, BY_NAME);
}

void claim_members(struct claims *claims, const struct size_input *input)
{
    walk_sections(&(struct walk){input, claim_region, claims, "", ""}, BY_MEMBER);
    VEC_EACH (member, &input->members)
        claims_add(claims, DOMAIN_FILE, member->offset, member->size_bytes,
                   claims_named_owner(claims, member->name));
}

static void claim_every_piece(struct claims *claims, const char *name)
{
    uint32_t owner = claims_named_owner(claims, name);
    for (enum size_domain domain = DOMAIN_COUNT; domain-- > 0;)
        VEC_EACH (piece, &claims->layout->pieces[domain])
            range_map_claim(claims->maps[domain], piece->start, piece->end, owner);
}

void claim_whole_input(struct claims *claims, const struct size_input *input)
{
    claim_every_piece(claims, input->path);
}

void claim_archive_parts(struct claims *claims, const struct size_input *input)
{
    walk_archive_parts(&(struct walk){input, claim_file_range, claims, "", ""});
}

void claim_section_leftovers(struct claims *claims, const struct size_input *input)
{
    walk_sections(&(struct walk){input, claim_region, claims, "[section ", "]"}, BY_NAME);
}

void claim_header_leftovers(struct claims *claims, const struct size_input *input)
{
    walk_headers(&(struct walk){input, claim_file_range, claims, "", ""});
}

void claim_all_leftovers(struct claims *claims, const struct size_input *input)
{
    if (input->is_linked)
        walk_segments(&(struct walk){input, claim_region, claims, "[", "]"});
    claim_every_piece(claims, "[Unmapped]");
}
