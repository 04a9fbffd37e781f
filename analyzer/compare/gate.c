/* Checks first that every benchmark ran, and then each guarded metric against its limit. */
#include "analyzer/compare/gate.h"

#include "analyzer/compare/blind_spots.h"
#include "analyzer/compare/suite_gaps.h"
#include "analyzer/compare/wording.h"
#include "analyzer/metrics/code_size.h"
#include "analyzer/metrics/reported.h"
#include "common/base/text.h"

#include <math.h>

/* Standard errors by which one flaky side outdoes an equally flaky one once in ten. */
#define FAILS_MORE_OFTEN 1.28

enum { SUSPICIOUS_SLOW_RUNS = 3 };

const char *gate_outcome_name(enum gate_outcome outcome)
{
    static const char *const names[] = {NULL, "passed", "undecided", "failed", "failed"};
    return names[outcome];
}

static void worsen(struct gate *gate, enum gate_outcome outcome)
{
    gate->outcome = outcome > gate->outcome ? outcome : gate->outcome;
}

/* Takes over the sentence. */
static void find(struct gate *gate, enum gate_outcome outcome, char *sentence)
{
    VEC_PUSH(outcome == GATE_EXCEEDED    ? &gate->breaches
             : outcome == GATE_UNCHECKED ? &gate->unchecked
                                         : &gate->unjudged,
             sentence);
    worsen(gate, outcome);
}

static bool has_exit_code(const struct benchmark *side, int code)
{
    VEC_EACH (run, &side->timed)
        if ((*run)->exit.code == code)
            return true;
    return false;
}

/* --ignore-failure lets a run count whatever its exit code, but a head that gives up early is no faster. A
 * base that never ends with 0 shows which codes mean success. */
static size_t count_failures(const struct benchmark *side, const struct benchmark *base)
{
    size_t count = side->failed.count + side->incomplete.count;
    bool only_zero = has_exit_code(base, 0);
    VEC_EACH (run, &side->timed)
        count += (*run)->exit.code > 0 && (only_zero || !has_exit_code(base, (*run)->exit.code));
    return count;
}

static void check_failures(struct gate *gate, const struct pairing *pairing)
{
    size_t base = count_failures(pairing->base, pairing->base),
           head = count_failures(pairing->head, pairing->base);
    size_t base_runs =
        pairing->base->timed.count + pairing->base->failed.count + pairing->base->incomplete.count;
    size_t head_runs =
        pairing->head->timed.count + pairing->head->failed.count + pairing->head->incomplete.count;
    double rise = (double)head / (double)head_runs - (double)base / (double)base_runs;
    if (!(rise > 0))
        return;
    double rate = (double)(base + head) / (double)(base_runs + head_runs);
    double error = sqrt(rate * (1 - rate) * (1 / (double)base_runs + 1 / (double)head_runs));
    bool is_clear = !base || rise > FAILS_MORE_OFTEN * error;
    find(gate, is_clear ? GATE_EXCEEDED : GATE_UNDECIDED,
         xformat("%s %s more often: in %zu of %zu runs, against %zu of %zu in the base", pairing->head->name,
                 is_clear ? "fails" : "may fail", head, head_runs, base, base_runs));
}

/* Whatever the limits are, as for any other benchmark. */
static void check_gone(struct gate *gate, const struct gate_rules *rules, const struct pairing *pairing)
{
    VEC_EACH (row, &pairing->metrics)
        if (row->is_gone && row->is_time && !rules->allow_missing &&
            !text_ends_with(row->metric->key, REPORTED_CPU_SUFFIX))
            find(gate, GATE_UNCHECKED,
                 xformat("%s cannot be checked: %s does not report it; if it was removed on purpose, give "
                         "--allow-missing",
                         row->metric->label, pairing->head->name));
}

