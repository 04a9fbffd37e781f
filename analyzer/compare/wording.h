/* Changes as people read them. */
#pragma once

#include "analyzer/compare/pairing.h"
#include "common/base/units.h"

/* "+11.5%", "-3.0%", and from twice or half "2.31×" or "0.43×". Empty for NaN. */
struct human human_change(double ratio);

/* A change and its interval, all as percentages or all as factors. Each is empty for NaN. */
struct human_interval {
    struct human estimate, low, high;
};
struct human_interval human_interval(const struct change *change);

/* The value in the given form, with its sign: "+9.80 ms". Empty for NaN. */
struct human human_signed(struct human (*form)(double), double value);

/* A confidence as a percentage with the digits that it needs: "95%", "99.95%". */
struct human human_confidence(double confidence);

/* The verdict in a sentence: "./new is 11.5% slower than ./old". The caller frees it. */
NEVER_NULL char *pairing_headline(const struct pairing *pairing);

static inline const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}
