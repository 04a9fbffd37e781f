/* Every estimate is by moments. */
#include "analyzer/history/family.h"

#include <math.h>

#define LEAST_OUTLIER_SHARE 0.002
#define MOST_CORRELATION 0.8
/* The family's share of outliers counts for as much as this many points of a series. */
enum { WEIGHT_POINTS = 30 };
enum { FEWEST_TO_MODERATE = 8 };

void family_add_series(struct family *family, size_t points, size_t outliers, double spread)
{
    /* A spread from the differences between neighbours has two thirds of their degrees of freedom. */
    double inverse_freedom = 1.5 / (double)(points - 1), log_variance = 2 * log(spread) + inverse_freedom;
    family->series++;
    family->points += (double)points;
    family->outliers += (double)outliers;
    family->log_variances += log_variance;
    family->log_variance_squares += log_variance * log_variance;
    family->inverse_freedoms += inverse_freedom;
}

void family_add_residual(struct family *family, double residual, double previous)
{
    double square = residual * residual;
    family->residuals++;
    family->cubes += square * residual;
    family->fourths += square * square;
    family->products += residual * previous;
}

void family_settle(struct family *family)
{
    double count = fmax(1, family->residuals), error = 1 / sqrt(count);
    double skew = family->cubes / count, kurtosis = family->fourths / count - 3;
    family->skew = fabs(skew) > 2 * sqrt(6) * error ? skew : 0;
    family->tails = kurtosis > 2 * sqrt(24) * error ? sqrt(kurtosis / 1.5) : 0;
    /* A fit takes up some of the wandering, so more is assumed than it leaves. */
    double correlation = family->products / count;
    family->correlation = correlation > 2.5 * error ? fmin(1.25 * correlation, MOST_CORRELATION) : 0;
}

double family_outlier_share(const struct family *family, size_t outliers, size_t points)
{
    double usual = family->outliers / family->points;
    double own = ((double)outliers + WEIGHT_POINTS * usual) / (double)(points + WEIGHT_POINTS);
    return fmax(LEAST_OUTLIER_SHARE, fmax(own, usual));
}

struct variance family_moderate(const struct family *family, struct variance own)
{
    if (family->series < FEWEST_TO_MODERATE)
        return own;
    /* The logarithm of a variance with d degrees of freedom has a variance of about 2 / d. */
    double mean = family->log_variances / family->series, usual = exp(mean);
    double scatter = (family->log_variance_squares - family->series * mean * mean) / (family->series - 1);
    double real_scatter = fmax(0, scatter - 2 * family->inverse_freedoms / family->series);
    double lent = floor(2 / (real_scatter + 1 / family->series)), freedom = (double)own.freedom;
    if (own.value > usual * (1 + 3 * sqrt(2 / freedom)))
        return own;
    return (struct variance){(lent * usual + freedom * own.value) / (lent + freedom),
                             own.freedom + (size_t)lent};
}

double family_inflation(const struct family *family)
{
    return (1 + family->correlation) / (1 - family->correlation);
}

double family_skew_towards(const struct family *family, double direction)
{
    return fmax(family->tails, direction > 0 ? family->skew : -family->skew);
}
