/* Makes the launcher invisible to signals: the command gets each one once, whether it was sent to the
 * launcher or to their process group, and the launcher stops and dies as the command does. */
#pragma once

#include "launcher/host/process_tree.h"

struct signals {
    uint64_t callers_mask;
    bool caller_ignored_sigchld;
    int fd; /* readable while a signal is pending; -1 if none could be had */
    pid_t witness, waker;
    uint64_t seen_by_witness, taken;
};

/* Blocks every signal. */
void signals_take_over(struct signals *signals);

/* Unblocks them again, for a process that goes on. It then gets those that were asking it to end. */
void signals_give_back(struct signals *signals);

/* In a child: puts back the state that the launcher's caller gave it. */
void signals_restore(const struct signals *signals);

/* The witness is an idle process in the same group: a signal that it got too was sent to the group. */
void signals_start_witness(struct signals *signals);
void signals_stop_witness(struct signals *signals);

/* Takes the pending signals, and passes on those that the command has not had. It is 0 once it has ended. */
void signals_relay(struct signals *signals, pid_t command);

/* Stops as the command did, so that the caller's job control works. Returns when either is continued,
 * or at `deadline_t`. */
void signals_stop_like(struct signals *signals, pid_t command, int number, uint64_t deadline_t);

/* Dies of the signal, leaving no core file. */
_Noreturn void signals_die_of(int number);
