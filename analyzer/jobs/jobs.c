/* Merges processes into jobs, and finds each job's own time. */
#include "analyzer/jobs/jobs.h"

#include "common/base/clock.h"

#include <sys/param.h>

/* A wrapper that takes more than this by itself is a job too. */
#define WRAPPER_CPU_NS (20 * NS_PER_MS)
#define WRAPPER_WALL_NS (100 * NS_PER_MS)
#define NOTABLE_JOB_NS (10 * NS_PER_MS)
enum { MANY_JOBS = 12 };

/* What is known of a process before it has a job. */
struct member {
    struct command command;
    const struct process *first_child;
    uint32_t children, job;
};

static bool is_timed(const struct run *run, const struct process *process)
{
    return process->end_t != UNMEASURED || process->survived || !run->complete;
}

static uint64_t since_start(const struct job_tree *tree, uint64_t t)
{
    return t <= tree->run->start_t ? 0 : MIN(t - tree->run->start_t, tree->wall_ns);
}

static uint64_t length_of(const struct run *run)
{
    uint64_t last_t = run->start_t;
    if (run->wall_ns != UNMEASURED)
        return run->wall_ns;
    VEC_EACH (process, &run->processes)
        last_t = MAX(last_t, (*process)->end_t == UNMEASURED ? (*process)->start_t : (*process)->end_t);
    return last_t - run->start_t;
}

static bool only_wraps(const struct process *process, const struct member *member)
{
    const struct process *child = member->first_child;
    if (member->children != 1 || process->end_t == UNMEASURED || child->end_t > process->end_t ||
        !command_wraps(process, member->command.kind, child))
        return false;
    uint64_t cpu_ns = usage_cpu_ns(&process->usage), inner_ns = child->end_t - child->start_t;
    return (cpu_ns == UNMEASURED || cpu_ns < WRAPPER_CPU_NS + inner_ns / 100) &&
           process->end_t - process->start_t - inner_ns < MAX(inner_ns, WRAPPER_WALL_NS);
}

/* A compiler's passes are part of its job, unless it was given several files to compile one by one. */
static bool takes_in_children(const struct command *command)
{
    return (command->kind == TOOL_DRIVER || command->kind == TOOL_COMPILER) && command->sources <= 1;
}

static uint32_t add_job(struct job_tree *tree, uint32_t parent, const struct process *process,
                        uint32_t *last_children)
{
    struct job *above = &tree->jobs.items[parent];
    uint64_t start_ns = since_start(tree, process->start_t);
    struct job job = {.process = process,
                      .folder = above->command.folder ? above->command.folder : above->folder,
                      .parent = parent,
                      .previous = last_children[parent],
                      .start_ns = MAX(start_ns, above->start_ns),
                      .unfinished = process->end_t == UNMEASURED || process->survived,
                      .failed = process->exit.code > 0 || process->exit.signal > 0};
    job.end_ns = MAX(job.start_ns, since_start(tree, process->end_t));
    above->children++;
    VEC_PUSH(&tree->jobs, job);
    return last_children[parent] = (uint32_t)tree->jobs.count - 1;
}

/* `gcc a.c b.c` gives each assembler a temporary file, which the pass before it wrote. */
static void inherit_subject(const struct job_tree *tree, struct job *job)
{
    if (!job->command.subject && job->previous && tree->jobs.items[job->parent].command.sources > 1 &&
        tree->jobs.items[job->parent].command.kind == TOOL_DRIVER)
        job->command.subject = tree->jobs.items[job->previous].command.subject;
}

static void join_job(struct job_tree *tree, struct job *job, const struct process *process,
                     const struct member *member)
{
    uint64_t cpu_ns = usage_cpu_ns(&process->usage);
    job->cpu_ns = job->cpu_ns == UNMEASURED || cpu_ns == UNMEASURED ? UNMEASURED : job->cpu_ns + cpu_ns;
    job->processes++;
    if (!job->worker && !only_wraps(process, member)) {
        job->worker = process;
        job->command = member->command;
        inherit_subject(tree, job);
    } else if (job->worker && job->command.kind == TOOL_DRIVER && member->command.kind != TOOL_DRIVER) {
        /* The first pass names the job, but the driver's line has the real files. */
        job->command.tool = member->command.tool;
        job->command.kind = TOOL_COMPILER;
    }
}

