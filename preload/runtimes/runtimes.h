/* Finds out which runtime a process has, and loads its adapter. */
#pragma once

#include <elf.h>
#include <stdbool.h>

/* Before `main`. */
void runtimes_start(void);

/* In the child of a fork. */
void runtimes_forked(void);

/* At `exit` or `_exit`. Never in a vfork child. */
void runtimes_exit(void);

/* True if the program about to be executed looks like Go, which the launcher must hear of at once. */
bool runtimes_is_read_from_outside(const Elf64_Ehdr *header);
