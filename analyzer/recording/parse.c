/* Reads the records that are about the run as a whole, and hands the others to the timeline. */
#include "analyzer/recording/accounts.h"
#include "analyzer/recording/fields.h"
#include "analyzer/recording/json.h"
#include "analyzer/recording/settled.h"
#include "common/base/text.h"

struct parser {
    struct run *run;
    size_t size;
    uint64_t records; /* before the one in hand */
    bool ended, stripped;
    struct string_pool region_names;
};

static json_t *object_from(const wire_value *map)
{
    return wire_member_count(map) ? json_from_wire(map) : json_object();
}

static char *text_from(const wire_value *body, const char *key)
{
    char *text = wire_string(body, key);
    return text ? text : xstrdup("");
}

static struct run *run_new(const wire_value *header)
{
    struct run *run = xcalloc(1, sizeof *run);
    *run = (struct run){
        .id = text_from(header, "id"),
        .name = text_from(header, "name"),
        .cwd = text_from(header, "cwd"),
        .started_unix_ns = wire_u64(header, "started_unix_ns", UNMEASURED),
        .tags = object_from(wire_get(header, "tags")),
        .meta = object_from(wire_get(header, "meta")),
        .options = object_from(wire_get(header, "options")),
        .conditions = json_object(),
        .unavailable = json_object(),
        .env_names = json_array(),
        .exit = {-1, -1},
        .start_t = UNMEASURED,
        .wall_ns = UNMEASURED,
        .usage = usage_unmeasured(),
        .tree_rss_bytes = UNMEASURED,
    };
    wire_as_strings(wire_get(header, "command"), &run->command);
    return run;
}

static void read_conditions(struct parser *p, const wire_value *body)
{
    json_t *values = object_from(wire_get(body, "values"));
    json_t *names = json_from_wire(wire_get(body, "env_names"));
    json_object_update(p->run->conditions, values);
    json_array_extend(p->run->env_names, names);
    json_decref(values);
    json_decref(names);
}

static void read_start(struct parser *p, const wire_value *body)
{
    p->run->start_t = wire_u64(body, "t", UNMEASURED);
}

static void read_object(struct parser *p, const wire_value *body)
{
    struct run *run = p->run;
    /* Ids are dense, and a record takes over 16 bytes: a larger id is a lie that would cost memory. */
    uint64_t id = wire_u64(body, "id", UNMEASURED);
    if (id > p->size / 16 + UINT16_MAX || run_object(run, id))
        return;
    while (run->objects.count <= id)
        VEC_PUSH(&run->objects, NULL);
    run->objects.items[id] = xcalloc(1, sizeof(struct object));
    *run->objects.items[id] = (struct object){
        text_from(body, "path"), wire_string(body, "build_id"), wire_u64(body, "size_bytes", UNMEASURED),
        wire_u64(body, "mtime_ns", UNMEASURED), wire_bool(body, "setuid")};
}

static void read_counters(struct parser *p, const wire_value *body)
{
    counters_from_wire(wire_get(body, "values"), &p->run->counters, &p->run->unavailable);
}

static void read_cpu(struct parser *p, const wire_value *body)
{
    struct cpu_counts cpu = {wire_u64(body, "cpu", UNMEASURED)};
    counters_from_wire(wire_get(body, "values"), &cpu.counters, &cpu.unavailable);
    VEC_PUSH(&p->run->cpus, cpu);
}

static void read_memory(struct parser *p, const wire_value *body)
{
    p->run->tree_rss_bytes = wire_u64(body, "tree_rss_bytes", p->run->tree_rss_bytes);
}

static void read_unavailable(struct parser *p, const wire_value *body)
{
    unavailable_from_wire(&p->run->unavailable, body);
}

static void read_lost(struct parser *p, const wire_value *body)
{
    p->run->lost_records += wire_u64(body, "count", 0);
}

static void read_region(struct parser *p, const wire_value *body)
{
    char *name = text_from(body, "name");
    uint32_t index = string_pool_add(&p->region_names, name, strlen(name));
    if (index == p->run->regions.count)
        VEC_PUSH(&p->run->regions, {0});
    struct region *region = &p->run->regions.items[index];
    region_clear(region);
    *region = (struct region){name, wire_u64(body, "count", 0), wire_u64(body, "wall_ns", UNMEASURED),
                              wire_u64(body, "first_t", 0), wire_u64(body, "unmatched", 0)};
    if (region->count == 0) {
        region->wall_ns = UNMEASURED;
        unavailable_note(&region->unavailable, "wall_ns", "no thread both began and ended it");
    }
    counters_from_wire(wire_get(body, "counters"), &region->counters, &region->unavailable);
}

