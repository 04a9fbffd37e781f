/* Reads where a blocked thread is and what it waits for, and numbers each distinct answer as a site. */
#pragma once

#include "launcher/sampler/collector.h"
#include "launcher/sampler/wait_reasons.h"

struct wait_site {
    uint32_t class, flags;        /* enum wait_class and enum sample_flag */
    struct stored_frame frames[]; /* outermost first; the last names what is waited for */
};

struct wait_sites;

/* Borrows both. The collector keeps the processes' mappings. */
NEVER_NULL struct wait_sites *wait_sites_new(struct collector *collector, const struct watched_tasks *tasks,
                                             size_t stack_bytes, bool native_only);
void wait_sites_free(struct wait_sites *sites);

/* Copies what the thread would overwrite if it woke. False, with errno set, if its memory cannot be read. */
bool wait_sites_read(struct wait_sites *sites, struct watched_thread *thread, const struct blocked_call *call,
                     uint64_t t);

/* What that thread waits for. */
struct wait_reason wait_sites_reason(struct wait_sites *sites);

/* The same if what was read is a parked goroutine's stack. */
struct wait_reason wait_sites_goroutine_reason(struct wait_sites *sites);

/* The site of what was read. If the thread has run meanwhile, that is not to be trusted. */
uint32_t wait_sites_number(struct wait_sites *sites, const struct wait_reason *reason, bool has_run);

/* The site of a thread that may not be read. */
uint32_t wait_sites_unreadable(struct wait_sites *sites);

const struct wait_site *wait_sites_at(const struct wait_sites *sites, uint32_t number, size_t *frame_count);
