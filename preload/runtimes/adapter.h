/* The contract between the shim and an adapter: a library that is loaded into one runtime alone.
 * An adapter defines `assay_adapter`, and tells the shim what it finds through `struct adapter_host`. */
#pragma once

#include "common/wire/gc.h"

enum { FACTS_MAX = 64 };

/* The reason for a figure that an adapter cannot publish as it goes. */
#define READ_AT_EXIT "the runtime gives it only at an orderly exit"

/* Named values, in order. Keys and texts are borrowed; those beyond FACTS_MAX are dropped. */
struct facts {
    struct fact {
        const char *key;
        enum { FACT_TEXT, FACT_COUNT, FACT_REAL, FACT_FLAG } kind;
        union {
            const char *text;
            uint64_t count;
            double real;
            bool flag;
        };
    } items[FACTS_MAX];
    size_t count;
};

static inline void facts_add(struct facts *facts, struct fact fact)
{
    if (facts->count < FACTS_MAX)
        facts->items[facts->count++] = fact;
}

/* Adds nothing for a text that is NULL or empty. */
static inline void facts_text(struct facts *facts, const char *key, const char *text)
{
    if (text && *text)
        facts_add(facts, (struct fact){key, FACT_TEXT, .text = text});
}

static inline void facts_count(struct facts *facts, const char *key, uint64_t count)
{
    facts_add(facts, (struct fact){key, FACT_COUNT, .count = count});
}

static inline void facts_flag(struct facts *facts, const char *key, bool flag)
{
    facts_add(facts, (struct fact){key, FACT_FLAG, .flag = flag});
}

struct runtime_report {
    const char *version;
    const char *version_missing; /* why `version` is NULL */
    struct facts settings;
};

struct gc_report {
    const char *missing; /* if set, nothing could be read */
    struct gc_figures figures;
    struct facts native; /* as the runtime has them, so a forked child's include its parent's past */
};

/* The functions may be called from any thread. */
struct adapter_host {
    bool gc, deep;  /* --gc is not off; it is deep */
    bool profiling; /* the runtime should name its JIT code and keep frame pointers */
    char *const *argv;

    /* Says that the runtime is in use; a process that never does counts as native.
     * A later report adds to an earlier one. */
    void (*send_runtime)(const struct runtime_report *report);

    /* Keeps the figures so far where the launcher finds them if a signal ends the process. It only copies
     * numbers, so call it after every collection. Native facts must be counts, and the same keys each time.
     */
    void (*publish)(const struct gc_report *report);

    /* Calls the adapter's `finish` and sends its report, when the process is about to die by a signal. */
    void (*finish_early)(void);

    /* Calls `body` on a stack of the shim's, with signals blocked. False if it could not. */
    bool (*run_aside)(void (*body)(void *), void *context);

    /* Calls `body`, and returns false if it faulted, aborted or hung. One thread at a time. */
    bool (*run_guarded)(void (*body)(void *), void *context);

    /* Tells the sampler where JIT symbols will appear, and whether to delete the file afterwards. */
    void (*send_jit_file)(const char *path, const char *format, bool remove);
};

struct adapter {
    /* Before `main`, so the runtime is not yet initialised. The host lasts. */
    void (*start)(const struct adapter_host *host);

    /* In a forked child, on the shim's stack. NULL for a runtime that cannot go on there: its children report
     * nothing. */
    void (*forked)(void);

    /* At `exit` or `_exit`, on whichever thread called it, perhaps in a signal handler. Fills a zeroed
     * report. It runs guarded on the shim's stack, so it must run none of the runtime's own
     * language. */
    void (*finish)(struct gc_report *report);
};

__attribute__((visibility("default"))) extern const struct adapter assay_adapter;
