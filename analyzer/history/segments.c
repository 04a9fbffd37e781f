/* Candidates come from seeded binary segmentation (Kovács and others, Biometrika 110, 2023): the best split
 * of each of a fixed set of overlapping stretches, which takes n log n steps. Dynamic programming then picks
 * among them. */
#include "analyzer/history/segments.h"

#include <math.h>
#include <sys/param.h>

enum { SHORTEST_SLOPE = 8 };
/* Choosing is quadratic in the candidates, so their number is held to the root of this for each point. */
enum { PAIRS_A_POINT = 400 };

void sums_add(sums_list *sums, double x, double y)
{
    if (!sums->count)
        VEC_PUSH(sums, {0});
    struct running_sums last = sums->items[sums->count - 1];
    VEC_PUSH(sums, {last.x + x, last.y + y, last.xx + x * x, last.xy + x * y, last.yy + y * y});
}

size_t sums_points(const sums_list *sums)
{
    return sums->count - (sums->count > 0);
}

struct segment segment_fit(const sums_list *sums, size_t first, size_t end, bool sloped)
{
    const struct running_sums *a = &sums->items[first], *b = &sums->items[end];
    double count = (double)(end - first);
    struct segment fit = {first, end, sloped, (b->x - a->x) / count, (b->y - a->y) / count};
    fit.x_squares = b->xx - a->xx - count * fit.mean_x * fit.mean_x;
    if (sloped && end - first > 1)
        fit.slope = (b->xy - a->xy - count * fit.mean_x * fit.mean_y) / fit.x_squares;
    fit.squares =
        fmax(0, b->yy - a->yy - count * fit.mean_y * fit.mean_y - fit.slope * fit.slope * fit.x_squares);
    return fit;
}

double segment_at(const struct segment *segment, double x)
{
    return segment->mean_y + segment->slope * (x - segment->mean_x);
}

double segment_variance_at(const struct segment *segment, double x)
{
    double distance = x - segment->mean_x;
    return 1 / (double)(segment->end - segment->first) +
           (segment->sloped ? distance * distance / segment->x_squares : 0);
}

/* Raises `gains` at the best split of one stretch. */
static void note_best_split(const sums_list *sums, size_t first, size_t end, size_t shortest, double *gains)
{
    double count = (double)(end - first), mean = (sums->items[end].y - sums->items[first].y) / count;
    double most = 0;
    size_t best = 0;
    for (size_t at = first + shortest; at + shortest <= end; at++) {
        double left = (double)(at - first), excess = sums->items[at].y - sums->items[first].y - left * mean;
        double gain = excess * excess * count / (left * (count - left));
        if (gain > most) {
            most = gain;
            best = at;
        }
    }
    gains[best] = fmax(gains[best], most);
}

position_list segments_candidates(const sums_list *sums, size_t shortest, double least_gain)
{
    size_t count = sums_points(sums);
    double *gains = xcalloc(count + 1, sizeof *gains);
    for (size_t length = count; length >= 2 * shortest; length = length * 7 / 10) {
        for (size_t first = 0; first + length < count; first += length / 2)
            note_best_split(sums, first, first + length, shortest, gains);
        note_best_split(sums, count - length, count, shortest, gains);
    }
    number_list strong = {0};
    for (size_t at = 1; at < count; at++)
        if (gains[at] > least_gain)
            VEC_PUSH(&strong, gains[at]);
    VEC_SORT(&strong, number_order);
    size_t most = (size_t)sqrt((double)(PAIRS_A_POINT * count));
    if (strong.count > most)
        least_gain = strong.items[strong.count - most - 1];
    position_list candidates = {0};
    for (size_t at = 1; at < count; at++)
        if (gains[at] > least_gain)
            VEC_PUSH(&candidates, at);
    VEC_FREE(&strong);
    free(gains);
    return candidates;
}

segment_list segments_choose(const sums_list *sums, const position_list *candidates, size_t shortest,
                             struct segment_prices prices)
{
    /* The best way to reach each boundary, of which the first and the last are the ends of the series. */
    size_t last = candidates->count + 1;
    struct way {
        size_t at, previous;
        double cost;
        bool sloped;
    } *ways = xcalloc(last + 1, sizeof *ways);
    for (size_t to = 1; to <= last; to++) {
        size_t end = to < last ? candidates->items[to - 1] : sums_points(sums);
        ways[to] = (struct way){end, .cost = INFINITY};
        for (size_t from = 0; from < to && ways[from].at + shortest <= end; from++) {
            for (int sloped = 0; sloped <= (end - ways[from].at >= SHORTEST_SLOPE); sloped++) {
                double cost = ways[from].cost + segment_fit(sums, ways[from].at, end, sloped).squares +
                              prices.boundary + (sloped ? prices.slope : 0);
                if (cost < ways[to].cost)
                    ways[to] = (struct way){end, from, cost, sloped};
            }
        }
    }
    segment_list backwards = {0}, segments = {0};
    for (const struct way *way = &ways[last]; way != ways; way = &ways[way->previous])
        VEC_PUSH(&backwards, segment_fit(sums, ways[way->previous].at, way->at, way->sloped));
    while (backwards.count)
        VEC_PUSH(&segments, backwards.items[--backwards.count]);
    VEC_FREE(&backwards);
    free(ways);
    return segments;
}
