/* A call tree as three columns, cut down to a size that a browser opens at once.
 *
 * Nodes whose total is below a threshold are dropped, and one node takes the place of all that a caller
 * lost, so every frame that stays has its exact width. The dropped self weights are also listed by
 * function, so that an inverted graph starts from exact widths too. */
#include "analyzer/profile/call_tree.h"

#include "analyzer/report/parts.h"

struct columns {
    json_t *parents, *functions, *weights;
};

/* The least threshold, within a factor of two, that keeps `limit` nodes at most. */
static uint64_t threshold_for(const struct call_tree *tree, size_t limit)
{
    size_t count_by_bits[65] = {0};
    VEC_EACH (node, &tree->nodes)
        count_by_bits[node->total.weight ? 64 - __builtin_clzll(node->total.weight) : 0]++;
    size_t kept = 0;
    for (int bits = 64; bits >= 0; bits--)
        if ((kept += count_by_bits[bits]) > limit)
            return bits < 64 ? UINT64_C(1) << bits : UINT64_MAX;
    return 0;
}

/* Returns the node's row. */
static json_int_t add_row(struct columns *columns, json_int_t parent, uint32_t function, uint64_t weight)
{
    json_array_append_new(columns->parents, json_integer(parent));
    json_array_append_new(columns->functions, json_integer(function));
    json_array_append_new(columns->weights, json_figure(weight));
    return (json_int_t)json_array_size(columns->parents) - 1;
}

static uint64_t dropped_below(const struct call_tree *tree, const struct call_node *node, uint64_t threshold)
{
    uint64_t dropped = 0;
    for (uint32_t at = node->first_child; at != PROFILE_NONE; at = tree->nodes.items[at].next_sibling)
        if (tree->nodes.items[at].total.weight < threshold)
            dropped += tree->nodes.items[at].total.weight;
    return dropped;
}

json_t *report_call_tree(const struct profile *profile, size_t node_limit)
{
    struct call_tree tree = call_tree_build(profile, true);
    uint64_t threshold = threshold_for(&tree, node_limit);
    uint32_t stand_in = (uint32_t)profile->functions.count;
    struct columns columns = {json_array(), json_array(), json_array()};
    json_int_t *rows = xcalloc(tree.nodes.count, sizeof *rows);
    uint64_t *rare = xcalloc(stand_in + 1, sizeof *rare);
    for (size_t i = 0; i < tree.nodes.count; i++) {
        const struct call_node *node = &tree.nodes.items[i];
        if (i > 0 && node->total.weight < threshold) {
            rare[node->function] += node->self.weight;
            continue;
        }
        rows[i] = i == 0 ? -1
                         : add_row(&columns, rows[node->parent], node->function,
                                   node->self.weight / profile->run_count);
        uint64_t dropped = dropped_below(&tree, node, threshold);
        if (dropped > 0)
            add_row(&columns, rows[i], stand_in, dropped / profile->run_count);
    }
    json_t *rare_json = json_array();
    for (uint32_t function = 0; threshold > 0 && function < stand_in; function++)
        json_array_append_new(rare_json, json_figure(rare[function] / profile->run_count));
    free(rare);
    free(rows);
    call_tree_free(&tree);
    return json_pack("{so so so so}", "parent", columns.parents, "function", columns.functions, "self",
                     columns.weights, "rare", rare_json);
}
