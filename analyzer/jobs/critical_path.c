/* Finds the chain of jobs that set a run's length. A recording has no dependencies, only times, so the chain
 * is inferred by walking back from the end: a job's start is laid to the job that had ended last. That is the
 * one that it needed, or the one whose slot it took. */
#include "analyzer/jobs/jobs.h"

#include "common/base/clock.h"

#include <string.h>
#include <sys/param.h>

/* About how long a process may take to notice that another has ended. */
#define REACTION_NS (20 * NS_PER_MS)
/* How many times longer than its CPU time a job's work can take on a busy machine. */
enum { MOST_SLOWDOWN = 4 };

struct ending {
    uint64_t end_ns;
    uint32_t job;
};
typedef VEC(struct ending) ending_list;

struct walk {
    struct job_tree *tree;
    ending_list all;       /* the awaited jobs, by their ends */
    ending_list *children; /* the same for each parent */
    bool *entered;
};

static int ending_order(const void *left, const void *right)
{
    const struct ending *a = left, *b = right;
    return a->end_ns != b->end_ns ? ORDER(a->end_ns, b->end_ns) : ORDER(b->job, a->job);
}

/* The job that ended last by `t`, or 0. The walk only goes back, so later ones are dropped for good. */
static uint32_t last_ended(const struct walk *walk, ending_list *endings, uint64_t t)
{
    for (; endings->count; endings->count--) {
        const struct ending *last = &endings->items[endings->count - 1];
        if (last->end_ns <= t && !walk->entered[last->job])
            return last->job;
    }
    return 0;
}

/* The stage before it in a pipeline, if it mostly waited for that one's output; or 0. */
static uint32_t awaited_stage(const struct walk *walk, const struct job *job)
{
    const struct job *shell = &walk->tree->jobs.items[job->parent];
    const struct job *stage = &walk->tree->jobs.items[job->previous];
    if (!job->previous || walk->entered[job->previous] || job->children ||
        shell->command.kind != TOOL_SHELL || (shell->command.line && !strchr(shell->command.line, '|')) ||
        job->cpu_ns == UNMEASURED || stage->end_ns <= job->start_ns ||
        stage->end_ns > job->end_ns + REACTION_NS)
        return 0;
    uint64_t shared_ns = MIN(stage->end_ns, job->end_ns) - job->start_ns;
    uint64_t tail_ns = job->end_ns - job->start_ns - shared_ns;
    uint64_t meanwhile_ns = job->cpu_ns - MIN(job->cpu_ns, tail_ns);
    bool idle = meanwhile_ns < shared_ns / 20 ||
                (meanwhile_ns < shared_ns / 2 && (stage->children || meanwhile_ns < stage->cpu_ns));
    return idle && tail_ns <= MOST_SLOWDOWN * job->cpu_ns + REACTION_NS ? job->previous : 0;
}

/* Makes share their slots through a job server. One that sat idle since `since_ns`, and started a job just
 * after another make's had ended, was waiting for that slot. */
static uint32_t slot_holder(struct walk *walk, const struct job *job, uint64_t since_ns, uint64_t t)
{
    if (job->command.kind != TOOL_BUILDER || t == job->end_ns || t - since_ns < 2 * REACTION_NS)
        return 0;
    uint32_t holder = last_ended(walk, &walk->all, t);
    return holder && t - walk->tree->jobs.items[holder].end_ns < REACTION_NS ? holder : 0;
}

static void add_step(struct job_tree *tree, uint32_t job, uint64_t start_ns, uint64_t end_ns)
{
    if (start_ns == end_ns)
        return;
    tree->jobs.items[job].path_ns += end_ns - start_ns;
    VEC_PUSH(&tree->path, {job, start_ns, end_ns});
}

static void walk_back(struct walk *walk)
{
    struct job_tree *tree = walk->tree;
    uint32_t at = 0;
    for (uint64_t t = tree->wall_ns; t > 0;) {
        const struct job *job = &tree->jobs.items[at];
        uint32_t next = last_ended(walk, &walk->children[at], t);
        uint32_t holder =
            slot_holder(walk, job, next ? tree->jobs.items[next].end_ns : MIN(job->start_ns, t), t);
        next = holder ? holder : next ? next : awaited_stage(walk, job);
        uint64_t from_ns = MIN(t, next ? tree->jobs.items[next].end_ns : job->start_ns);
        add_step(tree, at, from_ns, t);
        t = from_ns;
        walk->entered[at] = true;
        at = next ? next : job->parent;
    }
}

void job_tree_find_path(struct job_tree *tree)
{
    size_t count = tree->jobs.count;
    struct walk walk = {tree, {0}, xcalloc(count, sizeof(ending_list)), xcalloc(count, sizeof(bool))};
    for (uint32_t i = 1; i < count; i++)
        if (job_is_awaited(tree, &tree->jobs.items[i]))
            VEC_PUSH(&walk.all, {tree->jobs.items[i].end_ns, i});
    VEC_SORT(&walk.all, ending_order);
    VEC_EACH (ending, &walk.all)
        VEC_PUSH(&walk.children[tree->jobs.items[ending->job].parent], *ending);
    walk_back(&walk);
    for (size_t i = 0; i < tree->path.count / 2; i++) {
        struct job_span *early = &tree->path.items[i], *late = &tree->path.items[tree->path.count - 1 - i];
        struct job_span swapped = *early;
        *early = *late;
        *late = swapped;
    }
    for (size_t i = 0; i < count; i++)
        VEC_FREE(&walk.children[i]);
    VEC_FREE(&walk.all);
    free(walk.children);
    free(walk.entered);
}

static int most_on_path_first(const void *left, const void *right)
{
    const struct job *a = *(const struct job *const *)left, *b = *(const struct job *const *)right;
    return a->path_ns != b->path_ns ? ORDER(b->path_ns, a->path_ns) : ORDER(a, b);
}

static int earliest_first(const void *left, const void *right)
{
    return ORDER(*(const struct job *const *)left, *(const struct job *const *)right);
}

job_list jobs_on_path(const struct job_tree *tree, size_t most)
{
    job_list jobs = {0};
    VEC_EACH (job, &tree->jobs)
        if (job->path_ns)
            VEC_PUSH(&jobs, job);
    VEC_SORT(&jobs, most_on_path_first);
    jobs.count = MIN(jobs.count, most);
    VEC_SORT(&jobs, earliest_first);
    return jobs;
}
