/* The stopping rule. Stopping as soon as an ordinary interval shows a difference would find differences that
 * are not there. So the precision goes by the width of intervals alone, and the questions by intervals that
 * hold however often they are looked at. */
#include "launcher/bench/stopping_rule.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/stats/sequential.h"
#include "common/wire/meta.h"

#include <math.h>
#include <sys/param.h>

enum {
    USUAL_FEWEST_ROUNDS = 10,
    FEWEST_ROUNDS_IN_BUDGET = 3,
    FEWEST_FOR_PRECISION = 6,
    USUAL_MOST_ROUNDS = 1000,
    MOST_ROUNDS = 1000000,
    USUAL_SECONDS_EACH = 5,
    USUAL_PRECISION_PERCENT = 1,
    DUET_SECONDS_EACH = 8,
    PATIENT_SECONDS_EACH = 30,
    PATIENT_ROUNDS = 30,
    MOST_ROUNDS_FOR_LIMIT = 10000,
};

/* Without a limit, a series goes on until a regression is known to be below the first or above the second. */
static const struct stopping_question large_regression = {0.1, 0.08};

static struct stopping_question question_of(double limit)
{
    double bound = isnan(limit) ? 0 : fmax(limit, NEGLIGIBLE_CHANGE);
    return (struct stopping_question){bound, bound};
}

static void choose_questions(const struct stopping_options *s, size_t commands, struct stopping_rule *rule)
{
    bool aimed = !isnan(s->precision_percent), budgeted = !isnan(s->budget_seconds);
    double time = limit_list_for_time(&s->limits);
    double wall = limit_list_find(&s->limits, "wall_ns");
    double cpu = fmin(limit_list_find(&s->limits, "cpu"), limit_list_find(&s->limits, "cpu_ns"));
    rule->wall = question_of(s->duet ? NAN : isnan(wall) ? time : wall);
    rule->limits = &s->limits;
    rule->cpu = question_of(s->duet && isnan(cpu) ? time : cpu);
    rule->patience_ns = budgeted ? rule->budget_ns : (double)commands * PATIENT_SECONDS_EACH * NS_PER_SECOND;
    rule->patience_rounds = budgeted ? 0 : PATIENT_ROUNDS;
    if (!rule->wall.under && !rule->cpu.under) {
        if (!aimed && !budgeted)
            *(s->duet ? &rule->cpu : &rule->wall) = large_regression;
    } else if (!aimed && commands > 1) {
        /* The answer is all that was asked for. */
        rule->budget_ns = 0;
        rule->most = budgeted ? rule->most : MOST_ROUNDS_FOR_LIMIT;
    }
}

bool stopping_rule_choose(const struct stopping_options *s, size_t commands, struct stopping_rule *rule,
                          struct error *err)
{
    bool aimed = !isnan(s->precision_percent), budgeted = !isnan(s->budget_seconds);
    bool has_min = s->min_runs != RUNS_NOT_GIVEN, has_max = s->max_runs != RUNS_NOT_GIVEN;
    if (s->precision_percent == 0 || s->budget_seconds == 0)
        return fail(err, "--precision and --time-budget need a number above 0");
    *rule = (struct stopping_rule){USUAL_FEWEST_ROUNDS, USUAL_MOST_ROUNDS, USUAL_PRECISION_PERCENT / 100.0,
                                   (double)commands * USUAL_SECONDS_EACH * NS_PER_SECOND};
    /* A duet is for changes of 1 or 2%. */
    if (s->duet) {
        rule->precision /= 2;
        rule->budget_ns = (double)commands * DUET_SECONDS_EACH * NS_PER_SECOND;
    }
    if (aimed || budgeted)
        *rule = (struct stopping_rule){budgeted ? FEWEST_ROUNDS_IN_BUDGET : USUAL_FEWEST_ROUNDS,
                                       budgeted ? MOST_ROUNDS : USUAL_MOST_ROUNDS,
                                       aimed ? s->precision_percent / 100 : 0,
                                       budgeted ? s->budget_seconds * NS_PER_SECOND : INFINITY};
    if (s->runs != RUNS_NOT_GIVEN && (aimed || budgeted || has_min || has_max))
        return fail(err, "--runs fixes the number of runs; to bound it, use --min-runs and --max-runs");
    if (s->runs != RUNS_NOT_GIVEN)
        *rule = (struct stopping_rule){s->runs, s->runs, 0, INFINITY};
    else
        choose_questions(s, commands, rule);
    rule->by_cpu = s->duet;
    rule->fewest = has_min ? s->min_runs : rule->fewest;
    rule->most = has_max ? s->max_runs : rule->most;
    if (rule->fewest > rule->most && has_min && has_max)
        return fail(err, "--min-runs is above --max-runs");
    if (rule->fewest > rule->most)
        rule->fewest = rule->most = has_min ? rule->fewest : rule->most;
    return (rule->fewest > 0 && rule->most <= MOST_ROUNDS) ||
           fail(err, "the number of runs must be from 1 to %d", MOST_ROUNDS);
}

