/* Finds the jobs that changed beyond the noise, and those that stopped or began to overlap. */
#include "analyzer/compare/job_changes.h"

#include "analyzer/compare/job_table.h"
#include "common/base/text.h"

#include <math.h>

enum { MOST_CANDIDATES = 20, MOST_PATH_JOBS = 24, MOST_OVERLAPS = 5, MOST_OPTIONS = 4, OPTION_BYTES = 40 };

/* A job is looked at if it changed by this part of the base's wall time, and by this part of itself. */
#define LEAST_PART 0.02
#define LEAST_CHANGE 0.1
/* With too few runs to know the noise, only changes this many times as large are listed. */
#define UNJUDGED_FACTOR 4
/* A job that takes this much longer than its CPU time would on that machine is waiting for something. */
#define WAITING_FACTOR 2
/* Overlap is a cause if the changed jobs leave this part of the change in wall time. */
#define OVERLAP_PART 0.33

struct judge {
    const struct job_table *table;
    struct change_rules rules;
    bool few_runs;
    double least_ns;
    struct job_row busy; /* the sum of the jobs that mostly compute */
};

struct candidate {
    const struct job_row *row;
    double size;
};
typedef VEC(struct candidate) candidate_list;

static double typical_delta(const struct job_table *table, const struct job_row *row, enum job_figure figure)
{
    return job_row_typical(table, row, true, figure) - job_row_typical(table, row, false, figure);
}

static struct job_row empty_row(const struct job_table *table, const char *name)
{
    return (struct job_row){name, .cells = xcalloc(table->trees.count, sizeof(struct job_cell))};
}

/* Returns whether the figure changed by enough, and beyond the noise. */
static bool measure(const struct judge *judge, const struct job_row *row, enum job_figure figure,
                    struct change *change)
{
    for (size_t run = 0; run < judge->table->trees.count; run++)
        if (isnan(row->cells[run].of[figure]))
            return false;
    number_list base = job_row_values(judge->table, row, false, figure);
    number_list head = job_row_values(judge->table, row, true, figure);
    *change = change_between(&base, &head, &judge->rules);
    VEC_FREE(&base);
    VEC_FREE(&head);
    double factor = judge->few_runs ? UNJUDGED_FACTOR : 1,
           smaller = fmin(change->base.median, change->head.median);
    return (judge->few_runs || change_is_certain(change)) && fabs(change->delta) >= judge->least_ns &&
           fabs(change->delta) >= factor * LEAST_CHANGE * smaller;
}

static bool computes(const struct job_table *table, const struct job_row *row, bool head)
{
    return job_row_typical(table, row, head, JOB_CPU_NS) >=
           job_row_typical(table, row, head, JOB_OWN_NS) / 20;
}

/* Jobs that share too few CPUs all take longer than their CPU time. The others show by how much. */
static bool waits(const struct judge *judge, const struct job_row *row, bool head)
{
    const struct job_table *table = judge->table;
    double own_ns = job_row_typical(table, row, head, JOB_OWN_NS),
           cpu_ns = job_row_typical(table, row, head, JOB_CPU_NS);
    if (!computes(table, row, false) || !computes(table, row, true))
        return true;
    /* A whole tool's jobs leave too few others to tell. */
    if (!row->tool)
        return false;
    double others_cpu_ns = job_row_typical(table, &judge->busy, head, JOB_CPU_NS) - cpu_ns;
    double others_own_ns = job_row_typical(table, &judge->busy, head, JOB_OWN_NS) - own_ns;
    return own_ns >
           WAITING_FACTOR * cpu_ns * (others_cpu_ns > 0 ? fmax(others_own_ns / others_cpu_ns, 1) : 1);
}

/* A job that has just reached the critical path is there with all of its time, but only its change counts. */
static double path_delta(const struct job_table *table, const struct job_row *row, double own_delta_ns)
{
    double delta_ns = typical_delta(table, row, JOB_PATH_NS);
    return !own_delta_ns || !(delta_ns / own_delta_ns > LEAST_CHANGE) ? 0
           : fabs(delta_ns) < fabs(own_delta_ns)                      ? delta_ns
                                                                      : own_delta_ns;
}

static bool has_argument(const struct job *job, const char *word)
{
    VEC_EACH (argument, &job->worker->argv)
        if (text_equal(*argument, word))
            return true;
    return false;
}