static void check_benchmarks(struct comparison *c, const struct gate_rules *rules)
{
    VEC_EACH (pairing, &c->pairings) {
        if (pairing->metrics.count)
            check_failures(&c->gate, pairing);
        else
            find(&c->gate, GATE_UNCHECKED,
                 xformat("%s cannot be checked: the %s has no successful run", pairing->head->name,
                         pairing->head->timed.count ? "base" : "head"));
    }
    VEC_EACH (gone, &c->only_base)
        if (!rules->allow_missing)
            find(&c->gate, GATE_UNCHECKED,
                 xformat("%s cannot be checked: the head has no run of it; if it was removed on purpose, "
                         "give --allow-missing",
                         (*gone)->name));
    VEC_EACH (added, &c->only_head)
        if (!(*added)->timed.count)
            find(&c->gate, GATE_UNCHECKED, xformat("%s is new, and has no successful run", (*added)->name));
    /* Of two recordings, the head's suite is what counts; what only the base has is dealt with above. */
    bool has_two = c->head.benchmarks.count;
    if (!rules->interim && !(has_two && (c->only_base.count || rules->allow_missing)))
        suite_gaps_describe(has_two ? &c->head : &c->base, c->pairings.items, c->pairings.count,
                            &c->gate.unchecked);
    if (c->gate.unchecked.count)
        worsen(&c->gate, GATE_UNCHECKED);
}

/* The limit that was given for this row by name, or NaN. */
static double own_limit(const limit_list *limits, const struct metric_change *row)
{
    const char *short_name = row->metric->short_name;
    /* Wall time answers to "time" only where it is what counts. */
    const char *names[] = {row->metric->key,
                           short_name && !text_equal(short_name, LIMIT_TIME) ? short_name : NULL,
                           row->is_time ? LIMIT_TIME : NULL};
    double limit = NAN;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        limit = isnan(limit) && names[i] ? limit_list_find(limits, names[i]) : limit;
    return limit;
}

/* NaN if the row has none. */
static double limit_of(const limit_list *limits, const struct metric_change *row)
{
    double own = own_limit(limits, row);
    bool leads = row->is_time || (row->metric->rank == RANK_HEADLINE && !row->set_aside &&
                                  !text_equal(row->metric->key, METRIC_WALL));
    return isnan(own) && leads ? limit_list_find(limits, NULL) : own;
}

static void check_row(struct gate *gate, const limit_list *limits, const char *name,
                      struct metric_change *row)
{
    double limit = limit_of(limits, row);
    if (isnan(limit) || row->missing)
        return;
    struct change *change = &row->change;
    /* Whoever names it may have fixed the number of iterations. */
    if (row->set_aside)
        change->verdict = row->own_verdict;
    row->set_aside = NULL;
    row->exceeded = change_exceeds(change, limit);
    /* A mean is within its limit if all of its parts are. */
    row->undecided = !row->exceeded && !row->benchmarks && !change_is_within(change, limit);
    if (row->undecided)
        change->more_runs = change_runs_to_decide(change, limit);
    gate->needs_runs |= row->undecided && change->more_runs;
    if (!row->exceeded)
        return;
    bool fell = change->higher_is_better;
    struct human least = human_change(fell ? change->ratio_high : change->ratio_low);
    if (!*least.text)
        least = human_count(fell ? change->delta_high : change->delta_low);
    find(gate, GATE_EXCEEDED,
         xformat("%s: %s %s %s%s, over the limit of %g%%", name, row->metric->label,
                 text_equal(row->metric->unit, METRIC_COUNT) ? "are" : "is", least.text,
                 change->delta_low == change->delta_high ? ""
                 : fell                                  ? " or worse"
                                                         : " or more",
                 limit * 100));
}

