/* A run is one made-up process of the trace. Its first thread is the critical path; the others are lanes,
 * which hold as many jobs as fit one after another, so that a build with -j8 has about eight. */
#include "analyzer/render/export/trace_jobs.h"

#include "analyzer/jobs/jobs.h"
#include "analyzer/render/json/values.h"
#include "common/base/clock.h"
#include "common/base/text.h"

#include <math.h>

/* No real process has an id this large. */
enum { FIRST_ID = (1 << 22) + 1, SLICES = 500 };

struct writer {
    FILE *out;
    bool started;
    uint32_t pid, next_id;
};

/* Takes over `event`. */
static void write_event(struct writer *writer, uint32_t tid, json_t *event)
{
    json_put(event, "pid", json_integer(writer->pid));
    json_put(event, "tid", json_integer(tid));
    fputs(writer->started ? ",\n" : "\n", writer->out);
    writer->started = true;
    json_dumpf(event, writer->out, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(event);
}

static uint32_t add_thread(struct writer *writer, const char *name)
{
    uint32_t tid = writer->next_id++;
    write_event(writer, tid,
                json_pack("{ss ss s{ss}}", "ph", "M", "name", "thread_name", "args", "name", name));
    write_event(writer, tid,
                json_pack("{ss ss s{si}}", "ph", "M", "name", "thread_sort_index", "args", "sort_index",
                          (int)(tid - writer->pid)));
    return tid;
}

/* Whole microseconds, as sums of fractions can make neighbours overlap in a viewer. */
static void write_slice(struct writer *writer, uint32_t tid, const struct job *job, struct job_span span,
                        json_t *args)
{
    json_int_t start_us = (json_int_t)(span.start_ns / NS_PER_US),
               end_us = (json_int_t)(span.end_ns / NS_PER_US);
    write_event(writer, tid,
                json_pack("{ss ss so sI sI so}", "ph", "X", "cat", "job", "name", json_text(job->name), "ts",
                          start_us, "dur", end_us - start_us, "args", args));
}

static json_t *details(const struct job *job)
{
    struct buffer command = {0};
    VEC_EACH (word, &job->worker->argv) {
        buffer_puts(&command, command.size ? " " : "");
        text_append_shell_word(&command, *word);
    }
    json_t *args = json_pack("{so si so so sb sb}", "command", json_text(command.size ? command.data : NULL),
                             "pid", (int)job->process->pid, "cpu_ns", json_figure(job->cpu_ns), "path_ns",
                             json_figure(job->path_ns), "failed", job->failed, "unfinished", job->unfinished);
    buffer_free(&command);
    return args;
}

struct ending {
    uint64_t end_ns;
    uint32_t job;
};

static int ending_order(const void *left, const void *right)
{
    const struct ending *a = left, *b = right;
    return a->end_ns != b->end_ns ? ORDER(a->end_ns, b->end_ns) : ORDER(a->job, b->job);
}

static void write_lanes(struct writer *writer, const struct job_tree *tree)
{
    VEC(struct ending) endings = {0};
    VEC(uint32_t) free_lanes = {0};
    uint32_t *lanes = xcalloc(tree->jobs.count, sizeof *lanes), lane_count = 0;
    for (uint32_t i = 1; i < tree->jobs.count; i++)
        VEC_PUSH(&endings, {tree->jobs.items[i].end_ns, i});
    VEC_SORT(&endings, ending_order);
    size_t ended = 0;
    for (uint32_t i = 1; i < tree->jobs.count; i++) {
        const struct job *job = &tree->jobs.items[i];
        for (; ended < endings.count && endings.items[ended].end_ns <= job->start_ns &&
               endings.items[ended].job < i;
             ended++)
            VEC_PUSH(&free_lanes, lanes[endings.items[ended].job]);
        if (!free_lanes.count) {
            char *name = xformat("lane %u", ++lane_count);
            VEC_PUSH(&free_lanes, add_thread(writer, name));
            free(name);
        }
        lanes[i] = free_lanes.items[--free_lanes.count];
        write_slice(writer, lanes[i], job, (struct job_span){i, job->start_ns, job->end_ns}, details(job));
    }
    VEC_FREE(&endings);
    VEC_FREE(&free_lanes);
    free(lanes);
}

static void write_count(struct writer *writer, const char *name, double us, double value)
{
    if (!isnan(value))
        write_event(writer, writer->pid,
                    json_pack("{ss ss sf s{sf}}", "ph", "C", "name", name, "ts", round(us), "args", "mean",
                              round(100 * value) / 100));
}

static void write_overview(struct writer *writer, const struct job_tree *tree)
{
    uint32_t tid = add_thread(writer, "critical path (estimated)");
    VEC_EACH (span, &tree->path)
        if (span->job)
            write_slice(writer, tid, &tree->jobs.items[span->job], *span, json_object());
    struct job_load *load = job_tree_load(tree, SLICES);
    for (size_t i = 0; i < SLICES; i++) {
        double us = (double)i * (double)tree->wall_ns / SLICES / NS_PER_US;
        write_count(writer, "jobs running", us, load[i].jobs);
        write_count(writer, "CPUs busy (estimated)", us, load[i].cpus);
    }
    free(load);
}

bool trace_write_jobs(const struct export_request *request, FILE *out)
{
    struct writer writer = {out, .next_id = FIRST_ID};
    VEC_EACH (run, &request->runs) {
        struct job_tree tree = job_tree_build(*run);
        bool notable = job_tree_is_notable(&tree);
        if (!request->profile || (notable && (*run)->profile.streams.count)) {
            jobs_name(&tree, 1);
            writer.pid = writer.next_id++;
            char *title = xformat("Jobs of %s", (*run)->name ? (*run)->name : "the run");
            write_event(&writer, writer.pid,
                        json_pack("{ss ss s{so}}", "ph", "M", "name", "process_name", "args", "name",
                                  json_text(title)));
            free(title);
            if (notable)
                write_overview(&writer, &tree);
            write_lanes(&writer, &tree);
        }
        job_tree_free(&tree);
    }
    return writer.started;
}
