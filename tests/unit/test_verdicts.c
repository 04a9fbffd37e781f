/* Seeded simulations of a noisy machine: how often intervals hold, and how often alarms are false. */
#include "tests/unit/unit.h"

#include "analyzer/compare/change.h"

#include <math.h>
#include <stdio.h>

struct machine {
    const char *name;
    double noise;    /* the deviation of the logarithm of a run's time */
    double skew;     /* the mean of an exponential delay, as a fraction of the time */
    double outliers; /* the chance that a run takes up to four times as long */
    double drift;    /* how much slower the last run is than the first */
    double wander;   /* the deviation of a random step in speed between runs */
    double load;     /* how much slower every run is from halfway on */
};

static const struct machine machines[] = {
    {"quiet", .noise = 0.01},
    {"drift", .noise = 0.02, .drift = 0.5},
    {"wander", .noise = 0.02, .wander = 0.03},
    {"outliers", .noise = 0.02, .outliers = 0.1},
    {"skew", .noise = 0.005, .skew = 0.1},
    {"load", .noise = 0.02, .load = 1},
    {"all", .noise = 0.03, .skew = 0.05, .outliers = 0.05, .drift = 0.3, .wander = 0.02, .load = 0.5},
};
static const struct machine *const steady = &machines[0], *const drifting = &machines[1],
                                   *const loaded = &machines[5], *const worst = &machines[6];

static double uniform(uint64_t *seed)
{
    return ((double)(next_random(seed) >> 11) + 0.5) / 0x1p53;
}

static double normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(uniform(seed)));
    return radius * cos(2 * M_PI * uniform(seed));
}

struct experiment {
    const struct machine *machine;
    size_t rounds;
    double ratio;
    bool interleaved;
    double confidence;
};

static struct change simulate(struct experiment e, uint64_t *seed)
{
    const struct machine *m = e.machine;
    number_list sides[2] = {0};
    double speed = 0;
    size_t first = 0, runs = 2 * e.rounds;
    for (size_t run = 0; run < runs; run++) {
        /* As bench does it: a random order, and then its reverse. */
        first = run % 4 ? first : next_random(seed) % 2;
        size_t side = e.interleaved ? first ^ (run % 4 == 1 || run % 4 == 2) : run >= e.rounds;
        speed += m->wander * normal(seed);
        double ns = 1e8 * (side ? e.ratio : 1) * exp(speed + m->noise * normal(seed));
        ns *= (1 + m->drift * (double)run / (double)runs) * (run > e.rounds ? 1 + m->load : 1);
        ns *= 1 - m->skew * log(uniform(seed));
        ns *= uniform(seed) < m->outliers ? 1 + 3 * uniform(seed) : 1;
        VEC_PUSH(&sides[side], ns);
    }
    struct change_rules rules = {e.confidence ? e.confidence : DEFAULT_CONFIDENCE, DEFAULT_MARGIN,
                                 .paired = e.interleaved};
    struct change change = change_between(&sides[0], &sides[1], &rules);
    VEC_FREE(&sides[0]);
    VEC_FREE(&sides[1]);
    return change;
}

static double coverage(struct experiment e)
{
    enum { TRIALS = 2000 };
    uint64_t seed = e.rounds;
    unsigned covered = 0;
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        struct change change = simulate(e, &seed);
        covered += change.ratio_low <= e.ratio && e.ratio <= change.ratio_high;
    }
    return 100.0 * covered / TRIALS;
}

/* Of 1000 experiments. */
static unsigned count_verdicts(struct experiment e, enum verdict verdict)
{
    uint64_t seed = 7;
    unsigned count = 0;
    for (unsigned trial = 0; trial < 1000; trial++)
        count += simulate(e, &seed).verdict == verdict;
    return count;
}

static void intervals_cover_the_true_ratio_93_times_in_100(void **state)
{
    (void)state;
    static const size_t rounds[] = {3, 5, 6, 10, 20, 50};
    for (const struct machine *m = machines; m < machines + COUNT_OF(machines); m++) {
        /* Runs that are not interleaved promise nothing on a machine whose speed changes. */
        for (int interleaved = m->drift || m->wander || m->load; interleaved < 2; interleaved++) {
            printf("%-9s%-12s", m->name, interleaved ? "interleaved" : "apart");
            for (size_t i = 0; i < COUNT_OF(rounds); i++) {
                double percent = coverage((struct experiment){m, rounds[i], 1.1, interleaved});
                printf(" %zu: %.1f%%%s", rounds[i], percent, i + 1 < COUNT_OF(rounds) ? "," : "\n");
                assert_true(percent >= 93);
            }
        }
    }
}

