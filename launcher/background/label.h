/* Labels: how `stop` finds a background recording, and learns how it ended.
 *
 * A label is two files in a folder that only its user can enter. The recorder holds a lock on the first
 * for as long as it lives, and listens on the second, a FIFO. No process id is kept and no signal is sent,
 * so a label that has gone stale can reach nobody. */
#pragma once

#include "common/base/buffer.h"

enum { LABEL_MAX_LENGTH = 64 };

struct label {
    char *folder, *state_name, *request_name;
    int folder_fd, state_fd;
    int request_fd; /* for the recorder: readable once it has been asked to stop */
};

/* `name` is NULL if none was given. */
MUST_CHECK bool label_check_name(const char *name, struct error *err);

/* Takes a label that no live recorder has. It is held until this process, and any that it forks, has
 * closed it. The caller closes it, whatever the result. */
MUST_CHECK bool label_claim(struct label *label, const char *name, struct error *err);

/* For `stop` to find: first the recording's absolute path, and at the end NULL or what went wrong. */
void label_note_output(const struct label *label, const char *path);
void label_note_end(const struct label *label, const char *failure);

/* Gives up a label whose recording never began. */
void label_remove(const struct label *label);
void label_close(struct label *label);

/* Asks the recorder to stop, waits for it, and removes the label. Succeeds if the recording is whole, even
 * if it had ended by itself, and then appends its path to `output`. */
MUST_CHECK bool label_stop(const char *name, struct buffer *output, struct error *err);
