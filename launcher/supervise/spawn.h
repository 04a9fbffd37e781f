/* Starts the command exactly as the launcher's own caller would have. */
#pragma once

#include "common/wire/preloading.h"
#include "launcher/supervise/signals.h"

/* The statuses of `run` itself, as env and timeout have them. */
enum {
    STATUS_TIMED_OUT = 124,
    STATUS_NOT_RECORDED = 125,
    STATUS_NOT_EXECUTABLE = 126,
    STATUS_NOT_FOUND = 127
};

/* The file that execvp would run, for the caller to free; or NULL with errno set. `path` may be NULL. */
char *spawn_find(const char *name, const char *path);

/* Whether that file, or the interpreter of a script, can be given the shim. */
enum preloading spawn_preloading(const char *program, char *const *argv, char *const *environment);

struct spawn {
    const char *program;
    char *const *argv;
    char *const *environment;
    int streams[3]; /* the descriptors that become its standard input, output and error */
    const struct signals *signals;
    int failure_fd; /* if above 0, the child writes a byte there when exec fails */
    bool held;
    int gate_fd;
    uint64_t *exec_t; /* set by SPAWN_COPYING: when the child called exec */
};

enum spawn_method {
    SPAWN_SHARING, /* quickest, but the command inherits the launcher's peak memory */
    SPAWN_COPYING, /* it inherits only the pages that the launcher wrote */
    SPAWN_HELD,    /* the same, and it executes nothing until it is released */
};

/* Returns the child, or -1. If exec fails, the child says why and exits 126 or 127. */
pid_t spawn_start(struct spawn *spawn, enum spawn_method method);
void spawn_release(struct spawn *spawn);
