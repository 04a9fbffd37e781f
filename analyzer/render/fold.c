/* Merges processes into branches, and picks the branches worth a row. */
#include "analyzer/render/fold.h"

#include <string.h>

/* Anything deeper is merged into its ancestor's branch, which also bounds the printer's recursion. */
enum { DEEPEST = 40 };

struct placement {
    size_t parent, depth;
};

static void add_process(struct branch *branch, const struct process *process)
{
    branch->count++;
    branch->failures += process->exit.code > 0 || process->exit.signal > 0;
    branch->survivors += process->survived;
    branch->unmeasured += usage_cpu_ns(&process->usage) == UNMEASURED;
    branch->mixed_exes |= process->exe != branch->first->exe;
    usage_add(&branch->own, &process->usage);
    bool timed =
        branch->wall_ns != UNMEASURED && process->end_t != UNMEASURED && process->end_t >= process->start_t;
    branch->wall_ns = timed ? branch->wall_ns + (process->end_t - process->start_t) : UNMEASURED;
}

static int busiest_first(const void *left, const void *right)
{
    const struct branch *a = *(struct branch *const *)left;
    const struct branch *b = *(struct branch *const *)right;
    return ORDER(b->cpu_ns, a->cpu_ns) ?: ORDER(a->first->index, b->first->index);
}

static int earliest_first(const void *left, const void *right)
{
    return ORDER((*(struct branch *const *)left)->first->index,
                 (*(struct branch *const *)right)->first->index);
}

/* A parent is at least as busy as its child and comes first among equals, so no shown branch is cut off. */
static void choose_rows(struct folded_tree *tree, size_t most_rows)
{
    VEC(struct branch *) ranked = {0};
    for (size_t i = 1; i < tree->branches.count; i++)
        VEC_PUSH(&ranked, tree->branches.items[i]);
    VEC_SORT(&ranked, busiest_first);
    for (size_t i = 0; i < ranked.count && i < most_rows; i++)
        ranked.items[i]->shown = true;
    VEC_FREE(&ranked);
}

void fold_processes(struct folded_tree *tree, const struct run *run, bool apart, size_t most_rows)
{
    VEC(struct placement) placements = {0};
    size_t *branch_of = xcalloc(run->processes.count, sizeof *branch_of);
    struct int_map by_parent_and_name = {0};
    *tree = (struct folded_tree){0};
    VEC_PUSH(&tree->branches, xcalloc(1, sizeof(struct branch)));
    VEC_PUSH(&placements, {0, 0});
    VEC_EACH (each, &run->processes) {
        const struct process *process = *each;
        size_t parent = process->parent ? branch_of[process->parent->index] : 0;
        if (placements.items[parent].depth == DEEPEST)
            parent = placements.items[parent].parent;
        uint64_t key[] = {parent, hash_bytes(process->name, strlen(process->name)), process->selected,
                          apart ? process->index : 0};
        uint64_t *index = int_map_slot(&by_parent_and_name, hash_bytes(key, sizeof key));
        if (*index == 0) {
            struct branch *branch = xcalloc(1, sizeof *branch);
            *branch = (struct branch){.first = process, .own = usage_unmeasured()};
            *index = tree->branches.count;
            VEC_PUSH(&tree->branches, branch);
            VEC_PUSH(&tree->branches.items[parent]->children, branch);
            VEC_PUSH(&placements, {parent, placements.items[parent].depth + 1});
        }
        add_process(tree->branches.items[branch_of[process->index] = *index], process);
    }
    for (size_t i = tree->branches.count; i-- > 0;) {
        struct branch *branch = tree->branches.items[i];
        branch->cpu_ns += usage_cpu_ns(&branch->own) == UNMEASURED ? 0 : usage_cpu_ns(&branch->own);
        branch->processes += branch->count;
        VEC_SORT(&branch->children, apart ? earliest_first : busiest_first);
        if (i > 0) {
            tree->branches.items[placements.items[i].parent]->cpu_ns += branch->cpu_ns;
            tree->branches.items[placements.items[i].parent]->processes += branch->processes;
        }
    }
    choose_rows(tree, most_rows);
    int_map_free(&by_parent_and_name);
    VEC_FREE(&placements);
    free(branch_of);
}

void folded_tree_free(struct folded_tree *tree)
{
    VEC_EACH (branch, &tree->branches) {
        VEC_FREE(&(*branch)->children);
        free(*branch);
    }
    VEC_FREE(&tree->branches);
}
