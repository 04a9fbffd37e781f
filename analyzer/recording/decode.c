/* The table of record types, and a decoder for each. docs/format.md describes their keys. */
#include "analyzer/recording/decode.h"

#include "analyzer/recording/fields.h"
#include "analyzer/recording/reported_record.h"
#include "common/base/text.h"

#include <sys/param.h>

/* A stream's number is not trusted to be small. */
enum { MOST_STREAMS = 256 };

/* A record in hand. */
struct source {
    struct run_records *records;
    struct run *run;
    const struct wire_record *record;
    const wire_value *body;
};

static uint64_t figure(const struct source *s, const char *key)
{
    return wire_u64(s->body, key, UNMEASURED);
}

static uint64_t number(const struct source *s, const char *key)
{
    return wire_u64(s->body, key, 0);
}

static const char *text(const struct source *s, const char *key, const char *fallback)
{
    return text_from_wire(s->run, s->body, key, fallback);
}

static string_list texts(const struct source *s, const char *key)
{
    return texts_from_wire(s->run, wire_get(s->body, key));
}

static void note_reason(const struct source *s, property_list *unavailable)
{
    const char *key = text(s, "key", NULL), *reason = text(s, "reason", NULL);
    if (key && reason)
        unavailable_note(unavailable, key, reason);
}

static void read_run(const struct source *s)
{
    struct run *run = s->run;
    run->id = text(s, "id", "");
    run->name = text(s, "name", "");
    run->cwd = text(s, "cwd", "");
    run->command = texts(s, "command");
    run->started_unix_ns = figure(s, "started_unix_ns");
    run->usage = usage_unmeasured();
    run->tree_rss_bytes = run->tree_cpu_ns = run->runqueue_ns = run->runqueue_others_ns = UNMEASURED;
    properties_from_wire(run, wire_get(s->body, "tags"), &run->tags);
    properties_from_wire(run, wire_get(s->body, "meta"), &run->meta);
    properties_from_wire(run, wire_get(s->body, "options"), &run->options);
}

static void read_conditions(const struct source *s)
{
    properties_from_wire(s->run, wire_get(s->body, "values"), &s->run->conditions);
    string_list names = texts(s, "env_names");
    VEC_EACH (name, &names)
        VEC_PUSH(&s->run->env_names, *name);
}

static void read_object(const struct source *s)
{
    VEC_PUSH(&s->records->objects, {figure(s, "id"), object_from_wire(&s->run->texts, s->body)});
}

static void read_counters(const struct source *s)
{
    counters_from_wire(s->run, wire_get(s->body, "values"), &s->run->counters, &s->run->unavailable);
}

static void read_cpu(const struct source *s)
{
    struct cpu_counts cpu = {figure(s, "cpu")};
    counters_from_wire(s->run, wire_get(s->body, "values"), &cpu.counters, &cpu.unavailable);
    VEC_PUSH(&s->run->cpus, cpu);
}

static void read_memory(const struct source *s)
{
    s->run->tree_rss_bytes = wire_u64(s->body, "tree_rss_bytes", s->run->tree_rss_bytes);
}

static void read_runqueue(const struct source *s)
{
    s->run->runqueue_ns = figure(s, "ready_ns");
    s->run->runqueue_others_ns = figure(s, "behind_others_ns");
}

static void read_simulated(const struct source *s)
{
    VEC_PUSH(&s->run->simulated, {number(s, "t"), figure(s, "instructions"), (uint32_t)number(s, "pid"),
                                  text(s, "reason", "it is not in the recording"), text(s, "wanders", NULL),
                                  number(s, "leeway"), number(s, "sleeps")});
}

static void read_unavailable(const struct source *s)
{
    note_reason(s, &s->run->unavailable);
}

static void read_lost(const struct source *s)
{
    s->run->lost_records += number(s, "count");
}

