/* Matches the ways of measuring to the kind of work. */
#include "analyzer/compare/advice.h"

#include "analyzer/compare/wording.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/stats/work_shape.h"

#include <math.h>

/* On a busy machine the recorder waits about this long for a CPU itself. */
#define SHORTEST_WAIT_NS (10.0 * NS_PER_MS)

static bool is_mostly_preempted(const struct run *run)
{
    uint64_t forced = run->usage.of[USAGE_INVOLUNTARY_SWITCHES];
    return forced != UNMEASURED && forced > run->usage.of[USAGE_VOLUNTARY_SWITCHES];
}

static enum work_shape shape_of_head(const struct pairing *pairing)
{
    const struct change *wall = pairing_change(pairing, METRIC_WALL),
                        *cpu = pairing_change(pairing, METRIC_CPU),
                        *ready = pairing_change(pairing, METRIC_RUNQUEUE);
    if (!wall || !cpu)
        return work_shape_named(run_meta(benchmark_example(pairing->head), META_DUET));
    double awake_ns = cpu->head.median + (ready ? ready->head.median : 0);
    enum work_shape shape = work_shape_of(awake_ns / wall->head.median);
    bool is_load = wall->head.median - awake_ns < SHORTEST_WAIT_NS ||
                   (!ready && is_mostly_preempted(benchmark_example(pairing->head)));
    return shape == WORK_WAITING && is_load ? WORK_SERIAL : shape;
}

char *pairing_advice(const struct pairing *pairing)
{
    const struct metric_change *time = pairing_time(pairing);
    if (!time || time->missing || (time->change.verdict != VERDICT_INCONCLUSIVE && !time->undecided) ||
        text_equal(time->metric->unit, METRIC_COUNT))
        return NULL;
    if (pairing->self_timed)
        return xstrdup(
            "'assay bench --fail-over PERCENT' runs until it can tell; many short runs of a harness "
            "decide sooner than a few long ones.");
    /* A server has no share in a duet or a simulation. */
    if (run_is_of_server(benchmark_example(pairing->head)))
        return NULL;
    enum work_shape shape = shape_of_head(pairing);
    if (shape == WORK_WAITING)
        return xstrdup("It mostly waits, which --duet and --simulate cannot see: 'assay bench --fail-over "
                       "PERCENT' runs until it can tell.");
    const struct change *counted = pairing_change(pairing, METRIC_INSTRUCTIONS);
    if (counted && counted->verdict != VERDICT_INCONCLUSIVE)
        return xformat("Counted instructions decide it: they changed by %s, and --fail-over "
                       "instructions=PERCENT guards them.",
                       human_change(counted->ratio).text);
    if (shape == WORK_PARALLEL || !text_equal(time->metric->key, METRIC_WALL))
        return xstrdup("'assay bench --simulate' would decide it, by counting instructions.");
    return xstrdup(
        "'assay bench --duet' would decide it sooner, by CPU time, or --simulate by instructions.");
}
