/* A B+ tree that only grows. Claims depend on earlier ones, so they cannot be sorted beforehand; but
 * most arrive in order of address, and remembering the last place makes those a few comparisons. */
#include "analyzer/size/attribute/range_map.h"

#include "common/base/vec.h"

#include <string.h>
#include <sys/param.h>

enum { FANOUT = 32, CACHE_LINE_BYTES = 64, SMALL_SLAB_LIMIT_BYTES = 64 << 10 };

struct node {
    unsigned count;
    bool is_leaf;
    uint64_t limit;    /* of a leaf: where the next one starts */
    struct node *next; /* of a leaf */
    uint64_t starts[FANOUT];
    union {
        uint64_t end;
        struct node *child;
    } values[FANOUT];
    uint32_t owners[FANOUT];
};

struct place {
    struct node *leaf;
    unsigned index; /* may be past the leaf's count, if it was split since */
};

struct range_map {
    struct node *root, *first;
    struct place claimed, looked_up; /* the latest of each: the two often take turns, far apart */
    VEC(struct node *) slabs;
    size_t slab_bytes, spare_nodes; /* of the last slab */
    size_t range_count;
};

/* Slabs double while the map is small, and then are huge pages. */
static struct node *new_node(struct range_map *map)
{
    if (map->spare_nodes == 0) {
        size_t doubled = map->slab_bytes ? 2 * map->slab_bytes : 4096;
        map->slab_bytes = doubled <= SMALL_SLAB_LIMIT_BYTES ? doubled : HUGE_PAGE_BYTES;
        struct node *slab = xalloc_large(map->slab_bytes, 1);
        VEC_PUSH(&map->slabs, slab);
        map->spare_nodes = map->slab_bytes / sizeof *slab;
    }
    return &map->slabs.items[map->slabs.count - 1][--map->spare_nodes];
}

struct range_map *range_map_new(void)
{
    struct range_map *map = xcalloc(1, sizeof *map);
    map->root = map->first = map->claimed.leaf = map->looked_up.leaf = new_node(map);
    /* An empty range at 0 gives every address a predecessor. */
    *map->root = (struct node){.count = 1, .is_leaf = true, .limit = UINT64_MAX};
    return map;
}

void range_map_free(struct range_map *map)
{
    if (!map)
        return;
    VEC_FREE_ALL(&map->slabs, free);
    free(map);
}

/* The last slot that starts at or before `address`. Written so that it compiles without branches. */
static unsigned slot_for(const struct node *node, uint64_t address)
{
    unsigned low = 0;
    for (unsigned left = node->count; left > 1; left -= left / 2)
        low += node->starts[low + left / 2] <= address ? left / 2 : 0;
    return low;
}

/* A search of the node would otherwise wait for one cache line after another. */
__attribute__((always_inline)) static inline void prefetch(const struct node *node)
{
    for (size_t offset = 0; node && offset < sizeof *node; offset += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)node + offset);
}

/* Where the next range starts. */
static uint64_t next_start(struct place place)
{
    return place.index + 1 < place.leaf->count ? place.leaf->starts[place.index + 1] : place.leaf->limit;
}

static struct node *leaf_for(const struct range_map *map, uint64_t address)
{
    struct node *node = map->root;
    while (!node->is_leaf) {
        node = node->values[slot_for(node, address)].child;
        prefetch(node);
    }
    return node;
}

/* Moves to the last range that starts at or before `address`. */
static inline void seek(const struct range_map *map, struct place *place, uint64_t address)
{
    if (address < place->leaf->starts[0] || address >= place->leaf->limit)
        place->leaf = leaf_for(map, address);
    else if (place->index < place->leaf->count && place->leaf->starts[place->index] <= address &&
             address < next_start(*place))
        return;
    place->index = slot_for(place->leaf, address);
}

static void copy_slots(struct node *to, unsigned to_index, const struct node *from, unsigned index,
                       unsigned count)
{
    memmove(&to->starts[to_index], &from->starts[index], count * sizeof *to->starts);
    memmove(&to->values[to_index], &from->values[index], count * sizeof *to->values);
    memmove(&to->owners[to_index], &from->owners[index], count * sizeof *to->owners);
}

