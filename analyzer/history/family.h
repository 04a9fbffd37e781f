/* One series is too short to tell much of its noise. Those of one metric, taken together, tell how often it
 * throws outliers, how large it usually is, how far its tails reach and how long it lasts. */
#pragma once

#include <stddef.h>

/* A zeroed one is empty. */
struct family {
    double series, points, outliers;
    double log_variances, log_variance_squares, inverse_freedoms;
    double residuals, cubes, fourths, products; /* their count, and sums in units of the spread */

    /* From family_settle; each is 0 unless it is beyond chance. */
    double skew;
    double tails;       /* the skew of a gamma distribution with the same excess kurtosis */
    double correlation; /* between neighbours */
};

void family_add_series(struct family *family, size_t points, size_t outliers, double spread);
void family_add_residual(struct family *family, double residual, double previous);
/* After the last residual. */
void family_settle(struct family *family);

/* The share of outliers to expect of a series that has `outliers` in `points`. */
double family_outlier_share(const struct family *family, size_t outliers, size_t points);

struct variance {
    double value;
    size_t freedom; /* its degrees of freedom */
};

/* Draws the variance of a series towards the family's, as far as its members agree. */
struct variance family_moderate(const struct family *family, struct variance own);

/* By how much noise that lasts multiplies the variance of a mean. */
double family_inflation(const struct family *family);
/* The skew to allow for on the side that has the sign of `direction`. */
double family_skew_towards(const struct family *family, double direction);