static void check_slow_runs(struct gate *gate, const struct gate_rules *rules, const struct pairing *pairing,
                            struct metric_change *row, double limit)
{
    size_t count = slow_runs_count(pairing, row, limit);
    if (count < (rules->interim ? 1 : SUSPICIOUS_SLOW_RUNS))
        return;
    /* Without interleaving, one spell of load can slow many runs of one side. */
    row->exceeded = pairing->rounds && count >= SLOW_RUNS_BEYOND_CHANCE;
    row->undecided &= !row->exceeded;
    gate->needs_runs |= !row->exceeded;
    char *text = slow_runs_describe(row, count);
    find(gate, row->exceeded ? GATE_EXCEEDED : GATE_UNDECIDED,
         xformat("%s: %s, %s the limit of %g%%", pairing->head->name, text,
                 row->exceeded ? "over" : "which may be chance, or over", limit * 100));
    free(text);
}

/* For a limit on time that CPU time has to answer for. */
static void check_duet(struct gate *gate, const struct pairing *pairing, double limit)
{
    double wait_ns = duet_longer_wait_ns(pairing, limit);
    const char *objection = duet_objection(pairing);
    if (wait_ns > 0)
        find(gate, GATE_EXCEEDED,
             xformat("%s: it waits %s longer in each run, over the limit of %g%% of its time",
                     pairing->head->name, human_ns(wait_ns).text, limit * 100));
    else if (objection)
        find(gate, GATE_UNDECIDED,
             xformat("--fail-over could not judge the time of %s: %s; drop --duet, or guard cpu=PERCENT",
                     pairing->head->name, objection));
}

/* For a limit on time that instructions have to answer for. */
static void check_simulation(struct gate *gate, const struct pairing *pairing)
{
    char *objection = simulation_objection(pairing);
    if (objection)
        find(gate, GATE_UNDECIDED,
             xformat("--fail-over could not judge the time of %s: %s; drop --simulate, or guard "
                     "instructions=PERCENT",
                     pairing->head->name, objection));
    free(objection);
}

static void check_blind_spots(struct gate *gate, const struct gate_rules *rules,
                              const struct pairing *pairing)
{
    VEC_EACH (row, &pairing->metrics) {
        double limit = limit_of(&rules->limits, row);
        if (isnan(limit) || row->missing || row->exceeded)
            continue;
        check_slow_runs(gate, rules, pairing, row, limit);
        if (text_equal(row->metric->key, METRIC_LOADED) &&
            !code_sees_libraries(benchmark_example(pairing->head)))
            find(
                gate, isnan(own_limit(&rules->limits, row)) ? GATE_PASSED : GATE_UNDECIDED,
                xformat("--fail-over could not judge the size of the libraries of %s: they were not recorded",
                        pairing->head->name));
        limit = limit_list_for_time(&rules->limits);
        if (row->is_time && text_equal(row->metric->key, METRIC_CPU) && !isnan(limit))
            check_duet(gate, pairing, limit);
        if (row->is_time && row->metric->counted && !isnan(limit))
            check_simulation(gate, pairing);
    }
}

/* A counter or a region may belong to only some benchmarks of a suite. */
static bool measured_anywhere(const struct comparison *c, const struct metric *metric)
{
    VEC_EACH (pairing, &c->pairings)
        if (pairing_change(pairing, metric->key))
            return true;
    return false;
}

/* Some short names stand for two rows, of which one may be all that there is. */
static bool has_stand_in(const limit_list *limits, const struct pairing *pairing,
                         const struct metric_change *row)
{
    const char *name = row->metric->short_name;
    if (!name || row->is_time || !isnan(limit_list_find(limits, row->metric->key)))
        return false;
    /* A script's own library counts as loaded. If it has none, once is enough to say that it has no size. */
    if (text_equal(name, LIMIT_SIZE))
        return row->state == VALUE_NOT_APPLICABLE &&
               (text_equal(row->metric->key, METRIC_LOADED) || pairing_change(pairing, METRIC_LOADED));
    return text_equal(name, pairing_time(pairing)->metric->short_name ?: "");
}

