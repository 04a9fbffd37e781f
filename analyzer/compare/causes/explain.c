/* Gathers the evidence, accounts for the change in wall time, and has the causes searched for. */
#include "analyzer/compare/causes/explain.h"

#include "analyzer/compare/causes/function_table.h"
#include "analyzer/compare/causes/search.h"
#include "common/wire/simulation.h"

#include <math.h>

static double delta_of(const struct pairing *pairing, const char *key)
{
    const struct change *change = pairing_change(pairing, key);
    return change ? change->delta : NAN;
}

static double runtime_threads_ns(const struct blame *blame, enum thread_role role)
{
    double delta_ns = blame ? sides_difference(blame->sides, &blame->amounts[role]).delta : 0;
    return delta_ns ? delta_ns : NAN;
}

/* `blame` is that of CPU time, or NULL. */
static void account(struct pairing *pairing, const struct blame *blame)
{
    double wall_ns = delta_of(pairing, METRIC_WALL), listed_ns = 0;
    if (isnan(wall_ns))
        return;
    VEC_EACH (function, &pairing->why.functions)
        listed_ns += function->time_changed ? function->delta_ns : 0;
    double off_cpu_ns = wall_ns - delta_of(pairing, METRIC_CPU);
    double waiting_ns = waiting_delta_ns(pairing, blame && sides_are_threaded(blame->sides));
    /* With a profile, the collector's pauses and the kernel are among the functions, or else unsampled. */
    const struct time_part parts[] = {
        {"functions", "functions whose time changed", blame ? listed_ns : NAN},
        {"gc_threads", "the collector's threads", runtime_threads_ns(blame, THREAD_COLLECTS)},
        {"jit_threads", "the JIT compiler's threads", runtime_threads_ns(blame, THREAD_COMPILES)},
        {"unsampled", "CPU time that was not sampled",
         blame ? sides_unsampled_ns(blame->sides, HEAD) - sides_unsampled_ns(blame->sides, BASE) : NAN},
        {"gc", "GC pauses", blame ? NAN : delta_of(pairing, METRIC_PAUSES)},
        {"kernel", "in the kernel", blame ? NAN : delta_of(pairing, METRIC_SYS)},
        {"waiting", "waiting (wall less CPU time)", waiting_ns},
        {"parallel", "less what other CPUs ran meanwhile",
         waiting_ns == off_cpu_ns ? NAN : off_cpu_ns - waiting_ns},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!isnan(parts[i].delta_ns)) {
            VEC_PUSH(&pairing->why.parts, parts[i]);
            wall_ns -= parts[i].delta_ns;
        }
    }
    VEC_PUSH(&pairing->why.parts, {"unexplained", "unexplained", wall_ns});
}

void why_explain(struct pairing *pairing, struct symbols *symbols, size_t listings,
                 const struct why_options *options)
{
    struct why *why = &pairing->why;
    if (!pairing->metrics.count) {
        why->times_missing = xstrdup("a side has no successful run");
        return;
    }
    struct matching matching = matching_build(pairing, symbols);
    bool is_simulated = pairing_change(pairing, METRIC_SIMULATED) != NULL;
    struct sides sides =
        sides_open(pairing, symbols, &(struct stream_query){.cpu_time = !is_simulated}, &options->owners);
    const char *untimed = is_simulated ? "--simulate counts instructions instead" : sides.missing;
    struct blame blame = untimed ? (struct blame){0} : blame_find(&sides, &matching);
    function_table_fill(why, &matching, &sides, listings);
    account(pairing, untimed ? NULL : &blame);
    why->times_missing = untimed ? xstrdup(untimed) : NULL;
    why->sizes_missing = matching.sizes_missing ? xstrdup(matching.sizes_missing) : NULL;
    search_run(&(struct search){pairing, symbols, options, &matching, untimed ? NULL : &blame});
    blame_free(&blame);
    sides_free(&sides);
    matching_free(&matching);
}
