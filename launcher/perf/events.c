/* Parses event lists:  LIST = ITEM,...   ITEM = EVENT | {EVENT,...}[:MODIFIERS]
 *                      EVENT = NAME[:MODIFIERS] | rHEX[:MODIFIERS] | PMU/TERMS/[MODIFIERS] */
#include "launcher/perf/events.h"

#include "common/base/text.h"
#include "launcher/perf/cores.h"
#include "launcher/perf/generic.h"
#include "launcher/perf/libpfm.h"
#include "launcher/perf/names.h"

#include <errno.h>

#define MODIFIERS "ukhpPDGHI"
enum { LONGEST_NAME = 512 };

struct parser {
    const char *sysfs;
    event_list *events;
    struct error *err;
    bool knows_cores;
    core_pmu_list cores;
};

/* Most lists are parsed without a look at sysfs. */
static const core_pmu_list *cores_of(struct parser *p)
{
    if (!p->knows_cores)
        sysfs_core_pmus(p->sysfs, &p->cores);
    p->knows_cores = true;
    return &p->cores;
}

static bool are_modifiers(const char *text)
{
    return text[strspn(text, MODIFIERS)] == '\0';
}

/* A group's modifiers add to those of its members, as in perf. */
static void apply_modifiers(struct event *event, const char *modifiers)
{
    bool privileged = strpbrk(modifiers, "ukh") != NULL;
    bool first = !event->has_privilege_modifier;
    event->has_privilege_modifier |= privileged;
    event->as_precise_as_can_be |= strchr(modifiers, 'P') != NULL;
    for (struct perf_event_attr *attr = event->parts; attr < event->parts + event->part_count; attr++) {
        if (privileged) {
            attr->exclude_user = (first || attr->exclude_user) && !strchr(modifiers, 'u');
            attr->exclude_kernel = (first || attr->exclude_kernel) && !strchr(modifiers, 'k');
            attr->exclude_hv = (first || attr->exclude_hv) && !strchr(modifiers, 'h');
        }
        if (strpbrk(modifiers, "GH")) {
            attr->exclude_host = !strchr(modifiers, 'H');
            attr->exclude_guest = !strchr(modifiers, 'G');
        }
        for (const char *m = modifiers; *m; m++) {
            attr->precise_ip += *m == 'p' && attr->precise_ip < MOST_PRECISE;
            /* The kernel refuses it of any but a group's leader. */
            attr->pinned |= *m == 'D' && !event->follows_in_group;
            attr->exclude_idle |= *m == 'I';
        }
    }
}

/* On a hybrid CPU, a generic or raw event becomes one for each kind of core, or for the `only` one. */
static void add_parts(struct parser *p, struct perf_event_attr attr, const char *only, struct event *event)
{
    if (!event_is_of_any_core(&attr) || cores_of(p)->count < 2) {
        event->parts[event->part_count++] = attr;
        return;
    }
    VEC_EACH (core, &p->cores)
        if (event->part_count < EVENT_MAX_PARTS && (!only || text_equal(only, core->name)))
            cores_add_part(p->sysfs, core, attr, event);
}

static bool encode_generic_or_raw(const char *name, struct perf_event_attr *attr)
{
    size_t digits = *name == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;
    if (digits == 0 || digits > 16 || name[1 + digits])
        return generic_encode(name, attr);
    *attr = (struct perf_event_attr){.type = PERF_TYPE_RAW, .config = strtoull(name + 1, NULL, 16)};
    return true;
}

static bool resolve_generic(struct parser *p, const char *name, struct event *event)
{
    struct perf_event_attr attr = {0};
    if (encode_generic_or_raw(name, &attr))
        add_parts(p, attr, NULL, event);
    return event->part_count > 0;
}

/* An event of a PMU, named without it, is the sum over every PMU that has it. */
static bool resolve_bare_pmu_event(struct parser *p, const char *name, struct event *event)
{
    string_list pmus = {0};
    sysfs_pmus(p->sysfs, &pmus);
    VEC_EACH (pmu, &pmus) {
        struct error why;
        if (event->reason || !sysfs_pmu_has_event(p->sysfs, *pmu, name))
            continue;
        if (event->part_count == EVENT_MAX_PARTS)
            event->reason =
                xformat("more than %d PMUs have it; name each, as in %s/%s/", EVENT_MAX_PARTS, *pmu, name);
        else if (!sysfs_add_part(p->sysfs, *pmu, name, event, &why))
            event->reason = xstrdup(why.message);
    }
    string_list_free(&pmus);
    if (event->reason)
        event->part_count = 0;
    return event->part_count > 0 || event->reason;
}

static bool resolve_libpfm(struct parser *p, const char *name, struct event *event)
{
    struct perf_event_attr attr = {0};
    if (!libpfm_encode(name, &attr))
        return false;
    event->has_privilege_modifier = attr.exclude_user || attr.exclude_kernel;
    /* libpfm gives the type of the event's own PMU where it knows that. */
    char *pmu = sysfs_pmu_of_type(p->sysfs, attr.type);
    if (pmu)
        sysfs_add_attr(p->sysfs, pmu, attr, event);
    else
        add_parts(p, attr, NULL, event);
    free(pmu);
    return true;
}

static bool resolve_tracepoint(struct parser *p, const char *name, struct event *event)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (length == 0 || name[length] != ':' || !name[length + 1] || strchr(name + length + 1, ':'))
        return false;
    char *system = xmemdup(name, length);
    uint64_t id = 0;
    /* After an event's name, what follows the colon is a mistyped modifier. */
    int problem = generic_encode(system, &(struct perf_event_attr){0})
                      ? ENOENT
                      : sysfs_tracepoint(p->sysfs, system, name + length + 1, &id);
    free(system);
    if (problem == 0)
        event->parts[event->part_count++] =
            (struct perf_event_attr){.type = PERF_TYPE_TRACEPOINT, .config = id};
    else if (problem != ENOENT)
        event->reason =
            xstrdup("tracepoints need tracefs, mounted at /sys/kernel/tracing and readable by this user");
    return problem != ENOENT;
}

