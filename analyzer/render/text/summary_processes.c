/* The process tree of the text summary. */
#include "analyzer/metrics/counters.h"
#include "analyzer/render/fold.h"
#include "analyzer/render/text/summary.h"
#include "common/base/text.h"

enum { MOST_ROWS = 30, FEW_PROCESSES = 12, LABEL_BYTES = 64, MOST_NOTES = 5 };

struct rows {
    const struct run_summary *summary;
    struct table table;
    struct buffer stem;       /* the lines of the tree to the left of the row in hand */
    struct string_pool notes; /* why code sizes are missing */
};

static void add_figure(struct rows *rows, enum tone tone, struct human (*unit)(double), uint64_t value)
{
    table_cell(&rows->table, value == UNMEASURED ? TONE_DIM : tone, "%s",
               value == UNMEASURED ? "n/a" : unit((double)value).text);
}

static void add_cpu(struct rows *rows, enum tone tone, uint64_t cpu_ns)
{
    add_figure(rows, tone, human_ns, cpu_ns);
    uint64_t whole_ns = rows->summary->run->tree_cpu_ns;
    if (cpu_ns == UNMEASURED || whole_ns == UNMEASURED || whole_ns == 0)
        table_cell(&rows->table, tone, "%s", "");
    else
        table_cell(&rows->table, tone, "%.0f%%", 100 * (double)cpu_ns / (double)whole_ns);
}

static void describe(struct buffer *label, const struct branch *branch, bool whole)
{
    const struct process *process = branch->first;
    buffer_puts(label, process->name);
    if (branch->count > 1)
        buffer_printf(label, " ×%s", human_count((double)branch->count).text);
    for (size_t i = 1; branch->count == 1 && i < process->argv.count; i++) {
        size_t size = label->size;
        buffer_putc(label, ' ');
        text_append_shell_word(label, process->argv.items[i]);
        if (!whole && label->size > LABEL_BYTES) {
            buffer_truncate(label, size);
            buffer_puts(label, " …");
            break;
        }
    }
}

static void add_remarks(struct rows *rows, const struct branch *branch)
{
    const struct process *process = branch->first;
    struct buffer text = {0};
    if (!process->selected)
        buffer_puts(&text, ", skipped");
    if (branch->failures && branch->count == 1)
        buffer_printf(&text, ", %s", exit_text(process->exit).text);
    else if (branch->failures)
        buffer_printf(&text, ", %zu failed", branch->failures);
    if (branch->survivors)
        buffer_printf(&text, branch->count == 1 ? ", still running" : ", %zu still running",
                      branch->survivors);
    if (branch->unmeasured && branch->unmeasured < branch->count)
        buffer_printf(&text, ", %zu not measured", branch->unmeasured);
    VEC_EACH (counter, &process->counters)
        if (branch->count == 1 && counter->value != UNMEASURED) {
            buffer_puts(&text, ", ");
            counter_append_count(&text, counter);
        }
    table_cell(&rows->table, branch->failures || branch->survivors ? TONE_WARN : TONE_DIM, "%s",
               text.size ? text.data + 2 : "");
    buffer_free(&text);
}

static uint64_t code_bytes(struct rows *rows, const struct branch *branch)
{
    const struct run_summary *s = rows->summary;
    if (!branch->first->exe || branch->mixed_exes)
        return UNMEASURED;
    const struct code_summary *code = symbols_summary(s->symbols, s->run, branch->first->exe);
    if (code->reason)
        string_pool_intern(&rows->notes, code->reason);
    return code->text_bytes;
}

static void add_branch(struct rows *rows, const struct branch *branch, const char *twig)
{
    enum tone tone = branch->first->selected ? TONE_PLAIN : TONE_DIM;
    struct buffer label = {0};
    describe(&label, branch, rows->summary->every_process);
    add_cpu(rows, tone, usage_cpu_ns(&branch->own));
    add_figure(rows, tone, human_ns, branch->wall_ns);
    add_figure(rows, tone, human_bytes, branch->own.of[USAGE_MAX_RSS_BYTES]);
    add_figure(rows, tone, human_bytes, code_bytes(rows, branch));
    table_cell(&rows->table, tone, "%s%s%s", buffer_text(&rows->stem), twig, buffer_text(&label));
    add_remarks(rows, branch);
    buffer_free(&label);
}

