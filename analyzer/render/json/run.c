/* Turns the model into JSON. What was not measured is null, and the nearest "unavailable" says why. */
#include "analyzer/render/json/run.h"

#include "analyzer/metrics/metric.h"
#include "analyzer/metrics/run_facts.h"
#include "analyzer/render/json/jobs.h"
#include "analyzer/render/json/profile.h"
#include "analyzer/render/json/waits.h"
#include "common/base/text.h"

static json_t *exit_to_json(struct exit_status exit)
{
    return json_pack("{so so}", "code", json_status(exit.code), "signal", json_status(exit.signal));
}

static void put_usage(json_t *object, const struct usage *usage)
{
    for (int field = 0; field < USAGE_FIELDS; field++)
        json_put(object, usage_key(field), json_figure(usage->of[field]));
}

/* "counter_notes" marks the figures that were scaled, or that leave the kernel out. */
static void put_counters(json_t *object, const counter_list *counters)
{
    json_t *values = json_object();
    json_t *notes = json_object();
    VEC_EACH (counter, counters) {
        json_put(values, counter->name, json_figure(counter->value));
        bool plain = counter->running_share >= 1 && !counter->user_only && !counter->cores && !counter->unit;
        if (counter->value == UNMEASURED || plain)
            continue;
        json_t *note = json_pack("{sb sf sb}", "scaled", counter->scaled, "running_share",
                                 counter->running_share, "user_only", counter->user_only);
        if (counter->cores)
            json_put(note, "cores", json_text(counter->cores));
        if (counter->unit) {
            json_put(note, "unit", json_text(counter->unit));
            json_put(note, "scale", json_real(counter->scale));
        }
        json_put(notes, counter->name, note);
    }
    json_put(object, "counters", values);
    if (json_object_size(notes))
        json_object_set(object, "counter_notes", notes);
    json_decref(notes);
}

json_t *run_time_to_json(const struct run *run, uint64_t t)
{
    return t == UNMEASURED || run->start_t == UNMEASURED
               ? json_null()
               : json_figure(t > run->start_t ? t - run->start_t : 0);
}

static json_t *object_to_json(const struct object *object)
{
    json_t *value =
        json_pack("{so so}", "path", json_text(object->path), "build_id", json_text(object->build_id));
    if (!object->build_id)
        json_put(value, "unavailable", json_pack("{ss}", "build_id", "the file has none"));
    return value;
}

static json_t *objects_to_json(const struct object *const *objects, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, object_to_json(objects[i]));
    return array;
}

static json_t *code_to_json(struct symbols *symbols, const struct run *run, const struct object *exe,
                            json_t *outer_reasons)
{
    static const struct code_summary unknown = {"its executable is not on record", UNMEASURED};
    const struct code_summary *summary = exe ? symbols_summary(symbols, run, exe) : &unknown;
    json_t *code = json_pack("{so so}", "build_id", json_text(exe ? exe->build_id : NULL), "text_bytes",
                             json_figure(summary->text_bytes));
    json_t *reasons = json_object();
    if (!exe || !exe->build_id)
        json_put(reasons, "build_id", json_text(exe ? "the file has none" : unknown.reason));
    if (summary->text_bytes == UNMEASURED) {
        json_put(reasons, "text_bytes", json_text(summary->reason));
        json_put(outer_reasons, "code", json_text(summary->reason));
    }
    if (json_object_size(reasons))
        json_object_set(code, "unavailable", reasons);
    json_decref(reasons);
    return code;
}

json_t *runtime_to_json(const struct runtime *runtime)
{
    if (!runtime->name)
        return json_null();
    json_t *object =
        json_pack("{so so so}", "name", json_text(runtime->name), "version", json_text(runtime->version),
                  "settings", properties_to_json(&runtime->settings));
    if (runtime->unavailable.count)
        json_put(object, "unavailable", properties_to_json(&runtime->unavailable));
    return object;
}

json_t *gc_to_json(const struct gc *gc)
{
    if (!gc)
        return json_null();
    json_t *object = json_object();
    for (int field = 0; field < GC_FIGURES; field++)
        json_put(object, gc_key(field), json_figure(gc->of[field]));
    json_put(object, "unavailable", properties_to_json(&gc->unavailable));
    json_put(object, "native", properties_to_json(&gc->native));
    return object;
}

json_t *process_to_json(struct symbols *symbols, const struct run *run, const struct process *process)
{
    json_t *reasons = properties_to_json(&process->unavailable);
    json_t *object = json_object();
    json_put(object, "pid", json_integer(process->pid));
    json_put(object, "ppid", process->ppid ? json_integer(process->ppid) : json_null());
    json_put(object, "exe", json_text(process->exe ? process->exe->path : NULL));
    json_put(object, "argv", process->argv.count ? json_texts(&process->argv) : json_null());
    json_put(object, "selected", json_boolean(process->selected));
    json_put(object, "survived", json_boolean(process->survived));
    json_put(object, "exit", exit_to_json(process->exit));
    json_put(object, "start_ns", run_time_to_json(run, process->start_t));
    json_put(object, "end_ns", run_time_to_json(run, process->end_t));
    put_usage(object, &process->usage);
    put_counters(object, &process->counters);
    json_put(object, "code", code_to_json(symbols, run, process->exe, reasons));
    json_put(object, "earlier_exes",
             objects_to_json(process->earlier_exes.items, process->earlier_exes.count));
    json_put(object, "libc", json_text(process->libc));
    json_put(object, "libraries", objects_to_json(process->libraries.items, process->libraries.count));
    json_put(object, "runtime", runtime_to_json(&process->runtime));
    json_put(object, "gc", gc_to_json(process->gc));
    json_put(object, "unavailable", reasons);
    return object;
}