static void a_suite_of_100_identical_pairs_passes_the_gate_95_times_in_100(void **state)
{
    (void)state;
    enum { BENCHMARKS = 100, SUITES = 200 };
    static const size_t rounds[] = {5, 10, 20};
    double confidence = confidence_for_each(BENCHMARKS);
    for (size_t i = 0; i < COUNT_OF(rounds); i++) {
        uint64_t seed = i;
        unsigned passed = 0;
        for (unsigned suite = 0; suite < SUITES; suite++) {
            struct change changes[BENCHMARKS];
            bool alarm = false;
            for (size_t b = 0; b < BENCHMARKS; b++) {
                const struct machine *machine = &machines[b % COUNT_OF(machines)];
                changes[b] = simulate((struct experiment){machine, rounds[i], 1, true, confidence}, &seed);
                alarm |= change_exceeds(&changes[b], 0);
            }
            struct change mean = change_mean(changes, BENCHMARKS, confidence, DEFAULT_MARGIN);
            passed += !alarm && !change_exceeds(&mean, 0);
        }
        printf("%zu rounds: %u of %d suites pass at --fail-over 0\n", rounds[i], passed, SUITES);
        assert_true(passed >= SUITES * 95 / 100);
    }
}

static void load_that_starts_halfway_raises_no_alarm(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (unsigned trial = 0; trial < 1000; trial++) {
        struct change change = simulate((struct experiment){loaded, 20, 1, true}, &seed);
        assert_false(change_exceeds(&change, 0.02));
    }
    assert_in_range(count_verdicts((struct experiment){loaded, 20, 1, true}, VERDICT_WORSE), 0, 25);
    /* The same load passes for a regression when one command runs after the other. */
    assert_in_range(count_verdicts((struct experiment){loaded, 20, 1, false}, VERDICT_WORSE), 950, 1000);
}

static void real_changes_are_found(void **state)
{
    (void)state;
    assert_in_range(count_verdicts((struct experiment){drifting, 10, 1.1, true}, VERDICT_WORSE), 990, 1000);
    assert_in_range(count_verdicts((struct experiment){worst, 40, 1.1, true}, VERDICT_WORSE), 950, 1000);
    assert_in_range(count_verdicts((struct experiment){steady, 10, 0.97, true}, VERDICT_BETTER), 990, 1000);
    assert_in_range(count_verdicts((struct experiment){steady, 10, 1, true}, VERDICT_SAME), 970, 1000);
    assert_int_equal(count_verdicts((struct experiment){steady, 2, 5, true}, VERDICT_INCONCLUSIVE), 1000);
}

/* With a limit of NaN, the question is the verdict. */
static size_t runs_asked_for(const struct change *change, double limit)
{
    return isnan(limit) ? change->more_runs : change_runs_to_decide(change, limit);
}

/* The rounds that settle half of the experiments. */
static double rounds_needed(struct experiment e, double limit)
{
    enum { TRIALS = 60 };
    uint64_t seed = 9;
    for (unsigned settled = 0; settled < TRIALS / 2;) {
        e.rounds += e.rounds / 4;
        settled = 0;
        for (unsigned trial = 0; trial < TRIALS; trial++) {
            struct change change = simulate(e, &seed);
            settled += !runs_asked_for(&change, limit);
        }
    }
    return (double)e.rounds;
}

static const struct machine shared = {"shared", .noise = 0.08, .outliers = 0.03};
static const struct {
    size_t rounds;
    double limit;
} questions[] = {{5, NAN}, {10, NAN}, {20, NAN}, {10, 0.02}, {20, 0.02}, {10, 0.05}};

static void twice_the_runs_asked_for_mostly_settle_it_and_half_of_them_mostly_do_not(void **state)
{
    (void)state;
    static const double ratios[] = {1, 1, 1.01, 1.03, 1.07, 1.1, 1.15}, factors[] = {0.5, 1, 2};
    enum { TRIALS = 100 };
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        unsigned settled[COUNT_OF(factors)] = {0};
        uint64_t seed = i;
        for (unsigned asked = 0; asked < TRIALS;) {
            struct experiment e = {&shared, questions[i].rounds,
                                   ratios[next_random(&seed) % COUNT_OF(ratios)], true};
            /* The same seed gives the same first rounds, so the series is continued. */
            uint64_t start = next_random(&seed), series = start;
            struct change change = simulate(e, &series);
            double more = (double)runs_asked_for(&change, questions[i].limit);
            for (size_t f = 0; more && f < COUNT_OF(factors); f++) {
                e.rounds = questions[i].rounds + (size_t)(more * factors[f]);
                series = start;
                change = simulate(e, &series);
                settled[f] += !runs_asked_for(&change, questions[i].limit);
            }
            asked += more > 0;
        }
        printf("%zu rounds, limit %.2f: half of the runs asked for settle %u%%, all %u%%, twice %u%%\n",
               questions[i].rounds, questions[i].limit, settled[0], settled[1], settled[2]);
        /* So few trials are themselves off by about 5. */
        assert_true(settled[0] <= TRIALS / 2 + 5 && settled[2] >= TRIALS / 2);
    }
}

