/* Records one command, from opening the output to its end. */
#pragma once

#include "launcher/session/session.h"

/* Records `command`, seals and summarises it as the options say, and returns with signals still blocked.
 * `extra` is one more observer, or NULL. A process can do this once. */
struct outcome session_run(const struct run_options *options, char *const *command,
                           const struct observer *extra);

/* Ends this process as the command ended: with its code, or by its signal. */
_Noreturn void outcome_exit(const struct outcome *outcome);
