/* Who owns each byte of an input, in memory and in the file.
 *
 * A source of labels makes its claims from the most telling to the least, and the first claim on a
 * byte stays. The layout says which bytes exist and which file bytes are loaded where, so that a claim
 * in one domain also holds in the other, and the owners always add up to the whole. */
#pragma once

#include "analyzer/size/attribute/input.h"
#include "analyzer/size/attribute/range_map.h"
#include "common/base/map.h"

enum size_domain { DOMAIN_VM, DOMAIN_FILE, DOMAIN_COUNT };

struct layout_piece {
    uint64_t start, end;
    uint64_t other_start; /* in the other domain, if `is_loaded` */
    bool is_loaded;
    uint32_t name;
};

struct size_layout {
    /* In order, without overlap. Their owners are segments or headers. */
    VEC(struct layout_piece) pieces[DOMAIN_COUNT];
    struct string_pool names;
};

/* The piece that holds `address`, or NULL. */
const struct layout_piece *size_layout_find(const struct size_layout *layout, enum size_domain domain,
                                            uint64_t address);

/* Where a region of the input lies in both domains. Either size may be 0. */
struct region {
    uint64_t start[DOMAIN_COUNT], size_bytes[DOMAIN_COUNT];
};

struct claims {
    const struct size_layout *layout;
    struct range_map *maps[DOMAIN_COUNT];
    bool shares_loaded_bytes; /* they are only in the map of memory, which then answers for the file too */
    /* Owners below this number are the caller's, such as symbols; the others are in `names`. */
    uint32_t first_named_owner;
    struct string_pool names;
    /* Ranges that overlap over and over would take quadratic time. Past this, claims are ignored. */
    int64_t work_left;
};

void claims_init(struct claims *claims, const struct size_layout *layout, uint32_t first_named_owner);
void claims_free(struct claims *claims);

/* Halves the work of claims on loaded bytes, if the layout loads each at one address and no two at the
 * same. It comes before any claim, and rules out claims_add_region. */
void claims_share_loaded_bytes(struct claims *claims);

/* Allows for the claims that this much more input can give rise to. */
void claims_allow(struct claims *claims, uint64_t input_bytes);

uint32_t claims_named_owner(struct claims *claims, const char *name);

static inline uint32_t claims_owner_count(const struct claims *claims)
{
    return claims->first_named_owner + (uint32_t)claims->names.strings.count;
}

/* Each does nothing if the range starts outside the layout, or if `owner` is NO_OWNER. */
void claims_add(struct claims *claims, enum size_domain domain, uint64_t start, uint64_t size_bytes,
                uint32_t owner);
/* For memory of unknown size, which reaches to the next claim. */
void claims_add_open(struct claims *claims, uint64_t address, uint32_t owner);
/* For a region that says itself where it is in each domain. It must lie wholly inside the layout. */
void claims_add_region(struct claims *claims, const struct region *region, uint32_t owner);

static inline uint32_t claims_owner_at(struct claims *claims, uint64_t address)
{
    claims->work_left--;
    return range_map_owner(claims->maps[DOMAIN_VM], address);
}

/* A place among the ranges of one domain, once all claims are made. */
struct claims_cursor {
    const struct claims *claims;
    enum size_domain domain;
    size_t next_piece;
    struct range_cursor at;
    uint64_t end, shift; /* of the current piece in the map that holds it; from there to `domain` */
};

/* The next range by address, for a cursor that starts with only its first two members set. */
bool claims_next(struct claims_cursor *cursor, struct range *range);