static void read_region(const struct source *s)
{
    const char *name = string_pool_intern(&s->run->texts, text(s, "name", ""));
    uint64_t *place = int_map_slot(&s->records->region_places, (uintptr_t)name);
    if (!*place) {
        VEC_PUSH(&s->run->regions, {name});
        *place = s->run->regions.count;
    }
    struct region *region = &s->run->regions.items[*place - 1];
    region->count = number(s, "count");
    region->wall_ns = region->count ? figure(s, "wall_ns") : UNMEASURED;
    region->first_t = number(s, "first_t");
    region->unmatched = number(s, "unmatched");
    region->unavailable.count = 0;
    if (region->count == 0)
        unavailable_note(&region->unavailable, "wall_ns", "no thread both began and ended it");
    counters_from_wire(s->run, wire_get(s->body, "counters"), &region->counters, &region->unavailable);
}

static void read_reported(const struct source *s)
{
    reported_decode(&s->run->reported, &s->run->texts, s->body);
}

static void read_settled(const struct source *s)
{
    struct settled_record settled = {
        .pid = figure(s, "pid"),
        .t = number(s, "t"),
        .usage = usage_from_wire(wire_get(s->body, "usage")),
        .removed_processes = number(s, "removed_processes"),
        .tree_rss_bytes = figure(s, "tree_rss_bytes"),
        .tree_rss_sampled = wire_bool(s->body, "tree_rss_sampled"),
        .ppid = (uint32_t)number(s, "ppid"),
        .has_program = wire_get(s->body, "argv") != NULL,
        .object = figure(s, "object"),
        .argv = texts(s, "argv"),
        .selected = wire_bool(s->body, "selected"),
    };
    reasons_from_wire(s->run, s->body, &settled.unavailable);
    counters_from_wire(s->run, wire_get(s->body, "counters"), &settled.counters, &settled.unavailable);
    VEC_PUSH(&s->records->settled, settled);
}

/* The scan reads the rest of it. */
static void read_end(const struct source *s)
{
    s->run->usage = usage_from_wire(wire_get(s->body, "usage"));
}

static void read_profile(const struct source *s)
{
    struct profile_records *profile = &s->run->profile;
    uint64_t index = number(s, "stream");
    if (index >= MOST_STREAMS)
        return;
    while (profile->streams.count <= index)
        VEC_PUSH(&profile->streams, {STREAM_KINDS, .event = "unknown", .source = "unknown"});
    struct stored_stream *stream = &profile->streams.items[index];
    stream->kind = stream_kind_named(text(s, "kind", stream_kinds[STREAM_CPU].name));
    stream->unit = weight_unit_named(text(s, "unit", ""));
    if (stream->unit == WEIGHT_UNITS)
        stream->unit = WEIGHT_EVENTS;
    stream->event = text(s, "event", stream->event);
    stream->source = text(s, "source", stream->source);
    stream->unsampled_ns = stream->throttled_ns = stream->running_ns = UNMEASURED;
    stream->rate_hz = figure(s, "rate_hz");
    stream->period = figure(s, "period");
    stream->kernel = wire_bool(s->body, "kernel");
    stream->notes = texts(s, "notes");
}

/* NULL if the stream's `profile` record was lost. */
static struct stored_stream *stream_of(const struct source *s)
{
    uint64_t index = number(s, "stream");
    return index < s->run->profile.streams.count ? &s->run->profile.streams.items[index] : NULL;
}

static void read_samples(const struct source *s)
{
    struct stored_stream *stream = stream_of(s);
    if (stream)
        VEC_PUSH(&stream->blocks, {s->record->bytes, s->record->size});
}

static void read_profile_end(const struct source *s)
{
    struct stored_stream *stream = stream_of(s);
    if (!stream)
        return;
    stream->samples = number(s, "samples");
    stream->lost += number(s, "lost");
    stream->throttled = number(s, "throttled");
    stream->unsampled_ns = figure(s, "unsampled_ns");
    stream->throttled_ns = figure(s, "throttled_ns");
    stream->running_ns = figure(s, "running_ns");
    stream->end_notes = texts(s, "notes");
}

static void read_thread(const struct source *s)
{
    VEC_PUSH(&s->run->profile.threads,
             {number(s, "t"), (uint32_t)number(s, "pid"), (uint32_t)number(s, "tid"), text(s, "name", NULL)});
}

