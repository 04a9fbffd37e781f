/* A runtime that sees one CPU starts fewer threads, so it is the warm-up, run alone, that shows parallel
 * work. A warm-up may wait for a cold disk, so it is the duets that show waiting. */
#include "launcher/bench/duet_fitness.h"

#include <math.h>

enum { ENOUGH_RUNS = 15, HEAVY_LOAD = 4, SHORTEST_NS = 3000000 };

static enum work_shape typical_shape(const number_list *awake)
{
    return work_shape_of(summary_of(awake->items, awake->count).median);
}

void duet_fitness_add(struct duet_fitness *fitness, const double figures[ROUND_FIGURES], size_t company)
{
    number_list *runs = company ? &fitness->in_duet : &fitness->alone;
    double cpu_ns = figures[ROUND_CPU_NS], ready_ns = figures[ROUND_READY_NS],
           wall_ns = figures[ROUND_WALL_NS];
    if (runs->count >= ENOUGH_RUNS || wall_ns < SHORTEST_NS)
        return;
    double awake = (cpu_ns + ready_ns) / wall_ns;
    /* Where the time in the queue is not known, the others had their share, and a busy machine may have had
     * much of the rest. A process's exit is one wait. */
    if (company && !ready_ns)
        awake = fmin(awake * (double)(company + 1) * HEAVY_LOAD, 1);
    VEC_PUSH(runs, figures[ROUND_WAITS] > 1 ? awake : fmax(awake, 1));
    fitness->shape =
        typical_shape(&fitness->alone) == WORK_PARALLEL ? WORK_PARALLEL : typical_shape(&fitness->in_duet);
}

void duet_fitness_free(struct duet_fitness *fitness)
{
    VEC_FREE(&fitness->alone);
    VEC_FREE(&fitness->in_duet);
}
