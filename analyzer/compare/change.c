/* Turns two sets of measurements into a change and a verdict. */
#include "analyzer/compare/change.h"

#include "analyzer/compare/runs_needed.h"
#include "common/stats/critical.h"
#include "common/stats/shift.h"

#include <math.h>
#include <stdint.h>
#include <sys/param.h>

#define CORE_CONFIDENCE 0.7

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"inconclusive", "same", "better", "worse"};
    return names[verdict];
}

static struct change unknown_change(const number_list *base, const number_list *head)
{
    struct change change = {summary_of(base->items, base->count), summary_of(head->items, head->count)};
    change.ratio = change.ratio_low = change.ratio_high = change.log_error = change.core_error = NAN;
    change.delta = change.delta_low = change.delta_high = NAN;
    return change;
}

/* Noise multiplies: a busy machine slows a run by a factor. So shifts are of logarithms where they can be. */
static struct shift measure(const number_list *base, const number_list *head, bool logarithms, bool paired,
                            double confidence)
{
    number_list a = {0}, b = {0};
    VEC_EACH (value, base)
        VEC_PUSH(&a, logarithms ? log(*value) : *value);
    VEC_EACH (value, head)
        VEC_PUSH(&b, logarithms ? log(*value) : *value);
    for (size_t i = 0; paired && i < MIN(a.count, b.count); i++)
        b.items[i] -= a.items[i];
    struct shift shift = paired ? shift_paired(&b, confidence) : shift_unpaired(&a, &b, confidence);
    VEC_FREE(&a);
    VEC_FREE(&b);
    return shift;
}

static void set_from_logarithms(struct change *c, struct shift shift, double base)
{
    c->ratio = exp(shift.estimate);
    c->ratio_low = exp(shift.low);
    c->ratio_high = exp(shift.high);
    c->delta = base * expm1(shift.estimate);
    c->delta_low = base * expm1(shift.low);
    c->delta_high = base * expm1(shift.high);
}

static double ratio_of(double delta, double base)
{
    if (base > 0)
        return delta < -base ? 0 : (base + delta) / base;
    return delta == 0 ? 1 : NAN;
}

static void set_from_differences(struct change *c, struct shift shift, double base)
{
    c->delta = shift.estimate;
    c->delta_low = shift.low;
    c->delta_high = shift.high;
    c->ratio = ratio_of(shift.estimate, base);
    c->ratio_low = ratio_of(shift.low, base);
    c->ratio_high = ratio_of(shift.high, base);
}

/* `negligible` and `margin` are in the metric's unit. A bound that is NaN decides nothing. */
static enum verdict judge(const struct change *c, double negligible, double margin)
{
    if (c->delta_low > negligible)
        return c->higher_is_better ? VERDICT_BETTER : VERDICT_WORSE;
    if (c->delta_high < -negligible)
        return c->higher_is_better ? VERDICT_WORSE : VERDICT_BETTER;
    return c->delta_low >= -margin && c->delta_high <= margin ? VERDICT_SAME : VERDICT_INCONCLUSIVE;
}

/* What a question's bounds are fractions of. */
static double scale_of(const struct change *c)
{
    return c->base.median > 0 ? c->base.median : (c->delta_high - c->delta_low) / 2;
}

/* The bounds are fractions of the base. */
static size_t runs_to_settle(const struct change *c, size_t runs, double above, double below, double margin)
{
    /* The fewest pairs whose ranks alone give the confidence: 6 for 95%. */
    size_t useful = (size_t)ceil(1 - log2(1 - c->confidence));
    if (runs < FEWEST_RUNS)
        return MAX(useful, FEWEST_RUNS) - runs;
    /* An interval from few runs is wider than their noise alone would make it. */
    double widening = critical_student(DEFAULT_CONFIDENCE, runs - 1) / critical_normal(DEFAULT_CONFIDENCE);
    double errors = critical_normal(c->confidence);
    struct open_question question = {runs,   log(c->ratio), fmin(c->core_error, c->log_error / widening),
                                     errors, log1p(above),  log1p(fmax(below, -0.99)),
                                     margin};
    if (isnan(c->log_error))
        question =
            (struct open_question){runs,
                                   c->delta / scale_of(c),
                                   (c->delta_high - c->delta_low) / 2 / errors / widening / scale_of(c),
                                   errors,
                                   above,
                                   below,
                                   margin};
    size_t more = runs_needed(&question);
    return runs + more < useful ? useful - runs : more;
}

void change_keep_measured(number_list *base, number_list *head, bool paired)
{
    for (size_t i = 0; paired && i < base->count; i++)
        if (isnan(base->items[i]) || isnan(head->items[i]))
            base->items[i] = head->items[i] = NAN;
    number_list *sides[] = {base, head};
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        size_t kept = 0;
        VEC_EACH (number, sides[side])
            if (!isnan(*number))
                sides[side]->items[kept++] = *number;
        sides[side]->count = kept;
    }
}

