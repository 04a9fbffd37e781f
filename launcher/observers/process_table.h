/* The live processes of a run that selects some, or counts each by itself. */
#pragma once

#include "launcher/session/session.h"

/* The answer to a shim's last question. With no roster, every process is selected. */
bool roster_verdict(const struct roster *roster, pid_t pid);
