/* perf list: the events that this machine can count. Harnesses take the first word of each line. */
#include "common/base/text.h"
#include "launcher/compat/commands.h"
#include "launcher/compat/perf.h"
#include "launcher/compat/stat_events.h"
#include "launcher/perf/names.h"
#include "launcher/perf/sysfs.h"

#include <fnmatch.h>
#include <glob.h>

static const struct family {
    const char *word, *long_word, *label;
} families[] = {
    [EVENT_HARDWARE] = {"hw", "hardware", "Hardware event"},
    [EVENT_SOFTWARE] = {"sw", "software", "Software event"},
    [EVENT_CACHE] = {"cache", "hwcache", "Hardware cache event"},
    [EVENT_PMU] = {"pmu", "pmu", "Kernel PMU event"},
    [EVENT_LIBPFM] = {"pfm", "pmu", "Vendor event"},
};
static const struct family tool_family = {"sw", "software", "Tool event"};
static const struct family tracepoint_family = {"tracepoint", "tracepoint", "Tracepoint event"};

static const struct command_spec spec = {
    .name = "assay perf list",
    .operands = "[hw|sw|cache|pmu|tracepoint|PATTERN]...",
    .about = "List the events that -e takes, as perf list does.",
    .examples = "assay perf list sw\nassay perf list 'sched:*'",
};

static bool name_matches(const char *name, const char *filter)
{
    return name && (strstr(name, filter) || fnmatch(filter, name, 0) == 0);
}

static bool is_family_word(const char *filter)
{
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (text_equal(filter, families[i].word) || text_equal(filter, families[i].long_word))
            return true;
    return false;
}

static void print_event(const char *name, const char *alias, const struct family *family,
                        const string_list *filters)
{
    bool wanted = filters->count == 0;
    VEC_EACH (filter, filters)
        wanted |= text_equal(*filter, family->word) || text_equal(*filter, family->long_word) ||
                  (!is_family_word(*filter) && (name_matches(name, *filter) || name_matches(alias, *filter)));
    if (!wanted)
        return;
    char *names = xformat("%s%s%s", name, alias ? " OR " : "", alias ? alias : "");
    printf("  %-50s [%s]\n", names, family->label);
    free(names);
}

/* Every kernel knows the names of the generic hardware events, and each CPU has only some. */
static bool is_countable(const struct event_name *entry)
{
    if (entry->family == EVENT_SOFTWARE || entry->family == EVENT_PMU)
        return true;
    if (entry->family == EVENT_LIBPFM)
        return sysfs_has_core_pmu(SYSFS_ROOT);
    struct error ignored;
    return counter_try(entry->name, &ignored);
}

static void print_tracepoints(const string_list *filters)
{
    static const char *const roots[] = {SYSFS_ROOT "/kernel/tracing/events/",
                                        SYSFS_ROOT "/kernel/debug/tracing/events/"};
    for (size_t root = 0, listed = 0; root < COUNT_OF(roots) && !listed; root++) {
        char *pattern = xformat("%s*/*/id", roots[root]);
        glob_t found = {0};
        listed = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
        for (size_t i = 0; i < listed; i++) {
            char *name = found.gl_pathv[i] + strlen(roots[root]);
            name[strlen(name) - strlen("/id")] = '\0';
            name[strcspn(name, "/")] = ':';
            print_event(name, NULL, &tracepoint_family, filters);
        }
        globfree(&found);
        free(pattern);
    }
}

int perf_list_main(int argc, char **argv)
{
    struct operands filters;
    int status;
    if (perf_read_options(&spec, argc, argv, NULL, &filters, &status)) {
        event_names names = {0};
        event_names_list(SYSFS_ROOT, &names);
        VEC_EACH (entry, &names)
            if (is_countable(entry))
                print_event(entry->name, entry->alias, &families[entry->family], &filters.words);
        event_names_free(&names);
        for (const char *const *name = stat_tool_events; *name; name++)
            print_event(*name, NULL, &tool_family, &filters.words);
        print_tracepoints(&filters.words);
    }
    options_free(&spec, NULL, &filters);
    return status;
}
