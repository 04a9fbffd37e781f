/* Reads PMU descriptions, as the kernel's sysfs-bus-event_source-devices pages specify them. */
#include "launcher/perf/sysfs.h"

#include "common/base/file.h"
#include "common/base/text.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <unistd.h>

#define DEVICES "%s/bus/event_source/devices"

struct pmu {
    const char *sysfs, *name;
};

static bool read_attribute(struct pmu pmu, const char *folder, const char *name, char *text, size_t capacity)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, DEVICES "/%s/%s%s", pmu.sysfs, pmu.name, folder, name);
    return file_read_short(path, text, capacity);
}

/* An event's name is the same in any case, and its file's is all in one. */
static bool read_event(struct pmu pmu, const char *event, const char *suffix, char *text, size_t capacity)
{
    int (*const cases[])(int) = {NULL, tolower, toupper};
    char *name = xformat("%s%s", event, suffix);
    bool found = false;
    for (size_t i = 0; !found && i < COUNT_OF(cases); i++) {
        for (size_t at = 0; cases[i] && event[at]; at++)
            name[at] = (char)cases[i]((unsigned char)event[at]);
        found = read_attribute(pmu, "events/", name, text, capacity);
    }
    free(name);
    return found;
}

/* Beside an event's file are others that describe it. */
static bool is_listed(const char *name)
{
    static const char *const suffixes[] = {".unit", ".scale", ".per-pkg", ".snapshot"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (text_ends_with(name, suffixes[i]))
            return false;
    return *name != '.';
}

static void list_folder(char *path, string_list *names)
{
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (is_listed(entry->d_name))
            VEC_PUSH(names, xstrdup(entry->d_name));
    if (folder)
        closedir(folder);
    VEC_SORT(names, string_order);
    free(path);
}

void sysfs_pmus(const char *sysfs, string_list *pmus)
{
    list_folder(xformat(DEVICES, sysfs), pmus);
}

void sysfs_pmu_events(const char *sysfs, const char *pmu, string_list *events)
{
    list_folder(xformat(DEVICES "/%s/events", sysfs, pmu), events);
}

bool sysfs_pmu_has_event(const char *sysfs, const char *pmu, const char *event)
{
    char text[8];
    return read_event((struct pmu){sysfs, pmu}, event, "", text, sizeof text);
}

static bool read_type(struct pmu pmu, uint32_t *type)
{
    char text[16];
    uint64_t number;
    if (!read_attribute(pmu, "", "type", text, sizeof text) || !text_to_u64(text, &number))
        return false;
    *type = (uint32_t)number;
    return true;
}

bool sysfs_has_pmu(const char *sysfs, const char *pmu)
{
    return read_type((struct pmu){sysfs, pmu}, &(uint32_t){0});
}

char *sysfs_pmu_of_type(const char *sysfs, uint32_t type)
{
    string_list pmus = {0};
    sysfs_pmus(sysfs, &pmus);
    char *found = NULL;
    VEC_EACH (name, &pmus) {
        uint32_t its_type;
        if (!found && read_type((struct pmu){sysfs, *name}, &its_type) && its_type == type)
            found = xstrdup(*name);
    }
    string_list_free(&pmus);
    return found;
}

/* A core PMU is called "cpu", or lists its cores in a file called "cpus". */
static void find_core_pmus(const char *sysfs, core_pmu_list *cores)
{
    struct core_pmu core = {.name = "cpu"};
    if (read_type((struct pmu){sysfs, core.name}, &core.type)) {
        VEC_PUSH(cores, core);
        return;
    }
    string_list pmus = {0};
    sysfs_pmus(sysfs, &pmus);
    VEC_EACH (name, &pmus) {
        struct pmu pmu = {sysfs, *name};
        char cpus[8];
        bool plausible = text_starts_with(*name, "cpu") || text_starts_with(*name, "arm") ||
                         text_starts_with(*name, "apple");
        if (plausible && read_attribute(pmu, "", "cpus", cpus, sizeof cpus) && *cpus &&
            read_type(pmu, &core.type)) {
            snprintf(core.name, sizeof core.name, "%s", *name);
            VEC_PUSH(cores, core);
        }
    }
    string_list_free(&pmus);
}

/* On a machine with none, every hardware event of every run asks, and the search is a slow one. */
void sysfs_core_pmus(const char *sysfs, core_pmu_list *cores)
{
    static bool machine_has_none;
    bool is_this_machine = text_equal(sysfs, SYSFS_ROOT);
    if (!is_this_machine || !machine_has_none)
        find_core_pmus(sysfs, cores);
    machine_has_none |= is_this_machine && cores->count == 0;
}

bool sysfs_has_core_pmu(const char *sysfs)
{
    core_pmu_list cores = {0};
    sysfs_core_pmus(sysfs, &cores);
    bool has_one = cores.count > 0;
    VEC_FREE(&cores);
    return has_one;
}

void sysfs_add_attr(const char *sysfs, const char *pmu, struct perf_event_attr attr, struct event *event)
{
    struct event_pmu *its = &event->pmus[event->part_count];
    event->parts[event->part_count++] = attr;
    char list[1024];
    if (read_attribute((struct pmu){sysfs, pmu}, "", "cpus", list, sizeof list))
        its->core_kind = xstrdup(pmu);
    else if (!read_attribute((struct pmu){sysfs, pmu}, "", "cpumask", list, sizeof list))
        return;
    if (!cpu_list_parse(list, &its->cpus))
        VEC_FREE(&its->cpus);
}

static __u64 *config_field(struct perf_event_attr *attr, const char *name)
{
    return text_equal(name, "config")    ? &attr->config
           : text_equal(name, "config1") ? &attr->config1
           : text_equal(name, "config2") ? &attr->config2
                                         : NULL;
}

/* Spreads `value` over the bits that a format such as "config:0-7,32-35" names. False if it does not fit. */
static bool deposit(struct perf_event_attr *attr, char *format, uint64_t value)
{
    __u64 *field = config_field(attr, strsep(&format, ":"));
    for (char *range; field && (range = strsep(&format, ","));) {
        unsigned long low = strtoul(range, &range, 10);
        unsigned long high = *range == '-' ? strtoul(range + 1, NULL, 10) : low;
        for (unsigned long bit = low; bit <= high && bit < 64; bit++, value >>= 1)
            *field = (*field & ~(1ULL << bit)) | (value & 1) << bit;
    }
    return field && value == 0;
}

static bool has_term(const char *terms, const char *term)
{
    size_t length = strlen(term);
    for (const char *at = terms; *at; at += strcspn(at, ","), at += *at == ',')
        if (strcspn(at, "=,") == length && strncmp(at, term, length) == 0)
            return true;
    return false;
}

static void read_scale(struct pmu pmu, const char *name, struct event *event)
{
    char text[64];
    if (read_event(pmu, name, ".scale", text, sizeof text))
        event->scale = strtod(text, NULL);
    if (read_event(pmu, name, ".unit", text, sizeof text) && *text) {
        free(event->unit);
        event->unit = xstrdup(text);
    }
    if (!isnormal(event->scale) || event->scale < 0)
        event->scale = event->unit ? 1 : 0;
}

/* `typed` is the user's terms. They may name an event, and then take the place of those in its file. */
static bool encode_terms(struct pmu pmu, char *terms, const char *typed, bool of_event,
                         struct perf_event_attr *attr, struct event *event, struct error *err)
{
    for (char *value_text; (value_text = strsep(&terms, ","));) {
        const char *term = strsep(&value_text, "=");
        char text[256];
        uint64_t value = 1;
        if (!*term || (of_event && has_term(typed, term)))
            continue;
        if (value_text && text_equal(value_text, "?"))
            return fail(err, "the event needs a value for '%s', as in %s/%s,%s=0/", term, pmu.name, typed,
                        term);
        if (value_text && text_equal(term, "name")) {
            free(event->name);
            event->name = xstrdup(value_text);
        } else if (value_text && !text_to_u64(value_text, &value)) {
            return fail(err, "the term '%s' needs a number, not '%s'", term, value_text);
        } else if (config_field(attr, term)) {
            *config_field(attr, term) = value;
        } else if (read_attribute(pmu, "format/", term, text, sizeof text)) {
            if (!deposit(attr, text, value))
                return fail(err, "%s is too large for the term '%s' of %s", value_text ? value_text : "1",
                            term, pmu.name);
        } else if (!of_event && !value_text && read_event(pmu, term, "", text, sizeof text)) {
            if (!encode_terms(pmu, text, typed, true, attr, event, err))
                return false;
            read_scale(pmu, term, event);
        } else {
            return fail(err, "the PMU '%s' has no term or event '%s'", pmu.name, term);
        }
    }
    return true;
}

bool sysfs_add_part(const char *sysfs, const char *pmu, const char *terms, struct event *event,
                    struct error *err)
{
    struct perf_event_attr attr = {0};
    if (!read_type((struct pmu){sysfs, pmu}, &attr.type))
        return fail(err, "this machine has no PMU called '%s'", pmu);
    char *copy = xstrdup(terms);
    bool ok = encode_terms((struct pmu){sysfs, pmu}, copy, terms, false, &attr, event, err);
    free(copy);
    if (ok)
        sysfs_add_attr(sysfs, pmu, attr, event);
    return ok;
}

int sysfs_tracepoint(const char *sysfs, const char *system, const char *name, uint64_t *id)
{
    static const char *const mounts[] = {"kernel/tracing", "kernel/debug/tracing"};
    for (size_t i = 0; i < COUNT_OF(mounts); i++) {
        char path[PATH_MAX];
        char text[32];
        snprintf(path, sizeof path, "%s/%s/events", sysfs, mounts[i]);
        if (access(path, X_OK) != 0)
            continue;
        snprintf(path, sizeof path, "%s/%s/events/%s/%s/id", sysfs, mounts[i], system, name);
        return file_read_short(path, text, sizeof text) && text_to_u64(text, id) ? 0
               : errno == EACCES                                                 ? EACCES
                                                                                 : ENOENT;
    }
    return EACCES;
}
