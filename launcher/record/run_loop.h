/* The run loop: waits for the command, reaps orphans, and keeps the time limit. */
#pragma once

#include "launcher/session/session.h"
#include "launcher/supervise/signals.h"

/* Set the first five, and zero the last. */
struct run_loop {
    struct session *session;
    struct signals *signals;
    struct outcome *outcome;
    uint64_t start_t;
    bool recording; /* false once memory has run out */
    bool ended;
};

/* Returns when the command has ended, with its status and wall time in the outcome. */
void run_loop_wait(struct run_loop *loop);

/* Accounts for the processes that are left, without waiting for any. */
void run_loop_collect_rest(struct run_loop *loop);
