/* Gives every byte that an input loads an address of its own.
 *
 * Overlays take turns at one address, and .tbss lies over the sections that follow it. Of those that
 * overlap, all but the largest are moved to where no machine has memory. The addresses of the layout, of
 * symbols and of references are these; a *link address* is the one in the file. */
#pragma once

#include "analyzer/size/attribute/range_map.h"
#include "common/base/vec.h"
#include "common/elf/file.h"

#define MEMORY_LIMIT_BYTES ((uint64_t)1 << 48)

struct placed_section {
    uint64_t start, end;
    const struct elf_section *section;
    const GElf_Phdr *segment; /* that loads it, or NULL */
    uint64_t load_address;    /* where it is stored */
    uint64_t offset;          /* in the input */
    uint64_t shared_bytes;    /* at its start, which it has in common with overlays before it */
    bool is_set_aside;        /* it has neither contents nor a segment, but takes memory all the same */
};

struct placement {
    VEC(struct placed_section) sections; /* those that take memory, in order */
    uint64_t *shifts;                    /* of each section from its link address; NULL if none is moved */
    VEC(struct range) windows;           /* the link addresses that several overlays have, in order */
    const GElf_Phdr *thread_block; /* what thread-local symbols count from; NULL if they are not placed */
    bool is_static;                /* linked, with no dynamic loader to run it: firmware is so */
    bool starts_at_zero;           /* a section is there */
};

/* For a linked file, once its sections are listed: finds their segments, and moves those that overlap. */
void placement_settle(struct placement *placement, const struct elf_file *file, bool is_exact);
void placement_free(struct placement *placement);

/* The section that holds `address`, or NULL. */
const struct placed_section *placement_find(const struct placement *placement, uint64_t address);

static inline uint64_t placed_shift(const struct placed_section *placed)
{
    return placed->start - placed->section->header.sh_addr;
}

static inline bool section_is_thread_zeros(const struct elf_section *section)
{
    return section->header.sh_type == SHT_NOBITS && (section->header.sh_flags & SHF_TLS);
}

static inline bool placement_has_ambiguity(const struct placement *placement)
{
    return placement->starts_at_zero || placement->windows.count;
}

/* Whether debug information about this link address may be of several things: of any overlay, or at 0
 * of what is there and of all that the linker dropped. */
static inline bool placement_is_ambiguous(const struct placement *placement, uint64_t link_addr)
{
    size_t count = VEC_COUNT_UP_TO(&placement->windows, start, link_addr);
    return link_addr == 0 ? placement->starts_at_zero
                          : count && link_addr < placement->windows.items[count - 1].end;
}
