/* A call tree as three columns, cut down to a size that a browser opens at once.
 *
 * A node whose total is below a threshold is dropped. Its own samples are not: they hang from the nearest
 * ancestor that stays, by way of one node that stands for the dropped frames. So every function keeps its
 * exact self time, which is what an inverted graph starts from. */
#include "analyzer/profile/call_tree.h"

#include "analyzer/report/parts.h"

struct cut_node {
    uint32_t parent, function;
    uint64_t self;
};

struct cut_tree {
    VEC(struct cut_node) nodes;
    struct int_map children; /* from a parent and a function to the child's index plus one */
};

static void cut_tree_free(struct cut_tree *cut)
{
    VEC_FREE(&cut->nodes);
    int_map_free(&cut->children);
}

static uint32_t child_of(struct cut_tree *cut, uint32_t parent, uint32_t function, uint64_t self)
{
    uint64_t *slot = int_map_slot(&cut->children, (uint64_t)parent << 32 | function);
    if (*slot == 0) {
        VEC_PUSH(&cut->nodes, (struct cut_node){.parent = parent, .function = function});
        *slot = cut->nodes.count;
    }
    cut->nodes.items[*slot - 1].self += self; /* NOLINT(clang-analyzer-core.NullDereference) */
    return (uint32_t)(*slot - 1);
}

/* Gives up, and returns false, on passing `node_limit`. */
static bool cut_below(const struct call_tree *tree, uint64_t threshold, uint32_t gap_function,
                      size_t node_limit, struct cut_tree *cut)
{
    uint32_t *anchors = xcalloc(tree->nodes.count, sizeof *anchors);
    anchors[0] = PROFILE_NONE;
    for (size_t i = 1; i < tree->nodes.count && cut->nodes.count <= node_limit; i++) {
        const struct call_node *node = &tree->nodes.items[i];
        uint32_t anchor = anchors[i] = anchors[node->parent];
        if (node->total.weight >= threshold) {
            anchors[i] = child_of(cut, anchor, node->function, node->self.weight);
        } else if (node->self.weight > 0) {
            if (tree->nodes.items[node->parent].total.weight < threshold)
                anchor = child_of(cut, anchor, gap_function, 0);
            child_of(cut, anchor, node->function, node->self.weight);
        }
    }
    free(anchors);
    return cut->nodes.count <= node_limit;
}

static struct cut_tree cut_to_fit(const struct call_tree *tree, size_t node_limit, uint32_t gap_function)
{
    struct tally all = tree->nodes.items[0].total;
    uint64_t one_sample = all.weight / (all.samples + 1) + 1;
    for (uint64_t threshold = 0;; threshold = 2 * (threshold + one_sample)) {
        /* With only the widest frames left, what remains is about a node for each function. */
        bool last_try = threshold >= all.weight / 8;
        struct cut_tree cut = {0};
        if (cut_below(tree, threshold, gap_function, last_try && threshold ? SIZE_MAX : node_limit, &cut))
            return cut;
        cut_tree_free(&cut);
    }
}

json_t *report_call_tree(const struct profile *profile, size_t node_limit, uint32_t gap_function)
{
    struct call_tree tree = call_tree_build(profile, true);
    struct cut_tree cut = cut_to_fit(&tree, node_limit, gap_function);
    json_t *parents = json_array(), *functions = json_array(), *weights = json_array();
    VEC_EACH (node, &cut.nodes) {
        json_array_append_new(parents, json_integer((int32_t)node->parent));
        json_array_append_new(functions, json_integer(node->function));
        json_array_append_new(weights, json_figure(node->self / profile->run_count));
    }
    bool shortened = cut.nodes.count + 1 != tree.nodes.count && tree.nodes.count > node_limit;
    cut_tree_free(&cut);
    call_tree_free(&tree);
    return json_pack("{so so so sb}", "parent", parents, "function", functions, "self", weights, "shortened",
                     shortened);
}
