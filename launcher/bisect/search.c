/* A span of commits is halved only towards a half that is shown to hold a change. What is left is measured
 * afresh before it is blamed, and then both rests of the span are looked at. So a wrong turn costs time, and
 * blames nobody. */
#include "launcher/bisect/search.h"

#include <math.h>
#include <sys/param.h>

enum { FIRST_ROUNDS = 8, REST_ROUNDS = 40, MOST_STEPS = 4, MOST_DESCENTS = 8, PATIENCE = 4 };

/* Of the change between the ends: what a step, and what the rest beside a step, must come to. */
#define LEAST_STEP_SHARE 0.1
#define LEAST_REST_SHARE 0.2

struct known_value {
    const char *commit;
    double value;
};

struct search {
    const struct search_request *request;
    const struct measurer *measurer;
    struct search_result *result;
    struct error *err;
    bool repeats;
    VEC(struct known_value) known; /* of a metric that repeats */
    double least_step, least_rest;
    size_t trials, decisions, descents, steps, confirming_rounds;
};

/* Commits `first` to `last` of a line. */
struct span {
    const commit_list *line;
    size_t first, last;
    const char *merge; /* that brought the line in, or NULL */
};

/* Decision k may be wrong with a chance of 8 / ((k + 8)(k + 9)) of the whole rate; these add up to 1. */
static struct change_rule next_rule(struct search *s, double least, size_t intervals)
{
    double k = (double)s->decisions++, chance = SEARCH_ERROR_RATE * 8 / ((k + 8) * (k + 9));
    return (struct change_rule){least / 2, least, 1 - chance / (double)intervals, s->repeats,
                                s->request->improvements};
}

static bool holds(const commit_list *commits, const char *commit)
{
    VEC_EACH (each, commits)
        if (*each == commit)
            return true;
    return false;
}

PRINTF_LIKE(3) static void tell(const struct search *s, const char *commit, const char *format, ...)
{
    if (!s->measurer->tell)
        return;
    va_list args;
    va_start(args, format);
    char *text = xvformat(format, args);
    va_end(args);
    s->measurer->tell(s->measurer->context, commit, text);
    free(text);
}

static double percent(const struct commit_change *change)
{
    return (change->ratio - 1) * 100;
}

static struct trial trial_of(struct search *s, const char *first, const char *second, const char *third)
{
    return (struct trial){{first, second, third},
                          third    ? 3
                          : second ? 2
                                   : 1,
                          s->result->metric ? s->result->metric->key : NULL,
                          s->trials++};
}

static bool measure(struct search *s, struct trial *trial, size_t rounds)
{
    if (!s->measurer->measure(s->measurer->context, trial, rounds, s->err))
        return false;
    if (trial->broken && !holds(&s->result->broken, trial->broken))
        VEC_PUSH(&s->result->broken, trial->broken);
    return true;
}

static bool measure_more(struct search *s, struct trial *trial)
{
    size_t done = trial->rounds, more = done < FIRST_ROUNDS ? FIRST_ROUNDS - done : done / 2;
    return measure(s, trial, s->repeats ? 1 : done ? MIN(more, trial->most_rounds - done) : more);
}

/* A value that repeats is measured once, and recalled for every later trial. */
static bool recall(struct search *s, struct trial *trial)
{
    struct trial_metric metric = *s->result->metric;
    for (size_t i = 0; i < TRIAL_COMMITS; i++)
        metric.values[i] = (number_list){0};
    VEC_PUSH(&trial->metrics, metric);
    trial->rounds = 1;
    for (size_t i = 0; i < trial->count && !trial->broken; i++) {
        size_t at = 0;
        while (at < s->known.count && s->known.items[at].commit != trial->commits[i])
            at++;
        if (at == s->known.count) {
            struct trial lone = trial_of(s, trial->commits[i], NULL, NULL);
            bool measured = measure(s, &lone, 1);
            trial->broken = lone.broken;
            if (measured && !lone.broken)
                VEC_PUSH(&s->known, {lone.commits[0], lone.metrics.items->values->items[0]});
            trial_free(&lone);
            if (!measured)
                return false;
        }
        if (!trial->broken)
            VEC_PUSH(&trial->metrics.items->values[i], s->known.items[at].value);
    }
    return true;
}