static void group_processes(struct job_tree *tree)
{
    const struct run *run = tree->run;
    struct member *members = xcalloc(run->processes.count, sizeof *members);
    uint32_t *last_children = xcalloc(run->processes.count + 1, sizeof *last_children);
    VEC_EACH (each, &run->processes) {
        const struct process *parent = (*each)->parent;
        if (parent && (*each)->selected && is_timed(run, *each) && !members[parent->index].children++)
            members[parent->index].first_child = *each;
    }
    VEC_EACH (each, &run->processes) {
        const struct process *process = *each;
        struct member *member = &members[process->index];
        member->job = process->parent ? members[process->parent->index].job : 0;
        tree->untimed += process->selected && !is_timed(run, process);
        if (!process->selected || !is_timed(run, process))
            continue;
        member->command = command_of(process);
        const struct job *above = &tree->jobs.items[member->job];
        if (!member->job || (above->worker && !takes_in_children(&above->command)))
            member->job = add_job(tree, member->job, process, last_children);
        join_job(tree, &tree->jobs.items[member->job], process, member);
    }
    free(last_children);
    free(members);
}

static void add_own_time(struct job_tree *tree, uint32_t index, uint64_t start_ns, uint64_t end_ns)
{
    if (start_ns >= end_ns)
        return;
    tree->jobs.items[index].own_ns += end_ns - start_ns;
    VEC_PUSH(&tree->own, {index, start_ns, end_ns});
}

/* Marks the jobs that kept working beside their children, as a program does beside its helper. */
static void find_busy_parents(struct job_tree *tree)
{
    uint64_t *below_ns = xcalloc(tree->jobs.count, sizeof *below_ns);
    for (size_t i = tree->jobs.count; i-- > 1;) {
        struct job *job = &tree->jobs.items[i];
        uint64_t cpu_ns = job->cpu_ns == UNMEASURED ? 0 : job->cpu_ns, life_ns = job->end_ns - job->start_ns;
        job->works_meanwhile = job->children && cpu_ns > below_ns[i] && cpu_ns > life_ns - life_ns / 5;
        below_ns[job->parent] += below_ns[i] + cpu_ns;
    }
    free(below_ns);
}

/* A job's own time is what its children leave uncovered. One that outlives it was not waited for. */
static void find_own_times(struct job_tree *tree)
{
    uint64_t *covered_ns = xcalloc(tree->jobs.count, sizeof *covered_ns);
    for (uint32_t i = 1; i < tree->jobs.count; i++) {
        const struct job *job = &tree->jobs.items[i], *parent = &tree->jobs.items[job->parent];
        covered_ns[i] = job->start_ns;
        if (!job_is_awaited(tree, job))
            continue;
        add_own_time(tree, job->parent, covered_ns[job->parent], MIN(job->start_ns, parent->end_ns));
        covered_ns[job->parent] = MAX(covered_ns[job->parent], job->end_ns);
    }
    for (uint32_t i = 1; i < tree->jobs.count; i++)
        add_own_time(tree, i, covered_ns[i], tree->jobs.items[i].end_ns);
    free(covered_ns);
}

bool job_is_awaited(const struct job_tree *tree, const struct job *job)
{
    const struct job *parent = &tree->jobs.items[job->parent];
    return !parent->works_meanwhile && job->end_ns <= parent->end_ns && !job->process->survived;
}

struct job_tree job_tree_build(const struct run *run)
{
    struct job_tree tree = {run, length_of(run)};
    VEC_PUSH(&tree.jobs, {.name = "(outside the jobs)", .end_ns = tree.wall_ns, .cpu_ns = UNMEASURED});
    group_processes(&tree);
    find_busy_parents(&tree);
    find_own_times(&tree);
    job_tree_find_path(&tree);
    return tree;
}

void job_tree_free(struct job_tree *tree)
{
    VEC_FREE(&tree->jobs);
    VEC_FREE(&tree->own);
    VEC_FREE(&tree->path);
    string_pool_free(&tree->names);
}

static int longest_first(const void *left, const void *right)
{
    const struct job *a = *(const struct job *const *)left, *b = *(const struct job *const *)right;
    return a->own_ns != b->own_ns ? ORDER(b->own_ns, a->own_ns) : ORDER(a, b);
}

job_list jobs_slowest(const struct job_tree *tree, size_t most)
{
    job_list jobs = {0};
    for (size_t i = 1; i < tree->jobs.count; i++)
        VEC_PUSH(&jobs, &tree->jobs.items[i]);
    VEC_SORT(&jobs, longest_first);
    jobs.count = MIN(jobs.count, most);
    return jobs;
}

bool job_tree_is_notable(const struct job_tree *tree)
{
    size_t long_jobs = 0;
    for (size_t i = 1; i < tree->jobs.count; i++)
        long_jobs += tree->jobs.items[i].own_ns >= NOTABLE_JOB_NS;
    /* Whole CPUs that were watched from outside ran no one command. */
    return tree->wall_ns && !tree->run->cpus.count && (long_jobs > 1 || tree->jobs.count > 1 + MANY_JOBS);
}

bool job_tree_is_build(const struct job_tree *tree)
{
    VEC_EACH (job, &tree->jobs)
        if (job->command.kind == TOOL_BUILDER || job->command.kind == TOOL_COMPILER)
            return job_tree_is_notable(tree);
    return false;
}
