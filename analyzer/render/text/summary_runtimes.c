/* A row for each of the busiest processes that have a runtime, then the detail of the busiest one. */
#include "analyzer/render/text/summary.h"

#include "common/base/text.h"
#include "common/base/units.h"

enum { MOST_ROWS = 8, LINE_COLUMNS = 100, LABEL_COLUMNS = 10 };

static const struct {
    const char *label;
    struct human (*format)(double value);
} figures[GC_FIGURES] = {
    [GC_COLLECTIONS] = {"collections", human_count},   [GC_PAUSE_TOTAL_NS] = {"paused", human_ns},
    [GC_PAUSE_MAX_NS] = {"longest pause", human_ns},   [GC_ALLOCATED_BYTES] = {"allocated", human_bytes},
    [GC_PEAK_HEAP_BYTES] = {"peak heap", human_bytes},
};

typedef VEC(const struct process *) process_list;

static uint64_t gc_figure(const struct process *process, enum gc_field field)
{
    return process->gc ? process->gc->of[field] : UNMEASURED;
}

static bool is_native(const struct process *process)
{
    const char *name = process->runtime.name;
    return !name || text_equal(name, "native");
}

static uint64_t user_ns(const struct process *process)
{
    uint64_t ns = process->usage.of[USAGE_USER_NS];
    return ns == UNMEASURED ? 0 : ns;
}

static int busiest_first(const void *a, const void *b)
{
    const struct process *left = *(const struct process *const *)a,
                         *right = *(const struct process *const *)b;
    return ORDER(user_ns(right), user_ns(left)) ?: ORDER(left->index, right->index);
}

/* The share of the process's own run time for which its collector held it up. */
static void add_share(struct table *table, const struct process *process)
{
    uint64_t paused_ns = gc_figure(process, GC_PAUSE_TOTAL_NS);
    uint64_t start_t = process->exec_t;
    if (paused_ns != UNMEASURED && process->end_t != UNMEASURED && process->end_t > start_t)
        table_cell(table, TONE_BOLD, "%.1f%%", 100 * (double)paused_ns / (double)(process->end_t - start_t));
    else
        table_cell(table, TONE_DIM, "-");
}

static void add_row(struct table *table, const struct process *process)
{
    const char *version = process->runtime.version;
    table_cell(table, TONE_PLAIN, "%s", process->name);
    table_cell(table, TONE_PLAIN, "%s %s", process->runtime.name, version ? version : "");
    add_share(table, process);
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        uint64_t value = gc_figure(process, i);
        if (value != UNMEASURED)
            table_cell(table, TONE_PLAIN, "%s", figures[i].format((double)value).text);
        else
            table_cell(table, TONE_DIM, "-");
    }
}

static void print_table(const process_list *processes, size_t hidden, const struct terminal *terminal)
{
    struct table table = {.alignment = "Llrrrrrr", .indent = 2};
    table_headings(&table, "process", "runtime", "in GC", figures[0].label, figures[1].label,
                   figures[2].label, figures[3].label, figures[4].label);
    for (size_t i = 0; i < processes->count; i++)
        add_row(&table, processes->items[i]);
    table_print(&table, terminal);
    if (hidden)
        terminal_line(terminal, TONE_DIM, "  and %zu more", hidden);
}

static void print_line(const struct terminal *terminal, enum tone tone, const char *label, const char *text)
{
    terminal_print(terminal, TONE_DIM, "  %-*s", LABEL_COLUMNS, label);
    terminal_line(terminal, tone, "%s", text);
}

static char *member_text(const struct property *member)
{
    if (member->kind == PROPERTY_TEXT)
        return xformat("%s=%s", member->key, member->text);
    if (member->kind == PROPERTY_BOOLEAN)
        return xformat("%s=%s", member->key, member->flag ? "yes" : "no");
    if (member->kind == PROPERTY_INTEGER)
        return xformat("%s=%lld", member->key, (long long)member->integer);
    return member->kind == PROPERTY_REAL ? xformat("%s=%.3g", member->key, member->real)
                                         : xformat("%s=-", member->key);
}

