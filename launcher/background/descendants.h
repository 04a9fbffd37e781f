/* All the processes below some subreapers, for a stretch of their lives: a server, with its workers. */
#pragma once

#include "launcher/host/process_tree.h"

struct descendants {
    pid_list roots; /* the subreapers, which are not measured themselves */
    pid_list first; /* those that ran at the start */
    struct usage *first_usage;
    struct usage reaped; /* by any of them, before the start */
    bool peaks_reset;
};

/* Lists them, and has the kernel forget their peaks of memory. Set the roots first, which it takes over. */
void descendants_begin(struct descendants *descendants);
void descendants_free(struct descendants *descendants);

/* `usage` is that of the first ones that are still there. Adds that of all who came or went meanwhile. */
void descendants_add_others(const struct descendants *descendants, struct usage *usage);
