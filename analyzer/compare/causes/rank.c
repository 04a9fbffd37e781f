/* Asks each source of evidence in turn, weighs what the metrics themselves say, and keeps a short list. */
#include "analyzer/compare/causes/search.h"
#include "analyzer/compare/causes/wait_causes.h"
#include "common/base/text.h"
#include "common/wire/simulation.h"

#include <math.h>

enum { MOST_CAUSES = 5 };

/* A program that keeps more CPUs than this busy works in parallel. */
#define PARALLEL_CPUS 1.2
/* The same program under the same conditions can differ by this much for no reason that is worth naming. */
#define LUCK 0.1

double waiting_delta_ns(const struct pairing *pairing, bool threaded)
{
    const struct change *wall = pairing_change(pairing, METRIC_WALL),
                        *cpu = pairing_change(pairing, METRIC_CPU);
    if (!wall || !cpu)
        return NAN;
    double base_ns = wall->base.median - cpu->base.median, delta_ns = wall->delta - cpu->delta;
    if (!threaded && fmin(base_ns, base_ns + delta_ns) > -DEFAULT_MARGIN * wall->base.median)
        return delta_ns;
    delta_ns = fmax(base_ns + delta_ns, 0) - fmax(base_ns, 0);
    return delta_ns * cpu->delta < 0 && fabs(delta_ns) < fabs(cpu->delta) ? 0 : delta_ns;
}

static bool is_beyond(const struct change *change, double fraction)
{
    return change_is_certain(change) && !(fabs(change->ratio - 1) <= fraction);
}

/* Adds the causes of another stream than CPU time, if both sides have it. Returns how many. */
static size_t search_other_stream(struct search *search, const char *kind, const char *event, enum tier tier)
{
    struct sides sides = sides_open(search->pairing, search->symbols, &(struct stream_query){kind, event},
                                    &search->options->owners);
    size_t found = 0;
    if (!sides.missing) {
        struct blame blame = blame_find(&sides, search->matching);
        found = search_stream(search, &blame, tier);
        blame_free(&blame);
    }
    sides_free(&sides);
    return found;
}

/* Wall time that CPU time explains neither as an amount nor, as it would on a busy machine, as a ratio. */
static void search_waiting(struct search *search, const struct change *wall, const struct change *cpu)
{
    double delta_ns = wall->delta - cpu->delta;
    bool in_step = cpu->ratio_high >= wall->ratio_low && cpu->ratio_low <= wall->ratio_high;
    if (delta_ns / wall->delta < 0.5 ||
        (in_step && (change_is_certain(cpu) || search_explained(search) > 0))) {
        search_waits(search, wall, NAN);
        return;
    }
    search->time = wall;
    bool work_changed_too = wall->verdict == cpu->verdict && cpu->delta / wall->delta > NOTABLE_PART;
    /* Time in the queue behind other programs is the machine's doing, and has its own warning. */
    const struct change *overload = pairing_change(search->pairing, METRIC_OVERLOAD);
    if (search_waits(search, wall, delta_ns) || (overload && overload->delta / delta_ns > LEADING_PART))
        return;
    struct buffer text = {0};
    double base_cpus = cpu->base.median / wall->base.median, head_cpus = cpu->head.median / wall->head.median;
    if (fmax(base_cpus, head_cpus) > PARALLEL_CPUS)
        buffer_printf(&text, "It keeps %.1f CPUs busy, against %.1f", head_cpus, base_cpus);
    else
        buffer_printf(&text, "It spends %s %s %s off the CPU: asleep, in I/O, or waiting its turn",
                      human_ns(fabs(delta_ns)).text, more_or_less(delta_ns),
                      search->pairing->self_timed ? "an iteration" : "a run");
    search_add(search, work_changed_too ? TIER_SECONDARY : TIER_TIME, "waiting", METRIC_WALL, &text,
               delta_ns);
}

static void describe_gc_change(struct buffer *text, const struct pairing *pairing, const char *key)
{
    VEC_EACH (row, &pairing->metrics)
        if (text_equal(row->metric->key, key) && change_is_certain(&row->change))
            buffer_printf(text, "%s%s %s → %s", text_ends_with(text->data, ": ") ? "" : ", ",
                          row->metric->label, metric_human(row->metric, row->change.base.median).text,
                          metric_human(row->metric, row->change.head.median).text);
}

/* Returns whether the collector behaves differently although the program allocates as before. */
static bool search_collector(struct search *search)
{
    const struct change *allocated = pairing_change(search->pairing, METRIC_ALLOCATED);
    const struct change *pauses = pairing_change(search->pairing, METRIC_PAUSES);
    bool allocation = is_beyond(allocated, DEFAULT_MARGIN);
    if (!allocation && !is_beyond(pairing_change(search->pairing, METRIC_COLLECTIONS), LUCK))
        return false;
    double delta_ns = change_is_certain(pauses) ? pauses->delta : NAN;
    double part = search->time ? delta_ns / search->time->delta : NAN;
    /* The functions' times hold the pauses already. */
    bool functions_lead = search->cpu && search->findings.count;
    if (functions_lead && !search->same_program && !is_beyond(allocated, LUCK))
        return !allocation;
    struct buffer text = {0};
    if (allocation)
        buffer_printf(&text, "The program allocates %s: ", more_or_less(allocated->delta));
    else
        buffer_puts(&text, "The collector runs differently: ");
    describe_gc_change(&text, search->pairing, METRIC_ALLOCATED);
    describe_gc_change(&text, search->pairing, METRIC_COLLECTIONS);
    describe_gc_change(&text, search->pairing, METRIC_PAUSES);
    enum tier tier = part > LEADING_PART ? TIER_COLLECTOR : TIER_TIME;
    search_add(search, functions_lead && !search->same_program ? TIER_SECONDARY : tier, "gc",
               allocation ? METRIC_ALLOCATED : METRIC_COLLECTIONS, &text, functions_lead ? NAN : delta_ns);
    return !allocation;
}

