/* Builds the JSON of jobs. */
#include "analyzer/render/json/jobs.h"

#include "analyzer/jobs/jobs.h"
#include "analyzer/render/json/values.h"

#include <math.h>

enum { SLICES = 100, MOST_STEPS = 200, MOST_SLOWEST = 100 };

static json_t *job_json(const struct job *job)
{
    json_t *object = json_object();
    json_put(object, "name", json_text(job->name));
    json_put(object, "pid", json_figure(job->process ? job->process->pid : UNMEASURED));
    json_put(object, "processes", json_figure(job->processes));
    json_put(object, "children", json_figure(job->children));
    json_put(object, "start_ns", json_figure(job->start_ns));
    json_put(object, "end_ns", json_figure(job->unfinished ? UNMEASURED : job->end_ns));
    json_put(object, "own_ns", json_figure(job->own_ns));
    json_put(object, "cpu_ns", json_figure(job->cpu_ns));
    json_put(object, "path_ns", json_figure(job->path_ns));
    json_put(object, "failed", json_boolean(job->failed));
    return object;
}

/* Frees the list. */
static json_t *job_list_json(job_list jobs)
{
    json_t *array = json_array();
    VEC_EACH (job, &jobs)
        json_array_append_new(array, job_json(*job));
    VEC_FREE(&jobs);
    return array;
}

static json_t *hundredths(double number)
{
    return json_finite(round(100 * number) / 100);
}

json_t *jobs_to_json(const struct run *run)
{
    struct job_tree tree = job_tree_build(run);
    if (!job_tree_is_notable(&tree)) {
        job_tree_free(&tree);
        return json_null();
    }
    jobs_name(&tree, 1);
    struct job_load *load = job_tree_load(&tree, SLICES);
    json_t *object = json_object(), *running = json_array(), *busy = json_array();
    for (size_t i = 0; i < SLICES; i++) {
        json_array_append_new(running, hundredths(load[i].jobs));
        json_array_append_new(busy, hundredths(load[i].cpus));
    }
    json_put(object, "count", json_figure(tree.jobs.count - 1));
    json_put(object, "wall_ns", json_figure(tree.wall_ns));
    json_put(object, "untimed_processes", json_figure(tree.untimed));
    json_put(object, "critical_path", job_list_json(jobs_on_path(&tree, MOST_STEPS)));
    json_put(object, "slowest", job_list_json(jobs_slowest(&tree, MOST_SLOWEST)));
    json_put(object, "jobs_running", running);
    json_put(object, "cpus_busy", busy);
    json_put(object, "estimated",
             json_pack("{ss ss}", "critical_path",
                       "a job is taken to have waited for the one that ended last before it began",
                       "cpus_busy", "a job is taken to have used its CPU time evenly"));
    json_put(object, "unavailable",
             isnan(load->cpus) ? json_pack("{ss}", "cpus_busy", "some jobs' CPU time is not on record")
                               : json_object());
    free(load);
    job_tree_free(&tree);
    return object;
}

static json_t *job_change_json(const struct job_change *job)
{
    json_t *object = json_object();
    json_put(object, "name", json_text(job->name));
    json_put(object, "base_name", json_text(job->base_name));
    json_put(object, "options", json_text(job->options));
    json_put(object, "change", json_string(job_change_word(job)));
    json_put(object, "measure", json_string(job->by_cpu ? "cpu" : "wall"));
    json_put(object, "base_ns", json_amount(round(job->base_ns)));
    json_put(object, "head_ns", json_amount(round(job->head_ns)));
    json_put(object, "delta_ns", json_amount(round(job->delta_ns)));
    json_put(object, "noise_ns", json_amount(round(job->noise_ns)));
    json_put(object, "path_delta_ns", json_amount(round(job->path_delta_ns)));
    return object;
}

json_t *job_changes_to_json(const struct job_changes *changes)
{
    if (!changes->compared)
        return json_null();
    json_t *jobs = json_array(), *overlaps = json_array();
    VEC_EACH (job, &changes->jobs)
        json_array_append_new(jobs, job_change_json(job));
    VEC_EACH (pair, &changes->overlaps)
        json_array_append_new(overlaps, json_pack("{so so ss}", "first", json_text(pair->first), "second",
                                                  json_text(pair->second), "overlap_in",
                                                  changes->overlap_delta_ns > 0 ? "base" : "head"));
    return json_pack("{so so so so so}", "matched", json_figure(changes->matched), "base_running",
                     hundredths(changes->base_running), "head_running", hundredths(changes->head_running),
                     "changed", jobs, "overlaps", overlaps);
}