json_t *regions_to_json(const struct run *run)
{
    json_t *array = json_array();
    VEC_EACH (region, &run->regions) {
        json_t *object =
            json_pack("{so so so so}", "name", json_text(region->name), "count", json_figure(region->count),
                      "wall_ns", json_figure(region->wall_ns), "unmatched", json_figure(region->unmatched));
        put_counters(object, &region->counters);
        json_put(object, "unavailable", properties_to_json(&region->unavailable));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *cpus_to_json(const struct run *run)
{
    json_t *array = json_array();
    VEC_EACH (cpu, &run->cpus) {
        json_t *object = json_pack("{so}", "cpu", json_figure(cpu->cpu));
        put_counters(object, &cpu->counters);
        json_put(object, "unavailable", properties_to_json(&cpu->unavailable));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *host_to_json(const struct run *run)
{
    json_t *host = json_object();
    VEC_EACH (condition, &run->conditions)
        if (text_starts_with(condition->key, "host."))
            json_put(host, condition->key + strlen("host."), property_to_json(condition));
    return host;
}

/* The member of that name, made if there is none. */
static json_t *inner_object(json_t *object, const char *name, size_t length)
{
    if (!json_object_getn(object, name, length))
        json_object_setn_new(object, name, length, json_object());
    return json_object_getn(object, name, length);
}

/* A key is a path, but for the dots in a member's name: "gc.collections" goes in the object "gc". */
static void put_metric(json_t *object, const struct metric *metric, struct metric_value value)
{
    const char *name = metric->key, *end = name + strcspn(metric->row->key, "%");
    for (const char *dot; json_is_object(object) && (dot = memchr(name, '.', (size_t)(end - name)));
         name = dot + 1)
        object = inner_object(object, name, (size_t)(dot - name));
    if (!json_is_object(object) || json_object_get(object, name))
        return;
    json_put(object, name, json_amount(value.number));
    if (value.reason)
        json_put(inner_object(object, "unavailable", strlen("unavailable")), name, json_text(value.reason));
}

/* The values are metrics, and so go under "reported". */
static json_t *harness_to_json(const struct reported *reported)
{
    json_t *results = json_object();
    VEC_EACH (result, &reported->results)
        json_put(results, result->name,
                 json_pack("{so sb sb}", "unit", json_text(result->unit), "higher_is_better",
                           result->higher_is_better, "judged", result->judged));
    return json_pack("{so so so}", "name", json_text(reported->harness), "problem",
                     json_text(reported->problem), "results", results);
}

/* Adds the metrics that the object lacks, and the scopes of all. */
static void put_metrics(json_t *object, struct symbols *symbols, const struct run *run)
{
    json_t *scopes = json_object();
    metric_list metrics = {0};
    metric_list_extend(&metrics, symbols, run);
    VEC_EACH (metric, &metrics) {
        struct metric_value value = metric_read(metric, run);
        put_metric(object, metric, value);
        if (*value.scope.text)
            json_put(scopes, metric->key, json_text(value.scope.text));
    }
    json_put(object, "scopes", scopes);
    metric_list_free(&metrics);
}

json_t *run_totals_to_json(struct symbols *symbols, const struct run *run)
{
    json_t *reasons = properties_to_json(&run->unavailable);
    json_t *exit = exit_to_json(run->exit);
    json_put(exit, "timed_out", json_boolean(run->timed_out));
    json_t *object = json_object();
    json_put(object, "name", json_text(run->name));
    json_put(object, "id", json_text(run->id));
    json_put(object, "command", json_texts(&run->command));
    json_put(object, "cwd", json_text(run->cwd));
    json_put(object, "started_unix_ns", json_figure(run->started_unix_ns));
    json_put(object, "tags", properties_to_json(&run->tags));
    json_put(object, "meta", properties_to_json(&run->meta));
    json_put(object, "options", properties_to_json(&run->options));
    json_put(object, "complete", json_boolean(run->complete));
    json_put(object, "lost_records", json_figure(run->lost_records));
    json_put(object, "exit", exit);
    json_put(object, "wall_ns", json_figure(run_is_duet(run) ? UNMEASURED : run->wall_ns));
    if (run_is_duet(run))
        json_put(reasons, "wall_ns", json_text(DUET_SHARES_CPU));
    put_usage(object, &run->usage);
    json_put(object, "tree_rss_bytes", json_figure(run->tree_rss_bytes));
    json_put(object, "tree_rss_sampled", json_boolean(run->tree_rss_sampled));
    put_counters(object, &run->counters);
    json_t *profile = sampling_to_json(run);
    json_put(object, "profile", profile);
    if (json_is_null(profile) && !json_object_get(reasons, "profile"))
        json_put(reasons, "profile", json_text("--profile was not given"));
    if (run->profile.thread_times.count)
        json_put(object, "threads", time_splits_to_json(run));
    json_put(object, "unavailable", reasons);
    json_put(object, "host", host_to_json(run));
    json_put(object, "conditions", properties_to_json(&run->conditions));
    json_put(object, "env_names", json_texts(&run->env_names));
    if (run->cpus.count)
        json_put(object, "cpus", cpus_to_json(run));
    json_put(object, "regions", regions_to_json(run));
    if (run->reported.harness)
        json_put(object, "harness", harness_to_json(&run->reported));
    json_t *jobs = jobs_to_json(run);
    if (!json_is_null(jobs))
        json_put(object, "jobs", jobs);
    put_metrics(object, symbols, run);
    return object;
}
