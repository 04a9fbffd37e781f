/* Adds up a profile by command, object and symbol, and prints it under perf's headings. Parsers find the
 * columns from the row of dots. */
#include "analyzer/compat/perf_report.h"

#include "analyzer/render/escape.h"
#include "common/base/text.h"

#include <inttypes.h>

static const struct {
    const char *name, *alias, *heading;
} keys[PERF_KEYS] = {
    [PERF_KEY_COMMAND] = {"comm", "command", "Command"},
    [PERF_KEY_THREAD] = {"pid", "tid", "    Pid:Command"},
    [PERF_KEY_OBJECT] = {"dso", "dso", "Shared Object"},
    [PERF_KEY_SYMBOL] = {"sym", "symbol", "Symbol"},
};

struct row {
    const char *cells; /* one for each key, with a tab after each; escaping has removed any others */
    struct tally self, total;
    const char *function;   /* the name of the first that it counts */
    uint64_t last_group;    /* so that a recursion counts once */
    perf_chain_list chains; /* for its graph; they borrow the groups' paths */
};

struct summary {
    const struct profile *profile;
    const struct perf_layout *layout;
    struct int_map group_of_stack; /* from thread and stack to 1 + an index in `groups` */
    VEC(struct group {
        uint32_t thread;
        uint32_t stack;
        struct tally sum;
        function_list path; /* of the stack, in the order of the graph */
    })
    groups;
    struct int_map row_of_function; /* from thread and function to 1 + an index in `rows` */
    struct string_pool cells;       /* numbered as `rows` is, until that is sorted */
    VEC(struct row) rows;
    int widths[PERF_KEYS];
};

static bool names_key(const char *word, size_t length, const char *name)
{
    return strlen(name) == length && memcmp(word, name, length) == 0;
}

bool perf_layout_sort(struct perf_layout *layout, const char *text, struct error *err)
{
    layout->key_count = 0;
    for (const char *word = text;; word++) {
        size_t length = strcspn(word, ",");
        enum perf_key key = 0;
        while (key < PERF_KEYS && !names_key(word, length, keys[key].name) &&
               !names_key(word, length, keys[key].alias))
            key++;
        if (key == PERF_KEYS)
            return fail(err, "--sort takes comm, pid, dso and sym, not '%.*s'", (int)length, word);
        if (layout->key_count == PERF_KEYS)
            return fail(err, "--sort repeats a key");
        layout->keys[layout->key_count++] = key;
        word += length;
        if (!*word)
            return true;
    }
}

static void group_sample(void *context, const struct profile_sample *sample)
{
    struct summary *summary = context;
    uint64_t *slot = int_map_slot(&summary->group_of_stack, (uint64_t)sample->thread << 32 | sample->stack);
    if (!*slot) {
        VEC_PUSH(&summary->groups, (struct group){sample->thread, sample->stack});
        *slot = summary->groups.count;
    }
    tally_add(&summary->groups.items[*slot - 1].sum, (struct tally){1, sample->weight});
}

static void append_cell(struct buffer *cells, enum perf_key key, const struct profile_thread *thread,
                        const struct function *function, bool inlined)
{
    if (key == PERF_KEY_THREAD)
        buffer_printf(cells, "%7" PRIu32 ":", thread->tid);
    if (key == PERF_KEY_SYMBOL)
        buffer_puts(cells, function->kind == CODE_KERNEL ? "[k] " : "[.] ");
    char *object = perf_object_name(thread, function, false);
    escape_terminal(cells, key == PERF_KEY_OBJECT   ? object
                           : key == PERF_KEY_SYMBOL ? function->name
                                                    : thread->name);
    free(object);
    buffer_puts(cells, key == PERF_KEY_SYMBOL && inlined ? " (inlined)" : "");
    buffer_putc(cells, '\t');
}

