/* The events that every kernel names alike: hardware, software and cache events. */
#pragma once

#include "launcher/perf/event.h"

/* Sets the type and config of `attr` if `name` is one of them. */
bool generic_encode(const char *name, struct perf_event_attr *attr);
void generic_list(event_names *names);