static bool anything_changed(const struct pairing *pairing, double fraction)
{
    VEC_EACH (row, &pairing->metrics)
        if (row->metric->rank != RANK_DETAIL && is_beyond(&row->change, fraction))
            return true;
    return false;
}

/* For the caller to free; NULL if the profiles of the peak are there, and have no blind spot. */
static char *why_memory_is_unseen(const struct search *search)
{
    struct stream_query peak = {stream_kinds[STREAM_PEAK].name};
    VEC_EACH (run, &search->pairing->head->profiled) {
        const struct stored_stream *stream = run_stream(*run, &peak);
        const char *reason = property_text(&(*run)->unavailable, "profile_alloc");
        if (reason || !stream)
            return xstrdup(reason ? reason : "allocations were not profiled; record with --profile-alloc");
        if (stream->end_notes.count)
            return xstrdup(stream->end_notes.items[0]);
    }
    return NULL;
}

/* Where memory changed by a larger ratio than time did, its causes come before their peers. */
static void search_memory(struct search *search)
{
    const struct change *memory = pairing_change(search->pairing, METRIC_MEMORY), *time = search->time;
    bool leads = is_beyond(memory, LUCK) && (!time || fabs(log(memory->ratio)) > fabs(log(time->ratio)));
    size_t first = search->findings.count;
    enum tier tier = leads ? TIER_EDIT : first ? TIER_SECONDARY : TIER_TIME;
    if (!is_beyond(memory, DEFAULT_MARGIN) ||
        !search_other_stream(search, stream_kinds[STREAM_PEAK].name, NULL, tier))
        search_other_stream(search, stream_kinds[STREAM_ALLOC].name, NULL, tier);
    if (is_beyond(memory, LUCK) && search->findings.count == first)
        search->pairing->why.memory_missing = why_memory_is_unseen(search);
    for (size_t i = first; leads && i < search->findings.count; i++)
        search->findings.items[i].weight *= 2;
}

static void search_everywhere(struct search *search)
{
    const struct pairing *pairing = search->pairing;
    const struct change *wall = pairing_change(pairing, METRIC_WALL),
                        *cpu = pairing_change(pairing, METRIC_CPU);
    bool is_control = search->same_program && !search->setting_changed;
    if (search->cpu && (!is_control || is_beyond(cpu, LUCK)))
        search_stream(search, search->cpu, TIER_EDIT);
    if (change_is_certain(pairing_change(pairing, METRIC_SIMULATED)))
        search_other_stream(search, NULL, SIMULATED_EVENT, TIER_EDIT);
    if (is_beyond(wall, is_control ? LUCK : 0) && cpu)
        search_waiting(search, wall, cpu);
    else if (wall && cpu && wall->verdict == VERDICT_INCONCLUSIVE && fabs(wall->ratio - 1) > LUCK)
        /* A profile can be plain where the timed runs are too few, or too noisy, for a verdict. */
        search_waits(search, wall, isnan(wall->delta_low) ? wall->delta - cpu->delta : NAN);
    bool jobs_lead = search_jobs(search);
    if (!search->jobs_explain_all)
        search_memory(search);
    if (!is_control || is_beyond(search->time, LUCK)) {
        bool retuned = search_collector(search);
        if (anything_changed(pairing, 0))
            search_conditions(search, (search->same_program && !jobs_lead) || retuned);
    }
    if (change_is_certain(pairing_change(pairing, METRIC_CODE)))
        search_sizes(search, pairing_change(pairing, METRIC_CODE));
    search_sections(search);
}

void search_run(struct search *search)
{
    struct pairing *pairing = search->pairing;
    const struct change *wall = pairing_change(pairing, METRIC_WALL),
                        *cpu = pairing_change(pairing, METRIC_CPU);
    /* On a busy machine wall time grows by more than the work does. */
    bool by_cpu = change_is_certain(cpu) && (!change_is_certain(wall) || wall->verdict == cpu->verdict);
    search->time = by_cpu ? cpu : change_is_certain(wall) ? wall : NULL;
    search->same_program = search->matching->same_code;
    search_weigh_conditions(search);
    if (search->cpu)
        search->same_program = blame_shows_same_code(search->cpu, search->same_program);
    if (search->options->kind || search->options->event)
        search_other_stream(search, search->options->kind, search->options->event, TIER_EDIT);
    else
        search_everywhere(search);
    struct why *why = &pairing->why;
    /* An overloaded machine explains what the program's own changes do not, and so follows them. */
    VEC_EACH (cause, &why->causes)
        VEC_PUSH(&search->findings, {search->time ? TIER_SECONDARY : TIER_TIME, 0, *cause});
    why->causes.count = 0;
    search_keep_best(search, 0, MOST_CAUSES);
    const struct change *whole = search->time ? search->time : cpu;
    why->unexplained_ns = whole ? whole->delta : NAN;
    VEC_EACH (finding, &search->findings) {
        VEC_PUSH(&why->causes, finding->cause);
        if (whole && !isnan(finding->cause.delta_ns) && !text_equal(finding->cause.kind, "overload")) {
            why->explained_metric = whole == cpu ? METRIC_CPU : METRIC_WALL;
            why->unexplained_ns -= finding->cause.delta_ns;
        }
    }
    VEC_FREE(&search->findings);
}
