/* A profile's stacks, merged by function: what a flame graph draws. */
#pragma once

#include "analyzer/profile/profile.h"

struct call_node {
    uint32_t function;                          /* PROFILE_NONE for the root */
    uint32_t parent, first_child, next_sibling; /* or PROFILE_NONE; siblings are in order of name */
    uint32_t depth;                             /* 0 for the root */
    bool inlined;
    struct tally self, total;
};

struct call_tree {
    VEC(struct call_node) nodes; /* the root is first, and a parent comes before its children */
    uint32_t *node_of_stack;
};

/* Without `inlined`, an inlined call is part of the function that holds it. */
struct call_tree call_tree_build(const struct profile *profile, bool inlined);
void call_tree_free(struct call_tree *tree);

/* The node after `node` in depth-first order, or PROFILE_NONE. Trees are too deep to recurse on. */
uint32_t call_tree_next(const struct call_tree *tree, uint32_t node);

/* Replaces `path` with the functions from the outermost down to that of `node`. */
void call_tree_path(const struct call_tree *tree, uint32_t node, function_list *path);
