/* Records a scope as one run: counters, samples, or both. No shim takes part, so there are no GC figures. */
#pragma once

#include "launcher/background/descendants.h"
#include "launcher/background/watch.h"
#include "launcher/record/output.h"
#include "launcher/sampler/perf_source.h"

/* All of it is borrowed, for as long as the recorder lives. */
struct recorder_plan {
    const struct run_options *options; /* for the run record */
    char *const *command;              /* or NULL: the run is then named after the scope */
    const struct scope *scope;
    const event_list *counted, *sampled; /* either may be empty */
    struct perf_settings sampling;       /* the rate and the stacks; the recorder fills in the rest */
    const struct run_output *output;
    const struct descendants *descendants; /* if the scope is a server, whose processes may come and go */
    const char *refusal;                   /* why its events are not counted or sampled, or NULL */
};

struct recorder;

/* Measuring has begun when it returns. An event that cannot be counted is recorded with its reason, but one
 * that cannot be sampled is an error, and gives NULL. */
struct recorder *recorder_start(const struct recorder_plan *plan, struct error *err);

/* Records until the watch ends, and closes the run. Fails if the file could not be written in full. */
MUST_CHECK bool recorder_run(struct recorder *recorder, struct watch *watch, struct error *err);

uint64_t recorder_sample_count(const struct recorder *recorder);

/* Embeds what reports need, if there are samples. */
MUST_CHECK bool recorder_seal(const struct recorder *recorder, struct error *err);

void recorder_free(struct recorder *recorder);
