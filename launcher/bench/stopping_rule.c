/* The stopping rule. It looks at the width of intervals and never at where they lie: stopping as soon as a
 * difference shows would find differences that are not there. */
#include "launcher/bench/stopping_rule.h"

#include "common/base/clock.h"
#include "common/stats/shift.h"

#include <math.h>

enum {
    USUAL_FEWEST_ROUNDS = 10,
    FEWEST_ROUNDS_IN_BUDGET = 3,
    FEWEST_FOR_PRECISION = 6,
    USUAL_MOST_ROUNDS = 1000,
    MOST_ROUNDS = 1000000,
    USUAL_SECONDS_EACH = 5,
    USUAL_PRECISION_PERCENT = 1,
};

bool stopping_rule_choose(const struct stopping_options *s, size_t commands, struct stopping_rule *rule,
                          struct error *err)
{
    bool aimed = !isnan(s->precision_percent), budgeted = !isnan(s->budget_seconds);
    bool has_min = s->min_runs != RUNS_NOT_GIVEN, has_max = s->max_runs != RUNS_NOT_GIVEN;
    if (s->precision_percent == 0 || s->budget_seconds == 0)
        return fail(err, "--precision and --time-budget need a number above 0");
    *rule = (struct stopping_rule){USUAL_FEWEST_ROUNDS, USUAL_MOST_ROUNDS, USUAL_PRECISION_PERCENT / 100.0,
                                   (double)commands * USUAL_SECONDS_EACH * NS_PER_SECOND};
    if (aimed || budgeted)
        *rule = (struct stopping_rule){budgeted ? FEWEST_ROUNDS_IN_BUDGET : USUAL_FEWEST_ROUNDS,
                                       budgeted ? MOST_ROUNDS : USUAL_MOST_ROUNDS,
                                       aimed ? s->precision_percent / 100 : 0,
                                       budgeted ? s->budget_seconds * NS_PER_SECOND : INFINITY};
    if (s->runs != RUNS_NOT_GIVEN && (aimed || budgeted || has_min || has_max))
        return fail(err, "--runs fixes the number of runs; to bound it, use --min-runs and --max-runs");
    if (s->runs != RUNS_NOT_GIVEN)
        *rule = (struct stopping_rule){s->runs, s->runs, 0, INFINITY};
    rule->fewest = has_min ? s->min_runs : rule->fewest;
    rule->most = has_max ? s->max_runs : rule->most;
    if (rule->fewest > rule->most && has_min && has_max)
        return fail(err, "--min-runs is above --max-runs");
    if (rule->fewest > rule->most)
        rule->fewest = rule->most = has_min ? rule->fewest : rule->most;
    return (rule->fewest > 0 && rule->most <= MOST_ROUNDS) ||
           fail(err, "the number of runs must be from 1 to %d", MOST_ROUNDS);
}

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
