/* A benchmark's samples are told by when its result was printed, and by its function on the stack. */
#include "analyzer/compare/causes/iteration_profile.h"

#include "analyzer/metrics/reported.h"
#include "common/base/text.h"

#include <math.h>

/* A benchmark that is ready to run for less of its time than this is said to wait. */
#define BUSY_SHARE 0.7

static const struct reported_result *result_in(const struct iteration *iteration, const struct run *run)
{
    return reported_find(&run->reported, iteration->result->member);
}

/* NaN if it is not known when the benchmark ran. */
static double span_ns(const struct iteration *iteration, const struct run *run)
{
    const struct reported_result *result = result_in(iteration, run);
    if (iteration_fills_run(run))
        return (double)run->wall_ns;
    return result && result->end_t
               ? (double)result->end_t - fmax((double)result->begin_t, (double)run->start_t)
               : NAN;
}

double iteration_count(const struct iteration *iteration, const run_list *runs)
{
    double count = 0;
    VEC_EACH (run, runs)
        count += span_ns(iteration, *run) / iteration_ns(iteration, *run);
    return count / (double)runs->count;
}

/* Either the whole process was busy, or the benchmark's own samples fill its span. */
static bool is_busy(const struct iteration *iteration, const run_list *runs, const struct profile *profile)
{
    double cpu_ns = 0, ready_ns = 0, wall_ns = 0, spans_ns = 0;
    VEC_EACH (each, runs) {
        const struct run *run = *each;
        cpu_ns += run->tree_cpu_ns == UNMEASURED ? NAN : (double)run->tree_cpu_ns;
        ready_ns += run->runqueue_ns == UNMEASURED ? 0 : (double)run->runqueue_ns;
        wall_ns += (double)run->wall_ns;
        spans_ns += span_ns(iteration, run);
    }
    double sampled_ns = (double)profile->stream.all.weight;
    double asleep_ns = wall_ns - cpu_ns - ready_ns, own_ns = sampled_ns * (1 + ready_ns / cpu_ns);
    return own_ns > BUSY_SHARE * fmin(spans_ns, own_ns + asleep_ns);
}

static size_t benchmarks_in(const struct run *run)
{
    size_t count = 0;
    VEC_EACH (result, &run->reported.results)
        count += result->judged && !text_ends_with(result->name, REPORTED_CPU_SUFFIX);
    return count;
}

static struct profile *pick_out(const struct iteration *iteration, const run_list *runs,
                                struct symbols *symbols, const struct stream_query *stream, struct error *err)
{
    const struct run *first = runs->items[0];
    const struct reported_result *result = result_in(iteration, first);
    const char *name = iteration->result->member;
    if (iteration_fills_run(first))
        return profile_new(symbols, runs->items, runs->count, &(struct profile_query){*stream}, err);
    struct profile_query query = {*stream, .benchmark = name, .below = result ? result->frame : NULL};
    struct profile *profile = profile_new(symbols, runs->items, runs->count, &query, err);
    if (!profile || (query.below && profile->stream.all.samples))
        return profile;
    profile_free(profile);
    /* A lambda, or a function in a stripped program, does not have the benchmark's name. */
    query.below = NULL;
    if (!isnan(span_ns(iteration, first)) || benchmarks_in(first) == 1)
        return profile_new(symbols, runs->items, runs->count, &query, err);
    error_set(err, "no sample can be told to belong to %s; run that benchmark alone", name);
    return NULL;
}

struct profile *iteration_profile(const struct pairing *pairing, const run_list *runs,
                                  struct symbols *symbols, const struct stream_query *stream,
                                  struct error *err)
{
    const struct iteration *iteration = &pairing->iteration;
    if (!iteration->result) {
        error_set(err, "the harness gave no time for an iteration");
        return NULL;
    }
    struct profile *profile = pick_out(iteration, runs, symbols, stream, err);
    if (!profile)
        return NULL;
    const char *name = iteration->result->member;
    bool serves = stream_is_cpu_time(&profile->stream)
                      ? iteration->cpu_is_measured || is_busy(iteration, runs, profile) ||
                            fail(err, "%s spends much of its time waiting", name)
                      : iteration_count(iteration, runs) > 0 ||
                            fail(err, "it is not known how often %s was repeated", name);
    if (serves)
        return profile;
    profile_free(profile);
    return NULL;
}