/* Options that hold a path differ with the folder, and are left out. */
static void append_options_only_in(struct buffer *text, const char *verb, const struct job *job,
                                   const struct job *other)
{
    size_t count = 0;
    VEC_EACH (word, &job->worker->argv) {
        if (count == MOST_OPTIONS || **word != '-' || strchr(*word, '/') || strlen(*word) > OPTION_BYTES ||
            has_argument(other, *word))
            continue;
        if (!count++)
            buffer_printf(text, "%s %s", text->size ? " and" : "it", verb);
        buffer_printf(text, " %s", *word);
    }
}

static char *options_changed(const struct job_table *table, const struct job_row *row)
{
    const struct job *base = row->cells[0].longest, *head = row->cells[table->base_runs].longest;
    struct buffer text = {0};
    if (row->tool && base && head) {
        append_options_only_in(&text, "gained", head, base);
        append_options_only_in(&text, "lost", base, head);
    }
    return text.size ? buffer_take(&text) : NULL;
}

static bool is_same_file(const struct object *a, const struct object *b)
{
    if (!a || !b)
        return false;
    return a->build_id && b->build_id ? text_equal(a->build_id, b->build_id)
                                      : a->size_bytes == b->size_bytes && a->mtime_ns == b->mtime_ns;
}

static bool is_of_same_tool(const struct job_table *table, const struct job_row *row)
{
    const struct job *base = row->cells[0].longest, *head = row->cells[table->base_runs].longest,
                     *job = head ? head : base;
    if (!job || job->command.script || (base && head && !is_same_file(base->worker->exe, head->worker->exe)))
        return false;
    VEC_EACH (other, &table->rows)
        if (other->kind == TOOL_BUILDER)
            return true;
    return job->command.sources > 0;
}

/* Lists the row if it changed, and returns whether it did. */
static bool list_if_changed(struct job_changes *changes, const struct judge *judge, const struct job_row *row)
{
    const struct job_table *table = judge->table;
    bool in_base = job_row_typical(table, row, false, JOB_COUNT) > 0,
         in_head = job_row_typical(table, row, true, JOB_COUNT) > 0;
    struct change own = {0}, cpu = {0};
    bool own_changed = measure(judge, row, JOB_OWN_NS, &own),
         cpu_changed = measure(judge, row, JOB_CPU_NS, &cpu);
    /* That a job is there or not is a fact, however its time varies. */
    bool by_wall = in_base != in_head ? fabs(own.delta) >= judge->least_ns
                                      : own_changed && waits(judge, row, own.delta > 0);
    /* Idling costs nothing off the critical path, and the stages of a pipeline all idle for the slowest. */
    double path_delta_ns = path_delta(table, row, own.delta),
           cpu_delta_ns = typical_delta(table, row, JOB_CPU_NS);
    by_wall = by_wall && (path_delta_ns || !(fabs(cpu_delta_ns) < judge->least_ns));
    if (!by_wall && !cpu_changed)
        return false;
    const struct change *change = by_wall ? &own : &cpu;
    VEC_PUSH(&changes->jobs, {.name = xstrdup(row->name),
                              .base_name = row->base_name ? xstrdup(row->base_name) : NULL,
                              .options = options_changed(table, row),
                              .presence = in_base == in_head ? PRESENT_IN_BOTH
                                          : in_head          ? PRESENT_ADDED
                                                             : PRESENT_REMOVED,
                              .is_group = !row->tool,
                              .is_program = row->is_command && row->kind != TOOL_BUILDER,
                              .is_of_same_tool = is_of_same_tool(table, row),
                              .by_cpu = !by_wall,
                              .base_ns = in_base ? change->base.median : NAN,
                              .head_ns = in_head ? change->head.median : NAN,
                              .delta_ns = change->delta,
                              .noise_ns = (change->delta_high - change->delta_low) / 2,
                              .cpu_delta_ns = cpu_delta_ns,
                              .path_delta_ns = path_delta_ns});
    return true;
}

static int largest_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->size != b->size ? ORDER(b->size, a->size) : ORDER(a->row, b->row);
}

static void keep_largest(candidate_list *candidates, size_t most)
{
    VEC_SORT(candidates, largest_first);
    candidates->count = candidates->count < most ? candidates->count : most;
}