struct change change_between(const number_list *base, const number_list *head,
                             const struct change_rules *rules)
{
    struct change c = unknown_change(base, head);
    c.higher_is_better = rules->higher_is_better;
    c.confidence = rules->confidence;
    size_t runs = MIN(base->count, head->count);
    if (!runs)
        return c;
    double typical = c.base.median;
    if (rules->exact && c.base.min == c.base.max && c.head.min == c.head.max) {
        double delta = c.head.median - typical;
        set_from_differences(&c, (struct shift){delta, delta, delta}, typical);
        c.log_error = 0;
        c.verdict = judge(&c, 0, 0);
        return c;
    }
    bool logarithms = c.base.min > 0 && c.head.min > 0;
    struct shift shift = measure(base, head, logarithms, rules->paired, rules->confidence);
    if (runs < FEWEST_RUNS)
        shift.low = shift.high = NAN;
    (logarithms ? set_from_logarithms : set_from_differences)(&c, shift, typical);
    if (logarithms && runs >= FEWEST_RUNS) {
        struct shift usual = rules->confidence == DEFAULT_CONFIDENCE
                                 ? shift
                                 : measure(base, head, true, rules->paired, DEFAULT_CONFIDENCE);
        c.log_error = (usual.high - usual.low) / 2 / critical_normal(DEFAULT_CONFIDENCE);
        struct shift core = measure(base, head, true, rules->paired, CORE_CONFIDENCE);
        c.core_error =
            core.high > core.low ? (core.high - core.low) / 2 / critical_normal(CORE_CONFIDENCE) : NAN;
    }
    double least = rules->negligible > 0 ? rules->negligible : NEGLIGIBLE_CHANGE;
    c.negligible = fmax(least * typical, rules->resolution);
    double margin = fmax(rules->margin * (least / NEGLIGIBLE_CHANGE) * typical, rules->resolution);
    c.verdict = judge(&c, c.negligible, margin);
    if (c.verdict == VERDICT_INCONCLUSIVE)
        c.more_runs = runs_to_settle(&c, runs, c.negligible / scale_of(&c), -c.negligible / scale_of(&c),
                                     margin / scale_of(&c));
    return c;
}

struct change change_mean(const struct change *changes, size_t count, double confidence, double margin)
{
    static const number_list none = {0};
    struct change mean = unknown_change(&none, &none);
    mean.confidence = confidence;
    double sum = 0, variance = 0;
    size_t runs = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        mean.higher_is_better = changes[i].higher_is_better;
        sum += log(changes[i].ratio);
        variance += changes[i].log_error * changes[i].log_error;
        runs = MIN(runs, MIN(changes[i].base.count, changes[i].head.count));
    }
    double centre = sum / (double)count;
    mean.log_error = sqrt(variance) / (double)count;
    double reach = critical_normal(confidence) * mean.log_error;
    /* With a base of 1 the deltas are fractions, which the verdict needs and nobody else does. */
    set_from_logarithms(&mean, (struct shift){centre, centre - reach, centre + reach}, 1);
    mean.verdict = judge(&mean, reach == 0 ? 0 : NEGLIGIBLE_CHANGE, margin);
    if (mean.verdict == VERDICT_INCONCLUSIVE)
        mean.more_runs = runs_to_settle(&mean, runs, NEGLIGIBLE_CHANGE, -NEGLIGIBLE_CHANGE, margin);
    mean.delta = mean.delta_low = mean.delta_high = NAN;
    return mean;
}

/* NaN is not. */
static bool ratio_is_within(const struct change *change, double ratio, double limit)
{
    return (change->higher_is_better ? 1 - ratio : ratio - 1) <= limit + 1e-12;
}

bool change_exceeds(const struct change *change, double limit)
{
    /* A rise from nothing has no ratio, and is beyond any. */
    return change->verdict == VERDICT_WORSE &&
           !ratio_is_within(change, change->higher_is_better ? change->ratio_high : change->ratio_low, limit);
}

bool change_is_within(const struct change *change, double limit)
{
    return (change->higher_is_better ? -change->delta_low : change->delta_high) <= change->negligible ||
           ratio_is_within(change, change->higher_is_better ? change->ratio_low : change->ratio_high, limit);
}

size_t change_runs_to_decide(const struct change *c, double limit)
{
    double bound = fmax(limit * c->base.median, c->negligible) * (c->higher_is_better ? -1 : 1);
    if (c->delta_low > bound || c->delta_high < bound)
        return 0;
    return runs_to_settle(c, MIN(c->base.count, c->head.count), bound / scale_of(c), bound / scale_of(c), 0);
}