bool stopping_follows_cpu(const struct stopping_rule *rule)
{
    return rule->by_cpu || rule->cpu.under > 0;
}

/* Of the ratio in each round that both finished; with no `base`, of the head's time. The caller frees them.
 */
static number_list logarithms_of(const number_list *head, const number_list *base)
{
    number_list logarithms = {0};
    for (size_t round = 0; round < head->count && (!base || round < base->count); round++) {
        double ratio = head->items[round] / (base ? base->items[round] : 1);
        if (ratio > 0 && isfinite(ratio))
            VEC_PUSH(&logarithms, log(ratio));
    }
    return logarithms;
}

/* More rounds will not help such a one. */
static bool always_fails(const struct bench_command *command)
{
    return command->failures == command->wall_ns.count;
}

static const number_list *times_of(const struct bench_command *command, bool of_cpu)
{
    return of_cpu ? &command->cpu_ns : &command->wall_ns;
}

static bool is_self_timed(const struct bench_command *command)
{
    return command && command->watch.state == WATCH_HARNESS;
}

static double half_interval_of(const number_list *head, const number_list *base)
{
    number_list logarithms = logarithms_of(head, base);
    double half = NAN;
    if (logarithms.count >= FEWEST_FOR_PRECISION) {
        struct shift shift = shift_paired(&logarithms, 0.95);
        half = expm1((shift.high - shift.low) / 2);
    }
    VEC_FREE(&logarithms);
    return half;
}

/* For a harness, the widest of its results'. More rounds will not help one that a side seldom has. */
static double half_interval(const struct bench_command *head, const struct bench_command *base, bool of_cpu)
{
    if (!is_self_timed(head) && !is_self_timed(base))
        return half_interval_of(times_of(head, of_cpu), base ? times_of(base, of_cpu) : NULL);
    double widest = head->wall_ns.count < FEWEST_FOR_PRECISION ? NAN : 0;
    for (uint32_t i = 0; i < head->reported.series.count; i++) {
        const char *key = string_pool_text(&head->reported.keys, i);
        const struct reported_series *other = base ? reported_rounds_find(&base->reported, key) : NULL;
        if (other || !base)
            widest = fmax(widest, half_interval_of(&head->reported.series.items[i].costs,
                                                   other ? &other->costs : NULL));
    }
    return widest;
}

