/* A running median keeps the edges of steps, and passes over what is shorter than half its window. */
#include "analyzer/history/outliers.h"

#include <math.h>
#include <sys/param.h>

#define FAR_SPREADS 4
#define FAKED_CHANCE 0.005
/* The median of the distance between two standard normal values. */
#define MEDIAN_DISTANCE 0.9539
enum { LONGEST_RUN = 16 };

double neighbour_spread(const number_list *values, double least)
{
    if (values->count < 2)
        return least;
    number_list distances = {0};
    for (size_t i = 1; i < values->count; i++)
        VEC_PUSH(&distances, fabs(values->items[i] - values->items[i - 1]));
    double rough = summary_of(distances.items, distances.count).median / MEDIAN_DISTANCE;
    /* The mean square of the usual distances is the steadier estimate. */
    double squares = 0, usual = 0;
    VEC_EACH (distance, &distances) {
        if (*distance <= FAR_SPREADS * M_SQRT2 * rough) {
            squares += *distance * *distance;
            usual++;
        }
    }
    VEC_FREE(&distances);
    return fmax(least, sqrt(squares / fmax(1, 2 * usual)));
}

size_t outliers_mark(const number_list *values, double spread, size_t run, bool *lone)
{
    size_t window = MIN(2 * run - 1, values->count), marked = 0;
    for (size_t i = 0; i < values->count; i++) {
        size_t first = MIN(i - MIN(i, window / 2), values->count - window), above = 0, below = 0;
        for (size_t j = first; j < first + window; j++) {
            above += values->items[j] > values->items[i] + FAR_SPREADS * spread;
            below += values->items[j] < values->items[i] - FAR_SPREADS * spread;
        }
        lone[i] = 2 * MAX(above, below) > window;
        marked += lone[i];
    }
    return marked;
}

size_t outliers_least_run(double share, size_t points)
{
    size_t run = 2;
    /* The ways to place `run` outliers in a window that begins with one. */
    for (double ways = 2; run < LONGEST_RUN; run++) {
        if (ways * pow(share, (double)run) * (double)points < FAKED_CHANCE)
            break;
        ways *= 2 * (2 - 1 / (double)run);
    }
    return run;
}