/* Many jobs can each change too little to be seen, as when a header grows. */
static void list_groups(struct job_changes *changes, const struct judge *judge, const bool *listed)
{
    const struct job_table *table = judge->table;
    struct string_pool tools = {0};
    VEC(struct group {
        struct job_row sum;
        size_t rows;
        bool has_listed;
    })
    groups = {0};
    VEC_EACH (row, &table->rows) {
        uint32_t tool = string_pool_add(&tools, row->tool, strlen(row->tool));
        if (tool >= groups.count)
            VEC_PUSH(&groups, {empty_row(table, row->tool)});
        groups.items[tool].has_listed |= listed[row - table->rows.items];
        if (!listed[row - table->rows.items]) {
            job_row_add(table, &groups.items[tool].sum, row);
            groups.items[tool].rows++;
        }
    }
    VEC_EACH (group, &groups) {
        double base = job_row_typical(table, &group->sum, false, JOB_COUNT),
               head = job_row_typical(table, &group->sum, true, JOB_COUNT);
        const char *other = group->has_listed ? "other " : "";
        char *name = base && head && base != head
                         ? xformat("%.0f %s%s jobs (%.0f in the base)", head, other, group->sum.name, base)
                         : xformat("%.0f %s%s jobs", fmax(base, head), other, group->sum.name);
        group->sum.name = name;
        if (group->rows > 1)
            list_if_changed(changes, judge, &group->sum);
        free(name);
        free(group->sum.cells);
    }
    VEC_FREE(&groups);
    string_pool_free(&tools);
}

static int job_change_order(const void *left, const void *right)
{
    const struct job_change *a = left, *b = right;
    return fabs(a->delta_ns) != fabs(b->delta_ns) ? ORDER(fabs(b->delta_ns), fabs(a->delta_ns))
                                                  : strcmp(a->name, b->name);
}

static void list_jobs(struct job_changes *changes, struct judge *judge)
{
    const struct job_table *table = judge->table;
    candidate_list candidates = {0};
    VEC_EACH (row, &table->rows) {
        changes->matched +=
            job_row_typical(table, row, false, JOB_COUNT) && job_row_typical(table, row, true, JOB_COUNT);
        if (computes(table, row, false) && computes(table, row, true))
            job_row_add(table, &judge->busy, row);
        double size =
            fmax(fabs(typical_delta(table, row, JOB_OWN_NS)), fabs(typical_delta(table, row, JOB_CPU_NS)));
        if (size >= judge->least_ns)
            VEC_PUSH(&candidates, {row, size});
    }
    keep_largest(&candidates, MOST_CANDIDATES);
    judge->rules.confidence = confidence_for_each(candidates.count + 1);
    bool *listed = xcalloc(table->rows.count, sizeof *listed);
    VEC_EACH (candidate, &candidates)
        listed[candidate->row - table->rows.items] = list_if_changed(changes, judge, candidate->row);
    list_groups(changes, judge, listed);
    VEC_SORT(&changes->jobs, job_change_order);
    VEC_FREE(&candidates);
    free(listed);
}

/* Whether `second` began after `first` had ended in every run of the slower side, while in most runs of the
 * other they shared half the time of the shorter. */
static bool became_serial(const struct job_table *table, const struct job_row *first,
                          const struct job_row *second, bool head_is_slower)
{
    size_t runs = 0, overlaps = 0;
    for (size_t run = 0; run < table->trees.count; run++) {
        const struct job *a = first->cells[run].longest, *b = second->cells[run].longest;
        if (!a || !b)
            return false;
        if ((run >= table->base_runs) == head_is_slower) {
            if (b->start_ns < a->end_ns)
                return false;
            continue;
        }
        double shared_ns =
            fmin((double)a->end_ns, (double)b->end_ns) - fmax((double)a->start_ns, (double)b->start_ns);
        overlaps +=
            2 * shared_ns >= fmin((double)(a->end_ns - a->start_ns), (double)(b->end_ns - b->start_ns));
        runs++;
    }
    return 2 * overlaps > runs;
}

