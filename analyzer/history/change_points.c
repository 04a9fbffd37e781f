/* Outliers are set aside, and the rest is fitted with level and sloped segments, on a logarithmic scale where
 * it can be. A boundary must pay a price that chance hardly reaches in any of the series.
 *
 * The noise of its family has a say: in a first fit by its outliers and spreads, and in a second by what the
 * first left. */
#include "analyzer/history/change_points.h"

#include "analyzer/history/exact_changes.h"
#include "analyzer/history/family.h"
#include "analyzer/history/outliers.h"
#include "analyzer/history/placing.h"
#include "analyzer/history/segments.h"
#include "common/stats/critical.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#define FALSE_ALARMS 0.015 /* in a whole history without a change */
#define LEAST_SPREAD 1e-4  /* as a share of the values */
#define NOTABLE_SHARE 0.01 /* a smaller change is told only if it is over the spread of one point */
#define JUMP_ERRORS 4      /* standard errors that make a step of a boundary beside a slope */
enum { FEWEST_POINTS = 4, MOST_REFITS = 12 };

struct fit {
    struct series *series;
    number_list scaled;
    bool logarithmic;
    double centre;
    double least_spread, spread; /* on that scale */
    double false_alarms;
    size_t shortest, outliers;
    bool *lone;
    position_list kept; /* the points that are no outliers; the sums are of these */
    sums_list sums;
    segment_list segments;
};

static double unscaled(const struct fit *fit, double scaled)
{
    return fit->logarithmic ? fit->centre * exp(scaled) : fit->centre + scaled;
}

static void scale(struct fit *fit)
{
    const struct series *series = fit->series;
    struct summary summary = summary_of(series->values.items, series->values.count);
    fit->logarithmic = summary.min > 0;
    fit->centre = summary.median;
    VEC_EACH (value, &series->values)
        VEC_PUSH(&fit->scaled, fit->logarithmic ? log(*value / fit->centre) : *value - fit->centre);
    double size = fit->logarithmic ? 1 : fmax(summary.max, -summary.min) ?: 1;
    fit->least_spread =
        fmax(LEAST_SPREAD * size, series->resolution / (fit->logarithmic ? fit->centre : 1) / 4);
    fit->spread = neighbour_spread(&fit->scaled, fit->least_spread);
    fit->lone = xcalloc(series->values.count, sizeof *fit->lone);
    fit->outliers = outliers_mark(&fit->scaled, fit->spread, 3, fit->lone);
}

static void drop_outliers(struct fit *fit, const struct family *family, size_t all_points)
{
    fit->shortest =
        outliers_least_run(family_outlier_share(family, fit->outliers, fit->scaled.count), all_points);
    outliers_mark(&fit->scaled, fit->spread, fit->shortest, fit->lone);
    for (size_t i = 0; i < fit->scaled.count; i++) {
        fit->series->unconfirmed = fit->lone[i] ? fit->series->unconfirmed + 1 : 0;
        if (!fit->lone[i]) {
            VEC_PUSH(&fit->kept, i);
            sums_add(&fit->sums, (double)i, fit->scaled.items[i]);
        }
    }
}

static double confidence_of(const struct fit *fit)
{
    /* Splits at neighbouring points are nearly the same test. */
    double count = (double)fit->kept.count;
    return 1 - fit->false_alarms / fmin(count, 12 * log(count));
}

/* The step into `right`, in standard errors. Skewed noise strays far on one side, which Wilson and Hilferty's
 * cube root makes up for. */
static double jump_errors(const struct fit *fit, const struct family *family, const struct segment *right)
{
    const struct segment *left = right - 1;
    double x = (double)fit->kept.items[right->first] - 0.5;
    double a = segment_variance_at(left, x), b = segment_variance_at(right, x);
    double jump = segment_at(right, x) - segment_at(left, x);
    double errors = fabs(jump) / (fit->spread * sqrt((a + b) * family_inflation(family)));
    double skew = family_skew_towards(family, jump * (b - a)) * fabs(b * b - a * a) / pow(a + b, 1.5);
    return skew > 1e-3 ? fmin(errors, 6 / skew * (cbrt(1 + skew * errors / 2) - 1) + skew / 6) : errors;
}

/* Takes the weakest step between two levels off the candidates, if it is under `critical`. */
static bool drop_weak_step(const struct fit *fit, const struct family *family, double critical,
                           position_list *candidates)
{
    size_t weakest = 0;
    for (size_t i = 1; i < fit->segments.count; i++) {
        const struct segment *right = &fit->segments.items[i];
        double errors = jump_errors(fit, family, right);
        if (!right->sloped && !right[-1].sloped && errors < critical) {
            critical = errors;
            weakest = right->first;
        }
    }
    size_t kept = 0;
    VEC_EACH (candidate, candidates)
        if (*candidate != weakest)
            candidates->items[kept++] = *candidate;
    candidates->count = kept;
    return weakest > 0;
}

/* The prices depend on the spread, and the spread on the fit. It starts with too many segments and sheds
 * them. */
