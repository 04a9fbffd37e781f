/* A sorted array of ranges. Mappings change rarely, and are searched for nearly every frame. */
#include "common/unwind/space.h"

#include <string.h>

/* The index of the first range that ends after `address`. */
static size_t first_ending_after(const struct code_space *space, uint64_t address)
{
    size_t low = 0, high = space->ranges.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (space->ranges.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void code_space_map(struct code_space *space, const struct code_range *range)
{
    if (range->start >= range->end)
        return;
    size_t count = space->ranges.count;
    struct code_range *all =
        vec_reserve(space->ranges.items, &space->ranges.capacity, count + 2, sizeof *all);
    space->ranges.items = all;
    size_t first = first_ending_after(space, range->start), past = first;
    while (past < count && all[past].start < range->end)
        past++;

    /* The overlapped ranges give way to the new one, and to what sticks out on each side of it. */
    struct code_range pieces[3];
    size_t piece_count = 0;
    if (first < past && all[first].start < range->start) {
        pieces[piece_count] = all[first];
        pieces[piece_count++].end = range->start;
    }
    pieces[piece_count++] = *range;
    if (first < past && all[past - 1].end > range->end) {
        pieces[piece_count] = all[past - 1];
        pieces[piece_count++].start = range->end;
    }
    memmove(all + first + piece_count, all + past, (count - past) * sizeof *all);
    memcpy(all + first, pieces, piece_count * sizeof *all);
    space->ranges.count = count - (past - first) + piece_count;
    space->changes++;
}

const struct code_range *code_space_find(const struct code_space *space, uint64_t address)
{
    size_t index = first_ending_after(space, address);
    if (index == space->ranges.count || space->ranges.items[index].start > address)
        return NULL;
    return &space->ranges.items[index];
}

const struct code_range *code_space_from(const struct code_space *space, uint64_t address)
{
    size_t index = first_ending_after(space, address);
    return index < space->ranges.count ? &space->ranges.items[index] : NULL;
}

void code_space_copy(struct code_space *to, const struct code_space *from)
{
    code_space_clear(to);
    VEC_EACH (range, &from->ranges)
        VEC_PUSH(&to->ranges, *range);
}

void code_space_clear(struct code_space *space)
{
    VEC_FREE(&space->ranges);
    space->changes++;
}
