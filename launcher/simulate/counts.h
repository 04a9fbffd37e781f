/* Writes what the programs of a simulated run left behind: its processes, their counts and its profile. */
#pragma once

#include "launcher/session/session.h"

void simulation_write_counts(struct session *session, const char *folder);