double stopping_precision(const struct stopping_rule *rule, const bench_command_list *commands)
{
    const struct bench_command *base = NULL;
    double base_half = 0, widest_ratio = NAN;
    VEC_EACH (command, commands) {
        if (always_fails(command))
            continue;
        if (command->shared_name && !command->is_head)
            base = NULL;
        double half = half_interval(command, base, rule->by_cpu);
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

static bool same_parameters(const struct bench_command *a, const struct bench_command *b)
{
    VEC_EACH (entry, &a->meta)
        if (text_starts_with(*entry, META_PARAMETER) &&
            !text_is_any(*entry, (const char *const *)b->meta.items, b->meta.count))
            return false;
    return true;
}

/* As `compare` pairs them: with its own base, or the first command that has the same parameters. */
static const struct bench_command *base_of(const bench_command_list *commands,
                                           const struct bench_command *head)
{
    if (head->shared_name)
        return head - (head->is_head && head > commands->items);
    const struct bench_command *base = commands->items;
    while (!same_parameters(head, base))
        base++;
    return base;
}

static bool is_open(struct stopping_question question, const number_list *head, const number_list *base,
                    double confidence)
{
    if (!question.under)
        return false;
    number_list logarithms = logarithms_of(head, base);
    enum decision decision =
        sequential_decide(&logarithms, log1p(question.under), log1p(question.over), confidence);
    VEC_FREE(&logarithms);
    return decision == DECISION_OPEN;
}

/* A rate that falls by a half doubles the cost. */
static double cost_bound(double fall)
{
    return 1 / (1 - fmin(fall, 0.99)) - 1;
}

static bool any_result_is_open(const struct stopping_rule *rule, const struct bench_command *head,
                               const struct bench_command *base, double confidence)
{
    for (uint32_t i = 0; i < head->reported.series.count; i++) {
        const char *key = string_pool_text(&head->reported.keys, i);
        const struct reported_series *own = &head->reported.series.items[i],
                                     *other = reported_rounds_find(&base->reported, key);
        double limit = rule->limits ? limit_list_find(rule->limits, key) : NAN;
        struct stopping_question question = !isnan(limit)  ? question_of(limit)
                                            : rule->by_cpu ? rule->cpu
                                                           : rule->wall;
        if (own->is_rate)
            question = (struct stopping_question){cost_bound(question.under), cost_bound(question.over)};
        if (other && is_open(question, &own->costs, &other->costs, confidence))
            return true;
    }
    return false;
}

const struct bench_command *stopping_undecided(const struct stopping_rule *rule,
                                               const bench_command_list *commands)
{
    if (!rule->wall.under && !rule->cpu.under)
        return NULL;
    size_t heads = 0, results = 1;
    VEC_EACH (command, commands) {
        heads += base_of(commands, command) != command;
        results = MAX(results, command->reported.series.count);
    }
    double confidence = confidence_for_each((heads ? heads : commands->count - 1) * results);
    VEC_EACH (head, commands) {
        /* In a scan of one command, the first value is the base. */
        const struct bench_command *base = heads ? base_of(commands, head) : commands->items;
        if (base == head || always_fails(head) || always_fails(base))
            continue;
        if (is_self_timed(head) || is_self_timed(base)
                ? any_result_is_open(rule, head, base, confidence)
                : is_open(rule->wall, &head->wall_ns, &base->wall_ns, confidence) ||
                      is_open(rule->cpu, &head->cpu_ns, &base->cpu_ns, confidence))
            return head;
    }
    return NULL;
}

uint64_t stopping_last_round(const struct stopping_rule *rule, uint64_t rounds, double spent_ns)
{
    double affordable =
        fmax(floor((double)rounds * rule->patience_ns / spent_ns), (double)rule->patience_rounds);
    return (uint64_t)fmin(affordable, (double)rule->most);
}

/* The statistics take longer as the rounds add up, so the looks grow further apart. */
uint64_t stopping_next_look(const struct stopping_rule *rule, const bench_command_list *commands,
                            uint64_t rounds, double spent_ns)
{
    uint64_t last = stopping_last_round(rule, rounds, spent_ns);
    return rounds < last && stopping_undecided(rule, commands) ? MIN(rounds + 1 + rounds / 16, last) : rounds;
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
