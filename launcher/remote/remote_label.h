/* `start` and `stop` with --target. Between the two, a note on this machine says which job has the label's
 * recording and where that is to go: the target is never asked for a path to write. */
#pragma once

#include "launcher/remote/forward.h"

/* Both print their own errors, and return an exit status. `label` must have been checked. */
int remote_label_start(const struct forwarding *forwarding, const char *label);
int remote_label_stop(const char *url, const char *label);
