/* Event lists. Seeds: events/[ln]*.txt */
#include "tests/fuzz/fuzz.h"

#include "launcher/perf/events.h"
#include "launcher/perf/names.h"

/* Takes the place of names.c. Nearly every input is an unknown name, and its distance from each known one
 * would take all the time that is meant for the parser. */
bool event_names_refuse(const char *sysfs, const char *name, struct error *err)
{
    return fail(err, "%s has no %s", sysfs, name);
}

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