/* A row for CPU time that is no one process's. */
static void add_remainder(struct rows *rows, uint64_t cpu_ns, const char *twig, const char *label)
{
    add_cpu(rows, TONE_DIM, cpu_ns);
    for (int column = 0; column < 3; column++)
        table_cell(&rows->table, TONE_DIM, "%s", "");
    table_cell(&rows->table, TONE_DIM, "%s%s%s", buffer_text(&rows->stem), twig, label);
    table_cell(&rows->table, TONE_DIM, "%s", "");
}

static void add_children(struct rows *rows, const struct branch *parent)
{
    size_t shown = 0;
    struct branch rest = {0};
    VEC_EACH (child, &parent->children) {
        shown += (*child)->shown;
        rest.processes += (*child)->shown ? 0 : (*child)->processes;
        rest.cpu_ns += (*child)->shown ? 0 : (*child)->cpu_ns;
    }
    VEC_EACH (child, &parent->children) {
        if (!(*child)->shown)
            continue;
        bool last = --shown == 0 && rest.processes == 0;
        size_t stem_size = rows->stem.size;
        add_branch(rows, *child, !parent->first ? "" : last ? "└─ " : "├─ ");
        buffer_puts(&rows->stem, !parent->first ? "" : last ? "   " : "│  ");
        add_children(rows, *child);
        buffer_truncate(&rows->stem, stem_size);
    }
    if (rest.processes == 0)
        return;
    char *label = xformat("%s more", human_count((double)rest.processes).text);
    add_remainder(rows, rest.cpu_ns ? rest.cpu_ns : UNMEASURED, parent->first ? "└─ " : "", label);
    free(label);
}

static const char *why_no_usage(const struct run *run, const struct process *process)
{
    (void)run;
    return unavailable_reason(&process->unavailable, "user_ns");
}

/* A counter that the whole run lacks is explained with the run. */
static const char *why_no_counter(const struct run *run, const struct process *process)
{
    VEC_EACH (counter, &process->counters) {
        const struct counter *total = counter_find(&run->counters, counter->name);
        if (counter->value == UNMEASURED && total && total->value != UNMEASURED)
            return unavailable_reason(&process->unavailable, counter->name);
    }
    return NULL;
}

/* Explains the gap of the first process that has it. */
static void print_gap(const struct run_summary *s, const char *what,
                      const char *(*why)(const struct run *, const struct process *))
{
    VEC_EACH (process, &s->run->processes) {
        const char *reason = why(s->run, *process);
        if (reason) {
            terminal_line(s->terminal, TONE_DIM, "  No %s for %s: %s", what, (*process)->name, reason);
            return;
        }
    }
}

static void print_notes(const struct rows *rows)
{
    const struct run_summary *s = rows->summary;
    for (uint32_t id = 0; id < rows->notes.strings.count && id < MOST_NOTES; id++)
        terminal_line(s->terminal, TONE_DIM, "  No code size: %s", string_pool_text(&rows->notes, id));
    print_gap(s, "figures", why_no_usage);
    print_gap(s, "counters", why_no_counter);
}

void summary_print_processes(const struct run_summary *summary)
{
    size_t count = summary->run->processes.count;
    if (count == 0)
        return;
    struct folded_tree tree;
    fold_processes(&tree, summary->run, summary->every_process || count <= FEW_PROCESSES,
                   summary->every_process ? SIZE_MAX : MOST_ROWS);
    char *title =
        count == 1 ? xstrdup("1 process") : xformat("%s processes", human_count((double)count).text);
    summary_heading(summary->terminal, title);
    struct rows rows = {summary, {"rrrrrLl", 2}};
    table_headings(&rows.table, "CPU", "", "wall", "peak RSS", "code", "", "");
    add_children(&rows, tree.branches.items[0]);
    /* Below a hundredth, it is only what the clocks disagree by. */
    uint64_t whole_ns = summary->run->tree_cpu_ns, known_ns = tree.branches.items[0]->cpu_ns;
    if (whole_ns != UNMEASURED && known_ns > 0 && known_ns < whole_ns - whole_ns / 100)
        add_remainder(&rows, whole_ns - known_ns, "", "(not attributed to a process)");
    table_print(&rows.table, summary->terminal);
    print_notes(&rows);
    buffer_free(&rows.stem);
    string_pool_free(&rows.notes);
    folded_tree_free(&tree);
    free(title);
}