static struct row *row_for(struct summary *summary, uint32_t thread, uint32_t entry)
{
    uint32_t function = entry & ~PERF_INLINED;
    const struct profile *profile = summary->profile;
    uint64_t *slot = int_map_slot(&summary->row_of_function, (uint64_t)thread << 32 | entry);
    if (!*slot) {
        struct buffer cells = {0};
        for (size_t i = 0; i < summary->layout->key_count; i++)
            append_cell(&cells, summary->layout->keys[i], &profile->threads.items[thread],
                        &profile->functions.items[function], entry & PERF_INLINED);
        /* Overloads have one name, and a row each. */
        for (size_t i = 0; i < summary->layout->key_count; i++)
            if (summary->layout->keys[i] == PERF_KEY_SYMBOL)
                buffer_puts(&cells, profile_symbol_name(profile, function) ?: "");
        uint32_t id = string_pool_add(&summary->cells, cells.data, cells.size);
        buffer_free(&cells);
        if (id >= summary->rows.count)
            VEC_PUSH(&summary->rows, {string_pool_text(&summary->cells, id),
                                      .function = profile->functions.items[function].name});
        *slot = id + 1;
    }
    return &summary->rows.items[*slot - 1];
}

static function_list path_of(const struct profile *profile, uint32_t stack, bool caller_first, bool no_inline)
{
    function_list path = {0};
    for (uint32_t at = stack; at != PROFILE_NONE; at = profile->stacks.items[at].caller) {
        const struct profile_location *location =
            &profile->locations.items[profile->stacks.items[at].location];
        for (uint32_t frame = no_inline ? 1 : location->frame_count; frame--;)
            VEC_PUSH(&path, profile->frames.items[location->first_frame + frame].function |
                                (frame ? PERF_INLINED : 0));
    }
    for (size_t i = 0; caller_first && i < path.count / 2; i++) {
        uint32_t inner = path.items[i];
        path.items[i] = path.items[path.count - 1 - i];
        path.items[path.count - 1 - i] = inner;
    }
    return path;
}

/* The row's graph gets the group's path from `start` on. */
static void add_to_total(const struct summary *summary, struct row *row, size_t index, size_t start)
{
    const struct group *group = &summary->groups.items[index];
    if (row->last_group == index + 1)
        return;
    row->last_group = index + 1;
    tally_add(&row->total, group->sum);
    if (summary->layout->graph.form != GRAPH_NONE)
        VEC_PUSH(&row->chains, {group->path.items + start, group->path.count - start, group->sum});
}

/* As in perf, the row in which a sample fell gets its whole path, and each other row what follows that row.
 */
static void add_group(struct summary *summary, size_t index)
{
    const struct perf_layout *layout = summary->layout;
    struct group *group = &summary->groups.items[index];
    bool caller_first = layout->graph.order == GRAPH_USUAL_ORDER ? layout->children
                                                                 : layout->graph.order == GRAPH_CALLER_FIRST;
    group->path = path_of(summary->profile, group->stack, caller_first, layout->no_inline);
    struct row *own =
        row_for(summary, group->thread,
                profile_function_at(summary->profile, summary->profile->stacks.items[group->stack].location));
    tally_add(&own->self, group->sum);
    add_to_total(summary, own, index, 0);
    for (size_t i = 0; layout->children && i < group->path.count; i++)
        add_to_total(summary, row_for(summary, group->thread, group->path.items[i]), index, i);
}

/* Of two rows with the same total, the caller has the smaller part of its own, and comes first. */
static int by_weight(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->total.weight != b->total.weight)
        return ORDER(b->total.weight, a->total.weight);
    return a->self.weight != b->self.weight ? ORDER(a->self.weight, b->self.weight)
                                            : strcmp(a->cells, b->cells);
}

