/* The two exports that keep each thread's samples in order: speedscope's format, and Chrome's trace events.
 * Both are streamed, as a tree of JSON values would take far more memory than the samples do. */
#include "analyzer/profile/call_tree.h"
#include "analyzer/render/export/export.h"
#include "analyzer/render/export/trace_jobs.h"
#include "analyzer/render/json/values.h"
#include "common/base/clock.h"

#include <inttypes.h>

/* Samples in a row that have the same stack. */
struct stretch {
    uint32_t node;
    uint64_t t, end_t, weight;
};
typedef VEC(struct stretch) stretch_list;

struct timeline {
    const struct profile *profile;
    struct call_tree tree;
    stretch_list *threads;
    char **names, **places; /* by function, as JSON: a string, and the members "file" and "line" or none */
    function_list path;
    FILE *out;
};

/* For the caller to free. */
static char *quoted(const char *text)
{
    json_t *value = json_text(text);
    char *json = json_dumps(value, JSON_ENCODE_ANY);
    json_decref(value);
    return json;
}

static void write_quoted(FILE *out, const char *before, const char *text)
{
    char *json = quoted(text);
    fprintf(out, "%s%s", before, json);
    free(json);
}

static void add_sample(void *context, const struct profile_sample *sample)
{
    struct timeline *timeline = context;
    stretch_list *thread = &timeline->threads[sample->thread];
    const struct stream *stream = &timeline->profile->stream;
    /* A sample stands for the time before it, if its weight is a time. A clock's samples come a little early
     * or late; a longer gap is time that was not sampled. */
    uint64_t length_ns = stream->unit == WEIGHT_NS ? sample->weight : 0;
    uint64_t jitter_ns = stream->kind == STREAM_CPU ? length_ns / 2 : 0;
    struct stretch next = {timeline->tree.node_of_stack[sample->stack],
                           sample->t > length_ns ? sample->t - length_ns : 0, sample->t, sample->weight};
    /* But a wait has the time at which it was first found. */
    if (stream->kind == STREAM_WAIT || stream->kind == STREAM_IDLE)
        next = (struct stretch){next.node, sample->t, sample->t + length_ns, next.weight};
    struct stretch *last = thread->count ? &thread->items[thread->count - 1] : NULL;
    if (last && next.t < last->end_t + jitter_ns)
        next.t = last->end_t;
    if (next.end_t < next.t)
        next.end_t = next.t;
    if (last && last->node == next.node && last->end_t == next.t) {
        last->end_t = next.end_t;
        last->weight += next.weight;
    } else {
        VEC_PUSH(thread, next);
    }
}

typedef VEC(struct profile_sample) sample_list;

static void hold_sample(void *context, const struct profile_sample *sample)
{
    VEC_PUSH((sample_list *)context, *sample);
}

static int earliest_first(const void *left, const void *right)
{
    const struct profile_sample *a = left, *b = right;
    return ORDER(a->t, b->t) ?: ORDER(a->stack, b->stack);
}

/* A thread's waits are written when it ends, after those of its goroutines. */
static void add_waits(struct timeline *timeline)
{
    sample_list samples = {0};
    profile_each_sample(timeline->profile, hold_sample, &samples);
    VEC_SORT(&samples, earliest_first);
    VEC_EACH (sample, &samples)
        add_sample(timeline, sample);
    VEC_FREE(&samples);
}

static struct timeline timeline_new(const struct export_request *request, FILE *out)
{
    const struct profile *profile = request->profile;
    struct timeline timeline = {profile,
                                call_tree_build(profile, request->inlined),
                                xcalloc(profile->threads.count, sizeof(stretch_list)),
                                xcalloc(profile->functions.count, sizeof(char *)),
                                xcalloc(profile->functions.count, sizeof(char *)),
                                .out = out};
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct function *function = &profile->functions.items[i];
        char *file = quoted(function->file);
        timeline.names[i] = quoted(function->name);
        timeline.places[i] = !function->file  ? xstrdup("")
                             : function->line ? xformat("\"file\":%s,\"line\":%" PRIu32, file, function->line)
                                              : xformat("\"file\":%s", file);
        free(file);
    }
    if (profile->stream.kind == STREAM_WAIT)
        add_waits(&timeline);
    else
        profile_each_sample(profile, add_sample, &timeline);
    return timeline;
}

static void timeline_free(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->profile->threads.count; i++)
        VEC_FREE(&timeline->threads[i]);
    for (size_t i = 0; i < timeline->profile->functions.count; i++) {
        free(timeline->names[i]);
        free(timeline->places[i]);
    }
    free(timeline->places);
    free(timeline->threads);
    free(timeline->names);
    call_tree_free(&timeline->tree);
    VEC_FREE(&timeline->path);
}

static void write_speedscope_thread(struct timeline *timeline, size_t index)
{
    FILE *out = timeline->out;
    const struct profile_thread *thread = &timeline->profile->threads.items[index];
    char *name = xformat("%s (thread %" PRIu32 " of process %" PRIu32 ")", thread->name, thread->tid,
                         thread->process->pid);
    write_quoted(out, "{\"type\":\"sampled\",\"name\":", name);
    free(name);
    enum weight_unit unit = timeline->profile->stream.unit;
    fprintf(out, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRIu64 ",\n\"samples\":[",
            unit == WEIGHT_EVENTS ? "none" : weight_units[unit].long_name, thread->self.weight);
    const stretch_list *stretches = &timeline->threads[index];
    VEC_EACH (stretch, stretches) {
        call_tree_path(&timeline->tree, stretch->node, &timeline->path);
        fputs(stretch > stretches->items ? ",[" : "[", out);
        VEC_EACH (function, &timeline->path)
            fprintf(out, "%s%" PRIu32, function > timeline->path.items ? "," : "", *function);
        fputc(']', out);
    }
    fputs("],\n\"weights\":[", out);
    VEC_EACH (stretch, stretches)
        fprintf(out, "%s%" PRIu64, stretch > stretches->items ? "," : "", stretch->weight);
    fputs("]}", out);
}

