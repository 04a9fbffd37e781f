/* Which unit, which function and which inlined calls hold an address. Each is read when first needed. */
#pragma once

#include "analyzer/dwarf/info.h"
#include "analyzer/dwarf/line_index.h"

struct scope_range {
    uint64_t start, end;
    struct scope *scope;
};
typedef VEC(struct scope_range) scope_range_list;

/* A unit, a function or an inlined call. */
struct scope {
    struct debug_reference entry; /* of a unit, the skeleton's */
    bool expanded;
    scope_range_list children; /* by start */
};

/* Zeroed but for `info`, which it borrows, it is ready for use. */
struct scope_tree {
    struct debug_info *info;
    struct scope root;
    VEC(struct scope *) scopes;
    struct int_map line_indexes; /* by the address of the table, to a pointer */
    uint64_t work_done;          /* in bytes of lists and tables that were read */
};

void scope_tree_free(struct scope_tree *tree);

/* The root has units, a unit has functions, and the others have the calls that were inlined right there. */
NEVER_NULL const scope_range_list *scope_children(struct scope_tree *tree, struct scope *scope);

/* NULL if no child holds the address. */
struct scope *scope_child_at(struct scope_tree *tree, struct scope *scope, uint64_t link_addr);

/* The line table whose file numbers the unit's entries use; or NULL. */
const struct line_index *scope_tree_lines(struct scope_tree *tree, const struct debug_unit *unit);