static void read_thread_time(const struct source *s)
{
    VEC_PUSH(&s->run->profile.thread_times,
             {number(s, "t"), number(s, "life_ns"), number(s, "running_ns"), number(s, "ready_ns"),
              (uint32_t)number(s, "pid"), (uint32_t)number(s, "tid")});
}

static struct stored_symbol symbol_of(const struct source *s)
{
    return (struct stored_symbol){text(s, "name", "[unknown]"), number(s, "address"),
                                  number(s, "size_bytes")};
}

static void read_symbol(const struct source *s)
{
    bool vdso = wire_equals(wire_get(s->body, "space"), "vdso");
    VEC_PUSH(vdso ? &s->run->profile.vdso_symbols : &s->run->profile.kernel_symbols, symbol_of(s));
}

static void read_function(const struct source *s)
{
    struct profile_records *profile = &s->run->profile;
    *int_map_slot(&profile->function_by_id, number(s, "id")) = profile->functions.count;
    VEC_PUSH(&profile->functions, {text(s, "language", "unknown"), text(s, "name", "[unknown]"),
                                   text(s, "file", NULL), (uint32_t)number(s, "line")});
}

static uint64_t number_at(const wire_value *array, size_t index)
{
    uint64_t cell;
    return wire_as_u64(wire_at(array, index), &cell) ? cell : 0;
}

static void read_jit(const struct source *s)
{
    struct stored_method method = {symbol_of(s), (uint32_t)number(s, "pid"), figure(s, "t")};
    method.code = wire_as_bytes(wire_get(s->body, "code"), &method.code_bytes);
    const wire_value *functions = wire_get(s->body, "functions"), *calls = wire_get(s->body, "calls");
    for (size_t i = 0; i < wire_count(functions); i++) {
        const wire_value *function = wire_at(functions, i);
        VEC_PUSH(&method.functions,
                 {NULL, text_from_wire(s->run, function, "name", NULL),
                  text_from_wire(s->run, function, "file", NULL), (uint32_t)wire_u64(function, "line", 0)});
    }
    for (size_t i = 0; i + 2 < wire_count(calls); i += 3)
        if (number_at(calls, i + 1) < method.functions.count)
            VEC_PUSH(&method.calls, {number_at(calls, i), (uint32_t)number_at(calls, i + 1),
                                     (uint32_t)number_at(calls, i + 2)});
    VEC_PUSH(&s->run->profile.jit, method);
}

static void read_span(const struct source *s)
{
    struct stored_span span = {number(s, "t"), number(s, "end_t"), (uint32_t)number(s, "pid"),
                               (uint32_t)number(s, "tid"), text(s, "name", NULL)};
    if (span.name)
        VEC_PUSH(&s->run->profile.spans, span);
}

static void event_exec(const struct source *s, struct process_event *event)
{
    event->name = text(s, "name", NULL);
}

static void event_map(const struct source *s, struct process_event *event)
{
    event->object = figure(s, "object");
}

static void event_program(const struct source *s, struct process_event *event)
{
    const wire_value *objects = wire_get(s->body, "objects");
    size_t count = MAX(wire_count(objects), 1) - 1;
    struct program_details *program = xcalloc(1, sizeof *program + count * sizeof *program->libraries);
    *program = (struct program_details){texts(s, "argv"), text(s, "libc", NULL), figure(s, "rss_floor_bytes"),
                                        figure(s, "object")};
    wire_as_u64(wire_at(objects, 0), &program->exe);
    for (size_t i = 1; i <= count; i++)
        if (wire_as_u64(wire_at(objects, i), &program->libraries[program->library_count]))
            program->library_count++;
    event->program = program;
}

static void event_exit(const struct source *s, struct process_event *event)
{
    const wire_value *children = wire_get(s->body, "children");
    event->exit = xcalloc(1, sizeof *event->exit);
    event->exit->status = exit_from_status(figure(s, "status"));
    event->exit->usage = usage_from_wire(wire_get(s->body, "usage"));
    if (children)
        event->exit->children = usage_from_wire(children);
    if (figure(s, "code") <= UINT8_MAX)
        event->exit->status.code = (int)figure(s, "code");
    if (wire_get(s->body, "argv"))
        event->exit->argv = texts(s, "argv");
    if (event->type == EVENT_REAPED)
        event->ppid = (uint32_t)number(s, "by");
}

