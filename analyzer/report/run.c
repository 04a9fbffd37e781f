/* What the page shows of one run, which leaves the harness out. */
#include "analyzer/render/json/run.h"
#include "analyzer/metrics/run_facts.h"
#include "analyzer/recording/simulated.h"
#include "analyzer/render/json/jobs.h"
#include "analyzer/render/rates.h"
#include "analyzer/report/parts.h"

enum { PROCESSES_PER_PAGE = 2000, LEAST_PROCESSES = 50 };

struct lifetime {
    size_t index;
    uint64_t ns;
};

static int lifetime_order(const void *first, const void *second)
{
    const struct lifetime *a = first, *b = second;
    return ORDER(b->ns, a->ns) ?: ORDER(a->index, b->index);
}

static bool has_failed(const struct process *process)
{
    return process->exit.code > 0 || process->exit.signal > 0;
}

/* Marks the selected processes that failed, up to half the limit, and then those that lived longest. Returns
 * how many were selected. */
static size_t choose_processes(const struct run *run, size_t limit, bool *chosen)
{
    VEC(struct lifetime) lifetimes = {0};
    VEC_EACH (process, &run->processes)
        if ((*process)->selected)
            VEC_PUSH(&lifetimes,
                     (struct lifetime){(*process)->index, (*process)->end_t - (*process)->start_t});
    VEC_SORT(&lifetimes, lifetime_order);
    size_t selected = lifetimes.count;
    size_t taken = 0;
    VEC_EACH (lifetime, &lifetimes) {
        chosen[lifetime->index] = taken < limit / 2 && has_failed(run->processes.items[lifetime->index]);
        taken += chosen[lifetime->index];
    }
    for (size_t i = 0; i < selected && taken < limit; i++) {
        taken += !chosen[lifetimes.items[i].index];
        chosen[lifetimes.items[i].index] = true;
    }
    VEC_FREE(&lifetimes);
    return selected;
}

static json_t *exit_json(struct exit_status exit, bool timed_out)
{
    return json_pack("{so so so*}", "code", json_status(exit.code), "signal", json_status(exit.signal),
                     "timed_out", timed_out ? json_true() : NULL);
}

static json_t *process_json(struct page *page, const struct run *run, const struct process *process)
{
    json_t *json = json_object();
    json_put(json, "pid", json_integer(process->pid));
    json_put(json, "label", json_text(process->name));
    json_put(json, "argv", json_texts(&process->argv));
    json_put(json, "start_ns", run_time_to_json(run, process->start_t));
    json_put(json, "end_ns", run_time_to_json(run, process->end_t));
    json_put(json, "exit", exit_json(process->exit, false));
    json_put(json, "cpu_ns", json_figure(usage_cpu_ns(&process->usage)));
    json_put(json, "max_rss_bytes", json_figure(process->usage.of[USAGE_MAX_RSS_BYTES]));
    if (process->survived)
        json_put(json, "survived", json_true());
    if (process->gc) {
        json_put(json, "runtime", page_share(page, runtime_to_json(&process->runtime)));
        json_put(json, "gc", gc_to_json(process->gc));
    }
    return json;
}

/* The "parent" of each is the position of its nearest ancestor in the array, or -1. */
static json_t *processes_json(struct page *page, const struct run *run, const bool *chosen)
{
    json_t *array = json_array();
    json_int_t *nearest = xcalloc(run->processes.count, sizeof *nearest);
    for (size_t i = 0; i < run->processes.count; i++) {
        const struct process *process = run->processes.items[i];
        nearest[i] = process->parent ? nearest[process->parent->index] : -1;
        if (!chosen[i])
            continue;
        json_t *json = process_json(page, run, process);
        json_put(json, "parent", json_integer(nearest[i]));
        nearest[i] = (json_int_t)json_array_size(array);
        json_array_append_new(array, json);
    }
    free(nearest);
    return array;
}

static json_t *counter_rows(const struct run *run)
{
    json_t *rows = json_array();
    VEC_EACH (counter, &run->counters) {
        if (counter->value == UNMEASURED)
            continue;
        struct buffer scope = {0};
        counter_append_scope(&scope, counter, true);
        json_array_append_new(
            rows, json_pack("[oooo]", json_text(counter->name), json_text(counter_text(counter).text),
                            json_text(counter_rate(counter, run).text), json_text(buffer_text(&scope))));
        buffer_free(&scope);
    }
    return rows;
}

/* Each reason, by its counter's name. */
static json_t *missing_counters(const struct run *run)
{
    json_t *reasons = json_object();
    VEC_EACH (counter, &run->counters)
        if (counter->value == UNMEASURED)
            json_put(reasons, counter->name, json_text(unavailable_reason(&run->unavailable, counter->name)));
    return reasons;
}

json_t *report_run(const struct report_context *context, const struct run *run)
{
    struct page *page = context->page;
    /* Where the command was a harness, the benchmark's own command line takes its place. */
    const struct process *main_process = run_main_process(run);
    bool in_harness = main_process && !run->processes.items[0]->selected && main_process->argv.count > 0;
    json_t *json = json_object();
    json_put(json, "command", json_texts(in_harness ? &main_process->argv : &run->command));
    json_put(json, "tags", page_share(page, properties_to_json(&run->tags)));
    json_put(json, "conditions", page_share(page, properties_to_json(&run->conditions)));
    json_put(json, "complete", json_boolean(run->complete));
    if (run_is_imported(run))
        json_put(json, "imported", json_text(run_meta(run, META_IMPORTED)));
    if (run_is_duet(run))
        json_put(json, "duet", json_true());
    if (run_is_simulated(run))
        json_put(json, "simulated", json_true());
    if (run->reported.problem)
        json_put(json, "harness_problem", json_text(run->reported.problem));
    json_put(json, "exit", exit_json(run->exit, run->timed_out));
    json_put(json, "wall_ns", json_figure(run->wall_ns));
    json_put(json, "counters", counter_rows(run));
    json_put(json, "missing_counters", page_share(page, missing_counters(run)));
    json_put(json, "regions", regions_to_json(run));
    json_put(json, "jobs", jobs_to_json(run));

    bool *chosen = xcalloc(run->processes.count, sizeof *chosen);
    size_t selected =
        choose_processes(run, report_allowance(context, PROCESSES_PER_PAGE, LEAST_PROCESSES), chosen);
    json_put(json, "processes", processes_json(page, run, chosen));
    json_put(json, "selected_count", json_figure(selected));
    free(chosen);
    return json;
}