static bool advance(struct search *s, struct trial *trial)
{
    return s->repeats ? recall(s, trial) : measure_more(s, trial);
}

static bool is_promising(const struct commit_change *change, const struct change_rule *rule)
{
    return change->decision == DECISION_OPEN && change->shift.estimate > rule->ceiling;
}

static bool is_spent(const struct trial *trial, bool promising)
{
    return trial->rounds >= MIN(trial->usual_rounds * (promising ? PATIENCE : 1), trial->most_rounds);
}

/* Sets the result's metric and change. Returns whether more rounds could change them. */
static bool judge_ends(struct search *s, struct change_rule rule)
{
    struct search_result *r = s->result;
    bool open = false, promising = false;
    struct commit_change main = {0};
    r->metric = NULL;
    VEC_EACH (metric, &r->ends.metrics) {
        rule.floor = metric->margin / 2;
        rule.ceiling = metric->margin;
        rule.repeats = trial_repeats(metric, r->ends.count);
        struct commit_change change = trial_change(metric, 0, 1, &rule);
        bool found = r->metric && r->change.decision == DECISION_OVER,
             take = change.decision == DECISION_OVER;
        promising = promising || is_promising(&change, &rule);
        if (metric->role == ROLE_MAIN) {
            main = change;
            open = open || change.decision == DECISION_OPEN;
            take = !r->metric || (take > found) ||
                   (take == found && change.shift.estimate > r->change.shift.estimate);
        } else if (metric->role == ROLE_STAND_IN) {
            r->stand_in = change.decision == DECISION_UNDER ? metric : NULL;
            /* Not where the program only uses more CPUs, or mostly waits longer. */
            take = take && main.decision != DECISION_UNDER && !(main.shift.low > 2 * change.shift.estimate);
        } else {
            take = take && !found && (!open || is_spent(&r->ends, promising));
        }
        if (take) {
            r->metric = metric;
            r->change = change;
            s->repeats = rule.repeats;
        }
    }
    return (open || promising) && r->change.decision != DECISION_OVER && !is_spent(&r->ends, promising);
}

static bool compare_ends(struct search *s)
{
    struct trial *ends = &s->result->ends;
    *ends = trial_of(s, s->request->good, s->request->bad, NULL);
    /* Two rounds show whether a count repeats. */
    if (!measure(s, ends, 2) || ends->broken)
        return false;
    struct change_rule rule = next_rule(s, 0, ends->metrics.count);
    while (judge_ends(s, rule)) {
        s->repeats = false;
        if (!measure_more(s, ends) || ends->broken)
            return false;
    }
    return true;
}

/* The middle of the longest stretch that is not known to be broken, which leaps over runs of broken ones.
 * Returns 0 if there is none. */
static size_t choose_probe(const struct search *s, const struct span *span)
{
    size_t best = 0, longest = 0, length = 0;
    for (size_t at = span->first + 1; at < span->last; at++) {
        length = holds(&s->result->broken, span->line->items[at]) ? 0 : length + 1;
        if (length > longest) {
            longest = length;
            best = at - length / 2;
        }
    }
    return best;
}

/* Moves one end of the span to the probe, unless that is broken. Sets `spread` if neither half holds enough.
 */
static bool halve(struct search *s, struct span *span, size_t probe, bool *spread)
{
    const char *const *line = span->line->items;
    struct trial trial = trial_of(s, line[span->first], line[probe], line[span->last]);
    struct change_rule rule = {0};
    struct commit_change halves[2] = {0};
    size_t larger = 0;
    bool measured;
    while ((measured = advance(s, &trial)) && !trial.broken) {
        rule = rule.confidence > 0 ? rule : next_rule(s, s->least_step, COUNT_OF(halves));
        for (size_t half = 0; half < COUNT_OF(halves); half++)
            halves[half] = trial_change(trial.metrics.items, half, half + 1, &rule);
        larger = halves[1].shift.estimate > halves[0].shift.estimate;
        if (halves[larger].decision != DECISION_OPEN || is_spent(&trial, false))
            break;
    }
    trial_free(&trial);
    if (!measured || trial.broken)
        return measured && trial.broken == line[probe];
    *spread = halves[larger].decision == DECISION_UNDER || !(halves[larger].shift.estimate > rule.floor);
    if (!*spread)
        *(larger ? &span->first : &span->last) = probe;
    tell(s, line[probe], "%+.2f%% up to it and %+.2f%% after it, in %zu round%s; %zu left",
         percent(&halves[0]), percent(&halves[1]), trial.rounds, trial.rounds == 1 ? "" : "s",
         span->last - span->first);
    return true;
}