static void read_end(struct parser *p, const wire_value *body)
{
    struct run *run = p->run;
    uint64_t t = wire_u64(body, "t", UNMEASURED);
    p->ended = true;
    run->complete = p->records >= wire_u64(body, "records", UNMEASURED);
    run->exit = exit_from_wire(wire_get(body, "status"));
    run->timed_out = wire_bool(body, "timed_out");
    run->usage = usage_from_wire(wire_get(body, "usage"));
    run->wall_ns = t != UNMEASURED && t >= run->start_t ? t - run->start_t : UNMEASURED;
}

static const struct {
    const char *type;
    void (*read)(struct parser *p, const wire_value *body);
} readers[] = {
    {"conditions", read_conditions},
    {"start", read_start},
    {"object", read_object},
    {"counters", read_counters},
    {"cpu", read_cpu},
    {"memory", read_memory},
    {"unavailable", read_unavailable},
    {"lost", read_lost},
    {"region", read_region},
    {"end", read_end},
};

static int region_order(const void *left, const void *right)
{
    const struct region *a = left;
    const struct region *b = right;
    return a->first_t != b->first_t ? ORDER(a->first_t, b->first_t) : strcmp(a->name, b->name);
}

static void explain_missing_totals(struct run *run, bool ended)
{
    const char *reason = ended ? "this kind of recording does not measure it" : "the recording was cut short";
    for (int field = 0; field < USAGE_FIELDS; field++)
        if (run->usage.of[field] == UNMEASURED)
            unavailable_note(&run->unavailable, usage_key(field), reason);
    if (run->wall_ns == UNMEASURED)
        unavailable_note(&run->unavailable, "wall_ns", reason);
    if (run->exit.code < 0 && run->exit.signal < 0)
        unavailable_note(&run->unavailable, "exit", reason);
}

static void read_records(struct parser *p, struct wire_reader *reader)
{
    struct timeline timeline = {0};
    struct wire_record record;
    for (enum wire_step step; !p->ended && (step = wire_next(reader, &record)) != WIRE_END;
         p->records += step == WIRE_RECORD) {
        if (step != WIRE_RECORD || timeline_add(&timeline, &record))
            continue;
        if (text_equal(record.type, "run"))
            break;
        p->stripped |= text_equal(record.type, RECORD_SETTLED);
        for (size_t i = 0; i < COUNT_OF(readers); i++)
            if (text_equal(record.type, readers[i].type))
                readers[i].read(p, record.body);
    }
    struct run *run = p->run;
    VEC_SORT(&run->regions, region_order);
    explain_missing_totals(run, p->ended);
    timeline_replay(&timeline, run);
    accounts_select(run);
    accounts_settle_processes(run, &timeline);
    if (p->ended)
        accounts_settle_run(run, &timeline);
    if (p->stripped)
        settled_apply(run);
    timeline_free(&timeline);
}

bool run_header_check(const wire_value *header, struct error *err)
{
    uint64_t version = wire_u64(header, "version", 0);
    if (!wire_equals(wire_get(header, "format"), "assay") || version == 0)
        return fail(err, "not an assay recording");
    return version <= WIRE_VERSION ||
           fail(err, "format %llu is newer than this assay reads (%d); upgrade assay",
                (unsigned long long)version, WIRE_VERSION);
}

struct run *run_parse(const char *bytes, size_t size, struct error *err)
{
    struct wire_reader reader;
    struct wire_record record;
    struct parser p = {.size = size, .records = 1};
    wire_reader_init(&reader, bytes, size);
    bool opens_run = wire_next(&reader, &record) == WIRE_RECORD && text_equal(record.type, "run");
    if (run_header_check(opens_run ? record.body : NULL, err)) {
        p.run = run_new(record.body);
        p.run->bytes = bytes;
        p.run->size = size;
        read_records(&p, &reader);
    }
    string_pool_free(&p.region_names);
    wire_reader_free(&reader);
    return p.run;
}
