/* The weights of waits, on a simulated thread whose true times are known. */
#include "tests/unit/unit.h"

#include "launcher/sampler/wait_ledger.h"

#include <math.h>
#include <stdlib.h>

enum { PERIOD_NS = 500000, SITES = 3 };

struct simulation {
    struct wait_ledger ledger;
    struct thread_times times;
    uint64_t t, look_t;
    unsigned short random[3];
    double blocked_ns[SITES];
};

static bool next_look(struct simulation *s, uint64_t end_t)
{
    if (s->look_t <= s->ledger.look_t)
        s->look_t += (uint64_t)(PERIOD_NS * (0.5 + erand48(s->random)));
    return s->look_t < end_t;
}

/* `stolen_ns` is neither running nor blocked. */
static void work(struct simulation *s, uint64_t ns, uint64_t stolen_ns)
{
    s->times.turns++;
    for (s->t += ns + stolen_ns; next_look(s, s->t);)
        wait_ledger_running(&s->ledger, s->look_t, s->times);
    s->times.running_ns += ns;
}

static void block(struct simulation *s, uint32_t site, uint64_t ns)
{
    s->blocked_ns[site] += (double)ns;
    s->t += ns;
    for (bool is_new = true; next_look(s, s->t); is_new = false) {
        if (is_new)
            wait_ledger_new_wait(&s->ledger, s->look_t, &s->times, PERIOD_NS, site);
        else
            wait_ledger_same_wait(&s->ledger, s->look_t);
    }
}

/* Returns the largest error of any site, as a share. */
static double worst_error(struct simulation *s, uint64_t *unfound_ns)
{
    double found_ns[SITES] = {0}, worst = 0;
    wait_ledger_end(&s->ledger, s->t, &s->times, PERIOD_NS);
    *unfound_ns = wait_ledger_settle(&s->ledger);
    VEC_EACH (wait, &s->ledger.waits)
        found_ns[wait->site] += (double)wait->ns;
    for (size_t i = 0; i < SITES; i++)
        worst = fmax(worst, s->blocked_ns[i] ? fabs(found_ns[i] / s->blocked_ns[i] - 1) : 0);
    VEC_FREE(&s->ledger.waits);
    return worst;
}

static void short_waits_are_not_lost_to_the_long_ones_beside_them(void **state)
{
    (void)state;
    for (unsigned short seed = 1; seed <= 20; seed++) {
        struct simulation s = {.random = {seed, seed, seed}};
        for (int round = 0; round < 5000; round++) {
            work(&s, 300000, 0);
            block(&s, 0, 100000);
            work(&s, 5000, 0);
            block(&s, round % 100 ? 1 : 2, round % 100 ? 595000 : 30000000);
        }
        uint64_t unfound_ns;
        assert_true(worst_error(&s, &unfound_ns) < 0.1);
        assert_int_equal(unfound_ns, 0);
    }
}

/* A recorder that is short of CPU time tends to get it when the program does. */
static void short_waits_keep_their_time_when_looks_seldom_find_them(void **state)
{
    (void)state;
    enum { WAITS = 2000, WAIT_NS = 500000, WORK_NS = 50000, FOUND_ONE_IN = 20 };
    struct wait_ledger ledger = {0};
    struct thread_times times = {0};
    uint64_t t = 0;
    for (int i = 1; i <= WAITS; i++) {
        t += WAIT_NS + WORK_NS;
        times.running_ns += WORK_NS;
        if (i % FOUND_ONE_IN == 0)
            wait_ledger_new_wait(&ledger, t, &times, PERIOD_NS, 0);
        else
            wait_ledger_running(&ledger, t, times);
    }
    wait_ledger_end(&ledger, t, &times, PERIOD_NS);
    assert_true(wait_ledger_settle(&ledger) < (uint64_t)WAITS * WAIT_NS / 20);
    VEC_FREE(&ledger.waits);
}

static void a_wait_that_stands_for_missed_ones_weighs_as_much_as_they_all(void **state)
{
    (void)state;
    struct wait_ledger ledger = {0};
    struct thread_times times = {0};
    wait_ledger_new_wait(&ledger, PERIOD_NS, &times, PERIOD_NS, 0);
    wait_ledger_add_missed(&ledger, 2);
    wait_ledger_new_wait(&ledger, (uint64_t)2 * PERIOD_NS, &times, PERIOD_NS, 1);
    wait_ledger_end(&ledger, (uint64_t)3 * PERIOD_NS, &times, PERIOD_NS);
    wait_ledger_settle(&ledger);
    assert_true(fabs((double)ledger.waits.items[0].ns / (double)ledger.waits.items[1].ns - 3) < 0.01);
    VEC_FREE(&ledger.waits);
}

static void time_that_a_hypervisor_took_is_given_to_no_wait(void **state)
{
    (void)state;
    struct simulation s = {.random = {1}};
    work(&s, 1000000000, 100000000);
    block(&s, 0, 50000000);
    uint64_t unfound_ns;
    assert_true(worst_error(&s, &unfound_ns) < 0.1);
    assert_true(unfound_ns > 90000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_waits_are_not_lost_to_the_long_ones_beside_them),
        cmocka_unit_test(short_waits_keep_their_time_when_looks_seldom_find_them),
        cmocka_unit_test(a_wait_that_stands_for_missed_ones_weighs_as_much_as_they_all),
        cmocka_unit_test(time_that_a_hypervisor_took_is_given_to_no_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