/* Whether a span is worth a descent. Proving that it is not would take longer than the search did, so the
 * rounds stop early unless the estimate is promising. */
static bool holds_change(struct search *s, const struct span *span, const char **broken, bool *changed)
{
    struct trial trial = trial_of(s, span->line->items[span->first], span->line->items[span->last], NULL);
    struct change_rule rule = next_rule(s, s->least_rest, 1);
    struct commit_change change = {0};
    bool measured;
    while ((measured = advance(s, &trial)) && !trial.broken) {
        change = trial_change(trial.metrics.items, 0, 1, &rule);
        bool promising = is_promising(&change, &rule);
        if (change.decision != DECISION_OPEN || is_spent(&trial, promising) ||
            (trial.rounds >= MAX(REST_ROUNDS, 2 * s->confirming_rounds) && !promising))
            break;
    }
    trial_free(&trial);
    *broken = trial.broken;
    *changed = measured && !trial.broken && change.decision == DECISION_OVER;
    if (*changed)
        tell(s, trial.commits[1], "%+.2f%% in the %zu commits up to it", percent(&change),
             span->last - span->first);
    return measured;
}

static double share_of(const struct commit_change *part, const struct commit_change *whole)
{
    double share = log(part->ratio) / log(whole->ratio);
    return isfinite(share) && share > 0 ? share : part->shift.estimate / whole->shift.estimate;
}

static bool confirm(struct search *s, struct step *step)
{
    struct trial trial = trial_of(s, step->before, step->commit, NULL);
    struct change_rule rule = next_rule(s, s->least_step, 1);
    bool measured;
    while ((measured = measure_more(s, &trial) && !trial.broken)) {
        step->change = trial_change(trial.metrics.items, 0, 1, &rule);
        if (step->change.decision != DECISION_OPEN || is_spent(&trial, is_promising(&step->change, &rule)))
            break;
    }
    trial_free(&trial);
    step->share = share_of(&step->change, &s->result->change);
    s->confirming_rounds = step->rounds = trial.rounds;
    if (measured)
        tell(s, step->commit, "%+.2f%% in %zu new round%s, which %s it", percent(&step->change), trial.rounds,
             trial.rounds == 1 ? "" : "s",
             step->change.decision == DECISION_OVER ? "confirms" : "does not confirm");
    return measured;
}

static bool descend(struct search *s, struct span span, step_list *steps);

/* Where an end of the branch is broken, the commits on either side of the merge stand in for it. */
static bool search_branch(struct search *s, const struct step *around, const char *merge, const char *tip,
                          step_list *steps)
{
    commit_list line = {0};
    VEC_PUSH(&line, around->before);
    bool ok = s->measurer->list_line(s->measurer->context, around->before, tip, &line, s->err),
         changed = false;
    VEC_PUSH(&line, around->commit);
    struct span span = {&line, 1, line.count - 2, merge};
    for (const char *broken = tip; ok && broken && span.first < span.last;) {
        ok = holds_change(s, &span, &broken, &changed);
        if (broken == around->before || broken == around->commit)
            ok = false;
        else if (broken == line.items[span.first])
            span.first = 0;
        else if (broken)
            span.last = line.count - 1;
    }
    ok = ok && (!changed || descend(s, span, steps));
    VEC_FREE(&line);
    return ok;
}

/* A merge is to blame itself only if none of its branches is. */
static bool blame(struct search *s, const struct span *span, step_list *steps)
{
    struct step step = {span->line->items[span->first], span->line->items[span->last], .merge = span->merge};
    if (!confirm(s, &step))
        return false;
    if (step.change.decision != DECISION_OVER)
        return true;
    const char *const *line = span->line->items;
    size_t earlier = steps->count;
    bool ok = true;
    for (size_t at = span->first + 1; ok && at <= span->last; at++) {
        commit_list parents = {0};
        ok = s->measurer->list_parents(s->measurer->context, line[at], &parents, s->err);
        bool follows = holds(&parents, line[at - 1]);
        step.before_fork |= !follows;
        VEC_EACH (parent, &parents)
            ok = ok &&
                 (!follows || *parent == line[at - 1] || search_branch(s, &step, line[at], *parent, steps));
        VEC_FREE(&parents);
    }
    if (steps->count > earlier)
        return ok;
    for (size_t at = span->first + 1; at < span->last; at++)
        VEC_PUSH(&step.broken, line[at]);
    VEC_PUSH(steps, step);
    s->steps++;
    return ok;
}

