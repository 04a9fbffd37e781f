/* A process's own usage has two sources. Its shim reports it at exit, which misses the cost of tearing the
 * process down. Its parent's wait gives everything, but with the children that it waited for in turn. */
#include "analyzer/recording/own_usage.h"

#include <string.h>

/* wait's peak is at least the size of whatever spawned the process. Below this, that is taken for its own,
 * as GNU time does; above, it could be mostly the spawner's. */
#define NEGLIGIBLE_FLOOR_BYTES ((uint64_t)4 << 20)

/* How far up the tree the reason for a missing shim is sought. */
enum { MOST_GENERATIONS = 64 };

struct family {
    struct usage waited_for; /* the children that a process reaped, as far as they are on record */
    bool has_unknown_child;
    bool has_lost_orphan; /* some descendant outlived its parent, and who waited for it is not on record */
};

static bool measured(const struct usage *usage)
{
    return usage->of[USAGE_USER_NS] != UNMEASURED;
}

static uint64_t own_peak(const struct process_state *state, const struct usage *children)
{
    uint64_t peak = state->when_reaped.of[USAGE_MAX_RSS_BYTES];
    if (state->at_exit.of[USAGE_MAX_RSS_BYTES] != UNMEASURED || peak == UNMEASURED || !children)
        return state->at_exit.of[USAGE_MAX_RSS_BYTES];
    /* The kernel's counts of resident pages are approximate, so equal peaks can differ a little. */
    bool above_floor = peak <= NEGLIGIBLE_FLOOR_BYTES || peak - peak / 16 > state->rss_floor_bytes;
    return above_floor && peak - peak / 16 >= children->of[USAGE_MAX_RSS_BYTES] ? peak : UNMEASURED;
}

/* `children` is NULL if unknown. */
static struct usage own_usage(const struct process_state *state, const struct usage *children)
{
    struct usage own = state->at_exit;
    for (int field = 0; children && field < USAGE_FIELDS; field++) {
        uint64_t whole = state->when_reaped.of[field];
        if (whole != UNMEASURED && children->of[field] != UNMEASURED)
            own.of[field] = whole > children->of[field] ? whole - children->of[field] : 0;
    }
    own.of[USAGE_MAX_RSS_BYTES] = own_peak(state, children);
    return own;
}

/* Adds a process to the sums of the one that waited for it: its parent, unless a subreaper took it over. */
static void charge_waiter(const struct run *run, const struct process *process,
                          const struct process_state *state, struct family *families)
{
    const struct process *parent = process->parent;
    bool outlived_parent =
        parent && !process->survived && process->end_t != UNMEASURED && process->end_t > parent->end_t;
    if (parent)
        families[parent->index].has_lost_orphan |=
            families[process->index].has_lost_orphan || (outlived_parent && !state->reaped);
    const struct process *waiter = state->reaped     ? run_process_at(run, state->reaped_by, process->end_t)
                                   : outlived_parent ? NULL
                                                     : parent;
    if (!waiter || process->survived)
        return;
    struct family *family = &families[waiter->index];
    if (measured(&state->when_reaped)) {
        usage_add(&family->waited_for, &state->when_reaped);
    } else if (state->exited) {
        usage_add(&family->waited_for, &state->at_exit);
        usage_add(&family->waited_for, &state->children);
    } else {
        family->has_unknown_child = true;
    }
}

/* What the children that a process waited for used, or NULL. A child that is missed here would have its
 * figures taken for the process's own, so any doubt leaves them unknown. */
static const struct usage *children_usage(const struct run *run, bool lost_records,
                                          const struct process_state *state, const struct family *family)
{
    if (measured(&state->children))
        return &state->children;
    /* The kernel's records come later than the shim's, so a cut takes them first. */
    bool kernel_saw_forks = run->complete && !unavailable_reason(&run->unavailable, "kernel_tree") &&
                            !state->exec_unseen && !state->detached;
    if (lost_records || !(state->has_shim || kernel_saw_forks) || family->has_unknown_child ||
        family->has_lost_orphan)
        return NULL;
    /* A process that ignores SIGCHLD is not charged for its children, and only that makes it the smaller. */
    return usage_cpu_ns(&family->waited_for) <= usage_cpu_ns(&state->when_reaped) ? &family->waited_for
                                                                                  : NULL;
}

static const char *why_unreported(const struct run *run, const struct process *process,
                                  const struct process_state *state)
{
    if (process->survived)
        return "it was still running when the command ended";
    if (!run->complete && process->end_t == UNMEASURED)
        return "the recording was cut short while it ran";
    if (unavailable_reason(&run->unavailable, "shim"))
        return "the shim was not in use";
    /* A shim that falls silent, or takes itself out of LD_PRELOAD, does so for all that follow. */
    int generations = state->has_shim ? 1 : MOST_GENERATIONS;
    for (const struct process *at = process; at && generations-- > 0; at = at->parent)
        if (unavailable_reason(&at->unavailable, "shim"))
            return unavailable_reason(&at->unavailable, "shim");
    if (!state->has_shim)
        return "it loaded no shim: it is static, setuid or 32-bit, or LD_PRELOAD was cleared or replaced; "
               "or its namespaces hid assay from it";
    return process->exit.signal > 0 ? "a signal ended it before it could report"
                                    : "it ended without reporting";
}

static void explain_gaps(const struct run *run, struct process *process, const struct process_state *state)
{
    const char *reason = why_unreported(run, process, state);
    for (int field = 0; field < USAGE_FIELDS; field++)
        if (process->usage.of[field] == UNMEASURED)
            unavailable_note(&process->unavailable, usage_key(field), reason);
    const struct {
        const char *key;
        bool known;
    } facts[] = {
        {"exe", process->exe},
        {"argv", process->argv.count},
        {"libc", process->libc},
        {"runtime", process->runtime.name},
        {"ppid", process->ppid},
        {"end_ns", process->end_t != UNMEASURED},
        {"exit", process->exit.code >= 0 || process->exit.signal > 0},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (!facts[i].known)
            unavailable_note(&process->unavailable, facts[i].key, reason);
    const char *mode = property_text(&run->options, "gc");
    if (!process->gc)
        unavailable_note(&process->unavailable, "gc",
                         !process->selected                 ? "it was not selected"
                         : mode && strcmp(mode, "off") == 0 ? "--gc=off was given"
                         : state->exited                    ? "its runtime gave no GC figures"
                                                            : reason);
}

void own_usage_compute(struct run *run, const struct process_state *states, bool damaged)
{
    bool lost_records = damaged || run->lost_records;
    struct family *families = xcalloc(run->processes.count, sizeof *families);
    /* Children come after their parents, so going backwards reaches them first. */
    for (size_t i = run->processes.count; i-- > 0;) {
        struct process *process = run->processes.items[i];
        const struct process_state *state = &states[i];
        process->usage = own_usage(state, children_usage(run, lost_records, state, &families[i]));
        charge_waiter(run, process, state, families);
        explain_gaps(run, process, state);
    }
    free(families);
}
