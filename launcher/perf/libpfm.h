/* The vendors' names for their CPUs' events, through libpfm4. It is initialised on first use. */
#pragma once

#include "launcher/perf/event.h"

bool libpfm_encode(const char *name, struct perf_event_attr *attr);
void libpfm_list(event_names *names);
