/* Chooses the kinds of profile that `bench --profile` takes besides CPU time, by what the timed rounds show.
 */
#pragma once

#include "common/base/file.h"
#include "common/stats/summary.h"
#include "launcher/session/options.h"

enum round_figure {
    ROUND_WALL_NS,
    ROUND_CPU_NS,
    ROUND_READY_NS,
    ROUND_WAITS,
    ROUND_PEAK_BYTES,
    ROUND_FIGURES
};

/* Of one command's timed runs. A zeroed one is empty. */
struct round_figures {
    number_list of[ROUND_FIGURES];
};

/* Of one run. What it lacks is 0. */
void round_figures_read(const struct file_view *recording, double round[ROUND_FIGURES]);
void round_figures_add(struct round_figures *figures, const double round[ROUND_FIGURES]);
void round_figures_free(struct round_figures *figures);

/* Turns on each kind that the figures call for. `first` is those of the first command, or NULL if it is
 * alone. */
void profile_kinds_choose(const struct round_figures *figures, const struct round_figures *first,
                          struct run_options *options);
