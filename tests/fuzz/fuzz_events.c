/* Event lists. Seeds: events/[ln]*.txt */
#include "tests/fuzz/fuzz.h"

#include "launcher/perf/events.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *list = xmemdup(data, size);
    event_list events = {0};
    struct error err;
    (void)!events_parse(list, size % 2 ? FIXTURES "/sysfs/amd" : FIXTURES "/sysfs/hybrid", &events, &err);
    events_free(&events);
    free(list);
    return 0;
}
