/* The null distributions. Those of ranks are counted exactly while they are small. */
#include "common/stats/critical.h"

#include <math.h>

/* Up to this many outcomes every count below fits a double's 53 bits. */
enum { EXACT_OUTCOMES = 640 };
enum { CACHED_ANSWERS = 16 };

static double normal_within(double z, size_t unused)
{
    (void)unused;
    return erf(z / M_SQRT2);
}

/* The chance that |T| < t: the finite series of Abramowitz and Stegun, 26.7.3 and 26.7.4. */
static double student_within(double t, size_t degrees)
{
    double angle = atan(t / sqrt((double)degrees)), cosine = cos(angle);
    size_t odd = degrees % 2;
    double term = odd ? cosine : 1, sum = 0;
    for (size_t k = odd; k + 2 <= degrees; k += 2) {
        sum += term;
        term *= cosine * cosine * (double)(k + 1) / (double)(k + 2);
    }
    return odd ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum;
}

static double invert(double (*within)(double, size_t), size_t degrees, double confidence)
{
    double low = 0, high = 1e9;
    for (int step = 0; step < 60; step++) {
        double middle = (low + high) / 2;
        *(within(middle, degrees) < confidence ? &low : &high) = middle;
    }
    return high;
}

/* A suite asks the same few questions for every metric of every benchmark. */
static double invert_cached(double (*within)(double, size_t), size_t degrees, double confidence)
{
    static _Thread_local struct answer {
        double (*within)(double, size_t);
        size_t degrees;
        double confidence, value;
    } answers[CACHED_ANSWERS];
    static _Thread_local size_t oldest;
    for (const struct answer *answer = answers; answer < answers + CACHED_ANSWERS; answer++)
        if (answer->within == within && answer->degrees == degrees && answer->confidence == confidence)
            return answer->value;
    double value = invert(within, degrees, confidence);
    answers[oldest++ % CACHED_ANSWERS] = (struct answer){within, degrees, confidence, value};
    return value;
}

double critical_normal(double confidence)
{
    return invert_cached(normal_within, 0, confidence);
}

double critical_student(double confidence, size_t degrees_of_freedom)
{
    return invert_cached(student_within, degrees_of_freedom, confidence);
}

/* `ways[i]` is the number of arrangements whose statistic is i. */
static size_t exact_rank(double confidence, const double *ways, size_t largest)
{
    double total = 0, tail = 0;
    for (size_t i = 0; i <= largest; i++)
        total += ways[i];
    size_t rank = 0;
    while (rank < largest && (tail += ways[rank]) <= total * (1 - confidence) / 2)
        rank++;
    return rank;
}

static size_t approximate_rank(double confidence, size_t largest, double variance)
{
    return (size_t)fmax(0, (double)largest / 2 + 0.5 - critical_normal(confidence) * sqrt(variance));
}

size_t critical_signed_rank(double confidence, size_t count)
{
    size_t largest = count * (count + 1) / 2;
    if (largest > EXACT_OUTCOMES)
        return approximate_rank(confidence, largest, (double)largest * (double)(2 * count + 1) / 12);
    double ways[EXACT_OUTCOMES + 1] = {1};
    for (size_t rank = 1; rank <= count; rank++)
        for (size_t sum = largest; sum >= rank; sum--)
            ways[sum] += ways[sum - rank];
    return exact_rank(confidence, ways, largest);
}

size_t critical_rank_sum(double confidence, size_t n, size_t m)
{
    size_t largest = n * m;
    if (largest > EXACT_OUTCOMES)
        return approximate_rank(confidence, largest, (double)largest * (double)(n + m + 1) / 12);
    /* The counts are the coefficients of the product of (1 - q^(n+i)) / (1 - q^i), for i up to m. */
    double ways[EXACT_OUTCOMES + 1] = {1};
    for (size_t i = 1; i <= m; i++) {
        for (size_t sum = largest; sum >= n + i; sum--)
            ways[sum] -= ways[sum - n - i];
        for (size_t sum = i; sum <= largest; sum++)
            ways[sum] += ways[sum - i];
    }
    return exact_rank(confidence, ways, largest);
}
