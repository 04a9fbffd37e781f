/* How a target is reached. A transport does one thing: it runs a line in the target's shell, with
 * the three standard streams passed through. Files, statuses and signals all travel over those. */
#pragma once

#include "common/base/vec.h"

#include <sys/types.h>

/* SCHEME://[USER@]HOST[:PORT][/DIRECTORY]. It owns its strings; all but `url` and `host` may be NULL. */
struct target {
    const struct transport *transport;
    char *url, *user, *host, *port, *directory;
};

struct transport {
    const char *scheme;
    /* Appends the local command that runs `line` on the target. The list owns the words. The command
     * must carry bytes unchanged, and exit with 0 only if `line` did. */
    void (*command)(const struct target *target, const char *line, string_list *words);
};

extern const struct transport ssh_transport;

/* The caller frees the target, whatever the result. */
MUST_CHECK bool target_parse(struct target *target, const char *url, struct error *err);
void target_free(struct target *target);

/* Starts `line` on the target, on this process's standard error. Returns the local process, or -1.
 * A `shielded` one outlasts Ctrl-C and the like, so that the caller can pass them on instead. */
pid_t target_start(const struct target *target, const char *line, int input_fd, int output_fd, bool shielded,
                   struct error *err);

/* The signals that are passed on to a target. The list ends with 0. */
extern const int relayed_signals[];