static void summarise(struct summary *summary)
{
    profile_each_sample(summary->profile, group_sample, summary);
    for (size_t i = 0; i < summary->groups.count; i++)
        add_group(summary, i);
    VEC_SORT(&summary->rows, by_weight);
    for (size_t i = 0; i < summary->layout->key_count; i++)
        summary->widths[i] = (int)strlen(keys[summary->layout->keys[i]].heading);
    VEC_EACH (row, &summary->rows) {
        const char *cell = row->cells;
        for (size_t i = 0; i < summary->layout->key_count; i++) {
            int length = (int)strcspn(cell, "\t");
            summary->widths[i] = length > summary->widths[i] ? length : summary->widths[i];
            cell += length + 1;
        }
    }
}

static void print_headings(const struct summary *summary, FILE *out)
{
    const struct perf_layout *layout = summary->layout;
    struct buffer event = {0};
    escape_terminal(&event, summary->profile->stream.event);
    fprintf(out, "# Samples: %" PRIu64 " of event '%s'\n# Event count (approx.): %" PRIu64 "\n#\n",
            summary->profile->stream.all.samples, buffer_text(&event), summary->profile->stream.all.weight);
    buffer_free(&event);
    fprintf(out, "# %s%s", layout->children ? "Children      Self" : "Overhead",
            layout->sample_counts ? "       Samples" : "");
    for (size_t i = 0; i < layout->key_count; i++)
        fprintf(out, "  %-*s", summary->widths[i], keys[layout->keys[i]].heading);
    fprintf(out, "\n# ........%s%s", layout->children ? "  ........" : "",
            layout->sample_counts ? "  ............" : "");
    for (size_t i = 0; i < layout->key_count; i++)
        for (int column = -2; column < summary->widths[i]; column++)
            fputc(column < 0 ? ' ' : '.', out);
    fputs("\n#\n", out);
}

static void print_row(const struct summary *summary, struct row *row, FILE *out)
{
    const struct perf_layout *layout = summary->layout;
    fprintf(out, "%9.2f%%", 100 * profile_share(summary->profile, row->total));
    if (layout->children)
        fprintf(out, "%9.2f%%", 100 * profile_share(summary->profile, row->self));
    if (layout->sample_counts)
        fprintf(out, "%14" PRIu64, row->self.samples);
    const char *cell = row->cells;
    for (size_t i = 0; i < layout->key_count; i++) {
        int length = (int)strcspn(cell, "\t");
        fprintf(out, "  %-*.*s", i + 1 < layout->key_count ? summary->widths[i] : 0, length, cell);
        cell += length + 1;
    }
    fputc('\n', out);
    if (layout->graph.form == GRAPH_FRACTAL ||
        100 * profile_share(summary->profile, row->total) >= layout->graph.least_percent)
        perf_graph_print(&layout->graph, summary->profile, &row->chains,
                         layout->keys[0] == PERF_KEY_SYMBOL ? row->function : NULL, out);
}

static void summary_free(struct summary *summary)
{
    VEC_EACH (group, &summary->groups)
        VEC_FREE(&group->path);
    VEC_EACH (row, &summary->rows)
        VEC_FREE(&row->chains);
    int_map_free(&summary->group_of_stack);
    int_map_free(&summary->row_of_function);
    string_pool_free(&summary->cells);
    VEC_FREE(&summary->groups);
    VEC_FREE(&summary->rows);
}

void perf_report_print(const struct perf_data *data, const struct perf_layout *layout, FILE *out)
{
    uint64_t lost = 0;
    VEC_EACH (profile, &data->profiles)
        lost += (*profile)->stream.lost;
    if (!layout->quiet)
        fprintf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n", lost);
    VEC_EACH (profile, &data->profiles) {
        struct summary summary = {*profile, layout};
        summarise(&summary);
        if (!layout->quiet)
            print_headings(&summary, out);
        VEC_EACH (row, &summary.rows)
            if (100 * profile_share(*profile, row->total) >= layout->least_percent)
                print_row(&summary, row, out);
        fputs("\n\n", out);
        summary_free(&summary);
    }
}
