/* Turns looks at one thread into the length of each wait that they found.
 *
 * The time between two looks that find the same wait is certainly that wait's. The scheduler's account gives
 * the thread's whole blocked time, and so what is left: the two ends of each wait that was found, and the
 * waits that were missed. A wait of any length stands for one interval of that on average, since a short one
 * is found in proportion to its length. So the rest is shared out by those intervals. */
#pragma once

#include "common/base/vec.h"
#include "launcher/host/thread_times.h"

struct found_wait {
    uint64_t t;        /* of the first look that found it */
    uint64_t ns;       /* what is certain; after settling, its whole weight */
    uint32_t claim_ns; /* on the rest */
    uint32_t site;     /* the caller's own */
};

typedef VEC(struct found_wait) found_wait_list;

struct wait_ledger {
    found_wait_list waits;
    uint64_t born_t, look_t;
    struct thread_times times; /* at the last look */
    bool is_blocked;           /* in the last of `waits`, at the last look */
    uint64_t tail_ns;          /* half the interval in which that one ended */
    int64_t counted_ns;        /* the blocked time up to the last exact reading */
    int64_t rest_ns;
};

/* For a thread that began between `since_t` and `t`. */
struct wait_ledger wait_ledger_new(uint64_t since_t, uint64_t t, struct thread_times times);

/* One of these for each look. `usual_ns` is the interval that was meant. `times` is NULL if the thread woke
 * before they could be read. */
void wait_ledger_running(struct wait_ledger *ledger, uint64_t t, struct thread_times times);
void wait_ledger_same_wait(struct wait_ledger *ledger, uint64_t t);
void wait_ledger_new_wait(struct wait_ledger *ledger, uint64_t t, const struct thread_times *times,
                          uint64_t usual_ns, uint32_t site);

/* The wait that was just found stands also for this many like it, which the look came too late for. */
void wait_ledger_add_missed(struct wait_ledger *ledger, double count);

/* The thread ended at `t` with these times; or, if they are NULL, at some time since the last look. */
void wait_ledger_end(struct wait_ledger *ledger, uint64_t t, const struct thread_times *times,
                     uint64_t usual_ns);

/* Gives the waits their weights, and returns the blocked time that none of them can stand for. */
uint64_t wait_ledger_settle(struct wait_ledger *ledger);

/* After settling: forgets the waits, but goes on with the one that the thread is in. */
void wait_ledger_clear(struct wait_ledger *ledger);
