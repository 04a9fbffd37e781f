/* The names of the events that this machine knows. */
#pragma once

#include "launcher/perf/event.h"

/* Every name that events_parse knows, but for tracepoints, whether or not this machine can count it. */
void event_names_list(const char *sysfs, event_names *names);
void event_names_free(event_names *names);

/* Fails with the complaint about an unknown name, which offers the nearest known ones. */
bool event_names_refuse(const char *sysfs, const char *name, struct error *err);
