/* Tells where the parts of an event count. */
#include "launcher/perf/event.h"

#include <stdio.h>

void event_free(struct event *event)
{
    for (size_t part = 0; part < EVENT_MAX_PARTS; part++) {
        free(event->pmus[part].core_kind);
        VEC_FREE(&event->pmus[part].cpus);
    }
    free(event->name);
    free(event->reason);
    free(event->unit);
}

unsigned event_parts_on(const struct event *event, int cpu)
{
    unsigned parts = 0;
    for (size_t part = 0; part < event->part_count; part++) {
        bool serves = cpu < 0 || event->pmus[part].cpus.count == 0;
        VEC_EACH (listed, &event->pmus[part].cpus)
            serves |= *listed == cpu;
        parts |= (unsigned)serves << part;
    }
    return parts;
}

void event_name_cores(const struct event *event, unsigned parts, char *names, size_t capacity)
{
    *names = '\0';
    if ((size_t)__builtin_popcount(parts) >= event->core_kinds)
        return;
    for (size_t part = 0, at = 0; part < event->part_count && at < capacity; part++)
        if (parts >> part & 1 && event->pmus[part].core_kind)
            at += (size_t)snprintf(names + at, capacity - at, "%s%s", at ? "+" : "",
                                   event->pmus[part].core_kind);
}
