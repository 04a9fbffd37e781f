/* Quantities as people read them. */
#include "common/base/units.h"

#include <math.h>
#include <stdio.h>

/* Divides by `step` until the value has three digits. The smallest unit is never split. */
static struct human scaled(double value, double step, const char *const *units)
{
    const char *const *unit = units;
    for (; fabs(value) >= 999.5 && unit[1]; unit++)
        value /= step;
    int decimals = unit == units || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    struct human human;
    snprintf(human.text, sizeof human.text, "%.*f %s", decimals, value, *unit);
    return human;
}

struct human human_ns(double ns)
{
    /* One iteration of a microbenchmark takes a few cycles. */
    if (fabs(ns) < 99.95 && ns != floor(ns)) {
        struct human human;
        snprintf(human.text, sizeof human.text, "%.*f ns",
                 fabs(ns) < 0.9995  ? 3
                 : fabs(ns) < 9.995 ? 2
                                    : 1,
                 ns);
        return human;
    }
    if (fabs(ns) < 120e9 || fabs(ns) > 1e18)
        return scaled(ns, 1000, (const char *const[]){"ns", "µs", "ms", "s", NULL});
    unsigned seconds = (unsigned)(fabs(ns) / 1e9 + 0.5);
    const char *sign = ns < 0 ? "-" : "";
    struct human human;
    if (seconds < 3600)
        snprintf(human.text, sizeof human.text, "%s%um %02us", sign, seconds / 60, seconds % 60);
    else
        snprintf(human.text, sizeof human.text, "%s%uh %02um", sign, seconds / 3600, seconds / 60 % 60);
    return human;
}

struct human human_bytes(double bytes)
{
    return scaled(bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB", NULL});
}

struct human human_count(double count)
{
    if (!(fabs(count) < 999999.5))
        return scaled(count, 1000, (const char *const[]){"", "k", "M", "G", "T", "P", "E", NULL});
    int whole = (int)(fabs(count) + 0.5);
    const char *sign = count <= -0.5 ? "-" : "";
    struct human human;
    if (whole < 1000)
        snprintf(human.text, sizeof human.text, "%s%d", sign, whole);
    else
        snprintf(human.text, sizeof human.text, "%s%d,%03d", sign, whole / 1000, whole % 1000);
    return human;
}
