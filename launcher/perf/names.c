/* Lists the event names that this machine knows. */
#include "launcher/perf/generic.h"
#include "launcher/perf/libpfm.h"
#include "launcher/perf/sysfs.h"

void event_names_list(const char *sysfs, event_names *names)
{
    generic_list(names);
    string_list pmus = {0};
    sysfs_pmus(sysfs, &pmus);
    VEC_EACH (pmu, &pmus) {
        string_list events = {0};
        sysfs_pmu_events(sysfs, *pmu, &events);
        VEC_EACH (event, &events)
            VEC_PUSH(names, {xformat("%s/%s/", *pmu, *event), NULL, EVENT_PMU});
        string_list_free(&events);
    }
    string_list_free(&pmus);
    libpfm_list(names);
}

void event_names_free(event_names *names)
{
    VEC_EACH (entry, names)
        free(entry->name);
    VEC_FREE(names);
}
