/* The shim's work around the start of another program. */
#pragma once

#include "preload/workspace.h"

#include <stdint.h>

struct launch {
    const char *file;
    char *const *argv;
    char *const *envp;           /* replaced by the one to pass */
    bool search;                 /* along PATH */
    bool by_descriptor;          /* so `file` does not say which program it is */
    bool in_new_process;         /* as by posix_spawn */
    bool may_change_folder;      /* before the program is executed */
    bool is_urgent;              /* the launcher must hear of it at once */
    int pid;                     /* that will run it; the caller fills in a new process's */
    struct workspace *workspace; /* in which both functions run */
    char *path;                  /* NULL if the program is not announced */
    const char *no_shim;         /* why the shim is left out */
    uint64_t t;
};

/* Each takes a `struct launch`. The second is for after an exec that failed, or a spawn that did not. */
void launch_prepare(void *context);
void launch_conclude(void *context);