static void choose_segments(struct fit *fit, const struct family *family)
{
    double critical = critical_normal(confidence_of(fit));
    fit->spread = fmax(fit->least_spread, 0.8 * fit->spread);
    position_list candidates =
        segments_candidates(&fit->sums, fit->shortest, pow(critical * fit->spread, 2) / 2);
    for (size_t refits = 0, last_freedom = 0;; refits++) {
        double variance = fit->spread * fit->spread * family_inflation(family), price = critical * critical;
        VEC_FREE(&fit->segments);
        /* Where a step and a slope fit alike, the step is the likelier. */
        fit->segments = segments_choose(&fit->sums, &candidates, fit->shortest,
                                        (struct segment_prices){price * variance, (price + 2) * variance});
        double squares = 0;
        size_t freedom = fit->kept.count;
        VEC_EACH (segment, &fit->segments) {
            squares += segment->squares;
            freedom -= 1 + segment->sloped;
        }
        struct variance known =
            family_moderate(family, (struct variance){squares / (double)freedom, freedom});
        fit->spread = fmax(fit->least_spread, sqrt(known.value));
        critical = critical_student(confidence_of(fit), known.freedom);
        bool settled = freedom == last_freedom || refits >= MOST_REFITS;
        if (settled && (refits >= 4 * MOST_REFITS || !drop_weak_step(fit, family, critical, &candidates)))
            break;
        last_freedom = freedom;
    }
    VEC_FREE(&candidates);
}

static void note_residuals(const struct fit *fit, struct family *family)
{
    if (fit->spread <= fit->least_spread)
        return;
    VEC_EACH (segment, &fit->segments) {
        double previous = 0;
        for (size_t i = segment->first; i < segment->end; i++) {
            size_t at = fit->kept.items[i];
            double residual = (fit->scaled.items[at] - segment_at(segment, (double)at)) / fit->spread;
            family_add_residual(family, residual, previous);
            previous = residual;
        }
        /* What fitting a level takes out of them. */
        family->products += 1 + segment->sloped;
    }
}

static void add_if_notable(const struct fit *fit, struct change_point change, double before, double after)
{
    change.before = unscaled(fit, before);
    change.after = unscaled(fit, after);
    double size = fabs(change.after - change.before);
    if (size > fit->series->resolution &&
        (fabs(after - before) > fit->spread || size >= NOTABLE_SHARE * fabs(change.before)))
        VEC_PUSH(&fit->series->changes, change);
}

static void add_step(const struct fit *fit, const struct family *family, const struct segment *right)
{
    const struct segment *left = right - 1;
    if ((left->sloped || right->sloped) && jump_errors(fit, family, right) < JUMP_ERRORS)
        return;
    size_t at = fit->kept.items[right->first];
    struct change_point step = {.first = at, .earliest = at, .latest = at, .best_fit = at};
    for (size_t i = 0; i < STEP_PLACES; i++)
        step.likelihoods[i] = -INFINITY;
    size_t from = MAX(left->first + 1, right->first - MIN(right->first, STEP_REACH));
    for (size_t split = from; split < right->end && fit->kept.items[split] <= at + STEP_REACH; split++) {
        double squares = segment_fit(&fit->sums, left->first, split, left->sloped).squares +
                         segment_fit(&fit->sums, split, right->end, right->sloped).squares;
        /* An outlier belongs to neither level, so the step may as well be at it. */
        for (size_t point = fit->kept.items[split - 1] + 1; point <= fit->kept.items[split]; point++)
            if (point + STEP_REACH >= at)
                step.likelihoods[point + STEP_REACH - at] =
                    -squares / (2 * fit->spread * fit->spread) - 0.1 * fit->lone[point];
    }
    add_if_notable(fit, step, segment_at(left, (double)at - 0.5), segment_at(right, (double)at - 0.5));
}

static void add_changes(const struct fit *fit, const struct family *family)
{
    VEC_EACH (segment, &fit->segments) {
        if (segment > fit->segments.items)
            add_step(fit, family, segment);
        size_t first = fit->kept.items[segment->first], last = fit->kept.items[segment->end - 1];
        if (segment->sloped)
            add_if_notable(fit, (struct change_point){true, first, last}, segment_at(segment, (double)first),
                           segment_at(segment, (double)last));
        fit->series->last_level = unscaled(fit, segment_at(segment, (double)last));
    }
    if (!fit->segments.count)
        fit->series->unconfirmed = 0;
}

static void fit_free(struct fit *fit)
{
    VEC_FREE(&fit->scaled);
    VEC_FREE(&fit->kept);
    VEC_FREE(&fit->sums);
    VEC_FREE(&fit->segments);
    free(fit->lone);
}

void change_points_find(struct series *all, size_t count)
{
    VEC(struct fit) fits = {0};
    size_t family_count = 1, points = 0;
    double weights = 0;
    for (struct series *series = all; series < all + count; series++) {
        if (series->exact) {
            exact_changes_find(series);
        } else if (series->values.count >= FEWEST_POINTS) {
            VEC_PUSH(&fits, {series});
            family_count = MAX(family_count, series->family + 1);
            points += series->values.count;
            weights += series->weight;
        }
    }
    struct family *families = xcalloc(family_count, sizeof *families);
    VEC_EACH (fit, &fits) {
        fit->false_alarms = FALSE_ALARMS * fit->series->weight / weights;
        scale(fit);
        family_add_series(&families[fit->series->family], fit->scaled.count, fit->outliers, fit->spread);
    }
    VEC_EACH (fit, &fits) {
        struct family *family = &families[fit->series->family];
        drop_outliers(fit, family, points);
        if (fit->kept.count >= FEWEST_POINTS)
            choose_segments(fit, family);
        note_residuals(fit, family);
    }
    for (size_t i = 0; i < family_count; i++)
        family_settle(&families[i]);
    VEC_EACH (fit, &fits) {
        const struct family *family = &families[fit->series->family];
        if (fit->segments.count && (family->skew != 0 || family->tails > 0 || family->correlation > 0))
            choose_segments(fit, family);
        add_changes(fit, family);
        fit_free(fit);
    }
    free(families);
    VEC_FREE(&fits);
    steps_place(all, count);
}
