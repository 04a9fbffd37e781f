/* Keeps Valgrind's own costs out of every report. */
#include "analyzer/recording/simulated.h"

#include "common/wire/simulation.h"

bool run_is_simulated(const struct run *run)
{
    return property_find(&run->options, "simulate") != NULL;
}

static void explain(property_list *unavailable, const char *key)
{
    property_remove(unavailable, key);
    unavailable_note(unavailable, key, SIMULATED_REASON);
}

static void drop(struct usage *usage, property_list *unavailable)
{
    *usage = usage_unmeasured();
    for (int field = 0; field < USAGE_FIELDS; field++)
        explain(unavailable, usage_key(field));
}

void simulated_drop_usage(struct run *run)
{
    if (!run_is_simulated(run))
        return;
    run->start_t = run->wall_ns = run->tree_rss_bytes = run->tree_cpu_ns = UNMEASURED;
    explain(&run->unavailable, "wall_ns");
    explain(&run->unavailable, "runqueue_ns");
    drop(&run->usage, &run->unavailable);
    VEC_EACH (process, &run->processes) {
        drop(&(*process)->usage, &(*process)->unavailable);
        (*process)->end_t = UNMEASURED;
        explain(&(*process)->unavailable, "start_ns");
        explain(&(*process)->unavailable, "end_ns");
    }
    VEC_EACH (counter, &run->counters) {
        counter->value = UNMEASURED;
        explain(&run->unavailable, counter->name);
    }
}
