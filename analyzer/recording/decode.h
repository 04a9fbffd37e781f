/* Decodes the records of a run into typed structs, each once, as a scan meets them. */
#pragma once

#include "analyzer/recording/process_events.h"
#include "analyzer/recording/settled.h"

/* The run so far, and what must wait until all of its records have been seen. */
struct run_records {
    struct run *run;
    struct run_outline outline;
    VEC(struct numbered_object {
        uint64_t id;
        struct object object;
    })
    objects;
    process_event_list events;
    VEC(struct settled_record) settled;
    struct int_map region_places; /* from the address of a region's name to its place, from 1 */
};

/* Decodes the record that the scan has in hand, which opens the run or is in it. `records` starts zeroed,
 * but for an empty `run`. */
void decode_record(struct run_records *records, const struct record_scan *scan);
