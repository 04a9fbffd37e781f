/* Builds `waits` for `top`, and `threads` for `show`. */
#include "analyzer/render/json/waits.h"

json_t *waits_to_json(const struct profile *profile, size_t limit)
{
    json_t *array = json_array();
    wait_row_list rows = wait_rows_of(profile);
    for (size_t i = 0; i < rows.count && i < limit; i++) {
        const struct wait_row *row = &rows.items[i];
        json_t *object = json_object();
        json_put(object, "function", json_text(row->function ? row->function->short_name : NULL));
        json_put(object, "file", json_text(row->file));
        json_put(object, "line", json_figure(row->line ? row->line : UNMEASURED));
        json_put(object, "waited_for", json_text(row->reason));
        json_put(object, "samples", json_figure(row->time.samples));
        json_put(object, "weight", json_figure(row->time.weight));
        json_array_append_new(array, object);
    }
    wait_rows_free(&rows);
    return array;
}

json_t *time_splits_to_json(const struct run *run)
{
    json_t *array = json_array();
    time_split_list splits = run_time_splits(run);
    VEC_EACH (split, &splits) {
        json_t *object = json_object();
        json_put(object, "name", json_text(split->name));
        json_put(object, "pid", json_figure(split->pid));
        json_put(object, "tid", json_figure(split->tid));
        json_put(object, "wall_ns", json_figure(split->life_ns));
        json_put(object, "running_ns", json_figure(split->running_ns));
        json_put(object, "ready_ns", json_figure(split->ready_ns));
        json_put(object, "blocked_ns", json_figure(split->blocked_ns));
        json_array_append_new(array, object);
    }
    VEC_FREE(&splits);
    return array;
}
