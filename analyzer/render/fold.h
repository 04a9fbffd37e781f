/* Folds a process tree for reading: the children that run one program under one branch become one branch. */
#pragma once

#include "analyzer/recording/model.h"

struct branch {
    const struct process *first;
    size_t count, failures, survivors, unmeasured;
    bool mixed_exes;  /* its processes share a name but not a file */
    struct usage own; /* summed over its processes */
    uint64_t wall_ns; /* likewise, or UNMEASURED */
    /* With everything below it. */
    uint64_t cpu_ns;
    size_t processes;
    VEC(struct branch *) children; /* the busiest first, or the earliest if they are kept apart */
    bool shown;
};

struct folded_tree {
    VEC(struct branch *) branches; /* the first is a root that stands for no process */
};

/* Marks as shown the `most_rows` busiest branches whose parents are. With `apart`, nothing is merged. */
void fold_processes(struct folded_tree *tree, const struct run *run, bool apart, size_t most_rows);
void folded_tree_free(struct folded_tree *tree);
