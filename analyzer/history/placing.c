/* Noise often puts a small step one or two points off, which would scatter one commit's steps over several
 * findings. So a place is the likelier for the other steps that are at it, as in Pólya's urn. How much the
 * likelier is taken from the steps themselves: those of unrelated commits do not attract each other. */
#include "analyzer/history/placing.h"

#include "common/base/map.h"

#include <math.h>

/* A point with less of the chance is not named as one where the step may be. */
#define PLAUSIBLE_CHANCE 0.05
/* To be at most one point off is the aim; this much more is given for the very point. */
#define EXACT_BONUS 0.3
enum { SWEEPS = 3 };

struct step {
    const struct series *series;
    struct change_point *change;
    size_t offset; /* among its likelihoods */
};

struct urn {
    VEC(struct step) steps;
    struct int_map counts; /* of the steps at each place */
    double places;
    double empty_weight; /* of a place, beside 1 for each step at it */
};

static size_t point_at(const struct step *step, size_t offset)
{
    return step->change->best_fit + offset - STEP_REACH;
}

static uint64_t *count_at(struct urn *urn, const struct step *step, size_t offset)
{
    return int_map_slot(&urn->counts, step->series->places.items[point_at(step, offset)]);
}

/* Fills `chances` for a step that is not in the urn, and returns the likeliest offset. */
static size_t weigh(struct urn *urn, const struct step *step, double *chances)
{
    const double *likelihoods = step->change->likelihoods;
    double most = -INFINITY, sum = 0;
    for (size_t i = 0; i < STEP_PLACES; i++)
        most = fmax(most, likelihoods[i]);
    size_t best = 0;
    for (size_t i = 0; i < STEP_PLACES; i++) {
        double prior = isinf(likelihoods[i]) ? 0 : urn->empty_weight + (double)*count_at(urn, step, i);
        sum += chances[i] = prior * exp(likelihoods[i] - most);
        best = chances[i] > chances[best] ? i : best;
    }
    for (size_t i = 0; i < STEP_PLACES; i++)
        chances[i] /= sum;
    return best;
}

/* Moves each step to its likeliest place, and returns the log-likelihood of the outcome. */
static double settle(struct urn *urn, double empty_weight)
{
    double chances[STEP_PLACES], score = 0, drawn = 0;
    int_map_free(&urn->counts);
    urn->empty_weight = empty_weight;
    VEC_EACH (step, &urn->steps)
        step->offset = weigh(urn, step, chances);
    VEC_EACH (step, &urn->steps)
        ++*count_at(urn, step, step->offset);
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        VEC_EACH (step, &urn->steps) {
            --*count_at(urn, step, step->offset);
            step->offset = weigh(urn, step, chances);
            ++*count_at(urn, step, step->offset);
        }
    }
    int_map_free(&urn->counts);
    VEC_EACH (step, &urn->steps) {
        double others = (double)(*count_at(urn, step, step->offset))++;
        score += step->change->likelihoods[step->offset] +
                 log((empty_weight + others) / (empty_weight * urn->places + drawn++));
    }
    return score;
}

static void decide(struct urn *urn, const struct step *step)
{
    double padded[STEP_PLACES + 2] = {0}, *chances = padded + 1, most = 0;
    --*count_at(urn, step, step->offset);
    size_t best = weigh(urn, step, chances);
    ++*count_at(urn, step, step->offset);
    for (size_t i = 0; i < STEP_PLACES; i++) {
        double worth = padded[i] + (1 + EXACT_BONUS) * chances[i] + padded[i + 2];
        if (chances[i] > 0 && worth > most) {
            most = worth;
            best = i;
        }
    }
    struct change_point *change = step->change;
    change->first = change->earliest = change->latest = point_at(step, best);
    for (size_t i = 0; i < STEP_PLACES; i++) {
        if (chances[i] >= PLAUSIBLE_CHANCE && point_at(step, i) < change->earliest)
            change->earliest = point_at(step, i);
        if (chances[i] >= PLAUSIBLE_CHANCE && point_at(step, i) > change->latest)
            change->latest = point_at(step, i);
    }
}

void steps_place(struct series *all, size_t count)
{
    static const double empty_weights[] = {100, 1, 0.1, 0.01, 0.001};
    struct urn urn = {0};
    for (struct series *series = all; series < all + count; series++) {
        urn.places = fmax(urn.places, (double)series->places.count);
        VEC_EACH (change, &series->changes)
            if (!change->is_drift)
                VEC_PUSH(&urn.steps, {series, change});
    }
    double best_weight = empty_weights[0], best_score = -INFINITY;
    for (size_t i = 0; i < COUNT_OF(empty_weights); i++) {
        double score = settle(&urn, empty_weights[i]);
        if (score > best_score) {
            best_score = score;
            best_weight = empty_weights[i];
        }
    }
    settle(&urn, best_weight);
    VEC_EACH (step, &urn.steps)
        decide(&urn, step);
    int_map_free(&urn.counts);
    VEC_FREE(&urn.steps);
}