static void print_members(const struct terminal *terminal, const char *label, const property_list *members)
{
    size_t columns = terminal->width && terminal->width < LINE_COLUMNS ? terminal->width : LINE_COLUMNS;
    struct buffer line = {0};
    VEC_EACH (member, members) {
        char *text = member_text(member);
        if (line.size && 2 + LABEL_COLUMNS + line.size + 2 + strlen(text) > columns) {
            print_line(terminal, TONE_PLAIN, label, line.data);
            label = "";
            buffer_truncate(&line, 0);
        }
        buffer_printf(&line, "%s%s", line.size ? "  " : "", text);
        free(text);
    }
    if (line.size)
        print_line(terminal, TONE_PLAIN, label, line.data);
    buffer_free(&line);
}

static bool deep_would_give(const process_list *processes, const char *key)
{
    VEC_EACH (process, processes) {
        const char *reason = (*process)->gc ? unavailable_reason(&(*process)->gc->unavailable, key) : NULL;
        if (reason && text_equal(reason, NEEDS_DEEP))
            return true;
    }
    return false;
}

static void print_gaps(const process_list *processes, const struct terminal *terminal)
{
    struct buffer line = {0};
    for (size_t i = 0; i < processes->count; i++) {
        const struct process *process = processes->items[i];
        const char *reason = process->gc ? NULL : unavailable_reason(&process->unavailable, "gc");
        if (reason) {
            buffer_printf(&line, "%s: %s", process->name, reason);
            print_line(terminal, TONE_WARN, "no GC", line.data);
            buffer_truncate(&line, 0);
        }
    }
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        if (deep_would_give(processes, gc_key(i)))
            buffer_printf(&line, "%s%s", line.size ? ", " : "--gc=deep would add: ", figures[i].label);
    if (line.size)
        print_line(terminal, TONE_PLAIN, "hint", line.data);
    buffer_free(&line);
}

static void print_allocator(const struct process *process, const struct terminal *terminal)
{
    const char *allocator = property_text(&process->runtime.settings, "allocator");
    uint64_t peak = gc_figure(process, GC_PEAK_HEAP_BYTES);
    if (!allocator || (peak == UNMEASURED && text_equal(allocator, "glibc")))
        return;
    summary_heading(terminal, "Allocator");
    if (peak != UNMEASURED)
        terminal_line(terminal, TONE_PLAIN, "  %s, peak heap %s in %s", allocator,
                      human_bytes((double)peak).text, process->name);
    else
        terminal_line(terminal, TONE_PLAIN, "  %s in %s", allocator, process->name);
}

void summary_print_runtimes(const struct run_summary *summary)
{
    const struct run *run = summary->run;
    const struct terminal *terminal = summary->terminal;
    const struct process *main_process = run_main_process(run);
    if (main_process && is_native(main_process))
        print_allocator(main_process, terminal);

    process_list processes = {0};
    VEC_EACH (process, &run->processes)
        if ((*process)->selected && !is_native(*process))
            VEC_PUSH(&processes, *process);
    if (processes.count == 0)
        return;
    VEC_SORT(&processes, busiest_first);
    summary_heading(terminal, "Garbage collection");
    size_t hidden = summary->every_process || processes.count <= MOST_ROWS ? 0 : processes.count - MOST_ROWS;
    processes.count -= hidden;
    print_table(&processes, hidden, terminal);
    const struct process *busiest = processes.items[0];
    fputc('\n', terminal->out);
    if (processes.count > 1)
        print_line(terminal, TONE_PLAIN, "busiest", busiest->name);
    print_members(terminal, "settings", &busiest->runtime.settings);
    if (busiest->gc)
        print_members(terminal, "its own", &busiest->gc->native);
    print_gaps(&processes, terminal);
    VEC_FREE(&processes);
}
