/* The run's totals: the launcher's for the whole tree, or sums over the selected processes. */
#include "analyzer/recording/totals.h"

#include "common/base/selection.h"
#include "common/base/text.h"

#include <signal.h>
#include <sys/param.h>

void totals_select(struct run *run)
{
    struct selection selection = {0};
    for (int rule = 0; rule < SELECTION_RULES; rule++) {
        const struct property *patterns = property_find(&run->options, selection_keys[rule]);
        for (size_t i = 0; patterns && patterns->kind == PROPERTY_TEXTS && patterns->texts[i]; i++) {
            run->has_selection = true;
            struct error err;
            if (!selection_add(&selection, rule, patterns->texts[i], &err))
                unavailable_note(&run->unavailable, "selection",
                                 string_pool_intern(&run->texts, err.message));
        }
    }
    VEC_EACH (each, &run->processes)
        (*each)->selected =
            selection_includes(&selection, (*each)->exe ? (*each)->exe->path : NULL, &(*each)->argv);
    selection_free(&selection);
}

/* Sums the selected processes. A field that any of them lacks is noted in `gaps`, by that process. */
static struct usage sum_usage(const struct run *run, const struct process *gaps[USAGE_FIELDS])
{
    struct usage sum = usage_unmeasured();
    VEC_EACH (each, &run->processes) {
        if (!(*each)->selected)
            continue;
        usage_add(&sum, &(*each)->usage);
        for (int field = 0; field < USAGE_FIELDS; field++)
            if ((*each)->usage.of[field] == UNMEASURED)
                gaps[field] = *each;
    }
    return sum;
}

static void note_gap(struct run *run, const char *key, const struct process *lacking)
{
    const char *cause = lacking ? unavailable_reason(&lacking->unavailable, key) : NULL;
    char *reason = lacking ? xformat("it is unknown for %s (pid %u): %s", lacking->name, lacking->pid,
                                     cause ? cause : "no shim announced it, so it got no counters")
                           : xstrdup("no process was selected");
    unavailable_note(&run->unavailable, key, string_pool_take(&run->texts, reason));
}

static void total_selected_counter(struct run *run, struct counter *total)
{
    const struct process *lacking = NULL;
    size_t counted = 0;
    bool alike = true;
    VEC_EACH (each, &run->processes) {
        const struct counter *part = counter_find(&(*each)->counters, total->name);
        if (!(*each)->selected)
            continue;
        if (!part || part->value == UNMEASURED) {
            lacking = *each;
            continue;
        }
        if (counted++ == 0) {
            *total = *part;
            continue;
        }
        alike = alike && counters_alike(total, part);
        total->value += part->value;
        total->running_share = MIN(total->running_share, part->running_share);
    }
    /* The launcher's own trial of the event never ran, and says so. */
    property_remove(&run->unavailable, total->name);
    if (counted && !lacking && alike)
        return;
    *total = (struct counter){total->name, UNMEASURED, 1, .scale = 1};
    if (!alike)
        unavailable_note(&run->unavailable, total->name,
                         "the processes' counts are of unlike scope, so they are not added");
    if (lacking && !counted && unavailable_reason(&lacking->unavailable, total->name))
        unavailable_note(&run->unavailable, total->name,
                         unavailable_reason(&lacking->unavailable, total->name));
    note_gap(run, total->name, lacking);
}

static void total_selected(struct run *run)
{
    const struct process *gaps[USAGE_FIELDS] = {0};
    run->usage = sum_usage(run, gaps);
    for (int field = 0; field < USAGE_FIELDS; field++) {
        if (gaps[field] || run->usage.of[field] == UNMEASURED) {
            run->usage.of[field] = UNMEASURED;
            note_gap(run, usage_key(field), gaps[field]);
        }
    }
    VEC_EACH (counter, &run->counters)
        total_selected_counter(run, counter);
}

/* wait's peak is never below the launcher's own size, which the command inherits. A floor well above that
 * was left by an earlier program of the command's, and so belongs to the run. */
static bool is_launchers_peak(uint64_t peak, const struct process_state *command)
{
    enum { LAUNCHER_GROWTH_BYTES = 1 << 20 };
    return peak - peak / 16 <= command->rss_floor_bytes &&
           peak - MIN(peak, LAUNCHER_GROWTH_BYTES) <= command->first_rss_floor_bytes;
}

static void total_whole_tree(struct run *run, const struct process_state *states)
{
    const struct process *gaps[USAGE_FIELDS] = {0};
    struct usage sum = sum_usage(run, gaps);
    uint64_t *peak = &run->usage.of[USAGE_MAX_RSS_BYTES];
    if (run->processes.count && !gaps[USAGE_MAX_RSS_BYTES] && *peak != UNMEASURED &&
        is_launchers_peak(*peak, &states[0]))
        *peak = sum.of[USAGE_MAX_RSS_BYTES];
    /* The kernel charges nobody for the children of a process that ignores SIGCHLD. */
    for (int field = 0; field < USAGE_FIELDS; field++)
        if (sum.of[field] != UNMEASURED && run->usage.of[field] < sum.of[field])
            run->usage.of[field] = sum.of[field];
}

static void drop_counters(counter_list *counters, property_list *unavailable, const char *reason)
{
    VEC_EACH (counter, counters) {
        counter->value = UNMEASURED;
        unavailable_note(unavailable, counter->name, reason);
    }
}