static void where_nothing_changed_the_runs_asked_for_are_typically_within_a_factor_of_two(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        struct experiment e = {&shared, questions[i].rounds, 1, true};
        double needed = rounds_needed(e, questions[i].limit) - (double)e.rounds;
        number_list asked = {0};
        for (uint64_t seed = i; asked.count < 200;) {
            struct change change = simulate(e, &seed);
            double more = (double)runs_asked_for(&change, questions[i].limit);
            if (more)
                VEC_PUSH(&asked, more);
        }
        double typical = summary_of(asked.items, asked.count).median;
        VEC_FREE(&asked);
        printf("%zu rounds, limit %.2f: needs %.0f more, asks for %.0f\n", e.rounds, questions[i].limit,
               needed, typical);
        assert_true(typical >= needed / 2 && typical <= needed * 2);
    }
}

static void a_change_that_is_the_same_can_still_be_over_a_narrow_limit(void **state)
{
    (void)state;
    number_list base = {(double[]){100, 100, 100, 100, 100, 100}, 6},
                head = {(double[]){100.2, 102.8, 101.5, 102, 102.2, 101.9}, 6};
    struct change_rules rules = {DEFAULT_CONFIDENCE, DEFAULT_MARGIN, .paired = true};
    struct change change = change_between(&base, &head, &rules);
    assert_true(change.verdict == VERDICT_SAME && change_is_within(&change, 0.03));
    assert_true(!change_is_within(&change, 0.01) && !change_exceeds(&change, 0.01));
}

static void where_higher_is_better_a_fall_is_the_regression(void **state)
{
    (void)state;
    number_list fast = {(double[]){100, 101, 99, 100, 102, 98}, 6},
                slow = {(double[]){80, 81, 79, 80, 82, 78}, 6};
    struct change_rules rules = {DEFAULT_CONFIDENCE, DEFAULT_MARGIN, .higher_is_better = true};
    struct change fall = change_between(&fast, &slow, &rules), rise = change_between(&slow, &fast, &rules);
    assert_true(fall.verdict == VERDICT_WORSE && rise.verdict == VERDICT_BETTER);
    assert_true(change_exceeds(&fall, 0.1) && !change_exceeds(&fall, 0.2) && !change_exceeds(&rise, 0));
    assert_true(change_is_within(&fall, 0.3) && !change_is_within(&fall, 0.2));
    struct change mean = change_mean((struct change[]){fall, fall}, 2, DEFAULT_CONFIDENCE, DEFAULT_MARGIN);
    assert_true(change_exceeds(&mean, 0.1));
}

static void an_exact_metric_needs_one_run_and_a_rise_from_zero_has_no_ratio(void **state)
{
    (void)state;
    struct change_rules rules = {DEFAULT_CONFIDENCE, DEFAULT_MARGIN, .exact = true};
    struct change size =
        change_between(&(number_list){(double[]){1000}, 1}, &(number_list){(double[]){1001}, 1}, &rules);
    assert_true(size.verdict == VERDICT_WORSE && size.delta == 1 && size.ratio_low == size.ratio_high);
    assert_true(change_exceeds(&size, 0) && !change_exceeds(&size, 0.001));
    rules.exact = false;
    struct change faults = change_between(&(number_list){(double[]){0, 0, 0}, 3},
                                          &(number_list){(double[]){50, 51, 50}, 3}, &rules);
    assert_true(faults.verdict == VERDICT_WORSE && isnan(faults.ratio) && change_exceeds(&faults, 10));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_cover_the_true_ratio_93_times_in_100),
        cmocka_unit_test(a_suite_of_100_identical_pairs_passes_the_gate_95_times_in_100),
        cmocka_unit_test(load_that_starts_halfway_raises_no_alarm),
        cmocka_unit_test(real_changes_are_found),
        cmocka_unit_test(twice_the_runs_asked_for_mostly_settle_it_and_half_of_them_mostly_do_not),
        cmocka_unit_test(where_nothing_changed_the_runs_asked_for_are_typically_within_a_factor_of_two),
        cmocka_unit_test(a_change_that_is_the_same_can_still_be_over_a_narrow_limit),
        cmocka_unit_test(where_higher_is_better_a_fall_is_the_regression),
        cmocka_unit_test(an_exact_metric_needs_one_run_and_a_rise_from_zero_has_no_ratio),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
