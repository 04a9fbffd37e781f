/* The recorder has already left out the time in which a run's threads only waited for each other. */
#include "analyzer/compare/overload.h"

#include "common/base/clock.h"

#include <math.h>

#define NOTABLE_SHARE 0.1
/* Sharing a machine also costs caches, so this part of a change may be left without the program being to
 * blame. */
#define SIDE_EFFECTS 0.25

struct delay {
    double wall_ns, by_others_ns; /* medians; NaN if no run tells */
};

/* Threads are kept waiting side by side, so their sum is divided by how many were awake at a time. */
static struct delay delay_of(const struct benchmark *benchmark)
{
    number_list walls = {0}, delays = {0};
    VEC_EACH (each, &benchmark->timed) {
        const struct run *run = *each;
        if (run_is_duet(run) || run->runqueue_others_ns == UNMEASURED || run->tree_cpu_ns == UNMEASURED ||
            !run->wall_ns)
            continue;
        double awake = ((double)run->tree_cpu_ns + (double)run->runqueue_ns) / (double)run->wall_ns;
        VEC_PUSH(&walls, (double)run->wall_ns);
        VEC_PUSH(&delays, (double)run->runqueue_others_ns / fmax(awake, 1));
    }
    struct delay delay = {NAN, NAN};
    if (2 * walls.count > benchmark->timed.count)
        delay = (struct delay){summary_of(walls.items, walls.count).median,
                               summary_of(delays.items, delays.count).median};
    VEC_FREE(&walls);
    VEC_FREE(&delays);
    return delay;
}

static bool is_notable(struct delay delay)
{
    return delay.by_others_ns > fmax(NOTABLE_SHARE * delay.wall_ns, NS_PER_MS);
}

char *overload_warning(const struct benchmark *benchmark, const char *whom)
{
    struct delay delay = delay_of(benchmark);
    return is_notable(delay)
               ? xformat("The machine was overloaded: other programs kept %s waiting for a CPU for %s a run, "
                         "%.0f%% of its time.",
                         whom, human_ns(delay.by_others_ns).text, 100 * delay.by_others_ns / delay.wall_ns)
               : NULL;
}

void overload_weigh(struct pairing *pairing)
{
    char *warnings[] = {overload_warning(pairing->base, "the base"),
                        overload_warning(pairing->head, "the head")};
    for (size_t i = 0; i < COUNT_OF(warnings); i++)
        if (warnings[i])
            VEC_PUSH(&pairing->warnings, warnings[i]);
    struct change *wall = (struct change *)pairing_change(pairing, METRIC_WALL);
    /* A load that interleaved runs shared is noise, which their interval allows for. */
    bool is_shared = pairing->rounds && warnings[0] && warnings[1];
    if (!(warnings[0] || warnings[1]) || is_shared || pairing->self_timed || !wall ||
        wall->verdict == VERDICT_SAME)
        return;
    struct delay base = delay_of(pairing->base), head = delay_of(pairing->head);
    double change = log(head.wall_ns / base.wall_ns), delta_ns = head.by_others_ns - base.by_others_ns;
    double own_change = log((head.wall_ns - head.by_others_ns) / (base.wall_ns - base.by_others_ns));
    if (!(own_change / change < SIDE_EFFECTS) ||
        (!change_is_certain(wall) && fabs(change) < 2 * NOTABLE_SHARE))
        return;
    wall->verdict = VERDICT_INCONCLUSIVE;
    wall->more_runs = 0;
    /* Interleaved runs had the same machine, so it does not tell them apart. */
    if (pairing->rounds)
        return;
    char *text = xformat("The machine was overloaded: the head waited %s %s a run for a CPU behind other "
                         "programs, which is no doing of its own",
                         human_ns(fabs(delta_ns)).text, delta_ns > 0 ? "more" : "less");
    VEC_PUSH(&pairing->why.causes, {"overload", xstrdup(METRIC_RUNQUEUE), text, delta_ns, NAN});
}
