/* The live processes of a run that selects some, or counts each by itself. */
#pragma once

#include "launcher/session/session.h"

/* The answer to a shim's last question. With no table, every process is selected. */
bool process_table_verdict(const struct process_table *table, pid_t pid);
