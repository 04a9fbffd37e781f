/* Opens each event on the agent itself. */
#include "launcher/remote/events.h"

#include "launcher/perf/counters.h"

bool events_try(const string_list *lists, string_list *warnings, struct error *err)
{
    event_list events = {0};
    bool ok = true;
    VEC_EACH (list, lists)
        ok = ok && events_parse(*list, SYSFS_ROOT, &events, err);
    struct counter_set *set = ok ? counter_set_open(&events, (struct counter_target){.cpu = -1}) : NULL;
    for (size_t i = 0; set && i < events.count; i++) {
        const char *reason = counter_set_read(set, i).reason;
        if (reason)
            string_list_add(warnings, "%s will not be counted: %s", events.items[i].name, reason);
    }
    counter_set_close(set);
    events_free(&events);
    return ok;
}
