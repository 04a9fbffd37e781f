/* The stopping rule. It looks at the width of intervals and never at where they lie: stopping as soon as a
 * difference shows would find differences that are not there. */
#include "launcher/bench/stopping_rule.h"

#include "common/stats/shift.h"

#include <math.h>

enum { FEWEST_FOR_PRECISION = 6 };

static double half_interval(const struct bench_command *head, const struct bench_command *base)
{
    number_list logarithms = {0};
    for (size_t round = 0; round < head->wall_ns.count; round++) {
        double ratio = head->wall_ns.items[round] / (base ? base->wall_ns.items[round] : 1);
        if (ratio > 0 && isfinite(ratio))
            VEC_PUSH(&logarithms, log(ratio));
    }
    double half = NAN;
    if (logarithms.count >= FEWEST_FOR_PRECISION) {
        struct shift shift = shift_paired(&logarithms, 0.95);
        half = expm1((shift.high - shift.low) / 2);
    }
    VEC_FREE(&logarithms);
    return half;
}

double stopping_precision(const bench_command_list *commands)
{
    const struct bench_command *base = NULL;
    double base_half = 0, widest_ratio = NAN;
    VEC_EACH (command, commands) {
        /* More rounds will not help one that always fails. */
        if (command->failures == command->wall_ns.count)
            continue;
        double half = half_interval(command, base);
        if (isnan(half))
            return NAN;
        if (base) {
            widest_ratio = fmax(widest_ratio, half);
        } else {
            base = command;
            base_half = half;
        }
    }
    return isnan(widest_ratio) ? base_half : widest_ratio;
}

uint64_t stopping_total_rounds(const struct stopping_rule *rule, uint64_t rounds, double spent_ns,
                               double precision)
{
    double total = (double)rule->most, done = (double)rounds;
    if (!rounds)
        return rule->fewest;
    total = fmin(total, floor(done * rule->budget_ns / spent_ns));
    if (rule->precision > 0 && !isnan(precision))
        total = fmin(total, ceil(done * pow(precision / rule->precision, 2)));
    return (uint64_t)fmax(total, fmax(done, (double)rule->fewest));
}
