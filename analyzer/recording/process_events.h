/* The records that are about one process, decoded. */
#pragma once

#include "analyzer/recording/model.h"

/* Events of the same time are applied in this order. */
enum event_type {
    EVENT_START,
    EVENT_FORK,
    EVENT_SPAWN,
    EVENT_EXEC,
    EVENT_MAP,
    EVENT_IMAGE,
    EVENT_LIBRARIES,
    EVENT_RUNTIME,
    EVENT_ARGUMENTS,
    EVENT_GC,
    EVENT_COUNTERS,
    EVENT_UNAVAILABLE,
    EVENT_EXIT,
    EVENT_GONE,
    EVENT_REAPED,
    EVENT_SURVIVOR,
};

/* Of `spawn`, `image`, `libraries` and `arguments`. */
struct program_details {
    string_list argv;
    const char *libc; /* or NULL */
    uint64_t rss_floor_bytes;
    uint64_t exe;         /* an object's id, or UNMEASURED */
    size_t library_count; /* and likewise their ids */
    uint64_t libraries[];
};

/* Of `exit`, `reaped` and `survivor`. */
struct exit_details {
    struct exit_status status;
    struct usage usage, children;
    string_list argv;
};

/* Of `counters` and `unavailable`. */
struct counter_details {
    counter_list counters;
    property_list unavailable;
};

/* A build has a dozen for each of a hundred thousand processes, so it is small. It owns its details. */
struct process_event {
    uint64_t t;
    uint32_t pid;
    uint32_t ppid;  /* or who reaped it; 0 if the record names none */
    uint32_t order; /* in the recording */
    enum event_type type;
    union {
        uint64_t object;  /* of `map` */
        const char *name; /* of `exec`, or NULL */
        struct program_details *program;
        struct exit_details *exit;
        struct counter_details *counts;
        struct runtime *runtime;
        struct gc *gc;
    };
};
typedef VEC(struct process_event) process_event_list;
