/* How many jobs ran, and how many CPUs they kept busy, over a run's time. */
#include "analyzer/jobs/jobs.h"

#include <math.h>
#include <sys/param.h>

/* Each slice holds its difference from the one before, so that a span of any length costs the same to add. */
struct slices {
    struct job_load *steps;
    size_t count;
    double slice_ns;
};

static void add_step(struct slices *slices, uint64_t t, double jobs, double cpus)
{
    double position = (double)t / slices->slice_ns;
    size_t index = MIN((size_t)position, slices->count);
    double late = position - (double)index;
    slices->steps[index].jobs += jobs * (1 - late);
    slices->steps[index].cpus += cpus * (1 - late);
    slices->steps[index + 1].jobs += jobs * late;
    slices->steps[index + 1].cpus += cpus * late;
}

static void add_span(struct slices *slices, uint64_t start_ns, uint64_t end_ns, double jobs, double cpus)
{
    add_step(slices, start_ns, jobs, cpus);
    add_step(slices, end_ns, -jobs, -cpus);
}

/* The jobs whose CPU time is not known share what the run's total leaves. NaN if that is not known either. */
static double unmeasured_rate(const struct job_tree *tree)
{
    uint64_t total_ns = usage_cpu_ns(&tree->run->usage), known_ns = 0, own_ns = 0;
    for (size_t i = 1; i < tree->jobs.count; i++) {
        const struct job *job = &tree->jobs.items[i];
        known_ns += job->cpu_ns == UNMEASURED ? 0 : job->cpu_ns;
        own_ns += job->cpu_ns == UNMEASURED ? job->own_ns : 0;
    }
    if (total_ns == UNMEASURED)
        return own_ns ? NAN : 0;
    return own_ns && total_ns > known_ns ? (double)(total_ns - known_ns) / (double)own_ns : 0;
}

/* A parent's CPU time goes to its own time as far as it fits there, and the rest to its whole life. */
static uint64_t cpu_in_own_time(const struct job *job)
{
    return job->children ? MIN(job->cpu_ns, job->own_ns) : job->cpu_ns;
}

struct job_load *job_tree_load(const struct job_tree *tree, size_t count)
{
    struct slices slices = {xcalloc(count + 2, sizeof(struct job_load)), count,
                            (double)MAX(tree->wall_ns, 1) / (double)count};
    double other_rate = unmeasured_rate(tree);
    VEC_EACH (span, &tree->own) {
        const struct job *job = &tree->jobs.items[span->job];
        if (span->job)
            add_span(&slices, span->start_ns, span->end_ns, 1,
                     job->cpu_ns == UNMEASURED ? fmax(other_rate, 0)
                                               : (double)cpu_in_own_time(job) / (double)job->own_ns);
    }
    VEC_EACH (job, &tree->jobs)
        if (job->cpu_ns != UNMEASURED && job->end_ns > job->start_ns)
            add_span(&slices, job->start_ns, job->end_ns, 0,
                     (double)(job->cpu_ns - cpu_in_own_time(job)) / (double)(job->end_ns - job->start_ns));
    struct job_load sum = {0};
    for (size_t i = 0; i < count; i++) {
        sum = (struct job_load){sum.jobs + slices.steps[i].jobs, sum.cpus + slices.steps[i].cpus};
        slices.steps[i] = (struct job_load){fmax(sum.jobs, 0), isnan(other_rate) ? NAN : fmax(sum.cpus, 0)};
    }
    return slices.steps;
}