bool export_speedscope(const struct export_request *request, FILE *out, struct error *err)
{
    (void)err;
    const struct profile *profile = request->profile;
    struct timeline timeline = timeline_new(request, out);
    fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
          "\"exporter\":\"assay " ASSAY_VERSION "\"",
          out);
    write_quoted(out, ",\"name\":", request->runs.items[0]->name ? request->runs.items[0]->name : "");
    fputs(",\n\"shared\":{\"frames\":[", out);
    for (size_t i = 0; i < profile->functions.count; i++) {
        fprintf(out, "%s\n{\"name\":%s%s%s}", i ? "," : "", timeline.names[i], *timeline.places[i] ? "," : "",
                timeline.places[i]);
    }
    fputs("]},\n\"profiles\":[", out);
    size_t busiest = 0;
    for (size_t i = 0; i < profile->threads.count; i++) {
        fputs(i ? ",\n" : "\n", out);
        write_speedscope_thread(&timeline, i);
        if (profile->threads.items[i].self.weight > profile->threads.items[busiest].self.weight)
            busiest = i;
    }
    fprintf(out, "],\n\"activeProfileIndex\":%zu}\n", busiest);
    timeline_free(&timeline);
    return true;
}

/* An instant has a `weight`. */
static void write_event(const struct timeline *timeline, const struct profile_thread *thread, char phase,
                        uint32_t node, uint64_t t, uint64_t weight)
{
    uint32_t function = timeline->tree.nodes.items[node].function;
    uint64_t ns = t > thread->run->start_t ? t - thread->run->start_t : 0;
    fprintf(timeline->out,
            ",\n{\"ph\":\"%c\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",\"ts\":%" PRIu64 ".%03" PRIu64
            ",\"name\":%s",
            phase, thread->process->pid, thread->tid, ns / NS_PER_US, ns % NS_PER_US,
            timeline->names[function]);
    const char *place = timeline->places[function];
    if (phase == 'i')
        fprintf(timeline->out, ",\"args\":{\"%s\":%" PRIu64 "%s%s}",
                weight_units[timeline->profile->stream.unit].name, weight, *place ? "," : "", place);
    else if (phase == 'B' && timeline->profile->functions.items[function].kind != CODE_NATIVE && *place)
        fprintf(timeline->out, ",\"args\":{%s}", place);
    fputc('}', timeline->out);
}

/* Ends the calls that only `from` has, and begins those that only `to` has. */
static void move_between(struct timeline *timeline, const struct profile_thread *thread, uint32_t from,
                         uint32_t to, uint64_t t)
{
    const struct call_node *nodes = timeline->tree.nodes.items;
    function_list *entered = &timeline->path;
    entered->count = 0;
    while (from != to) {
        if (nodes[from].depth >= nodes[to].depth) {
            write_event(timeline, thread, 'E', from, t, 0);
            from = nodes[from].parent;
        } else {
            VEC_PUSH(entered, to);
            to = nodes[to].parent;
        }
    }
    while (entered->count)
        write_event(timeline, thread, 'B', entered->items[--entered->count], t, 0);
}

static void write_label(FILE *out, const struct profile_thread *thread, const char *kind, const char *name)
{
    fprintf(out, "{\"ph\":\"M\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",\"name\":\"%s\"",
            thread->process->pid, thread->tid, kind);
    write_quoted(out, ",\"args\":{\"name\":", name);
    fputs("}}", out);
}

static void write_samples(const struct export_request *request, FILE *out, bool follows_events)
{
    struct timeline timeline = timeline_new(request, out);
    for (size_t i = 0; i < request->profile->threads.count; i++) {
        const struct profile_thread *thread = &request->profile->threads.items[i];
        fputs(i || follows_events ? ",\n" : "\n", out);
        write_label(out, thread, "process_name", thread->process->name);
        fputs(",\n", out);
        write_label(out, thread, "thread_name", thread->name);
        struct stretch last = {0};
        VEC_EACH (stretch, &timeline.threads[i]) {
            /* Bytes and events take no time, so they are no calls. */
            if (request->profile->stream.unit != WEIGHT_NS) {
                write_event(&timeline, thread, 'i', stretch->node, stretch->t, stretch->weight);
                continue;
            }
            bool waited = stretch->t > last.end_t;
            if (waited)
                move_between(&timeline, thread, last.node, 0, last.end_t);
            move_between(&timeline, thread, waited ? 0 : last.node, stretch->node, stretch->t);
            last = *stretch;
        }
        move_between(&timeline, thread, last.node, 0, last.end_t);
    }
    timeline_free(&timeline);
}

bool export_trace(const struct export_request *request, FILE *out, struct error *err)
{
    (void)err;
    fputs("{\"traceEvents\":[", out);
    bool has_jobs = !request->query.region && trace_write_jobs(request, out);
    if (request->profile)
        write_samples(request, out, has_jobs);
    fputs("]}\n", out);
    return true;
}
