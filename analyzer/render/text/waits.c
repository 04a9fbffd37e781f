/* Prints who waited for what, and how the threads that set a run's length spent it. */
#include "analyzer/render/text/waits.h"

#include "analyzer/render/text/summary.h"

#include <inttypes.h>
#include <sys/param.h>

enum { IDLE_ROWS = 3 };

static const char *waiter_name(const struct wait_row *row)
{
    return row->function ? row->function->short_name : "[unknown]";
}

static void add_row(struct table *table, const struct profile *profile, const struct wait_row *row,
                    enum tone tone)
{
    table_cell(table, tone, "%.1f%%", 100 * profile_share(profile, row->time));
    table_cell(table, tone, "%s", human_ns((double)row->time.weight).text);
    table_cell(table, tone, "%s", waiter_name(row));
    if (row->file && row->line)
        table_cell(table, TONE_DIM, "%s:%" PRIu32, path_base_name(row->file), row->line);
    else
        table_cell(table, TONE_DIM, "%s", row->function ? row->function->object : "");
    table_cell(table, tone, "%s", row->reason);
}

static size_t print_rows(const struct profile *profile, size_t limit, struct table *table, enum tone tone,
                         const struct terminal *terminal)
{
    wait_row_list rows = wait_rows_of(profile);
    size_t shown = MIN(limit, rows.count), left = rows.count - shown;
    for (size_t i = 0; i < shown; i++)
        add_row(table, profile, &rows.items[i], tone);
    if (shown)
        table_print(table, terminal);
    table_free(table);
    wait_rows_free(&rows);
    return left;
}

size_t waits_print(const struct profile *profile, size_t limit, size_t indent,
                   const struct terminal *terminal)
{
    struct table table = {"rrllL", indent};
    table_headings(&table, "share", "time", "function", "where", "waited for");
    return print_rows(profile, limit, &table, TONE_PLAIN, terminal);
}

void waits_print_idle(struct symbols *symbols, const struct run *const *runs, size_t run_count,
                      const char *region, size_t indent, const struct terminal *terminal)
{
    struct error ignored;
    struct profile *idle =
        profile_new(symbols, runs, run_count, &(struct profile_query){{"idle"}, region}, &ignored);
    if (!idle || !idle->stream.all.weight) {
        profile_free(idle);
        return;
    }
    terminal_line(terminal, TONE_DIM,
                  "%*sLeft out: %s in which threads were idle by design ('assay top --kind idle'). The most:",
                  (int)indent, "", human_ns((double)idle->stream.all.weight).text);
    print_rows(idle, IDLE_ROWS, &(struct table){"rrllL", indent + 2}, TONE_DIM, terminal);
    profile_free(idle);
}

void summary_print_thread_times(const struct run_summary *summary)
{
    time_split_list splits = run_time_splits(summary->run);
    if (!splits.count)
        return;
    summary_heading(summary->terminal, "Where the wall time went");
    struct table table = {"rrrrrL", 2};
    table_headings(&table, "running", "+ ready", "+ blocked", "= elapsed", "tid", "thread");
    VEC_EACH (split, &splits) {
        const uint64_t times[] = {split->running_ns, split->ready_ns, split->blocked_ns, split->life_ns};
        for (size_t i = 0; i < COUNT_OF(times); i++)
            table_cell(&table, TONE_PLAIN, "%s", human_ns((double)times[i]).text);
        table_cell(&table, TONE_DIM, "%" PRIu32, split->tid);
        table_cell(&table, TONE_PLAIN, "%s, %s", split->name,
                   split->life_ns == summary->run->wall_ns ? "which sets the wall time"
                                                           : "which was waited for");
    }
    table_print(&table, summary->terminal);
    VEC_FREE(&splits);
}