static bool resolve_name(struct parser *p, char *name, struct event *event)
{
    static bool (*const resolvers[])(struct parser *, const char *, struct event *) = {
        resolve_generic, resolve_bare_pmu_event, resolve_libpfm, resolve_tracepoint};
    char *colon = strrchr(name, ':');
    const char *modifiers = "";
    if (colon && colon[1] && are_modifiers(colon + 1)) {
        *colon = '\0';
        modifiers = colon + 1;
    }
    for (size_t i = 0; i < COUNT_OF(resolvers); i++) {
        if (resolvers[i](p, name, event)) {
            apply_modifiers(event, modifiers);
            return true;
        }
    }
    return event_names_refuse(p->sysfs, name, p->err);
}

/* As in perf, "cpu" stands for every core PMU, whatever its name, and each takes the generic names too. */
static bool encode_terms(struct parser *p, const char *pmu, const char *terms, struct event *event)
{
    bool every_core = text_equal(pmu, "cpu"), is_core = false;
    VEC_EACH (core, cores_of(p)) {
        if (!every_core && !text_equal(pmu, core->name))
            continue;
        is_core = true;
        /* A kind of core that lacks the event is left out. */
        if (event->part_count < EVENT_MAX_PARTS)
            (void)!sysfs_add_part(p->sysfs, core->name, terms, event, p->err);
    }
    struct perf_event_attr attr = {0};
    if (is_core && !event->part_count && encode_generic_or_raw(terms, &attr) && event_is_of_any_core(&attr))
        add_parts(p, attr, every_core ? NULL : pmu, event);
    if (is_core)
        return event->part_count > 0;
    /* A command written for real hardware should still run in a virtual machine. */
    if (p->cores.count == 0 && text_starts_with(pmu, "cpu") && !sysfs_has_pmu(p->sysfs, pmu))
        event->reason = xstrdup("this machine exposes no hardware counters");
    return event->reason || sysfs_add_part(p->sysfs, pmu, terms, event, p->err);
}

static bool resolve_pmu_terms(struct parser *p, char *text, struct event *event)
{
    const char *pmu = strsep(&text, "/");
    const char *terms = strsep(&text, "/");
    if (!text || !are_modifiers(text + (*text == ':')))
        return fail(p->err, "bad event '%s': the form is PMU/TERMS/, and then perhaps u or k", event->name);
    if (!encode_terms(p, pmu, terms, event))
        return false;
    apply_modifiers(event, text + (*text == ':'));
    return true;
}

/* The length of the event that starts `text`: commas between slashes belong to it. */
static size_t event_length(const char *text)
{
    size_t length = 0;
    for (bool in_terms = false; text[length] && (in_terms || !strchr(",{}", text[length])); length++)
        in_terms ^= text[length] == '/';
    return length;
}

static bool parse_event(struct parser *p, const char **cursor, bool follows_in_group)
{
    *cursor += strspn(*cursor, " ");
    size_t length = event_length(*cursor);
    if (length == 0)
        return fail(p->err, "an event's name is missing %s%s",
                    **cursor ? "before " : "at the end of the list", *cursor);
    if (length > LONGEST_NAME || p->events->count >= EVENTS_MAX)
        return fail(p->err, "at most %d events, each named in at most %d bytes", EVENTS_MAX, LONGEST_NAME);
    char *text = xmemdup(*cursor, length);
    *cursor += length;
    VEC_PUSH(p->events, {.name = xstrdup(text), .follows_in_group = follows_in_group});
    struct event *event = &p->events->items[p->events->count - 1];
    bool ok = strchr(text, '/') ? resolve_pmu_terms(p, text, event) : resolve_name(p, text, event);
    free(text);
    if (event->pmus[0].core_kind && cores_of(p)->count > 1)
        event->core_kinds = p->cores.count;
    return ok;
}

static bool parse_group(struct parser *p, const char **cursor)
{
    size_t first = p->events->count;
    do {
        ++*cursor;
        if (!parse_event(p, cursor, p->events->count > first))
            return false;
    } while (**cursor == ',');
    if (**cursor != '}')
        return fail(p->err, "a group of events lacks its closing brace");
    if (*++*cursor != ':')
        return true;
    char *modifiers = xmemdup(*cursor + 1, strspn(*cursor + 1, MODIFIERS));
    *cursor += 1 + strlen(modifiers);
    for (size_t i = first; i < p->events->count; i++)
        apply_modifiers(&p->events->items[i], modifiers);
    free(modifiers);
    return true;
}

static bool parse_list(struct parser *p, const char *list)
{
    for (const char *cursor = list;; cursor++) {
        if (!(*cursor == '{' ? parse_group(p, &cursor) : parse_event(p, &cursor, false)))
            return false;
        if (*cursor != ',')
            return !*cursor ||
                   fail(p->err, "bad event list '%s': a comma should come before '%s'", list, cursor);
    }
}

bool events_parse(const char *list, const char *sysfs, event_list *events, struct error *err)
{
    struct error why;
    struct parser p = {sysfs, events, &why};
    bool ok = parse_list(&p, list);
    VEC_FREE(&p.cores);
    return ok || fail(err, "%s", why.message);
}

void events_free(event_list *events)
{
    VEC_EACH (event, events)
        event_free(event);
    VEC_FREE(events);
}
