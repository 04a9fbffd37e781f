/* Figures of different machines or scopes are never set in one series. Each of these "setups" is searched by
 * itself, and a change of setup is told as that. */
#include "analyzer/history/change_points.h"
#include "analyzer/history/outliers.h"
#include "analyzer/history/stages.h"
#include "common/base/text.h"

#include <math.h>
#include <sys/param.h>

/* Other metrics get this much of the false alarms that a benchmark's time gets. */
#define SIDE_WEIGHT 0.25
/* A count whose spread is under this share of it is as good as exact. */
#define STEADY_SHARE 0.0005
enum { LEVEL_POINTS = 5 };
/* Setups that take turns more often than once in this many points are a pool. */
enum { POOL_POINTS = 6 };

typedef VEC(const struct history_figure *) figure_list;

struct setup {
    struct history_benchmark *benchmark;
    struct history_track *track;
    figure_list figures;
};

/* The two lists are of one length. */
struct search {
    VEC(struct setup) setups;
    VEC(struct series) series;
    struct string_pool families;
};

static bool same_machine(const struct history_track *track, const struct history_figure *a,
                         const struct history_figure *b)
{
    return track->metric->exact || a->point->machine == b->point->machine;
}

static bool same_setup(const struct history_track *track, const struct history_figure *a,
                       const struct history_figure *b)
{
    return same_machine(track, a, b) && text_equal(a->scope, b->scope);
}

/* The median of the figures of its setup from `figure` on, going `way`. */
static double level_from(const struct history_track *track, const struct history_figure *figure, int way)
{
    double values[LEVEL_POINTS];
    size_t count = 0;
    for (size_t i = (size_t)(figure - track->figures.items), looked = 0;
         i < track->figures.count && count < LEVEL_POINTS && looked < 8 * LEVEL_POINTS;
         i += (size_t)way, looked++)
        if (same_setup(track, figure, &track->figures.items[i]))
            values[count++] = track->figures.items[i].median;
    return summary_of(values, count).median;
}

/* The benchmark's time always shows it; another metric does if it moved. */
static void add_setup_change(struct history_benchmark *benchmark, const struct history_track *track,
                             const struct history_figure *first, double spread)
{
    const struct history_figure *previous = first - 1;
    double before = level_from(track, previous, -1), after = level_from(track, first, 1);
    if (track == benchmark->tracks.items ||
        fabs(after - before) > fmax(3 * spread, track->metric->resolution))
        VEC_PUSH(&benchmark->changes, {same_machine(track, previous, first) ? CHANGE_SCOPE : CHANGE_MACHINE,
                                       benchmark, track, previous, first, previous, first, before, after});
}

static size_t setup_for(struct search *search, struct int_map *known, struct setup setup,
                        const struct history_figure *figure)
{
    const struct history_metric *metric = setup.track->metric;
    uint64_t key[] = {metric->exact ? 0 : (uintptr_t)figure->point->machine,
                      hash_bytes(figure->scope, strlen(figure->scope))};
    uint64_t *number = int_map_slot(known, hash_bytes(key, sizeof key));
    if (!*number || !search->setups.items || !search->series.items) {
        /* A harness names each of its results, but they are alike in noise. */
        const char *family = metric->is_time ? "" : metric->key;
        VEC_PUSH(&search->setups, setup);
        VEC_PUSH(&search->series, {.family = string_pool_add(&search->families, family, strlen(family)),
                                   .weight = metric->is_time ? 1 : SIDE_WEIGHT,
                                   .resolution = metric->resolution,
                                   .exact = metric->exact});
        *number = search->setups.count;
    }
    return *number - 1;
}