static bool search_rest(struct search *s, struct span rest, step_list *steps)
{
    const char *broken = NULL;
    bool changed = false;
    if (rest.first == rest.last || s->steps >= MOST_STEPS || s->descents >= MOST_DESCENTS)
        return true;
    return holds_change(s, &rest, &broken, &changed) && !broken && (!changed || descend(s, rest, steps));
}

/* Appends the steps of a span whose ends differ, the oldest first. */
static bool descend(struct search *s, struct span span, step_list *steps)
{
    struct span narrow = span;
    bool ok = true, spread = false;
    s->descents++;
    for (size_t probe; ok && !spread && (probe = choose_probe(s, &narrow));)
        ok = halve(s, &narrow, probe, &spread);
    step_list found = {0};
    ok = ok && (spread || blame(s, &narrow, &found));
    if (!found.count && !s->result->lost_by) {
        s->result->lost_after = span.line->items[narrow.first];
        s->result->lost_by = span.line->items[narrow.last];
        s->result->spread = spread;
    }
    ok = ok && search_rest(s, (struct span){span.line, span.first, narrow.first, span.merge}, steps);
    VEC_EACH (step, &found)
        VEC_PUSH(steps, *step);
    VEC_FREE(&found);
    return ok && search_rest(s, (struct span){span.line, narrow.last, span.last, span.merge}, steps);
}

static bool search_line(struct search *s, const commit_list *line)
{
    struct search_result *r = s->result;
    if (!compare_ends(s))
        return false;
    if (!r->metric || r->change.decision != DECISION_OVER)
        return true;
    size_t first = line->items[1] == line->items[0], commits = line->count - 1 - first;
    tell(s, s->request->bad, "%s %+.2f%% against the good end, in %zu rounds; %zu commit%s to search",
         r->metric->label, percent(&r->change), r->ends.rounds, commits, commits == 1 ? "" : "s");
    double whole = r->change.shift.estimate;
    s->least_step = fmax(fmin(r->metric->margin, whole / 2), LEAST_STEP_SHARE * whole);
    s->least_rest = fmax(s->least_step, LEAST_REST_SHARE * whole);
    if ((r->repeats = s->repeats)) {
        VEC_PUSH(&s->known, {s->request->good, r->change.before});
        VEC_PUSH(&s->known, {s->request->bad, r->change.after});
    }
    return descend(s, (struct span){line, first, line->count - 1}, &r->steps);
}

bool search_steps(const struct search_request *request, const struct measurer *measurer,
                  struct search_result *result, struct error *err)
{
    struct search s = {request, measurer, result, err};
    *result = (struct search_result){0};
    /* The good end comes twice, unless it lies on a branch that the bad one lacks. */
    commit_list line = {0};
    VEC_PUSH(&line, request->good);
    bool ok = measurer->list_line(measurer->context, request->good, request->bad, &line, err);
    if (ok && line.count == 2)
        ok = fail(err, request->good == request->bad ? "--good and --bad are the same commit"
                                                     : "--bad is an ancestor of --good; to find what made "
                                                       "things better, swap them and add --improvement");
    ok = ok && search_line(&s, &line);
    VEC_FREE(&line);
    VEC_FREE(&s.known);
    return ok;
}

void search_result_free(struct search_result *result)
{
    trial_free(&result->ends);
    VEC_EACH (step, &result->steps)
        VEC_FREE(&step->broken);
    VEC_FREE(&result->steps);
    VEC_FREE(&result->broken);
}

const struct step *search_leading_step(const struct search_result *result)
{
    double largest = 0;
    VEC_EACH (step, &result->steps)
        largest = fmax(largest, step->share);
    VEC_EACH (step, &result->steps)
        if (step->share >= largest / 3)
            return step;
    return NULL;
}
