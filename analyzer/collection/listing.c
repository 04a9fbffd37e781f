/* Makes the rows of each listing. */
#include "analyzer/collection/listing.h"

#include "analyzer/render/json/values.h"
#include "common/base/text.h"

#include <stdio.h>

static json_t *status_text(struct exit_status exit, const char *otherwise)
{
    if (exit.signal > 0)
        return json_sprintf("signal %d", exit.signal);
    if (exit.code > 0)
        return json_sprintf("exit %d", exit.code);
    return exit.code == 0 ? json_string("ok") : json_text(otherwise);
}

static void add_run(const struct run *run, json_t *rows)
{
    json_t *status = !run->complete   ? json_string("incomplete")
                     : run->timed_out ? json_string("timed out")
                                      : status_text(run->exit, "ok");
    json_array_append_new(
        rows,
        json_pack("{so so so so so so sI so so so}", "id", json_text(run->id), "name", json_text(run->name),
                  "status", status, "wall_ns", json_figure(run->wall_ns), "cpu_ns",
                  json_figure(usage_cpu_ns(&run->usage)), "max_rss_bytes",
                  json_figure(run->usage.of[USAGE_MAX_RSS_BYTES]), "processes",
                  (json_int_t)run->processes.count, "started_unix_ns", json_figure(run->started_unix_ns),
                  "tags", properties_to_json(&run->tags), "command", json_texts(&run->command)));
}

static json_t *add_process_row(const struct run *run, const struct process *process, json_t *rows)
{
    json_t *row = json_pack("{so so sI so}", "run_id", json_text(run->id), "run", json_text(run->name), "pid",
                            (json_int_t)process->pid, "process", json_text(process->name));
    json_array_append_new(rows, row);
    return row;
}

static void add_processes(const struct run *run, json_t *rows)
{
    VEC_EACH (each, &run->processes) {
        const struct process *process = *each;
        json_t *row = add_process_row(run, process, rows);
        json_put(row, "ppid", json_integer(process->ppid));
        json_put(row, "selected", json_boolean(process->selected));
        json_put(row, "status", status_text(process->exit, process->survived ? "running" : NULL));
        json_put(row, "cpu_ns", json_figure(usage_cpu_ns(&process->usage)));
        json_put(row, "max_rss_bytes", json_figure(process->usage.of[USAGE_MAX_RSS_BYTES]));
        json_put(row, "argv", json_texts(&process->argv));
    }
}

struct listed_method {
    const struct process *process;
    struct stored_symbol symbol;
};

static int largest_first(const void *left, const void *right)
{
    const struct listed_method *a = left, *b = right;
    if (a->process != b->process)
        return ORDER(a->process->index, b->process->index);
    return ORDER(b->symbol.size_bytes, a->symbol.size_bytes) ?: strcmp(a->symbol.name, b->symbol.name);
}

static void add_methods(const struct run *run, json_t *rows)
{
    VEC(struct listed_method) methods = {0};
    VEC_EACH (method, &run->profile.jit) {
        const struct process *process = run_process_at(run, method->pid, method->t);
        if (process && process->selected)
            VEC_PUSH(&methods, {process, method->symbol});
    }
    VEC_SORT(&methods, largest_first);
    VEC_EACH (method, &methods) {
        json_t *row = add_process_row(run, method->process, rows);
        json_put(row, "name", json_text(method->symbol.name));
        json_put(row, "size_bytes", json_figure(method->symbol.size_bytes));
    }
    VEC_FREE(&methods);
}

const struct listing run_listing = {
    "runs",
    (const struct listing_column[]){
        {"id", "id", LISTING_ID},
        {"name", "name", LISTING_NAME},
        {"status", "status", LISTING_TEXT},
        {"wall_ns", "wall", LISTING_NS},
        {"cpu_ns", "cpu", LISTING_NS},
        {"max_rss_bytes", "max rss", LISTING_BYTES},
        {"processes", "processes", LISTING_NUMBER},
        {"command", "command", LISTING_WORDS},
        {0},
    },
    add_run,
};

const struct listing process_listing = {
    "processes",
    (const struct listing_column[]){
        {"pid", "pid", LISTING_NUMBER},
        {"ppid", "ppid", LISTING_NUMBER},
        {"process", "process", LISTING_TEXT},
        {"status", "status", LISTING_TEXT},
        {"cpu_ns", "cpu", LISTING_NS},
        {"max_rss_bytes", "max rss", LISTING_BYTES},
        {"argv", "command", LISTING_WORDS},
        {0},
    },
    add_processes,
};

const struct listing method_listing = {
    "methods",
    (const struct listing_column[]){
        {"pid", "pid", LISTING_NUMBER},
        {"size_bytes", "bytes", LISTING_NUMBER},
        {"name", "method", LISTING_NAME},
        {0},
    },
    add_methods,
};
