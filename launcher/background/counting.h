/* Counters on every target of a scope, read as a sum or CPU by CPU. */
#pragma once

#include "launcher/background/scope.h"

enum { EVERY_CPU = -1 };

struct counting;

/* Never fails: an event that cannot be counted reads as a reason. It borrows `events`. */
NEVER_NULL struct counting *counting_open(const struct scope *scope, const event_list *events);
void counting_close(struct counting *counting);

/* Reads every counter. What follows gives the counts between the last two calls, or from the opening. */
void counting_update(struct counting *counting);

/* Its reason lives as long as the counting. */
struct reading counting_reading(const struct counting *counting, size_t event, int cpu);

/* False if the event's PMU does not serve the CPU: it is another kind of core's, or another CPU stands for
 * its package. */
bool counting_covers(const struct counting *counting, size_t event, int cpu);
