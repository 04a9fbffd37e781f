/* Maps half-open ranges of addresses to owners. The first owner given to a byte stays.
 * Even a lookup moves the map's idea of where it is, so it suits one thread at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NO_OWNER UINT32_MAX

/* The end of a range that reaches to whichever comes next. No other range may end here. */
#define RANGE_OPEN UINT64_MAX

struct range {
    uint64_t start, end;
    uint32_t owner;
};

struct range_map;

struct range_map *range_map_new(void);
void range_map_free(struct range_map *map);

/* Gives `owner` the bytes of [start, end) that have none yet. An open range that starts among them
 * keeps its owner and is closed, at `end` at the latest; one that starts before is cut short.
 * Returns how many ranges it had to look at. */
size_t range_map_claim(struct range_map *map, uint64_t start, uint64_t end, uint32_t owner);

/* Starts an open range. False if one starts there already, or a closed one covers it. */
bool range_map_claim_open(struct range_map *map, uint64_t start, uint32_t owner);

/* The owner of a byte, or NO_OWNER. */
uint32_t range_map_owner(struct range_map *map, uint64_t address);

size_t range_map_count(const struct range_map *map);

/* A place in a map that no longer changes. Many threads may each have one. */
struct range_cursor {
    const void *leaf;
    unsigned index;
};

/* The place before the first range that starts at or after `address`. */
struct range_cursor range_map_from(const struct range_map *map, uint64_t address);
bool range_map_next(struct range_cursor *cursor, struct range *range);
