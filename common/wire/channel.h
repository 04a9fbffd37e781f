/* The memory that the launcher shares with every shim of a run. docs/architecture.md explains it.
 * The program can scribble on it, so each side checks what it reads. */
#pragma once

#include <linux/perf_event.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Its value is four fields of 16 hex digits: the launcher's pid, its descriptor of the memory, the
 * name of both that and the socket, and a secret by which a shim knows its launcher. */
#define CHANNEL_VARIABLE "ASSAY_CHANNEL"
#define CHANNEL_NAME_PREFIX "assay-"
/* The socket is abstract, and so belongs to one network namespace. Asked by a `socket_file` message, the
 * launcher also listens under the same name in this folder. */
#define CHANNEL_SOCKET_FOLDER "/tmp/"
enum { CHANNEL_FIELD_DIGITS = 16, CHANNEL_FIELDS = 4 };

enum gc_mode { GC_OFF, GC_BASIC, GC_DEEP };

/* Written by the launcher before the command starts. */
struct channel_settings {
    uint64_t secret;
    uint32_t ring_bytes; /* a power of two */
    int32_t launcher_group;
    uint8_t gc_mode;
    bool kernel_tree; /* the kernel reports forks, so the shim need not */
    bool must_ask;    /* before a process goes on, the launcher selects it and arms its counters */
    bool rss_lags;    /* a thread's last 64 faults are not in the resident size until it unmaps something */
    uint32_t profile_hz;
    uint32_t timer_period_ns;       /* 0 unless the shim is to take every process's samples */
    uint32_t interpreter_period_ns; /* 0 unless it is to take those of Python and Ruby, with their frames */
    uint32_t timer_stack_bytes;
    bool interpreter_fast_clock; /* that period is to be kept even if the kernel's tick is longer */
    bool alloc_interpreters;     /* samples of allocations have those frames too */
    uint64_t alloc_period_bytes; /* 0 leaves it to the shim */
    /* For --env-selected: pairs of strings, "NAME=value" and then what it replaces or "", up to a "". */
    uint32_t selected_env_bytes;
    uint32_t region_event_count;
};

enum {
    CHANNEL_SELECTED_ENV_BYTES = 16 << 10,
    CHANNEL_REGIONS = 1024,
    CHANNEL_REGION_NAME_BYTES = 128,
    CHANNEL_REGION_EVENTS = 16,
};

/* Regions are summed here, not in the process, so that a crash loses none. */
struct channel_region {
    _Atomic uint64_t hash; /* of the name; 0 while the entry is free */
    _Atomic uint64_t first_t, count, wall_ns, unmatched, spans_lost;
    char name[CHANNEL_REGION_NAME_BYTES];
    struct {
        _Atomic uint64_t raw, enabled_ns, running_ns, failures;
    } events[CHANNEL_REGION_EVENTS];
};

enum { CHANNEL_GC_SLOTS = 1024, CHANNEL_GC_FIGURES = 5, CHANNEL_GC_FACTS = 18 };

/* A process's GC figures so far, in the order of the `gc_slot` message that it sent. It frees the slot as
 * it reports in full; otherwise the launcher does, once the process is gone. */
struct channel_gc_slot {
    _Atomic int32_t pid; /* 0 while it is free */
    _Atomic uint64_t figures[CHANNEL_GC_FIGURES], facts[CHANNEL_GC_FACTS];
};

struct channel_memory {
    struct channel_settings settings;
    _Atomic uint64_t lost, samples_lost, regions_refused;
    _Atomic uint64_t heap_events_lost, blocks_unfollowed;
    _Atomic uint64_t allocated_bytes, peak_bytes; /* of the whole run so far, from the launcher */
    _Atomic uint32_t regions_used;
    /* Set by a shim that waited in vain, so that no other does until the launcher is back and clears it. */
    _Atomic uint32_t unresponsive;
    /* Bytes ever reserved by shims, and ever consumed by the launcher. */
    _Alignas(64) _Atomic uint64_t head;
    _Alignas(64) _Atomic uint64_t tail;
    char selected_env[CHANNEL_SELECTED_ENV_BYTES];
    struct perf_event_attr region_events[CHANNEL_REGION_EVENTS];
    uint8_t region_leaders[CHANNEL_REGION_EVENTS]; /* for each, the first event of its group */
    struct channel_region regions[CHANNEL_REGIONS];
    struct channel_gc_slot gc_slots[CHANNEL_GC_SLOTS];
    _Alignas(4096) char ring[];
};

/* A message starts at a multiple of CHANNEL_ALIGNMENT with this, and its record may wrap around.
 * `stamp` is written last, and is the message's position plus one: no older message can pass for it. */
struct channel_message {
    _Atomic uint64_t stamp;
    uint32_t size, checksum;
};
enum { CHANNEL_ALIGNMENT = 16 };

static inline uint64_t channel_span(uint64_t record_bytes)
{
    return (sizeof(struct channel_message) + record_bytes + CHANNEL_ALIGNMENT - 1) &
           -(uint64_t)CHANNEL_ALIGNMENT;
}

static inline uint64_t channel_hash(const char *bytes, size_t size)
{
    uint64_t hash = size;
    for (size_t at = 0; at < size;) {
        uint64_t word = (unsigned char)bytes[at];
        size_t step = size - at >= sizeof word ? sizeof word : 1;
        if (step > 1)
            __builtin_memcpy(&word, bytes + at, sizeof word);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
        at += step;
    }
    return hash;
}

/* The launcher's answer to a connection, sent with the memory's descriptor once it has read the ring. */
struct channel_reply {
    uint64_t secret;
    int32_t pid; /* of the caller, as the launcher sees it */
    int32_t selected;
};