static void add_track(struct search *search, struct history_benchmark *benchmark, struct history_track *track)
{
    size_t turns = 0;
    number_list all = {0};
    VEC_EACH (figure, &track->figures) {
        turns += figure > track->figures.items && !same_setup(track, figure - 1, figure);
        VEC_PUSH(&all, figure->median);
    }
    double spread = turns ? neighbour_spread(&all, 0) : 0;
    struct int_map known = {0};
    VEC_EACH (figure, &track->figures) {
        size_t number = setup_for(search, &known, (struct setup){benchmark, track}, figure);
        struct setup *setup = &search->setups.items[number];
        if (figure > track->figures.items && !same_setup(track, figure - 1, figure) &&
            (!setup->figures.count || turns * POOL_POINTS <= track->figures.count))
            add_setup_change(benchmark, track, figure, spread);
        VEC_PUSH(&setup->figures, figure);
        VEC_PUSH(&search->series.items[number].values, figure->median);
        VEC_PUSH(&search->series.items[number].places, figure->point->place);
    }
    int_map_free(&known);
    VEC_FREE(&all);
}

/* Each machine of a pool sees a step by itself. Together they narrow it down. */
static bool joins_known_step(struct history_benchmark *benchmark, const struct history_change *step)
{
    VEC_EACH (known, &benchmark->changes) {
        if (known->kind != step->kind || known->track != step->track ||
            same_setup(step->track, known->first, step->first) ||
            (known->after > known->before) != (step->after > step->before) ||
            MAX(known->old_end, step->old_end) >= MIN(known->new_end, step->new_end))
            continue;
        if (step->kind == CHANGE_STEP) {
            known->old_end = MAX(known->old_end, step->old_end);
            known->new_end = MIN(known->new_end, step->new_end);
            known->first = MAX(MIN(known->first, step->first), known->old_end + 1);
            known->previous = known->first - 1;
        }
        return true;
    }
    return false;
}

static void add_changes(const struct setup *setup, const struct series *series)
{
    const struct history_figure *const *figures = setup->figures.items;
    VEC_EACH (found, &series->changes) {
        struct history_change change = {found->is_drift ? CHANGE_DRIFT : CHANGE_STEP,
                                        setup->benchmark,
                                        setup->track,
                                        figures[found->first - !found->is_drift],
                                        figures[found->first],
                                        figures[found->is_drift ? found->first : found->earliest - 1],
                                        figures[found->is_drift ? found->last : found->latest],
                                        found->before,
                                        found->after};
        if (setup->figures.count == setup->track->figures.count ||
            !joins_known_step(setup->benchmark, &change))
            VEC_PUSH(&setup->benchmark->changes, change);
    }
    if (figures[setup->figures.count - 1] == &setup->track->figures.items[setup->track->figures.count - 1]) {
        setup->track->unconfirmed = series->unconfirmed;
        setup->track->usual = series->last_level;
    }
}

static int change_order(const void *left, const void *right)
{
    const struct history_change *a = left, *b = right;
    return ORDER(a->first->point, b->first->point) ?: ORDER(a->track, b->track) ?: ORDER(a->kind, b->kind);
}

void history_find_changes(struct history *history)
{
    struct search search = {0};
    VEC_EACH (benchmark, &history->benchmarks)
        VEC_EACH (track, &benchmark->tracks)
            add_track(&search, benchmark, track);
    for (size_t i = 0; i < search.series.count; i++) {
        struct series *series = &search.series.items[i];
        series->exact |= search.setups.items[i].track->metric->counted &&
                         neighbour_spread(&series->values, 0) < STEADY_SHARE * series->values.items[0];
    }
    change_points_find(search.series.items, search.series.count);
    for (size_t i = 0; i < search.setups.count; i++) {
        add_changes(&search.setups.items[i], &search.series.items[i]);
        VEC_FREE(&search.setups.items[i].figures);
        series_free(&search.series.items[i]);
    }
    VEC_EACH (benchmark, &history->benchmarks)
        VEC_SORT(&benchmark->changes, change_order);
    VEC_FREE(&search.setups);
    VEC_FREE(&search.series);
    string_pool_free(&search.families);
}