static void event_counts(const struct source *s, struct process_event *event)
{
    struct counter_details *counts = event->counts = xcalloc(1, sizeof *counts);
    counters_from_wire(s->run, wire_get(s->body, "values"), &counts->counters, &counts->unavailable);
    note_reason(s, &counts->unavailable);
}

static void event_runtime(const struct source *s, struct process_event *event)
{
    event->runtime = xcalloc(1, sizeof *event->runtime);
    *event->runtime = (struct runtime){text(s, "name", NULL), text(s, "version", NULL)};
    properties_from_wire(s->run, wire_get(s->body, "settings"), &event->runtime->settings);
    reasons_from_wire(s->run, s->body, &event->runtime->unavailable);
}

static void event_gc(const struct source *s, struct process_event *event)
{
    event->gc = xcalloc(1, sizeof *event->gc);
    for (int field = 0; field < GC_FIGURES; field++)
        event->gc->of[field] = figure(s, gc_key(field));
    properties_from_wire(s->run, wire_get(s->body, "native"), &event->gc->native);
    reasons_from_wire(s->run, s->body, &event->gc->unavailable);
}

static void event_bare(const struct source *s, struct process_event *event)
{
    (void)s, (void)event;
}

/* A record that has a `pid` and a decoder for events is about that process; any other is about the run. */
static const struct record_type {
    const char *name;
    void (*read)(const struct source *s);
    void (*read_event)(const struct source *s, struct process_event *event);
    enum event_type event;
} record_types[] = {
    {"map", NULL, event_map, EVENT_MAP},
    {"fork", NULL, event_bare, EVENT_FORK},
    {"spawn", NULL, event_program, EVENT_SPAWN},
    {"exec", NULL, event_exec, EVENT_EXEC},
    {"image", NULL, event_program, EVENT_IMAGE},
    {"libraries", NULL, event_program, EVENT_LIBRARIES},
    {"arguments", NULL, event_program, EVENT_ARGUMENTS},
    {"runtime", NULL, event_runtime, EVENT_RUNTIME},
    {"gc", NULL, event_gc, EVENT_GC},
    {"exit", NULL, event_exit, EVENT_EXIT},
    {"gone", NULL, event_bare, EVENT_GONE},
    {"reaped", NULL, event_exit, EVENT_REAPED},
    {"survivor", NULL, event_exit, EVENT_SURVIVOR},
    {"start", NULL, event_bare, EVENT_START},
    {"counters", read_counters, event_counts, EVENT_COUNTERS},
    {"unavailable", read_unavailable, event_counts, EVENT_UNAVAILABLE},
    {"run", read_run},
    {"conditions", read_conditions},
    {"object", read_object},
    {"cpu", read_cpu},
    {"memory", read_memory},
    {"runqueue", read_runqueue},
    {"lost", read_lost},
    {"simulated", read_simulated},
    {"region", read_region},
    {"reported", read_reported},
    {RECORD_SETTLED, read_settled},
    {"end", read_end},
    {"profile", read_profile},
    {"samples", read_samples},
    {"profile_end", read_profile_end},
    {"thread", read_thread},
    {"thread_time", read_thread_time},
    {"symbol", read_symbol},
    {"jit", read_jit},
    {"function", read_function},
    {"region_span", read_span},
};

void decode_record(struct run_records *records, const struct record_scan *scan)
{
    records->outline = scan->run;
    const struct record_type *type = record_types;
    while (*type->name != *scan->record.type || !text_equal(type->name, scan->record.type))
        if (++type == record_types + COUNT_OF(record_types))
            return;
    struct source s = {records, records->run, &scan->record, scan->record.body};
    uint64_t pid = type->read_event ? number(&s, "pid") : 0;
    if (pid) {
        struct process_event event = {number(&s, "t"), (uint32_t)pid, (uint32_t)number(&s, "ppid"),
                                      (uint32_t)records->events.count, type->event};
        type->read_event(&s, &event);
        VEC_PUSH(&records->events, event);
    } else if (type->read) {
        type->read(&s);
    }
}
