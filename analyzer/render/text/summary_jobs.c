/* The jobs of the text summary: how busy they kept the machine, the critical path, and the slowest. */
#include "analyzer/jobs/jobs.h"
#include "analyzer/render/text/summary.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { CHART_COLUMNS = 48, LANE_COLUMNS = 24, MOST_STEPS = 12, MOST_SLOWEST = 8, MOST_WITH_ALL = 100 };

/* A job with a smaller part of the path is not worth a row. */
#define SMALLEST_PART 0.01

static void add_chart(struct table *table, const char *label, const double *values)
{
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double peak = 0, sum = 0;
    for (size_t i = 0; i < CHART_COLUMNS; i++) {
        peak = fmax(peak, values[i]);
        sum += values[i];
    }
    table_cell(table, TONE_PLAIN, "%s", label);
    if (isnan(sum)) {
        table_cell(table, TONE_DIM, "n/a");
        table_cell(table, TONE_DIM, "n/a");
        table_cell(table, TONE_DIM, "some jobs' CPU time is not on record");
        return;
    }
    struct buffer chart = {0};
    for (size_t i = 0; i < CHART_COLUMNS; i++)
        buffer_puts(&chart, bars[lround(values[i] / fmax(peak, 1) * 8)]);
    table_cell(table, TONE_BOLD, "%.1f", sum / CHART_COLUMNS);
    table_cell(table, TONE_PLAIN, "%.1f", peak);
    table_cell(table, TONE_PLAIN, "%s", buffer_text(&chart));
    buffer_free(&chart);
}

static void print_load(const struct job_tree *tree, const struct terminal *terminal, bool is_example)
{
    struct job_load *load = job_tree_load(tree, CHART_COLUMNS);
    double jobs[CHART_COLUMNS], cpus[CHART_COLUMNS];
    for (size_t i = 0; i < CHART_COLUMNS; i++) {
        jobs[i] = load[i].jobs;
        cpus[i] = load[i].cpus;
    }
    char *title = xformat("%s jobs%s", human_count((double)tree->jobs.count - 1).text,
                          is_example ? " in the last run" : "");
    char *axis = xformat("0%*s", CHART_COLUMNS - 1, human_ns((double)tree->wall_ns).text);
    summary_heading(terminal, title);
    struct table table = {"lrrL", 2};
    table_headings(&table, "", "mean", "peak", axis);
    add_chart(&table, "jobs running", jobs);
    add_chart(&table, "CPUs busy*", cpus);
    table_print(&table, terminal);
    free(axis);
    free(title);
    free(load);
}

/* Marks each column in which one of the job's spans lies. */
static void add_lane(struct table *table, const struct job_tree *tree, const job_span_list *spans,
                     const struct job *job)
{
    bool marked[LANE_COLUMNS] = {0};
    double column_ns = (double)tree->wall_ns / LANE_COLUMNS;
    VEC_EACH (span, spans) {
        if (&tree->jobs.items[span->job] != job)
            continue;
        size_t last = MIN((size_t)((double)(span->end_ns - 1) / column_ns), LANE_COLUMNS - 1);
        for (size_t column = (size_t)((double)span->start_ns / column_ns); column <= last; column++)
            marked[column] = true;
    }
    struct buffer lane = {0};
    for (size_t column = 0; column < LANE_COLUMNS; column++)
        buffer_puts(&lane, !marked[column] ? "·" : job->children && !job->works_meanwhile ? "─" : "█");
    table_cell(table, TONE_DIM, "%s", buffer_text(&lane));
    buffer_free(&lane);
}

static void add_name(struct table *table, const struct job *job)
{
    table_cell(table, job->failed ? TONE_WARN : TONE_PLAIN, "%s%s%s", job->name,
               job->children && job->process && !job->works_meanwhile ? " (itself)" : "",
               job->unfinished ? ", unfinished"
               : job->failed   ? ", failed"
                               : "");
}

static void add_time(struct table *table, enum tone tone, const struct job_tree *tree, uint64_t ns)
{
    table_cell(table, tone, "%s", human_ns((double)ns).text);
    table_cell(table, tone, "%.0f%%", 100 * (double)ns / (double)tree->wall_ns);
}

