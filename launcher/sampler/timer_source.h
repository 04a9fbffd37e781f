/* Feeds a collector from the shim's timer sampler (preload/timer.c). Its records are untrusted. */
#pragma once

#include "common/wire/value.h"
#include "launcher/sampler/collector.h"

/* Returns false if the record is of some other type. */
bool timer_source_deliver(struct collector *collector, const char *type, const wire_value *body);

/* Reads a message that has a sample's keys. Returns false, and counts it as lost, if it is malformed. */
bool timer_source_read(struct collector *collector, const wire_value *body, struct raw_sample *sample,
                       struct snapshot *user);
