/* Looks at single runs for what their summary hides. */
#include "analyzer/compare/blind_spots.h"

#include "analyzer/compare/wording.h"
#include "analyzer/metrics/simulated.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/stats/work_shape.h"
#include "common/wire/meta.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#define FAR_WORSE 0.25
/* In place of a limit, for a warning. */
#define NOTABLE_CHANGE 0.1
/* The recorder of a duet waits for a turn on the CPU too. */
#define WAIT_RESOLUTION_NS (5.0 * NS_PER_MS)

size_t slow_runs_count(const struct pairing *pairing, const struct metric_change *row, double limit)
{
    const struct change *c = &row->change;
    if (row->missing || !(c->base.mean > 0))
        return 0;
    bool lower_is_worse = c->higher_is_better;
    double worse_by = lower_is_worse ? c->base.mean - c->head.mean : c->head.mean - c->base.mean;
    if (worse_by <= c->base.mean * limit + c->negligible)
        return 0;
    number_list values = benchmark_values(pairing->head, row->metric);
    size_t count = 0;
    VEC_EACH (value, &values)
        count += lower_is_worse ? *value < c->base.min * (1 - limit) / (1 + FAR_WORSE) - c->negligible
                                : *value > c->base.max * (1 + limit) * (1 + FAR_WORSE) + c->negligible;
    VEC_FREE(&values);
    return count;
}

char *slow_runs_describe(const struct metric_change *row, size_t count)
{
    const struct change *c = &row->change;
    return xformat("%s is far %s in %zu of the head's %zu runs than in any of the base's, and its mean is %s",
                   row->metric->label, c->higher_is_better ? "lower" : "higher", count, c->head.count,
                   human_change(c->head.mean / c->base.mean).text);
}

/* The time in which no thread ran or was ready to. The caller frees the list. */
static number_list blocked_times(const struct benchmark *side)
{
    number_list times = {0};
    VEC_EACH (each, &side->timed) {
        const struct run *run = *each;
        if (run_is_duet(run) && run->runqueue_ns != UNMEASURED && run->tree_cpu_ns != UNMEASURED)
            VEC_PUSH(&times,
                     fmax((double)run->wall_ns - (double)run->tree_cpu_ns - (double)run->runqueue_ns, 0));
    }
    return times;
}

double duet_longer_wait_ns(const struct pairing *pairing, double limit)
{
    const struct metric_change *time = pairing_time(pairing);
    if (time->missing || !text_equal(time->metric->key, METRIC_CPU))
        return 0;
    const struct change *cpu = &time->change;
    number_list base = blocked_times(pairing->base), head = blocked_times(pairing->head);
    struct change blocked = change_between(&base, &head, &(struct change_rules){cpu->confidence});
    VEC_FREE(&base);
    VEC_FREE(&head);
    double allowed_ns = fmax(limit * (cpu->base.median + blocked.base.median), WAIT_RESOLUTION_NS);
    return blocked.delta_low > allowed_ns ? blocked.head.median - blocked.base.median : 0;
}

static enum work_shape shape_in_duet(const struct benchmark *side)
{
    return work_shape_named(run_meta(benchmark_example(side), META_DUET));
}

const char *duet_objection(const struct pairing *pairing)
{
    enum work_shape base = shape_in_duet(pairing->base), head = shape_in_duet(pairing->head);
    if (base == WORK_WAITING || head == WORK_WAITING)
        return "it mostly waits, which a duet cannot see";
    const struct change *waits = pairing_change(pairing, "voluntary_switches");
    if (benchmark_example(pairing->head)->runqueue_ns == UNMEASURED && waits &&
        waits->head.lower_quartile > waits->base.upper_quartile)
        return "the head waits more often, and the time of that was not measured";
    return base == WORK_PARALLEL && head != base ? "only the base works in parallel, which a duet cannot see"
                                                 : NULL;
}

char *simulation_objection(const struct pairing *pairing)
{
    if (!pairing_change(pairing, METRIC_SIMULATED))
        return NULL;
    uint64_t base = 0, head = UINT64_MAX;
    VEC_EACH (run, &pairing->base->timed)
        base = MAX(base, simulated_sleeps(*run));
    VEC_EACH (run, &pairing->head->timed)
        head = MIN(head, simulated_sleeps(*run));
    /* How often a thread polls is a matter of luck. */
    if (head <= base || (base && simulated_wandering(benchmark_example(pairing->head))))
        return NULL;
    return xformat("the head sleeps or waits for a disk more often (%" PRIu64 " against %" PRIu64
                   " times), which --simulate cannot see",
                   head, base);
}

void blind_spots_warn(struct pairing *pairing)
{
    enum work_shape base = shape_in_duet(pairing->base), head = shape_in_duet(pairing->head);
    if (base != WORK_SERIAL && base != head)
        VEC_PUSH(&pairing->warnings, xformat("The base %s.", work_shape_objection(base)));
    if (head != WORK_SERIAL)
        VEC_PUSH(&pairing->warnings,
                 xformat("%s %s.", base == head ? "Each side" : "The head", work_shape_objection(head)));
    double wait_ns = duet_longer_wait_ns(pairing, DEFAULT_MARGIN);
    if (wait_ns > 0)
        VEC_PUSH(&pairing->warnings,
                 xformat("The head waits %s longer in each run, which a duet's CPU time leaves out.",
                         human_ns(wait_ns).text));
    const struct metric_change *time = pairing_time(pairing);
    const char *wandering = simulated_wandering(benchmark_example(pairing->head));
    if (wandering && !time->missing &&
        (time->change.head.count == 1 || time->change.verdict == VERDICT_INCONCLUSIVE))
        VEC_PUSH(&pairing->warnings, xformat("The count can differ from run to run: %s.", wandering));
    char *objection = simulation_objection(pairing);
    if (objection)
        VEC_PUSH(&pairing->warnings, xformat("Time it too: %s.", objection));
    free(objection);
    size_t slow = pairing->rounds && time->change.verdict != VERDICT_WORSE
                      ? slow_runs_count(pairing, time, NOTABLE_CHANGE)
                      : 0;
    if (slow >= SLOW_RUNS_BEYOND_CHANCE) {
        char *text = slow_runs_describe(time, slow);
        VEC_PUSH(&pairing->warnings, xformat("The verdict is of typical runs, but %s.", text));
        free(text);
    }
}