static void print_path(const struct job_tree *tree, const struct terminal *terminal, bool everything)
{
    job_list steps = jobs_on_path(tree, everything ? MOST_WITH_ALL : MOST_STEPS);
    struct table table = {"rrlL", 2};
    uint64_t rest_ns = tree->wall_ns;
    size_t rest = 0;
    VEC_EACH (job, &tree->jobs)
        rest += job->path_ns && job->process;
    /* On a long path, no job has much of a part. */
    double least_ns = (double)tree->wall_ns * fmin(SMALLEST_PART, 0.5 / (double)(rest + 1));
    VEC_EACH (step, &steps) {
        if ((!everything || !(*step)->process) && (double)(*step)->path_ns < least_ns)
            continue;
        add_time(&table, TONE_PLAIN, tree, (*step)->path_ns);
        add_lane(&table, tree, &tree->path, *step);
        add_name(&table, *step);
        rest_ns -= (*step)->path_ns;
        rest -= (*step)->process != NULL;
    }
    if (rest) {
        add_time(&table, TONE_DIM, tree, rest_ns);
        table_cell(&table, TONE_DIM, "%s", "");
        table_cell(&table, TONE_DIM, "%s shorter job%s", human_count((double)rest).text,
                   rest == 1 ? "" : "s");
    }
    summary_heading(terminal, "Critical path*");
    table_print(&table, terminal);
    VEC_FREE(&steps);
}

static void print_slowest(const struct job_tree *tree, const struct terminal *terminal, bool everything)
{
    job_list jobs = jobs_slowest(tree, everything ? MOST_WITH_ALL : MOST_SLOWEST);
    struct table table = {"rrlL", 2};
    bool any_off_path = false;
    table_headings(&table, "wall", "CPU", "", "");
    VEC_EACH (each, &jobs) {
        const struct job *job = *each;
        if (!everything && job->own_ns < tree->wall_ns / MAX(tree->jobs.count, MOST_WITH_ALL) / 2)
            break;
        any_off_path |= job->path_ns < job->own_ns / 2;
        table_cell(&table, TONE_PLAIN, "%s", human_ns((double)job->own_ns).text);
        table_cell(&table, TONE_PLAIN, "%s",
                   job->cpu_ns == UNMEASURED ? "n/a" : human_ns((double)job->cpu_ns).text);
        add_lane(&table, tree, &tree->own, job);
        add_name(&table, job);
    }
    /* Otherwise the path has just listed them all. */
    if (any_off_path || everything || tree->jobs.count > MOST_STEPS) {
        summary_heading(terminal, "Slowest jobs");
        table_print(&table, terminal);
    }
    table_free(&table);
    VEC_FREE(&jobs);
}

static void print_notes(const struct job_tree *tree, const struct terminal *terminal)
{
    static const char *const lines[] = {
        "* Estimated: a job is taken to have waited for the one that ended last before",
        "  it began, and to have used its CPU time evenly.",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        terminal_line(terminal, TONE_DIM, "  %s", lines[i]);
    if (tree->untimed)
        terminal_line(terminal, TONE_WARN, "  Processes left out, as their end is not on record: %zu",
                      tree->untimed);
}

/* Hundreds of runs of a few commands: rows of one name would only show which of them were unlucky. */
static bool is_loop(const struct job_tree *tree)
{
    enum { FEW_NAMES = 4 };
    struct string_pool names = {0};
    bool few = tree->jobs.count > MOST_WITH_ALL;
    for (size_t i = 1; few && i < tree->jobs.count; i++)
        few = string_pool_add(&names, tree->jobs.items[i].name, strlen(tree->jobs.items[i].name)) < FEW_NAMES;
    string_pool_free(&names);
    return few;
}

void summary_print_jobs(const struct run_summary *summary)
{
    struct job_tree tree = job_tree_build(summary->run);
    if (job_tree_is_notable(&tree)) {
        jobs_name(&tree, 1);
        print_load(&tree, summary->terminal, summary->is_example);
        if (summary->every_process || !is_loop(&tree)) {
            print_path(&tree, summary->terminal, summary->every_process);
            print_slowest(&tree, summary->terminal, summary->every_process);
        }
        print_notes(&tree, summary->terminal);
    }
    job_tree_free(&tree);
}