static void open_slot(struct node *node, unsigned index, uint64_t start)
{
    if (index < node->count)
        copy_slots(node, index + 1, node, index, node->count - index);
    node->count++;
    node->starts[index] = start;
}

/* Splits a full child just after `address` if that is in its upper half: a run of claims in order
 * then leaves full nodes behind it. */
static void split_child(struct node *parent, unsigned index, struct node *right, uint64_t address)
{
    struct node *left = parent->values[index].child;
    unsigned after = slot_for(left, address) + 1;
    left->count = MIN(MAX(after, FANOUT / 2), FANOUT - 1);
    right->count = FANOUT - left->count;
    right->is_leaf = left->is_leaf;
    right->limit = left->limit;
    right->next = left->next;
    copy_slots(right, 0, left, left->count, right->count);
    left->limit = right->starts[0];
    left->next = right;
    open_slot(parent, index + 1, right->starts[0]);
    parent->values[index + 1].child = right;
}

/* Splits each full node on the way to `address`, and moves there. */
static void make_room(struct range_map *map, uint64_t address)
{
    if (map->root->count == FANOUT) {
        struct node *root = new_node(map);
        *root = (struct node){.count = 1, .values[0].child = map->root};
        map->root = root;
    }
    struct node *node = map->root;
    while (!node->is_leaf) {
        unsigned index = slot_for(node, address);
        if (node->values[index].child->count == FANOUT)
            split_child(node, index, new_node(map), address);
        node = node->values[slot_for(node, address)].child;
    }
    map->claimed = (struct place){node, slot_for(node, address)};
}

static void insert_after_current(struct range_map *map, uint64_t start, uint64_t end, uint32_t owner)
{
    if (map->claimed.leaf->count == FANOUT)
        make_room(map, start);
    map->range_count++;
    open_slot(map->claimed.leaf, ++map->claimed.index, start);
    map->claimed.leaf->values[map->claimed.index].end = end;
    map->claimed.leaf->owners[map->claimed.index] = owner;
}

size_t range_map_claim(struct range_map *map, uint64_t start, uint64_t end, uint32_t owner)
{
    size_t steps = 0;
    for (; start < end; steps++) {
        seek(map, &map->claimed, start);
        uint64_t *current_end = &map->claimed.leaf->values[map->claimed.index].end;
        uint64_t stop = MIN(end, next_start(map->claimed));
        if (*current_end != RANGE_OPEN && start < *current_end)
            stop = *current_end;
        else if (*current_end == RANGE_OPEN && map->claimed.leaf->starts[map->claimed.index] == start)
            *current_end = stop;
        else
            insert_after_current(map, start, stop, owner);
        start = stop;
    }
    return steps;
}

bool range_map_claim_open(struct range_map *map, uint64_t start, uint32_t owner)
{
    seek(map, &map->claimed, start);
    uint64_t current_end = map->claimed.leaf->values[map->claimed.index].end;
    if (current_end == RANGE_OPEN ? map->claimed.leaf->starts[map->claimed.index] == start
                                  : start < current_end)
        return false;
    insert_after_current(map, start, RANGE_OPEN, owner);
    return true;
}

uint32_t range_map_owner(struct range_map *map, uint64_t address)
{
    struct place *found = &map->looked_up;
    seek(map, found, address);
    return address < found->leaf->values[found->index].end ? found->leaf->owners[found->index] : NO_OWNER;
}

size_t range_map_count(const struct range_map *map)
{
    return map->range_count;
}

struct range_cursor range_map_from(const struct range_map *map, uint64_t address)
{
    /* For 0, that is the empty range. */
    const struct node *leaf = address ? leaf_for(map, address - 1) : map->first;
    return (struct range_cursor){leaf, address ? slot_for(leaf, address - 1) : 0};
}

bool range_map_next(struct range_cursor *cursor, struct range *range)
{
    const struct node *leaf = cursor->leaf;
    unsigned index = cursor->index + 1;
    if (index == leaf->count) {
        if (!leaf->next)
            return false;
        leaf = leaf->next;
        index = 0;
        prefetch(leaf->next);
    }
    *cursor = (struct range_cursor){leaf, index};
    *range = (struct range){leaf->starts[index], leaf->values[index].end, leaf->owners[index]};
    return true;
}
