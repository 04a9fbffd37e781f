/* Checks a comparison against limits. */
#include "analyzer/compare/gate.h"

#include "analyzer/compare/wording.h"
#include "common/base/text.h"

#include <math.h>

/* Changes `item`. */
static bool parse_limit(limit_list *limits, char *item)
{
    char *equals = strrchr(item, '='), *number = equals ? equals + 1 : item;
    if (text_ends_with(number, "%"))
        number[strlen(number) - 1] = '\0';
    double percent;
    if (!text_to_double(number, &percent) || equals == item)
        return false;
    VEC_PUSH(limits, {equals ? xmemdup(item, (size_t)(equals - item)) : NULL, percent / 100});
    return true;
}

bool limit_list_parse(limit_list *limits, const char *text, struct error *err)
{
    char *copy = xstrdup(text), *rest = copy;
    bool valid = true;
    /* "2,5" is somebody's two and a half, not two limits. */
    while (valid && rest)
        valid = parse_limit(limits, strsep(&rest, strchr(text, '=') ? "," : ""));
    free(copy);
    return valid || fail(err, "--fail-over needs a percentage such as 2.5, or time=5,size=1; not '%s'", text);
}

void limit_list_free(limit_list *limits)
{
    VEC_EACH (limit, limits)
        free(limit->metric);
    VEC_FREE(limits);
}

/* NaN if the metric has none. */
static double limit_of(const struct comparison *c, const limit_list *limits, const struct metric *metric)
{
    double general = NAN, own = NAN;
    VEC_EACH (limit, limits) {
        if (!limit->metric && metric->rank == RANK_HEADLINE)
            general = limit->fraction;
        else if (limit->metric && metric_find(&c->metrics, limit->metric) == metric)
            own = limit->fraction;
    }
    return isnan(own) ? general : own;
}

static void check(const struct comparison *c, const limit_list *limits, const char *name,
                  struct metric_change *row, string_list *breaches)
{
    double limit = limit_of(c, limits, row->metric);
    row->exceeded = !isnan(limit) && change_exceeds(&row->change, limit);
    if (!row->exceeded)
        return;
    bool fell = row->change.higher_is_better;
    struct human least = human_change(fell ? row->change.ratio_high : row->change.ratio_low);
    if (!*least.text)
        least = human_count(fell ? row->change.delta_high : row->change.delta_low);
    VEC_PUSH(breaches,
             xformat("%s: %s is %s%s, over the limit of %g%%", name, row->metric->label, least.text,
                     row->change.delta_low == row->change.delta_high ? "" : " or more", limit * 100));
}

/* A counter or a region may belong to only some benchmarks of a suite. */
static bool measured_anywhere(const struct comparison *c, const struct metric *metric)
{
    VEC_EACH (pairing, &c->pairings)
        if (pairing_change(pairing, metric->key))
            return true;
    return false;
}

static bool can_check(const struct comparison *c, const struct pairing *pairing, const limit_list *limits,
                      struct error *err)
{
    if (!pairing->metrics.count)
        return fail(err, "%s cannot be checked: a side has no successful run", pairing->head->name);
    VEC_EACH (limit, limits) {
        const struct metric *metric = limit->metric ? metric_find(&c->metrics, limit->metric) : NULL;
        if (limit->metric && !metric)
            return fail(err,
                        "the recordings have no metric '%s'; time, cpu, memory, size and the keys of --json "
                        "can have limits",
                        limit->metric);
        VEC_EACH (row, &pairing->metrics)
            if (metric && row->metric == metric && row->missing &&
                !(row->state == VALUE_NOT_APPLICABLE &&
                  (metric->rank == RANK_HEADLINE || measured_anywhere(c, metric))))
                return fail(err, "the %s of %s cannot be checked: %s", metric->label, pairing->head->name,
                            row->missing);
    }
    return true;
}

/* One sentence for the benchmarks in which the metric is missing, or for those in which it is undecided. */
static void note_unjudged(struct comparison *c, const limit_list *limits, size_t index, bool missing)
{
    const struct metric *metric = &c->metrics.items[index];
    double limit = limit_of(c, limits, metric);
    const struct pairing *first = NULL;
    size_t count = 0;
    VEC_EACH (pairing, &c->pairings) {
        const struct metric_change *row = pairing->metrics.count ? &pairing->metrics.items[index] : NULL;
        if (isnan(limit) || !row || row->exceeded || missing != (row->missing != NULL) ||
            change_is_within(&row->change, limit) ||
            (row->state == VALUE_NOT_APPLICABLE && metric->rank != RANK_HEADLINE))
            continue;
        first = count++ ? first : pairing;
    }
    if (!first)
        return;
    const struct metric_change *row = &first->metrics.items[index];
    struct buffer text = {0};
    buffer_printf(&text, "--fail-over could not judge the %s of %s", metric->label, first->head->name);
    if (count > 1)
        buffer_printf(&text, " and %zu more", count - 1);
    buffer_printf(&text, ": %s",
                  missing                        ? row->missing
                  : isnan(row->change.delta_low) ? "there are too few runs"
                                                 : "the interval reaches to both sides of the limit");
    VEC_PUSH(&c->unjudged, buffer_take(&text));
}

bool gate_apply(struct comparison *c, const limit_list *limits, string_list *breaches, struct error *err)
{
    bool checked = true;
    VEC_EACH (pairing, &c->pairings) {
        VEC_EACH (row, &pairing->metrics)
            check(c, limits, pairing->head->name, row, breaches);
        checked = checked && (!limits->count || can_check(c, pairing, limits, err));
    }
    VEC_EACH (row, &c->means)
        check(c, limits, "the geometric mean", row, breaches);
    for (size_t index = 0; index < c->metrics.count; index++) {
        if (checked)
            note_unjudged(c, limits, index, true);
        note_unjudged(c, limits, index, false);
    }
    return checked;
}
