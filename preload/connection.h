/* How a shim reaches its launcher. The descriptors that this takes are closed at once. */
#pragma once

#include "preload/shim.h"

/* Maps the run's memory if it has not, and fills in `shim`. False if there is no launcher to be reached. */
bool connection_open(void);

/* Brings `shim` up to date in the child of a fork. */
void connection_forked(void);

/* The launcher's pid for the calling process, even in a vfork child; 0 if that cannot be learnt. */
int connection_caller(void);

/* True inside a pid namespace of the program's making, where its pids mean nothing to the launcher. */
bool connection_is_foreign(void);

/* Waits until the launcher has read all that was sent, and returns whether the caller is selected. */
bool connection_ask(void);

/* Before the process or a child enters another network namespace, from where the usual socket is out of
 * reach. */
void connection_leaving_network(void);

/* Wakes the launcher, without waiting for it. */
void connection_wake(void);

/* True once the launcher cannot be reached, as when the process has outlived the run. */
bool connection_is_lost(void);
