/* Critical values: how far a statistic strays by chance, at a two-sided confidence such as 0.95. */
#pragma once

#include <stddef.h>

double critical_normal(double confidence);
double critical_student(double confidence, size_t degrees_of_freedom);

/* The rank, from 1 at either end, of the ordered Walsh averages of `count` values that bound their centre
 * (Wilcoxon). It is 0 if so few values cannot give that confidence. */
size_t critical_signed_rank(double confidence, size_t count);

/* The same for the differences between each of `n` values and each of `m` (Mann and Whitney). */
size_t critical_rank_sum(double confidence, size_t n, size_t m);
