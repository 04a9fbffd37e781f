/* Merges stacks into a tree of functions. */
#include "analyzer/profile/call_tree.h"

#include <string.h>

static uint32_t child_of(struct call_tree *tree, struct int_map *children, uint32_t parent, uint32_t function,
                         bool inlined)
{
    uint64_t *child = int_map_slot(children, (uint64_t)parent << 32 | function);
    if (!*child) {
        *child = tree->nodes.count;
        VEC_PUSH(&tree->nodes, {function, parent, PROFILE_NONE, PROFILE_NONE,
                                tree->nodes.items[parent].depth + 1, inlined});
    }
    return (uint32_t)*child;
}

struct ordering {
    const struct profile *profile;
    const struct call_tree *tree;
};

/* Siblings together, and the last by name first. */
static int sibling_order(const void *a, const void *b, void *context)
{
    const struct ordering *ordering = context;
    const struct call_node *x = &ordering->tree->nodes.items[*(const uint32_t *)a];
    const struct call_node *y = &ordering->tree->nodes.items[*(const uint32_t *)b];
    if (x->parent != y->parent)
        return ORDER(x->parent, y->parent);
    const struct function *functions = ordering->profile->functions.items;
    return strcmp(functions[y->function].name, functions[x->function].name)
               ?: ORDER(y->function, x->function);
}

static void link_children(struct call_tree *tree, const struct profile *profile)
{
    struct call_node *nodes = tree->nodes.items;
    size_t count = tree->nodes.count - 1;
    uint32_t *order = xcalloc(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i + 1;
    qsort_r(order, count, sizeof *order, sibling_order, &(struct ordering){profile, tree});
    for (size_t i = 0; i < count; i++) {
        struct call_node *node = &nodes[order[i]];
        node->next_sibling = nodes[node->parent].first_child;
        nodes[node->parent].first_child = order[i];
    }
    free(order);
}

struct call_tree call_tree_build(const struct profile *profile, bool inlined)
{
    struct call_tree tree = {.node_of_stack = xcalloc(profile->stacks.count, sizeof(uint32_t))};
    VEC_PUSH(&tree.nodes, {PROFILE_NONE, PROFILE_NONE, PROFILE_NONE, PROFILE_NONE});
    struct int_map children = {0};
    VEC_EACH (stack, &profile->stacks) {
        uint32_t node = stack->caller == PROFILE_NONE ? 0 : tree.node_of_stack[stack->caller];
        const struct profile_location *location = &profile->locations.items[stack->location];
        for (uint32_t i = 0; i < (inlined ? location->frame_count : 1); i++)
            node = child_of(&tree, &children, node, profile->frames.items[location->first_frame + i].function,
                            i);
        tree.node_of_stack[stack - profile->stacks.items] = node;
        tally_add(&tree.nodes.items[node].self, stack->self);
    }
    int_map_free(&children);
    for (size_t i = tree.nodes.count; i-- > 0;) {
        struct call_node *node = &tree.nodes.items[i];
        tally_add(&node->total, node->self);
        if (i)
            tally_add(&tree.nodes.items[node->parent].total, node->total);
    }
    link_children(&tree, profile);
    return tree;
}

void call_tree_free(struct call_tree *tree)
{
    VEC_FREE(&tree->nodes);
    free(tree->node_of_stack);
    tree->node_of_stack = NULL;
}

uint32_t call_tree_next(const struct call_tree *tree, uint32_t node)
{
    const struct call_node *nodes = tree->nodes.items;
    if (nodes[node].first_child != PROFILE_NONE)
        return nodes[node].first_child;
    while (node && nodes[node].next_sibling == PROFILE_NONE)
        node = nodes[node].parent;
    return nodes[node].next_sibling;
}

void call_tree_path(const struct call_tree *tree, uint32_t node, function_list *path)
{
    path->count = tree->nodes.items[node].depth;
    path->items = vec_reserve(path->items, &path->capacity, path->count + 1, sizeof *path->items);
    for (size_t at = path->count; at-- > 0; node = tree->nodes.items[node].parent)
        path->items[at] = tree->nodes.items[node].function;
}
