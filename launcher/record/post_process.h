/* What the analyzer does for a run once it is recorded: sealing, or the summary. */
#pragma once

#include "launcher/record/output.h"
#include "launcher/session/session.h"
#include "launcher/supervise/signals.h"

/* A failure is one line on standard error. */
void post_process(const struct session *session, const struct run_output *output,
                  const struct signals *signals);
