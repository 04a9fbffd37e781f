/* Chooses and orders the rows of each level. The largest changes are kept, whichever way they go,
 * and are then listed from growth to shrinkage. */
#include "analyzer/size/report/rows.h"

#include "analyzer/threads/parallel.h"
#include "common/base/text.h"

/* From this many nodes, the rows of a whole tree are sorted in parallel. */
enum { LARGE_TREE_NODES = 1 << 14 };

/* From this many rows, a radix sort is the quicker. */
enum { LONG_LIST_ROWS = 256 };

struct candidate {
    int64_t key;
    const char *label;
    uint32_t node; /* 0 for "[N Others]" */
    uint32_t rank; /* of its label in the alphabet, or 0 for all */
};

typedef VEC(struct candidate) candidate_list;

struct builder {
    const struct size_tally *tally;
    enum size_order order;
    uint64_t row_limit;
    uint32_t *ranks; /* of each label, or NULL */
};

static int64_t sort_key(const struct size_figures *sides, enum size_order order)
{
    int64_t vm = sides[SIDE_HEAD].bytes[DOMAIN_VM] - sides[SIDE_BASE].bytes[DOMAIN_VM];
    int64_t file = sides[SIDE_HEAD].bytes[DOMAIN_FILE] - sides[SIDE_BASE].bytes[DOMAIN_FILE];
    return order == ORDER_BY_VM || (order == ORDER_BY_LARGER && llabs(vm) > llabs(file)) ? vm : file;
}

static bool is_empty(const struct size_figures *sides)
{
    return sort_key(sides, ORDER_BY_LARGER) == 0;
}

static int value_order(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    return ORDER(b->key, a->key) ?: ORDER(a->rank, b->rank) ?: strcmp(a->label, b->label);
}

/* One stable pass of a radix sort, on a byte of the rank or else of the key, which falls. */
static void deal(candidate_list *list, struct candidate **spare, bool by_key, unsigned shift)
{
    size_t places[UINT8_MAX + 2] = {0};
    for (int pass = 0; pass < 2; pass++) {
        VEC_EACH (it, list) {
            uint8_t digit = (by_key ? (uint64_t)it->key ^ INT64_MAX : it->rank) >> shift;
            if (pass == 0)
                places[digit + 1]++;
            else
                (*spare)[places[digit]++] = *it;
        }
        for (size_t digit = 0; pass == 0 && digit < UINT8_MAX; digit++)
            places[digit + 1] += places[digit];
    }
    struct candidate *emptied = list->items;
    *list = (candidate_list){*spare, list->count, list->count};
    *spare = emptied;
}

/* Gives a list with ranks the order of value_order, passing over the bytes that are the same in all. */
static void sort_ranked(candidate_list *list)
{
    uint64_t varying[2] = {0};
    VEC_EACH (it, list) {
        varying[false] |= it->rank ^ list->items->rank;
        varying[true] |= (uint64_t)(it->key ^ list->items->key);
    }
    struct candidate *spare = xrealloc(NULL, list->count, sizeof *spare);
    for (int by_key = 0; by_key < 2; by_key++)
        for (unsigned shift = 0; shift < 64; shift += 8)
            if ((uint8_t)(varying[by_key] >> shift))
                deal(list, &spare, by_key, shift);
    free(spare);
}

static int magnitude_order(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    return ORDER(llabs(b->key), llabs(a->key)) ?: strcmp(a->label, b->label);
}

/* Moves the `wanted` largest to the front. Twice as many are kept between sortings, so that twenty
 * rows out of a hundred thousand cost little more than a look at each. */
static void select_largest(candidate_list *list, size_t wanted)
{
    struct candidate *items = list->items;
    qsort(items, wanted, sizeof *items, magnitude_order);
    size_t kept = wanted;
    for (size_t i = wanted; i < list->count; i++) {
        if (magnitude_order(&items[i], &items[wanted - 1]) > 0)
            continue;
        struct candidate larger = items[i];
        items[i] = items[kept];
        items[kept++] = larger;
        if (kept == 2 * wanted) {
            qsort(items, kept, sizeof *items, magnitude_order);
            kept = wanted;
        }
    }
    qsort(items, kept, sizeof *items, magnitude_order);
}

