/* The run loop: waits for the command, reaps orphans, and keeps the time limit. */
#pragma once

#include "launcher/session/session.h"
#include "launcher/supervise/signals.h"

struct follower {
    struct session *session;
    struct signals *signals;
    struct outcome *outcome;
    uint64_t start_t;
    bool recording; /* false once memory has run out */
    bool ended;
};

void follower_init(struct follower *follower, struct session *session, struct signals *signals,
                   struct outcome *outcome);

/* Returns when the command has ended, with its status and wall time in the outcome. */
void follower_wait(struct follower *follower);

/* Accounts for the processes that are left, without waiting for any. */
void follower_collect_rest(struct follower *follower);
