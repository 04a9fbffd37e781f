/* assay events */
#include "common/base/options.h"
#include "common/base/text.h"
#include "launcher/cli/commands.h"
#include "launcher/perf/counters.h"
#include "launcher/perf/names.h"

struct settings {
    bool all;
};

static const struct command_spec spec = {
    .name = "assay events",
    .operands = "[WORD]",
    .about =
        "List the events that -e takes, and try each here. With WORD, list those whose name contains it.",
    .examples = "assay events\nassay events --all cache",
    .options = (const struct option_spec[]){{'a', "all", OPTION_FLAG, offsetof(struct settings, all), NULL,
                                             "List every event that cannot be counted here too"},
                                            {0}},
};

static const char *const headings[] = {
    [EVENT_HARDWARE] = "Hardware",
    [EVENT_SOFTWARE] = "Software",
    [EVENT_CACHE] = "Caches",
    [EVENT_PMU] = "PMUs",
    [EVENT_LIBPFM] = "This CPU's own, by libpfm4",
};

/* Returns how many names matched. Families too long to list as unavailable get one line that says why. */
static size_t list_family(const event_names *names, enum event_family family, const char *word, bool all)
{
    size_t matched = 0;
    size_t hidden = 0;
    struct error why_hidden;
    VEC_EACH (entry, names) {
        if (entry->family != family ||
            !(strcasestr(entry->name, word) || (entry->alias && strcasestr(entry->alias, word))))
            continue;
        if (matched++ == 0)
            printf("%s\n", headings[family]);
        struct error why;
        bool available = counter_try(entry->name, &why);
        if (!available && !all && (family == EVENT_CACHE || family == EVENT_LIBPFM)) {
            why_hidden = why;
            hidden++;
            continue;
        }
        char *label =
            xformat("%s%s%s", entry->name, entry->alias ? " or " : "", entry->alias ? entry->alias : "");
        printf("  %-48s %s%s\n", label, available ? "available" : "unavailable: ", why.message);
        free(label);
    }
    if (hidden)
        printf("  %zu unavailable, which --all lists: %s\n", hidden, why_hidden.message);
    if (matched)
        putchar('\n');
    return matched;
}

static int list(void *parsed, const string_list *words)
{
    const struct settings *settings = parsed;
    if (words->count > 1)
        return options_wrong(&spec, "give at most one word");
    const char *word = words->count ? words->items[0] : "";
    event_names names = {0};
    event_names_list(SYSFS_ROOT, &names);
    size_t matched = 0;
    for (size_t family = 0; family < COUNT_OF(headings); family++)
        matched += list_family(&names, family, word, settings->all);
    event_names_free(&names);
    if (!matched) {
        warn_user("no event's name contains '%s'", word);
        return STATUS_FAILED;
    }
    puts("Also: rHEX, PMU/TERMS/, SYSTEM:TRACEPOINT, {GROUPS}, and :u or :k after any of them.");
    return STATUS_DONE;
}

int events_main(int argc, char **argv)
{
    return options_run(&spec, argc, argv, &(struct settings){0}, list);
}