/* What it means for the gate that a guarded row was not measured. */
static enum gate_outcome weigh_missing(const struct comparison *c, const limit_list *limits,
                                       const struct metric_change *row)
{
    bool is_named = !isnan(own_limit(limits, row));
    if (row->is_gone && row->is_time)
        return GATE_NONE;
    /* Another tool's file has the figures that it has. */
    if (!is_named && !row->is_time && run_is_imported(benchmark_example(c->pairings.items->head)))
        return GATE_PASSED;
    if (row->state != VALUE_NOT_APPLICABLE || row->is_time)
        return is_named || row->is_time ? GATE_UNCHECKED : GATE_UNDECIDED;
    if (!is_named || measured_anywhere(c, row->metric))
        return row->metric->rank == RANK_HEADLINE && !row->metric->member ? GATE_PASSED : GATE_NONE;
    return text_equal(row->metric->short_name ?: "", LIMIT_SIZE) ? GATE_UNDECIDED : GATE_UNCHECKED;
}

static void describe_undecided(struct buffer *text, const struct change *change)
{
    buffer_puts(text, isnan(change->delta_low) ? "there are too few runs"
                      : change->more_runs      ? "the interval reaches to both sides of the limit"
                                               : "the machine was overloaded");
    if (change->more_runs)
        buffer_printf(text, "; it needs about %zu more runs of each", change->more_runs);
}

/* One sentence for all the benchmarks in which the metric leads to this outcome in this way. */
static void note_unjudged(struct comparison *c, const limit_list *limits, size_t index, bool missing,
                          enum gate_outcome outcome)
{
    const struct pairing *first = NULL;
    size_t count = 0;
    VEC_EACH (pairing, &c->pairings) {
        const struct metric_change *row = pairing->metrics.count ? &pairing->metrics.items[index] : NULL;
        if (row &&
            (missing ? row->missing && !isnan(limit_of(limits, row)) && !has_stand_in(limits, pairing, row) &&
                           weigh_missing(c, limits, row) == outcome
                     : row->undecided))
            first = count++ ? first : pairing;
    }
    if (!first)
        return;
    const struct metric_change *row = &first->metrics.items[index];
    struct buffer text = {0};
    buffer_printf(&text, "%sthe %s of %s", outcome == GATE_UNCHECKED ? "" : "--fail-over could not judge ",
                  row->metric->label, first->head->name);
    if (count > 1)
        buffer_printf(&text, " and %zu more", count - 1);
    buffer_puts(&text, outcome == GATE_UNCHECKED ? " cannot be checked: " : ": ");
    if (missing)
        buffer_puts(&text, row->missing);
    else
        describe_undecided(&text, &row->change);
    find(&c->gate, outcome, buffer_take(&text));
}

static bool names_a_metric(const struct limit *limit, const metric_list *metrics)
{
    VEC_EACH (metric, metrics)
        if (limit_names(limit, metric->key))
            return true;
    return metric_find(metrics, limit->metric);
}

void gate_apply(struct comparison *c, const struct gate_rules *rules)
{
    const limit_list *limits = &rules->limits;
    if (!limits->count)
        return;
    worsen(&c->gate, GATE_PASSED);
    check_benchmarks(c, rules);
    VEC_EACH (limit, limits)
        if (limit->metric && c->metrics.count && !names_a_metric(limit, &c->metrics))
            find(&c->gate, GATE_UNCHECKED,
                 xformat("the recordings have no metric '%s'; time, cpu, memory, size and the keys of --json "
                         "can have limits",
                         limit->metric));
    VEC_EACH (pairing, &c->pairings) {
        check_gone(&c->gate, rules, pairing);
        VEC_EACH (row, &pairing->metrics)
            check_row(&c->gate, limits, pairing->head->name, row);
    }
    VEC_EACH (pairing, &c->pairings)
        check_blind_spots(&c->gate, rules, pairing);
    VEC_EACH (row, &c->means)
        check_row(&c->gate, limits, "the geometric mean", row);
    for (size_t index = 0; index < c->metrics.count; index++) {
        for (enum gate_outcome outcome = GATE_PASSED; outcome <= GATE_UNCHECKED; outcome++)
            note_unjudged(c, limits, index, true, outcome);
        note_unjudged(c, limits, index, false, GATE_UNDECIDED);
    }
}
