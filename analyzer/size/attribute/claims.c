/* Makes claims in both domains at once. */
#include "analyzer/size/attribute/claims.h"

#include <string.h>
#include <sys/param.h>

/* Real files need well under one step for each byte. */
enum { STEPS_FOR_EACH_BYTE = 4, STEPS_FOR_ANY_FILE = 1 << 20 };

const struct layout_piece *size_layout_find(const struct size_layout *layout, enum size_domain domain,
                                            uint64_t address)
{
    const struct layout_piece *piece = layout->pieces[domain].items;
    size_t left = layout->pieces[domain].count;
    for (; left > 1; left -= left / 2)
        piece += piece[left / 2].start <= address ? left / 2 : 0;
    return left && piece->start <= address && address < piece->end ? piece : NULL;
}

void claims_init(struct claims *claims, const struct size_layout *layout, uint32_t first_named_owner)
{
    *claims = (struct claims){layout,
                              {range_map_new(), range_map_new()},
                              .first_named_owner = first_named_owner,
                              .work_left = STEPS_FOR_ANY_FILE};
}

void claims_free(struct claims *claims)
{
    range_map_free(claims->maps[DOMAIN_VM]);
    range_map_free(claims->maps[DOMAIN_FILE]);
    string_pool_free(&claims->names);
    *claims = (struct claims){0};
}

void claims_share_loaded_bytes(struct claims *claims)
{
    for (enum size_domain domain = 0; domain < DOMAIN_COUNT; domain++) {
        VEC_EACH (piece, &claims->layout->pieces[domain]) {
            const struct layout_piece *twin = size_layout_find(claims->layout, !domain, piece->other_start);
            if (piece->is_loaded &&
                !(twin && twin->is_loaded && twin->start == piece->other_start &&
                  twin->other_start == piece->start && twin->end - twin->start == piece->end - piece->start))
                return;
        }
    }
    claims->shares_loaded_bytes = true;
}

static bool is_in_map(const struct claims *claims, enum size_domain domain, const struct layout_piece *piece)
{
    return domain == DOMAIN_VM || !piece->is_loaded || !claims->shares_loaded_bytes;
}

void claims_allow(struct claims *claims, uint64_t input_bytes)
{
    if (claims->work_left >= 0)
        claims->work_left += (int64_t)(input_bytes * STEPS_FOR_EACH_BYTE);
}

uint32_t claims_named_owner(struct claims *claims, const char *name)
{
    size_t length = strlen(name);
    claims->work_left -= (int64_t)(length / 16);
    return claims->work_left < 0 ? NO_OWNER
                                 : claims->first_named_owner + string_pool_add(&claims->names, name, length);
}

static void claim(struct claims *claims, enum size_domain domain, uint64_t start, uint64_t end,
                  uint32_t owner)
{
    if (claims->work_left >= 0)
        claims->work_left -= (int64_t)range_map_claim(claims->maps[domain], start, end, owner);
}

void claims_add(struct claims *claims, enum size_domain domain, uint64_t start, uint64_t size_bytes,
                uint32_t owner)
{
    const struct layout_piece *piece = size_layout_find(claims->layout, domain, start);
    if (!piece || owner == NO_OWNER)
        return;
    const struct layout_piece *after_last =
        claims->layout->pieces[domain].items + claims->layout->pieces[domain].count;
    uint64_t end = start + MIN(size_bytes, UINT64_MAX - start);
    for (; piece < after_last && piece->start < end && claims->work_left >= 0; piece++) {
        uint64_t from = MAX(start, piece->start);
        uint64_t to = MIN(end, piece->end);
        uint64_t shift = piece->other_start - piece->start;
        if (is_in_map(claims, domain, piece))
            claim(claims, domain, from, to, owner);
        if (piece->is_loaded && is_in_map(claims, !domain, piece))
            claim(claims, !domain, from + shift, to + shift, owner);
    }
}

void claims_add_open(struct claims *claims, uint64_t address, uint32_t owner)
{
    const struct layout_piece *piece = size_layout_find(claims->layout, DOMAIN_VM, address);
    if (piece && owner != NO_OWNER && range_map_claim_open(claims->maps[DOMAIN_VM], address, owner) &&
        piece->is_loaded && is_in_map(claims, DOMAIN_FILE, piece))
        range_map_claim_open(claims->maps[DOMAIN_FILE], address - piece->start + piece->other_start, owner);
}

static bool is_covered(struct claims *claims, enum size_domain domain, uint64_t start, uint64_t size_bytes)
{
    for (uint64_t at = start; at - start < size_bytes; claims->work_left--) {
        const struct layout_piece *piece = size_layout_find(claims->layout, domain, at);
        if (!piece || claims->work_left < 0)
            return false;
        at = piece->end;
    }
    return true;
}

void claims_add_region(struct claims *claims, const struct region *region, uint32_t owner)
{
    for (enum size_domain domain = 0; domain < DOMAIN_COUNT; domain++)
        if (owner == NO_OWNER ||
            !is_covered(claims, domain, region->start[domain], region->size_bytes[domain]))
            return;
    uint64_t loaded_bytes = MIN(region->size_bytes[DOMAIN_VM], region->size_bytes[DOMAIN_FILE]);
    for (enum size_domain domain = 0; domain < DOMAIN_COUNT; domain++) {
        uint64_t start = region->start[domain];
        claim(claims, domain, start, start + loaded_bytes, owner);
        claim(claims, domain, start + loaded_bytes, start + region->size_bytes[domain], owner);
    }
}

bool claims_next(struct claims_cursor *c, struct range *range)
{
    const struct claims *claims = c->claims;
    while (!c->end || !range_map_next(&c->at, range) || range->start >= c->end) {
        if (c->next_piece == claims->layout->pieces[c->domain].count)
            return false;
        const struct layout_piece *piece = &claims->layout->pieces[c->domain].items[c->next_piece++];
        bool is_own = is_in_map(claims, c->domain, piece);
        uint64_t start = is_own ? piece->start : piece->other_start;
        c->at = range_map_from(claims->maps[is_own ? c->domain : DOMAIN_VM], start);
        c->shift = piece->start - start;
        c->end = piece->end - c->shift;
    }
    range->start += c->shift;
    range->end += range->end == RANGE_OPEN ? 0 : c->shift;
    return true;
}
