/* Splits a series into stretches that are each level or sloped, by least squares. */
#pragma once

#include "common/stats/summary.h"

/* Running sums over the points, from which any stretch is fitted in constant time. */
struct running_sums {
    double x, y, xx, xy, yy;
};
typedef VEC(struct running_sums) sums_list;

void sums_add(sums_list *sums, double x, double y);
size_t sums_points(const sums_list *sums);

/* The points from `first` up to `end`. */
struct segment {
    size_t first, end;
    bool sloped;
    double mean_x, mean_y, slope;
    double x_squares, squares; /* about the mean; and of what the fit leaves */
};
typedef VEC(struct segment) segment_list;

struct segment segment_fit(const sums_list *sums, size_t first, size_t end, bool sloped);
double segment_at(const struct segment *segment, double x);
/* The variance of that, in units of one point's. */
double segment_variance_at(const struct segment *segment, double x);

typedef VEC(size_t) position_list;

/* The positions, in order, at which a split of some stretch saves more squares than `least_gain`. */
position_list segments_candidates(const sums_list *sums, size_t shortest, double least_gain);

struct segment_prices {
    double boundary, slope; /* in squares */
};

/* The segments, with boundaries among `candidates`, whose squares and prices add up to the least. */
segment_list segments_choose(const sums_list *sums, const position_list *candidates, size_t shortest,
                             struct segment_prices prices);
