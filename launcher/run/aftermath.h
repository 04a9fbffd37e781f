/* What the analyzer does for a run once it is recorded: sealing, or the summary. */
#pragma once

#include "launcher/run/output.h"
#include "launcher/run/session.h"
#include "launcher/run/signals.h"

/* A failure is one line on standard error. */
void aftermath(const struct session *session, const struct run_output *output, const struct signals *signals);
