/* Lists the event names that this machine knows, and finds those that are near a mistyped one. */
#include "launcher/perf/names.h"

#include "common/base/text.h"
#include "launcher/perf/generic.h"
#include "launcher/perf/libpfm.h"
#include "launcher/perf/sysfs.h"

#include <sys/param.h>

enum { SUGGESTIONS = 3, FARTHEST_SUGGESTION = 7 };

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

struct suggestion {
    size_t distance;
    const char *name;
};

static int nearest_first(const void *left, const void *right)
{
    const struct suggestion *a = left;
    const struct suggestion *b = right;
    return ORDER(a->distance, b->distance) ?: strcmp(a->name, b->name);
}

bool event_names_refuse(const char *sysfs, const char *name, struct error *err)
{
    event_names known = {0};
    event_names_list(sysfs, &known);
    VEC(struct suggestion) near = {0};
    size_t length = strlen(name);
    size_t farthest = MIN(2 + length / 4, FARTHEST_SUGGESTION);
    VEC_EACH (entry, &known) {
        const char *spellings[] = {entry->name, entry->alias};
        for (size_t i = 0; i < COUNT_OF(spellings) && spellings[i]; i++) {
            bool may_be_near =
                strlen(spellings[i]) <= length + farthest && length <= strlen(spellings[i]) + farthest;
            size_t distance = may_be_near ? text_distance(name, spellings[i]) : SIZE_MAX;
            if (distance <= farthest)
                VEC_PUSH(&near, {distance, spellings[i]});
        }
    }
    VEC_SORT(&near, nearest_first);
    error_set(err, "unknown event '%s'", name);
    for (size_t i = 0; i < near.count && i < SUGGESTIONS; i++)
        error_set(err, "%s%s%s", err->message, i ? ", " : "; the nearest are ", near.items[i].name);
    VEC_FREE(&near);
    event_names_free(&known);
    return fail(err, "%s; 'assay events' lists them all", err->message);
}