/* The kernel detaches every counter from a process that gains privileges or cannot read its own program,
 * and says nothing. The sign is a gap in its records, which a full ring can leave too, and so can an exec
 * that fails midway: the kernel ends that process by SIGSEGV. */
static void drop_detached_counters(struct run *run, const struct process_state *states)
{
    VEC_EACH (each, &run->processes) {
        struct process *process = *each;
        const struct process_state *state = &states[process->index];
        bool setuid = process->exe && process->exe->setuid;
        bool other_cause = run->lost_records || (process->exit.signal == SIGSEGV && !state->has_shim);
        bool detached = setuid ? state->detached || state->exec_unseen : state->detached && !other_cause;
        if (!process->selected || !detached)
            continue;
        char *reason = setuid ? xformat("the kernel stopped counting at the setuid program %s", process->name)
                              : xformat("the kernel stopped counting at %s, which gains privileges or is not "
                                        "readable",
                                        process->name);
        const char *kept = string_pool_take(&run->texts, reason);
        drop_counters(&process->counters, &process->unavailable, kept);
        drop_counters(&run->counters, &run->unavailable, kept);
    }
}

/* Without privileges the counter would read 0, but rusage has the same figure. */
static void fill_context_switches(counter_list *counters, const struct usage *usage,
                                  property_list *unavailable)
{
    uint64_t voluntary = usage->of[USAGE_VOLUNTARY_SWITCHES];
    uint64_t involuntary = usage->of[USAGE_INVOLUNTARY_SWITCHES];
    VEC_EACH (counter, counters) {
        bool switches = text_equal(counter->name, "context-switches") || text_equal(counter->name, "cs");
        if (switches && counter->value == UNMEASURED && voluntary != UNMEASURED &&
            involuntary != UNMEASURED) {
            counter->value = voluntary + involuntary;
            property_remove(unavailable, counter->name);
        }
    }
}

/* A kernel that keeps no account of a figure gives 0 for it. */
static void drop_unkept_usage(struct run *run, enum usage_field field)
{
    const char *reason = unavailable_reason(&run->unavailable, usage_key(field));
    if (!reason)
        return;
    run->usage.of[field] = UNMEASURED;
    VEC_EACH (process, &run->processes) {
        (*process)->usage.of[field] = UNMEASURED;
        unavailable_note(&(*process)->unavailable, usage_key(field), reason);
    }
}

static void find_tree_peak(struct run *run)
{
    /* A recorder that did not follow the tree says so, and its one process may have had children. */
    if (unavailable_reason(&run->unavailable, "tree_rss_bytes"))
        return;
    size_t selected = 0;
    VEC_EACH (process, &run->processes)
        selected += (*process)->selected;
    uint64_t largest = run->usage.of[USAGE_MAX_RSS_BYTES];
    run->tree_rss_sampled = selected != 1 || largest == UNMEASURED;
    if (!run->tree_rss_sampled ||
        (run->tree_rss_bytes != UNMEASURED && largest != UNMEASURED && largest > run->tree_rss_bytes))
        run->tree_rss_bytes = largest;
    if (run->tree_rss_bytes == UNMEASURED)
        unavailable_note(&run->unavailable, "tree_rss_bytes", "no sample was taken while its processes ran");
}

/* Whether its parent waited for no child at all, as one that ignores SIGCHLD does, and nobody else did. */
static bool was_never_waited_for(const struct process *process, const struct process_state *states)
{
    if (!process->parent || process->survived || states[process->index].reaped)
        return false;
    const struct usage *waited_for = &states[process->parent->index].children;
    return usage_cpu_ns(waited_for) == 0 && waited_for->of[USAGE_MINOR_FAULTS] == 0;
}

/* wait's total lacks the processes that nobody waited for. Their own reports make up for that, and for those
 * that made none, only the counter can. */
static uint64_t tree_cpu_ns(const struct run *run, const struct process_state *states)
{
    uint64_t waited_ns = usage_cpu_ns(&run->usage), reported_ns = 0;
    bool all_reported = true, some_nowhere = false;
    VEC_EACH (process, &run->processes) {
        uint64_t cpu_ns = usage_cpu_ns(&(*process)->usage);
        reported_ns += cpu_ns == UNMEASURED ? 0 : cpu_ns;
        all_reported &= cpu_ns != UNMEASURED;
        some_nowhere |= cpu_ns == UNMEASURED && was_never_waited_for(*process, states);
    }
    if (waited_ns == UNMEASURED)
        return all_reported ? reported_ns : UNMEASURED;
    uint64_t whole_ns = MAX(waited_ns, reported_ns);
    const struct counter *clock = run->cpus.count ? NULL : counter_find(&run->counters, "task-clock");
    if (!all_reported && clock && clock->value != UNMEASURED)
        return MAX(whole_ns, clock->value);
    return some_nowhere ? UNMEASURED : whole_ns;
}

void totals_compute(struct run *run, const struct process_state *states)
{
    run->tree_cpu_ns = tree_cpu_ns(run, states);
    drop_unkept_usage(run, USAGE_READ_BYTES);
    drop_unkept_usage(run, USAGE_WRITE_BYTES);
    if (run->has_selection)
        total_selected(run);
    else
        total_whole_tree(run, states);
    drop_detached_counters(run, states);
    fill_context_switches(&run->counters, &run->usage, &run->unavailable);
    VEC_EACH (process, &run->processes)
        fill_context_switches(&(*process)->counters, &(*process)->usage, &(*process)->unavailable);
    find_tree_peak(run);
}