static struct size_row merge_smallest(const struct builder *b, candidate_list *list)
{
    struct size_row others = {.merged_count = list->count - b->row_limit};
    select_largest(list, b->row_limit);
    for (size_t i = b->row_limit; i < list->count; i++)
        for (enum size_side side = 0; side < SIDE_COUNT; side++)
            size_figures_add(&others.sides[side], &b->tally->nodes.items[list->items[i].node].sides[side]);
    list->count = b->row_limit;
    if (!is_empty(others.sides)) {
        char label[40];
        snprintf(label, sizeof label, "[%zu Others]", others.merged_count);
        others.label = string_pool_intern(b->tally->labels, label);
        VEC_PUSH(list, {sort_key(others.sides, b->order), others.label, 0});
    }
    return others;
}

struct level {
    const struct builder *builder;
    struct size_row *parent;
    const candidate_list *list;
};

static void add_children(const struct builder *b, struct size_row *row, uint32_t parent);

static void add_grandchildren(void *context, size_t index)
{
    const struct level *level = context;
    uint32_t node = level->list->items[index].node;
    if (node && level->builder->tally->nodes.items[node].first_child)
        add_children(level->builder, &level->parent->children[index], node);
}

static void add_children(const struct builder *b, struct size_row *row, uint32_t parent)
{
    const struct size_node *nodes = b->tally->nodes.items;
    candidate_list list = {0};
    for (uint32_t node = nodes[parent].first_child; node; node = nodes[node].next_sibling)
        if (!is_empty(nodes[node].sides))
            VEC_PUSH(&list, {sort_key(nodes[node].sides, b->order),
                             string_pool_text(b->tally->labels, nodes[node].label), node,
                             b->ranks ? b->ranks[nodes[node].label] : 0});
    /* An only child that adds nothing is not shown. */
    if (parent && row->label && list.count == 1 &&
        (text_equal(list.items[0].label, row->label) || text_equal(list.items[0].label, "[Unmapped]")))
        list.count = 0;
    struct size_row others = {0};
    if (b->row_limit && list.count > b->row_limit)
        others = merge_smallest(b, &list);
    if (b->ranks && list.count >= LONG_LIST_ROWS)
        sort_ranked(&list);
    else
        VEC_SORT(&list, value_order);
    row->children = list.count ? xcalloc(list.count, sizeof *row->children) : NULL;
    row->child_count = list.count;
    for (size_t i = 0; i < list.count; i++) {
        uint32_t node = list.items[i].node;
        row->children[i] =
            node ? (struct size_row){list.items[i].label, {nodes[node].sides[0], nodes[node].sides[1]}}
                 : others;
    }
    struct level level = {b, row, &list};
    if (b->ranks && !parent)
        parallel_for(list.count, add_grandchildren, &level);
    else
        for (size_t i = 0; i < list.count; i++)
            add_grandchildren(&level, i);
    VEC_FREE(&list);
}

/* Under several parents, the same labels would otherwise be compared over and over. */
static uint32_t *rank_labels(const struct string_pool *labels)
{
    candidate_list list = {0};
    VEC_RESERVE(&list, labels->strings.count);
    for (uint32_t i = 0; i < labels->strings.count; i++)
        VEC_PUSH(&list, {0, string_pool_text(labels, i), i});
    VEC_SORT(&list, value_order);
    uint32_t *ranks = xcalloc(list.count, sizeof *ranks);
    for (uint32_t i = 0; i < list.count; i++)
        ranks[list.items[i].node] = i;
    VEC_FREE(&list);
    return ranks;
}

struct size_table size_table_make(const struct size_tally *tally, bool is_diff, enum size_order order,
                                  uint64_t row_limit)
{
    const struct size_figures *total = tally->nodes.items[0].sides;
    struct size_table table = {
        tally->query, is_diff, {"TOTAL", {total[SIDE_HEAD], total[SIDE_BASE]}}, tally->regions};
    /* Without a limit no "[N Others]" is made, so the labels stay as they are. */
    bool is_large_tree =
        !row_limit && tally->query->level_count > 1 && tally->nodes.count >= LARGE_TREE_NODES;
    struct builder builder = {tally, order, row_limit, is_large_tree ? rank_labels(tally->labels) : NULL};
    add_children(&builder, &table.total, 0);
    free(builder.ranks);
    return table;
}

static void free_children(struct size_row *row)
{
    for (size_t i = 0; i < row->child_count; i++)
        free_children(&row->children[i]);
    free(row->children);
}

void size_table_free(struct size_table *table)
{
    free_children(&table->total);
    *table = (struct size_table){0};
}
