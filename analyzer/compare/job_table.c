/* Fills the table of jobs. */
#include "analyzer/compare/job_table.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* More runs than this would hardly narrow an interval. */
enum { MOST_RUNS = 50 };

static bool has_jobs(const struct run *run)
{
    struct job_tree tree = job_tree_build(run);
    bool notable = job_tree_is_notable(&tree);
    job_tree_free(&tree);
    return notable;
}

static void add_cell(struct job_cell *sum, const struct job_cell *cell)
{
    for (int figure = 0; figure < JOB_FIGURES; figure++)
        sum->of[figure] += cell->of[figure];
    if (!sum->longest || (cell->longest && cell->longest->own_ns > sum->longest->own_ns))
        sum->longest = cell->longest;
}

void job_row_add(const struct job_table *table, struct job_row *sum, const struct job_row *row)
{
    for (size_t run = 0; run < table->trees.count; run++)
        add_cell(&sum->cells[run], &row->cells[run]);
}

static bool names_a_file(const struct command *command)
{
    return command->script || command->output || command->sources ||
           (command->subject && command_has_extension(command->subject));
}

static void fill_rows(struct job_table *table)
{
    struct string_pool names = {0};
    for (size_t run = 0; run < table->trees.count; run++) {
        const struct job_tree *tree = &table->trees.items[run];
        for (const struct job *job = tree->jobs.items + 1; job < tree->jobs.items + tree->jobs.count; job++) {
            uint32_t row = string_pool_add(&names, job->name, strlen(job->name));
            if (row == table->rows.count)
                VEC_PUSH(&table->rows, {job->name, job->command.tool, .kind = job->command.kind,
                                        .names_a_file = names_a_file(&job->command),
                                        .cells = xcalloc(table->trees.count, sizeof(struct job_cell))});
            table->rows.items[row].is_command |= job->process->index == 0;
            double cpu_ns = job->cpu_ns == UNMEASURED ? NAN : (double)job->cpu_ns;
            add_cell(&table->rows.items[row].cells[run],
                     &(struct job_cell){{1, (double)job->own_ns, cpu_ns, (double)job->path_ns}, job});
        }
    }
    string_pool_free(&names);
}

/* If a tool that works on no file has one job that only the base has, and one that only the head has, they
 * are one job with other arguments: `sleep 1` and `sleep 2`, or a line of shell that names each side's
 * folder. So are the two commands, whatever their names. */
static void join_renamed(struct job_table *table)
{
    struct string_pool tools = {0};
    VEC(struct strays {
        size_t count[2];
        struct job_row *row[2];
    })
    by_tool = {0};
    VEC_EACH (row, &table->rows) {
        bool in_head = job_row_typical(table, row, true, JOB_COUNT) > 0;
        if ((row->names_a_file && !row->is_command) ||
            in_head == (job_row_typical(table, row, false, JOB_COUNT) > 0))
            continue;
        uint32_t tool = string_pool_add(&tools, row->tool, row->is_command ? 0 : strlen(row->tool));
        if (tool >= by_tool.count)
            VEC_PUSH(&by_tool, {{0}});
        by_tool.items[tool].count[in_head]++;
        by_tool.items[tool].row[in_head] = row;
    }
    VEC_EACH (strays, &by_tool) {
        if (strays->count[0] != 1 || strays->count[1] != 1)
            continue;
        strays->row[1]->base_name = strays->row[0]->name;
        job_row_add(table, strays->row[1], strays->row[0]);
        memset(strays->row[0]->cells, 0, table->trees.count * sizeof(struct job_cell));
    }
    VEC_FREE(&by_tool);
    string_pool_free(&tools);
}

bool job_table_build(struct job_table *table, const run_list *base, const run_list *head)
{
    *table = (struct job_table){0};
    if (!has_jobs(base->items[0]) && !has_jobs(head->items[0]))
        return false;
    table->base_runs = MIN(base->count, MOST_RUNS);
    for (size_t i = 0; i < table->base_runs; i++)
        VEC_PUSH(&table->trees, job_tree_build(base->items[i]));
    for (size_t i = 0; i < MIN(head->count, MOST_RUNS); i++)
        VEC_PUSH(&table->trees, job_tree_build(head->items[i]));
    jobs_name(table->trees.items, table->trees.count);
    fill_rows(table);
    join_renamed(table);
    return true;
}

void job_table_free(struct job_table *table)
{
    VEC_EACH (row, &table->rows)
        free(row->cells);
    VEC_EACH (tree, &table->trees)
        job_tree_free(tree);
    VEC_FREE(&table->rows);
    VEC_FREE(&table->trees);
}

number_list job_row_values(const struct job_table *table, const struct job_row *row, bool head,
                           enum job_figure figure)
{
    number_list values = {0};
    for (size_t run = head ? table->base_runs : 0; run < (head ? table->trees.count : table->base_runs);
         run++)
        VEC_PUSH(&values, row->cells[run].of[figure]);
    return values;
}

double job_row_typical(const struct job_table *table, const struct job_row *row, bool head,
                       enum job_figure figure)
{
    number_list values = job_row_values(table, row, head, figure);
    double median = summary_of(values.items, values.count).median;
    VEC_FREE(&values);
    return median;
}