/* Only the jobs on the slower side's critical path can have cost time. */
static void list_overlaps(struct job_changes *changes, const struct judge *judge, bool head_is_slower)
{
    candidate_list steps = {0};
    VEC_EACH (row, &judge->table->rows) {
        double path_ns = job_row_typical(judge->table, row, head_is_slower, JOB_PATH_NS);
        if (path_ns >= judge->least_ns)
            VEC_PUSH(&steps, {row, path_ns});
    }
    keep_largest(&steps, MOST_PATH_JOBS);
    /* A pair costs as much as its shorter job, so that one leads the order. */
    for (size_t i = 1; i < steps.count; i++) {
        for (size_t j = 0; j < i && changes->overlaps.count < MOST_OVERLAPS; j++) {
            const struct job_row *shorter = steps.items[i].row, *longer = steps.items[j].row;
            bool follows = became_serial(judge->table, longer, shorter, head_is_slower);
            if (follows || became_serial(judge->table, shorter, longer, head_is_slower)) {
                VEC_PUSH(&changes->overlaps, {xstrdup((follows ? longer : shorter)->name),
                                              xstrdup((follows ? shorter : longer)->name)});
                break;
            }
        }
    }
    VEC_FREE(&steps);
}

static void find_overlap(struct job_changes *changes, struct judge *judge, const struct change *wall)
{
    const struct job_table *table = judge->table;
    number_list running[2] = {0};
    for (size_t run = 0; run < table->trees.count; run++) {
        double own_ns = 0;
        VEC_EACH (row, &table->rows)
            own_ns += row->cells[run].of[JOB_OWN_NS];
        VEC_PUSH(&running[run >= table->base_runs],
                 own_ns / fmax((double)table->trees.items[run].wall_ns, 1));
    }
    judge->rules.confidence = DEFAULT_CONFIDENCE;
    struct change at_once = change_between(&running[0], &running[1], &judge->rules);
    VEC_FREE(&running[0]);
    VEC_FREE(&running[1]);
    changes->base_running = at_once.base.median;
    changes->head_running = at_once.head.median;
    double rest_ns = wall->delta;
    VEC_EACH (job, &changes->jobs)
        rest_ns -= job->path_delta_ns;
    bool changed = judge->few_runs ? fabs(log(wall->ratio)) > 2 * LEAST_CHANGE
                                   : change_is_certain(wall) && change_is_certain(&at_once);
    if (!changed || !(fabs(log(at_once.ratio)) > LEAST_CHANGE) || at_once.delta * wall->delta > 0 ||
        rest_ns / wall->delta < OVERLAP_PART)
        return;
    changes->overlap_delta_ns = fabs(rest_ns) < fabs(wall->delta) ? rest_ns : wall->delta;
    list_overlaps(changes, judge, wall->delta > 0);
}

struct job_changes job_changes_find(const run_list *base, const run_list *head, bool paired,
                                    const struct change *wall)
{
    struct job_table table;
    struct job_changes changes = {job_table_build(&table, base, head)};
    if (!changes.compared)
        return changes;
    struct judge judge = {&table,
                          {.margin = DEFAULT_MARGIN, .paired = paired},
                          base->count < FEWEST_RUNS || head->count < FEWEST_RUNS,
                          LEAST_PART * wall->base.median,
                          empty_row(&table, NULL)};
    judge.least_ns *= judge.few_runs ? UNJUDGED_FACTOR : 1;
    list_jobs(&changes, &judge);
    /* A job that got longer than all the others has taken their place on the path, too. */
    VEC_EACH (job, &changes.jobs)
        if (change_is_certain(wall) && job->path_delta_ns / wall->delta > 1)
            job->path_delta_ns = wall->delta;
    find_overlap(&changes, &judge, wall);
    free(judge.busy.cells);
    job_table_free(&table);
    return changes;
}

void job_changes_free(struct job_changes *changes)
{
    VEC_EACH (job, &changes->jobs) {
        free(job->name);
        free(job->base_name);
        free(job->options);
    }
    VEC_EACH (pair, &changes->overlaps) {
        free(pair->first);
        free(pair->second);
    }
    VEC_FREE(&changes->jobs);
    VEC_FREE(&changes->overlaps);
}

const char *job_change_word(const struct job_change *job)
{
    return job->presence == PRESENT_ADDED     ? "added"
           : job->presence == PRESENT_REMOVED ? "removed"
           : job->delta_ns > 0                ? "slower"
                                              : "faster";
}
