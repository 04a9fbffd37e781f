/* A process's own usage has two sources. Its shim reports it at exit, which misses the cost of tearing the
 * process down. Its parent's wait gives everything, but with the children that it waited for in turn. */
#include "analyzer/recording/accounts.h"

#include "analyzer/recording/fields.h"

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

static uint64_t own_peak(const struct history *history, const struct usage *children)
{
    uint64_t peak = history->when_reaped.of[USAGE_MAX_RSS_BYTES];
    if (history->at_exit.of[USAGE_MAX_RSS_BYTES] != UNMEASURED || peak == UNMEASURED || !children)
        return history->at_exit.of[USAGE_MAX_RSS_BYTES];
    /* The kernel's counts of resident pages are approximate, so equal peaks can differ a little. */
    bool above_floor = peak <= NEGLIGIBLE_FLOOR_BYTES || peak - peak / 16 > history->rss_floor_bytes;
    return above_floor && peak > children->of[USAGE_MAX_RSS_BYTES] ? peak : UNMEASURED;
}

/* `children` is NULL if unknown. */
static struct usage own_usage(const struct history *history, const struct usage *children)
{
    struct usage own = history->at_exit;
    for (int field = 0; children && field < USAGE_FIELDS; field++) {
        uint64_t whole = history->when_reaped.of[field];
        if (whole != UNMEASURED && children->of[field] != UNMEASURED)
            own.of[field] = whole > children->of[field] ? whole - children->of[field] : 0;
    }
    own.of[USAGE_MAX_RSS_BYTES] = own_peak(history, children);
    return own;
}

/* Adds a process to the account of the parent that must have waited for it. */
static void charge_parent(const struct process *process, const struct history *history, struct family *parent)
{
    if (process->survived || (history->reaped && history->reaped_by != process->parent->pid))
        return;
    if (measured(&history->when_reaped)) {
        usage_add(&parent->waited_for, &history->when_reaped);
    } else if (history->exited) {
        usage_add(&parent->waited_for, &history->at_exit);
        usage_add(&parent->waited_for, &history->children);
    } else {
        parent->has_unknown_child = true;
    }
}

static const char *why_unreported(const struct run *run, const struct process *process,
                                  const struct history *history)
{
    if (process->survived)
        return "it was still running when the command ended";
    if (!run->complete && process->end_t == UNMEASURED)
        return "the recording was cut short while it ran";
    if (unavailable_reason(run->unavailable, "shim"))
        return "the shim was not in use";
    if (!history->has_shim)
        return "it loaded no shim: it is static, setuid or 32-bit, or LD_PRELOAD was cleared or replaced";
    return process->exit.signal > 0 ? "a signal ended it before it could report"
                                    : "it ended without reporting";
}

static void explain_gaps(const struct run *run, struct process *process, const struct history *history)
{
    const char *reason = why_unreported(run, process, history);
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
        {"runtime", process->runtime},
        {"ppid", process->ppid},
        {"end_ns", process->end_t != UNMEASURED},
        {"exit", process->exit.code >= 0 || process->exit.signal > 0},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (!facts[i].known)
            unavailable_note(&process->unavailable, facts[i].key, reason);
    const char *mode = json_string_value(json_object_get(run->options, "gc"));
    if (!process->gc)
        unavailable_note(&process->unavailable, "gc",
                         !process->selected                 ? "it was not selected"
                         : mode && strcmp(mode, "off") == 0 ? "--gc=off was given"
                         : history->exited                  ? "its runtime gave no GC figures"
                                                            : reason);
}

void accounts_settle_processes(struct run *run, const struct timeline *timeline)
{
    struct family *families = xcalloc(run->processes.count, sizeof *families);
    bool sees_every_fork = !unavailable_reason(run->unavailable, "kernel_tree") && run->lost_records == 0;
    /* Children come after their parents, so going backwards settles them first. */
    for (size_t i = run->processes.count; i-- > 0;) {
        struct process *process = run->processes.items[i];
        const struct history *history = &timeline->histories.items[i];
        bool knows_children = !families[i].has_unknown_child &&
                              (history->has_shim || (sees_every_fork && !history->exec_unseen));
        const struct usage *children = measured(&history->children) ? &history->children
                                       : knows_children             ? &families[i].waited_for
                                                                    : NULL;
        process->usage = own_usage(history, children);
        if (process->parent)
            charge_parent(process, history, &families[process->parent->index]);
        explain_gaps(run, process, history);
    }
    free(families);
}
