/* The jobs that changed between two builds. */
#include "analyzer/compare/wording.h"
#include "analyzer/render/text/comparison.h"

#include <math.h>

static void add_row(struct table *table, const struct job_change *job)
{
    table_cell(table, TONE_PLAIN, "%s", job->name);
    table_cell(table, TONE_PLAIN, "%s", isnan(job->base_ns) ? "–" : human_ns(job->base_ns).text);
    table_cell(table, TONE_PLAIN, "%s", isnan(job->head_ns) ? "–" : human_ns(job->head_ns).text);
    table_cell(table, job->delta_ns > 0 ? TONE_BAD : TONE_GOOD, "%s",
               human_signed(human_ns, job->delta_ns).text);
    table_cell(table, TONE_DIM, "±%s", isnan(job->noise_ns) ? "?" : human_ns(job->noise_ns).text);
    table_cell(table, TONE_DIM, "%s", job->by_cpu ? "CPU" : "wall");
    table_cell(table, TONE_PLAIN, "%s",
               job->path_delta_ns ? human_signed(human_ns, job->path_delta_ns).text : "");
}

void job_changes_print(struct document *document, const struct job_changes *changes, size_t most)
{
    if (!changes->jobs.count && !changes->overlap_delta_ns)
        return;
    document_open(document, true, "Jobs: %zu matched, %.1f → %.1f at a time", changes->matched,
                  changes->base_running, changes->head_running);
    if (changes->jobs.count) {
        struct table table = {.alignment = "Lrrrrlr"};
        table_headings(&table, "job", "base", "head", "change", "noise", "time", "critical path");
        for (size_t i = 0; i < changes->jobs.count && i < most; i++)
            add_row(&table, &changes->jobs.items[i]);
        document_table(document, &table);
    }
    if (changes->jobs.count > most)
        document_line(document, TONE_DIM, "… and %zu more, which --all shows.", changes->jobs.count - most);
    if (changes->overlaps.count) {
        struct table table = {.alignment = "LL"};
        table_headings(&table, "job",
                       changes->overlap_delta_ns > 0 ? "runs after, and in the base beside"
                                                     : "runs beside, and in the base after");
        VEC_EACH (pair, &changes->overlaps) {
            table_cell(&table, TONE_PLAIN, "%s", pair->second);
            table_cell(&table, TONE_PLAIN, "%s", pair->first);
        }
        document_table(document, &table);
    }
    document_close(document, true);
}
