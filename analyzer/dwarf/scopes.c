/* Three levels of range tables: units, a unit's functions, and the calls inlined in a function. Nothing rests
 * on .debug_aranges, which Clang leaves out. */
#include "analyzer/dwarf/scopes.h"

#include "analyzer/dwarf/ranges.h"

/* Entries share lists, but do not go over the same ones more often than this. */
enum { READINGS_LIMIT = 16 };

void scope_tree_free(struct scope_tree *tree)
{
    VEC_EACH (scope, &tree->scopes) {
        VEC_FREE(&(*scope)->children);
        free(*scope);
    }
    VEC_FREE(&tree->scopes);
    VEC_FREE(&tree->root.children);
    for (size_t i = 0; i < tree->line_indexes.capacity; i++) {
        if (tree->line_indexes.entries[i].used) {
            struct line_index *lines = (struct line_index *)(uintptr_t)tree->line_indexes.entries[i].value;
            line_index_free(lines);
            free(lines);
        }
    }
    int_map_free(&tree->line_indexes);
}

static uint64_t work_left(const struct scope_tree *tree)
{
    const struct debug_info *info = tree->info;
    uint64_t limit =
        READINGS_LIMIT * (info->own.sections.total_bytes + info->supplement.sections.total_bytes +
                          split_files_bytes(info->split_files));
    return limit > tree->work_done ? limit - tree->work_done : 0;
}

const struct line_index *scope_tree_lines(struct scope_tree *tree, const struct debug_unit *unit)
{
    unit = unit->skeleton ?: unit;
    struct cursor table = cursor_from(unit->sections->bytes[DEBUG_LINE], unit->lines_offset);
    if (!unit->has_lines || !cursor_left(&table))
        return NULL;
    uint64_t *known = int_map_slot(&tree->line_indexes, (uintptr_t)table.at);
    if (!*known) {
        struct line_index *lines = xcalloc(1, sizeof *lines);
        uint64_t before = work_left(tree), after = before;
        line_index_read(lines, unit, &after);
        tree->work_done += before - after;
        *known = (uintptr_t)lines;
    }
    return (const struct line_index *)(uintptr_t)*known;
}

struct new_child {
    struct scope_tree *tree;
    struct scope *parent;
    struct debug_reference entry;
    struct scope *scope; /* made for its first range */
};

static void add_range(struct new_child *child, uint64_t start, uint64_t end)
{
    /* The linker leaves the functions that it discarded at address 0 or 1. */
    if (start <= 1 || start >= end || !debug_address_is_live(child->entry.unit, start))
        return;
    if (!child->scope) {
        child->scope = xcalloc(1, sizeof *child->scope);
        child->scope->entry = child->entry;
        VEC_PUSH(&child->tree->scopes, child->scope);
    }
    VEC_PUSH(&child->parent->children, {start, end, child->scope});
}

/* False if the entry does not say where its code is. */
static bool add_ranges(struct new_child *child, const struct debug_entry *entry)
{
    const struct debug_unit *unit = child->entry.unit;
    const struct debug_value *low = debug_entry_field(entry, FIELD_LOW_PC);
    const struct debug_value *high = debug_entry_field(entry, FIELD_HIGH_PC);
    const struct debug_value *ranges = debug_entry_field(entry, FIELD_RANGES);
    uint64_t start, end;
    if (low && high && debug_value_address(unit, low, &start)) {
        add_range(child, start, debug_value_address(unit, high, &end) ? end : start + high->number);
    } else if (ranges && work_left(child->tree)) {
        struct range_list list = range_list_open(unit, ranges);
        while (range_list_next(&list, &start, &end))
            add_range(child, start, end);
        child->tree->work_done += (uint64_t)(list.rest.at - list.start);
    }
    return (low && high) || ranges;
}

static void collect_units(struct scope_tree *tree)
{
    VEC_EACH (unit, &tree->info->own.units) {
        struct new_child child = {tree, &tree->root, {unit, unit->entries.at}};
        struct debug_entry root;
        debug_reference_read(child.entry, &root);
        if ((root.tag != DW_TAG_compile_unit && root.tag != DW_TAG_skeleton_unit) ||
            add_ranges(&child, &root))
            continue;
        /* Some assemblers and older compilers say it only in the line table. */
        const struct line_index *lines = work_left(tree) ? scope_tree_lines(tree, unit) : NULL;
        for (size_t i = 0; lines && i < lines->sequences.count; i++, tree->work_done++)
            add_range(&child, lines->sequences.items[i].start, lines->sequences.items[i].end);
    }
}

/* Functions are found at any depth. Inlined calls are found through blocks, but not in each other. */
static void collect_below(struct scope_tree *tree, struct scope *scope, struct debug_reference top,
                          uint16_t wanted)
{
    struct debug_entry entry;
    struct cursor rest = debug_reference_read(top, &entry);
    size_t ignored_depth = 0;
    for (size_t depth = entry.has_children; depth && cursor_left(&rest);) {
        struct new_child child = {tree, scope, {top.unit, rest.at}};
        if (!debug_entry_read(top.unit, &rest, &entry, NULL, NULL)) {
            depth--;
            ignored_depth -= ignored_depth > 0;
            continue;
        }
        depth += entry.has_children;
        if (!ignored_depth && entry.tag == wanted)
            add_ranges(&child, &entry);
        if (ignored_depth ||
            (wanted == DW_TAG_inlined_subroutine && (entry.tag == wanted || entry.tag == DW_TAG_subprogram)))
            ignored_depth += entry.has_children;
    }
}

static int range_order(const void *left, const void *right)
{
    const struct scope_range *a = left, *b = right;
    return ORDER(a->start, b->start) ?: ORDER(a->scope->entry.at, b->scope->entry.at);
}

const scope_range_list *scope_children(struct scope_tree *tree, struct scope *scope)
{
    if (scope->expanded)
        return &scope->children;
    scope->expanded = true;
    const struct debug_unit *unit = scope->entry.unit;
    if (scope == &tree->root) {
        collect_units(tree);
    } else if (scope->entry.at == unit->entries.at) {
        unit = debug_info_entries(tree->info, unit);
        collect_below(tree, scope, (struct debug_reference){unit, unit->entries.at}, DW_TAG_subprogram);
    } else {
        collect_below(tree, scope, scope->entry, DW_TAG_inlined_subroutine);
    }
    VEC_SORT(&scope->children, range_order);
    return &scope->children;
}

struct scope *scope_child_at(struct scope_tree *tree, struct scope *scope, uint64_t link_addr)
{
    const scope_range_list *children = scope_children(tree, scope);
    size_t count = VEC_COUNT_UP_TO(children, start, link_addr);
    return count && link_addr < children->items[count - 1].end ? children->items[count - 1].scope : NULL;
}
