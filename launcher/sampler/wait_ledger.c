/* Blocked time is what is left of a thread's life after running and being ready. */
#include "launcher/sampler/wait_ledger.h"

#include <math.h>
#include <sys/param.h>

/* How far chance may have kept looks from finding waits, in standard deviations. */
enum { CHANCE = 4, FEW_WAITS = 8 };
/* By a hypervisor, as a part of the time that a thread runs. */
#define MOST_STOLEN 0.25

struct wait_ledger wait_ledger_new(uint64_t since_t, uint64_t t, struct thread_times times)
{
    uint64_t age_ns = MAX((t - since_t) / 2, times.running_ns + times.ready_ns);
    return (struct wait_ledger){.born_t = t - MIN(t, age_ns), .look_t = since_t, .times = times};
}

static struct found_wait *last_wait(const struct wait_ledger *ledger)
{
    return &ledger->waits.items[ledger->waits.count - 1];
}

/* Returns half the interval. */
static uint64_t leave_wait(struct wait_ledger *ledger, uint64_t t)
{
    uint64_t half_ns = (t - MIN(t, ledger->look_t)) / 2;
    if (ledger->is_blocked)
        ledger->tail_ns = half_ns;
    ledger->is_blocked = false;
    ledger->look_t = t;
    return half_ns;
}

/* Counts the blocked time since the last exact reading, and returns the most that an end of a wait may claim:
 * a look that came late must not favour a wait which cannot have lasted that long. */
static uint64_t close_gap(struct wait_ledger *ledger, uint64_t t, const struct thread_times *times,
                          uint64_t usual_ns)
{
    int64_t gap_ns = 0;
    if (times) {
        ledger->times = *times;
        gap_ns = (int64_t)(t - ledger->born_t - times->running_ns - times->ready_ns) - ledger->counted_ns;
    }
    ledger->counted_ns += gap_ns;
    ledger->rest_ns += gap_ns;
    uint64_t most_ns = (uint64_t)MIN(MAX(gap_ns, (int64_t)usual_ns), INT32_MAX);
    if (ledger->waits.count)
        last_wait(ledger)->claim_ns += (uint32_t)MIN(ledger->tail_ns, most_ns);
    ledger->tail_ns = 0;
    return most_ns;
}

void wait_ledger_running(struct wait_ledger *ledger, uint64_t t, struct thread_times times)
{
    leave_wait(ledger, t);
    ledger->times = times;
}

void wait_ledger_same_wait(struct wait_ledger *ledger, uint64_t t)
{
    last_wait(ledger)->ns += t - ledger->look_t;
    ledger->counted_ns += (int64_t)(t - ledger->look_t);
    ledger->look_t = t;
}

void wait_ledger_new_wait(struct wait_ledger *ledger, uint64_t t, const struct thread_times *times,
                          uint64_t usual_ns, uint32_t site)
{
    uint64_t head_ns = leave_wait(ledger, t), most_ns = close_gap(ledger, t, times, usual_ns);
    VEC_PUSH(&ledger->waits, {t, 0, (uint32_t)MIN(head_ns, most_ns), site});
    ledger->is_blocked = true;
}

void wait_ledger_add_missed(struct wait_ledger *ledger, double count)
{
    enum { MOST_MISSED = 4 };
    /* So far it claims half an interval. */
    struct found_wait *wait = last_wait(ledger);
    wait->claim_ns = (uint32_t)fmin(wait->claim_ns * (1 + 2 * fmin(count, MOST_MISSED)), INT32_MAX);
}

void wait_ledger_end(struct wait_ledger *ledger, uint64_t t, const struct thread_times *times,
                     uint64_t usual_ns)
{
    if (!times) {
        t -= (t - MIN(t, ledger->look_t)) / 2;
        if (ledger->is_blocked)
            wait_ledger_same_wait(ledger, t);
    }
    leave_wait(ledger, t);
    close_gap(ledger, t, times, usual_ns);
}

/* What is beyond all the claims was in waits that were missed, so it goes to the short ones if there are any.
 * But time that a hypervisor takes from a running thread is neither running nor ready either, so of as much
 * as that could be, they get no more than is plausible. */
uint64_t wait_ledger_settle(struct wait_ledger *ledger)
{
    struct claims {
        double ns, count;
    } all = {0}, brief = {0};
    double certain = 0, rest = (double)ledger->rest_ns;
    VEC_EACH (wait, &ledger->waits) {
        all = (struct claims){all.ns + wait->claim_ns, all.count + 1};
        brief = wait->ns ? brief : (struct claims){brief.ns + wait->claim_ns, brief.count + 1};
        certain += (double)wait->ns;
    }
    bool only_brief = brief.count >= FEW_WAITS;
    struct claims takers = only_brief ? brief : all;
    double honoured = fmin(fmax(rest, 0), all.ns),
           kept = rest < 0 && certain > 0 ? fmax(1 + rest / certain, 0) : 1;
    double excess = fmax(rest - all.ns, 0);
    double not_stolen = only_brief ? excess - MOST_STOLEN * (double)ledger->times.running_ns : 0;
    double beyond =
        takers.ns > 0 ? fmax(fmin(excess, takers.ns * (1 + CHANCE / sqrt(takers.count))), not_stolen) : 0;
    VEC_EACH (wait, &ledger->waits) {
        double share =
            wait->claim_ns ? honoured / all.ns + (only_brief && wait->ns ? 0 : beyond / takers.ns) : 0;
        wait->ns = (uint64_t)((double)wait->ns * kept + share * wait->claim_ns);
    }
    ledger->rest_ns = 0;
    return (uint64_t)fmax(rest - honoured - beyond, 0);
}

void wait_ledger_clear(struct wait_ledger *ledger)
{
    uint32_t site = ledger->is_blocked ? last_wait(ledger)->site : 0;
    ledger->waits.count = 0;
    if (ledger->is_blocked)
        VEC_PUSH(&ledger->waits, {ledger->look_t, .site = site});
}
