/* The programs of a simulated run, in its text summary. */
#include "analyzer/metrics/simulated.h"
#include "analyzer/render/text/summary.h"

enum { MOST_ROWS = 12 };

struct program {
    const char *name, *reason;
    uint64_t instructions, processes;
    bool selected;
};

static int most_first(const void *left, const void *right)
{
    const struct program *a = left, *b = right;
    return ORDER(b->instructions, a->instructions) ?: strcmp(a->name, b->name);
}

void summary_print_counts(const struct run_summary *summary)
{
    const struct run *run = summary->run;
    if (run->processes.count < 2)
        return;
    struct string_pool names = {0};
    VEC(struct program) programs = {0};
    uint32_t *program_of = xcalloc(run->processes.count, sizeof *program_of);
    VEC_EACH (each, &run->processes) {
        const struct process *process = *each;
        uint32_t index = program_of[process->index] =
            string_pool_add(&names, process->name, strlen(process->name));
        if (index >= programs.count)
            VEC_PUSH(&programs, {process->name});
        programs.items[index].processes++;
        programs.items[index].selected |= process->selected;
    }
    VEC_EACH (count, &run->simulated) {
        const struct process *process = run_process_at(run, count->pid, count->t);
        if (process && count->instructions == UNMEASURED)
            programs.items[program_of[process->index]].reason = count->reason;
        else if (process)
            programs.items[program_of[process->index]].instructions += count->instructions;
    }
    VEC_SORT(&programs, most_first);
    summary_heading(summary->terminal, "Programs");
    struct table table = {"rrlL", 2};
    table_headings(&table, "instructions", "processes", "", "");
    size_t shown = summary->every_process || programs.count < MOST_ROWS ? programs.count : MOST_ROWS;
    for (const struct program *program = programs.items; program < programs.items + shown; program++) {
        enum tone tone = program->selected ? TONE_PLAIN : TONE_DIM;
        table_cell(&table, tone, "%s",
                   program->reason ? "n/a" : human_count((double)program->instructions).text);
        table_cell(&table, tone, "%s", human_count((double)program->processes).text);
        table_cell(&table, tone, "%s", program->name);
        table_cell(&table, TONE_DIM, "%s",
                   !program->selected ? "skipped"
                   : program->reason  ? program->reason
                                      : "");
    }
    table_print(&table, summary->terminal);
    if (shown < programs.count)
        terminal_line(summary->terminal, TONE_DIM, "  and %zu more", programs.count - shown);
    free(program_of);
    VEC_FREE(&programs);
    string_pool_free(&names);
}
