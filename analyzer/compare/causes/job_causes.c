/* The jobs of a build or a pipeline as causes. They need no profile, but say less than one does. */
#include "analyzer/compare/causes/search.h"
#include "common/base/text.h"

#include <math.h>

enum { MOST_JOB_CAUSES = 3 };

static const char too_few_runs[] = " (too few runs to rule out chance)";

static void describe_job(struct buffer *text, const struct job_change *job)
{
    const char *take = job->is_group ? "take" : "takes", *of = job->by_cpu ? " CPU time" : "";
    struct human amount = human_ns(fabs(job->delta_ns));
    if (job->presence == PRESENT_ADDED)
        buffer_printf(text, "%s %s new, and %s %s", job->name, job->is_group ? "are" : "is", take,
                      amount.text);
    else if (job->presence == PRESENT_REMOVED)
        buffer_printf(text, "%s %s gone, which saves %s", job->name, job->is_group ? "are" : "is",
                      amount.text);
    else
        buffer_printf(text, "%s %s %s %s%s", job->name, take, amount.text, more_or_less(job->delta_ns), of);
    if (job->base_name)
        buffer_printf(text, " than %s did", job->base_name);
    if (!job->is_group)
        buffer_printf(text, ", %s the critical path", job->path_delta_ns ? "on" : "off");
    if (job->options)
        buffer_printf(text, "; %s", job->options);
    if (job->presence == PRESENT_IN_BOTH && isnan(job->noise_ns))
        buffer_puts(text, too_few_runs);
}

static void add_overlap(struct search *search, enum tier tier, double delta_ns)
{
    const struct job_changes *changes = &search->pairing->jobs;
    const struct job_overlap *pair = changes->overlaps.count ? changes->overlaps.items : NULL;
    bool less = changes->overlap_delta_ns > 0;
    struct buffer text = {0};
    if (pair)
        buffer_printf(&text, "%s %s overlaps %s", pair->second, less ? "no longer" : "now", pair->first);
    else
        buffer_printf(&text, "The jobs overlap %s", less ? "less" : "more");
    buffer_printf(&text, ": %.1f jobs run at a time, against %.1f%s", changes->head_running,
                  changes->base_running, search->time ? "" : too_few_runs);
    search_add(search, tier, "overlap", pair ? pair->second : METRIC_WALL, &text, delta_ns);
}

/* That the whole waited more, or kept fewer CPUs busy, goes without saying once the jobs are named. */
static void drop_vague_finding(struct search *search)
{
    size_t kept = 0;
    VEC_EACH (finding, &search->findings) {
        if (text_equal(finding->cause.kind, "waiting") && text_equal(finding->cause.subject, METRIC_WALL))
            cause_free(&finding->cause);
        else
            search->findings.items[kept++] = *finding;
    }
    search->findings.count = kept;
}

/* Whether the same tools have other work. Their profiles then show only how a
 * compiler spends its time, unless they hold an edit to something that the build runs. */
static bool work_changed(const struct search *search)
{
    const struct job_changes *changes = &search->pairing->jobs;
    if (!search->time)
        return false;
    bool by_wall = search->time == pairing_change(search->pairing, METRIC_WALL);
    double named_ns = 0;
    VEC_EACH (job, &changes->jobs)
        if (job->is_of_same_tool && !job->is_program)
            named_ns += by_wall ? job->path_delta_ns : job->cpu_delta_ns;
    for (size_t i = 0; search->cpu && i < search->cpu->suspects.edits.functions.count; i++)
        if (search->cpu->suspects.edits.functions.items[i].edit == EDIT_CHANGED && search->findings.count)
            return false;
    return named_ns / search->time->delta > LEADING_PART;
}

bool search_jobs(struct search *search)
{
    const struct job_changes *changes = &search->pairing->jobs;
    const struct change *wall = pairing_change(search->pairing, METRIC_WALL);
    double named_ns = changes->overlap_delta_ns;
    VEC_EACH (job, &changes->jobs)
        named_ns += job->is_program ? 0 : job->path_delta_ns;
    if (change_is_certain(wall) && named_ns / wall->delta > LEADING_PART) {
        drop_vague_finding(search);
        search->time = search->findings.count ? search->time : wall;
    }
    search->jobs_explain_all = work_changed(search);
    while (search->jobs_explain_all && search->findings.count)
        cause_free(&search->findings.items[--search->findings.count].cause);
    /* The functions' times are within the jobs', and are not counted twice. */
    bool counts = search->time && !search->findings.count;
    enum tier tier = !search->time                             ? TIER_SUSPECT
                     : search_explained(search) > LEADING_PART ? TIER_SECONDARY
                                                               : TIER_TIME;
    size_t first = search->findings.count;
    for (size_t i = 0; i < changes->jobs.count && search->findings.count - first < MOST_JOB_CAUSES; i++) {
        const struct job_change *job = &changes->jobs.items[i];
        double delta_ns = search->time == wall ? job->path_delta_ns : job->cpu_delta_ns;
        if (job->is_program || (search->time && job->delta_ns / search->time->delta < NOTABLE_PART))
            continue;
        struct buffer text = {0};
        describe_job(&text, job);
        search_add(search, tier, "job", job->name, &text, counts ? delta_ns : NAN);
        /* Without a part of the change, it is ranked by its size. */
        if (!counts)
            search->findings.items[search->findings.count - 1].weight =
                fabs(job->delta_ns / wall->base.median);
    }
    if (changes->overlap_delta_ns)
        add_overlap(search, search->time ? TIER_TIME : tier,
                    counts && search->time == wall ? changes->overlap_delta_ns : NAN);
    return search->findings.count > first;
}
