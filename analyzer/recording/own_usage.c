/* A process's own usage has two sources. Its shim reports it at exit, which misses the cost of tearing the
 * process down. Its parent's wait gives everything, but with the children that it waited for in turn. */
#include "analyzer/recording/own_usage.h"

#include <string.h>

/* wait's peak is at least the size of whatever spawned the process. Below this, that is taken for its own,
 * as GNU time does; above, it could be mostly the spawner's. */
#define NEGLIGIBLE_FLOOR_BYTES ((uint64_t)4 << 20)

struct family {
    struct usage waited_for; /* the children that a process reaped, as far as they are on record */
    bool has_unknown_child;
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
    return above_floor && peak > children->of[USAGE_MAX_RSS_BYTES] ? peak : UNMEASURED;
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

/* Adds a process to the sums of the parent that must have waited for it. */
static void charge_parent(const struct process *process, const struct process_state *state,
                          struct family *parent)
{
    if (process->survived || (state->reaped && state->reaped_by != process->parent->pid))
        return;
    if (measured(&state->when_reaped)) {
        usage_add(&parent->waited_for, &state->when_reaped);
    } else if (state->exited) {
        usage_add(&parent->waited_for, &state->at_exit);
        usage_add(&parent->waited_for, &state->children);
    } else {
        parent->has_unknown_child = true;
    }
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
    if (!state->has_shim)
        return "it loaded no shim: it is static, setuid or 32-bit, or LD_PRELOAD was cleared or replaced";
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

void own_usage_compute(struct run *run, const struct process_state *states)
{
    struct family *families = xcalloc(run->processes.count, sizeof *families);
    bool sees_every_fork = !unavailable_reason(&run->unavailable, "kernel_tree") && run->lost_records == 0;
    /* Children come after their parents, so going backwards reaches them first. */
    for (size_t i = run->processes.count; i-- > 0;) {
        struct process *process = run->processes.items[i];
        const struct process_state *state = &states[i];
        bool knows_children =
            !families[i].has_unknown_child && (state->has_shim || (sees_every_fork && !state->exec_unseen));
        const struct usage *children = measured(&state->children) ? &state->children
                                       : knows_children           ? &families[i].waited_for
                                                                  : NULL;
        process->usage = own_usage(state, children);
        if (process->parent)
            charge_parent(process, state, &families[process->parent->index]);
        explain_gaps(run, process, state);
    }
    free(families);
}
