/* A run for the page: that of `show --json`, less the harness, with its counters' rates. */
#include "analyzer/render/json/run.h"
#include "analyzer/render/rates.h"
#include "analyzer/report/parts.h"

enum { PROCESSES_PER_PAGE = 2000, LEAST_PROCESSES = 50 };

/* The bulk of a process's JSON, which the page does not show. */
static const char *const unused_keys[] = {"libraries", "earlier_exes", "code", "counters", "unavailable"};

struct lifetime {
    size_t index;
    uint64_t ns;
};

static int lifetime_order(const void *first, const void *second)
{
    const struct lifetime *a = first, *b = second;
    return ORDER(b->ns, a->ns) ?: ORDER(a->index, b->index);
}

/* Marks the selected processes that lived longest, and returns how many were selected. */
static size_t choose_processes(const struct run *run, size_t limit, bool *chosen)
{
    VEC(struct lifetime) lifetimes = {0};
    VEC_EACH (process, &run->processes)
        if ((*process)->selected)
            VEC_PUSH(&lifetimes,
                     (struct lifetime){(*process)->index, (*process)->end_t - (*process)->start_t});
    VEC_SORT(&lifetimes, lifetime_order);
    size_t selected = lifetimes.count;
    for (size_t i = 0; i < selected && i < limit; i++)
        chosen[lifetimes.items[i].index] = true;
    VEC_FREE(&lifetimes);
    return selected;
}

/* The "parent" of each is the position of its nearest ancestor in the array, or -1. */
static json_t *processes_json(struct symbols *symbols, const struct run *run, const bool *chosen)
{
    json_t *array = json_array();
    json_int_t *nearest = xcalloc(run->processes.count, sizeof *nearest);
    for (size_t i = 0; i < run->processes.count; i++) {
        const struct process *process = run->processes.items[i];
        nearest[i] = process->parent ? nearest[process->parent->index] : -1;
        if (!chosen[i])
            continue;
        json_t *json = process_to_json(symbols, run, process);
        for (size_t key = 0; key < COUNT_OF(unused_keys); key++)
            json_object_del(json, unused_keys[key]);
        json_put(json, "label", json_text(process->name));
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
        json_array_append_new(rows, json_pack("{so so so so}", "name", json_text(counter->name), "count",
                                              json_text(counter_text(counter).text), "rate",
                                              json_text(counter_rate(counter, run).text), "scope",
                                              json_text(buffer_text(&scope))));
        buffer_free(&scope);
    }
    return rows;
}

json_t *report_run(const struct report_context *context, const struct run *run)
{
    json_t *json = run_totals_to_json(context->symbols, run);
    bool *chosen = xcalloc(run->processes.count, sizeof *chosen);
    size_t selected =
        choose_processes(run, report_allowance(context, PROCESSES_PER_PAGE, LEAST_PROCESSES), chosen);
    json_put(json, "processes", processes_json(context->symbols, run, chosen));
    json_put(json, "selected_count", json_figure(selected));
    json_put(json, "counter_rows", counter_rows(run));
    free(chosen);

    /* Where the command was a harness, the benchmark's own command line takes its place. */
    const struct process *main_process = run_main_process(run);
    if (main_process && !run->processes.items[0]->selected && main_process->argv.count > 0)
        json_put(json, "command", json_texts(&main_process->argv));
    json_object_del(json, "options");
    json_object_del(json, "scopes");
    json_object_del(json, "env_names");
    return json;
}
