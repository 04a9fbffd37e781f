/* The summary's table of a system-wide run: a row for each CPU, and a column for each counter. */
#include "analyzer/render/text/summary.h"

#include "analyzer/metrics/counters.h"

#include <inttypes.h>
#include <string.h>

/* As many as a terminal has room for. `show --json` has them all. */
enum { MOST_COLUMNS = 8 };

void summary_print_cpus(const struct run_summary *summary)
{
    const struct run *run = summary->run;
    const char *names[MOST_COLUMNS];
    size_t columns = 0;
    VEC_EACH (counter, &run->counters)
        if (counter->value != UNMEASURED && columns < MOST_COLUMNS)
            names[columns++] = counter->name;
    if (run->cpus.count == 0 || columns == 0)
        return;
    char alignment[MOST_COLUMNS + 2] = "l";
    memset(alignment + 1, 'r', columns);
    struct table table = {alignment, 2};
    for (size_t i = 0; i <= columns; i++)
        table_cell(&table, TONE_DIM, "%s", i ? names[i - 1] : "");
    VEC_EACH (cpu, &run->cpus) {
        table_cell(&table, TONE_PLAIN, "CPU %" PRIu64, cpu->cpu);
        for (size_t i = 0; i < columns; i++) {
            const struct counter *counter = counter_find(&cpu->counters, names[i]);
            bool counted = counter && counter->value != UNMEASURED;
            table_cell(&table, TONE_PLAIN, "%s", counted ? counter_text(counter).text : "n/a");
        }
    }
    summary_heading(summary->terminal, "By CPU");
    table_print(&table, summary->terminal);
}
