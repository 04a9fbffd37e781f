/* Tells from a command's runs whether a duet suits it. */
#pragma once

#include "common/stats/work_shape.h"
#include "launcher/bench/profile_kinds.h"

/* The mean number of threads that were awake in each of its first runs. A zeroed one knows nothing. */
struct duet_fitness {
    number_list alone, in_duet;
    enum work_shape shape;
};

/* Adds a successful run, which shared its CPU with `company` others. */
void duet_fitness_add(struct duet_fitness *fitness, const double figures[ROUND_FIGURES], size_t company);
void duet_fitness_free(struct duet_fitness *fitness);
