/* Adds up a profile by command, object and symbol, and prints it under perf's headings. Parsers find the
 * columns from the row of dots. */
#include "analyzer/compat/perf_report.h"

#include "analyzer/render/escape.h"
#include "common/base/text.h"

#include <inttypes.h>

static const struct {
    const char *name, *alias, *heading;
    int least_width;
} columns[PERF_COLUMNS] = {
    [PERF_CHILDREN] = {"overhead_children", "children", "Children", 8},
    [PERF_SELF] = {"overhead", "self", "Overhead", 8},
    [PERF_SAMPLES] = {"sample", "samples", "Samples", 12},
    [PERF_PERIOD] = {"period", "period", "Period", 12},
    [PERF_COMMAND] = {"comm", "command", "Command"},
    [PERF_THREAD] = {"pid", "tid", "    Pid:Command"},
    [PERF_OBJECT] = {"dso", "dso", "Shared Object"},
    [PERF_SYMBOL] = {"sym", "symbol", "Symbol"},
    [PERF_LINE] = {"srcline", "srcline", "Source:Line"},
    [PERF_FILE] = {"srcfile", "srcfile", "Source File"},
    [PERF_CPU] = {"cpu", "cpu", "CPU"},
};

struct row {
    const char *cells; /* one for each key, with a tab after each; escaping has removed any others */
    struct tally self, total;
    const char *function;   /* the name of the first that it counts */
    uint64_t last_group;    /* so that a recursion counts once */
    perf_chain_list chains; /* for its graph; they borrow the groups' paths */
};

/* Samples with one stack, from one thread and, if that is a key, one CPU. */
struct group {
    uint32_t source, thread, cpu, stack;
    struct tally sum;
    function_list path; /* of the stack, in the order of the graph */
};

struct summary {
    const struct profile *profile;
    const struct perf_layout *layout;
    enum perf_column shown[PERF_COLUMNS];
    size_t shown_count;
    bool by_source_line;
    struct int_map source_numbers; /* from thread and CPU to a number, from 1 */
    struct int_map group_of_stack; /* from that number and stack to 1 + an index in `groups` */
    VEC(struct group) groups;
    struct int_map row_of_code; /* from that number and function or frame to 1 + an index in `rows` */
    struct string_pool cells;   /* numbered as `rows` is, until that is sorted */
    VEC(struct row) rows;
    int widths[PERF_COLUMNS]; /* of those shown */
};

static bool has_column(const struct perf_layout *layout, enum perf_column column)
{
    for (size_t i = 0; i < layout->column_count; i++)
        if (layout->columns[i] == column)
            return true;
    return false;
}

static void add_column(struct perf_layout *layout, enum perf_column column)
{
    if (!has_column(layout, column))
        layout->columns[layout->column_count++] = column;
}

static bool add_columns(struct perf_layout *layout, const char *option, const char *text, struct error *err)
{
    string_list words = {0};
    string_list_split(&words, text, ',');
    bool ok = words.count || fail(err, "%s needs a key", option);
    for (size_t i = 0; ok && i < words.count; i++) {
        const char *word = words.items[i] + strspn(words.items[i], " ");
        enum perf_column column = 0;
        while (column < PERF_COLUMNS && !text_equal(word, columns[column].name) &&
               !text_equal(word, columns[column].alias))
            column++;
        if (column < PERF_COLUMNS)
            add_column(layout, column);
        else
            ok = fail(err,
                      "%s takes comm, pid, dso, sym, srcline, srcfile, cpu, overhead, overhead_children, "
                      "sample and period, not '%s'",
                      option, word);
    }
    string_list_free(&words);
    return ok;
}

bool perf_layout_choose(struct perf_layout *layout, const char *fields, const char *sort, struct error *err)
{
    layout->column_count = 0;
    if (fields)
        return add_columns(layout, "--fields", fields, err) &&
               (!sort || add_columns(layout, "--sort", sort, err));
    add_column(layout, PERF_CHILDREN);
    add_column(layout, PERF_SELF);
    if (layout->sample_counts)
        add_column(layout, PERF_SAMPLES);
    if (layout->periods)
        add_column(layout, PERF_PERIOD);
    return add_columns(layout, "--sort", sort ?: "comm,dso,sym", err);
}

/* The one value that a filter leaves to a column, which is then said once, above the table. */
static const char *only_value(const struct perf_layout *layout, enum perf_column column)
{
    const char *list = column == PERF_COMMAND  ? layout->filter.commands
                       : column == PERF_OBJECT ? layout->filter.objects
                       : column == PERF_SYMBOL ? layout->filter.symbols
                                               : NULL;
    return list && !strchr(list, ',') ? list : NULL;
}

static void choose_shown(struct summary *summary)
{
    const struct perf_layout *layout = summary->layout;
    bool keeps_a_key = false;
    for (size_t i = 0; i < layout->column_count; i++)
        keeps_a_key |= layout->columns[i] >= PERF_FIRST_KEY && !only_value(layout, layout->columns[i]);
    for (size_t i = 0; i < layout->column_count; i++)
        if (layout->columns[i] == PERF_CHILDREN ? layout->children
                                                : !keeps_a_key || !only_value(layout, layout->columns[i]))
            summary->shown[summary->shown_count++] = layout->columns[i];
    summary->by_source_line = has_column(layout, PERF_LINE) || has_column(layout, PERF_FILE);
}

static void group_sample(void *context, const struct profile_sample *sample)
{
    struct summary *summary = context;
    if (!perf_filter_admits(&summary->layout->filter, summary->profile, sample))
        return;
    uint32_t cpu = has_column(summary->layout, PERF_CPU) ? sample->cpu : 0;
    uint64_t *source = int_map_slot(&summary->source_numbers, (uint64_t)sample->thread << 32 | cpu);
    *source = *source ?: summary->groups.count + 1;
    uint64_t *slot = int_map_slot(&summary->group_of_stack, *source << 32 | sample->stack);
    if (!*slot) {
        VEC_PUSH(&summary->groups, (struct group){(uint32_t)*source, sample->thread, cpu, sample->stack});
        *slot = summary->groups.count;
    }
    tally_add(&summary->groups.items[*slot - 1].sum, (struct tally){1, sample->weight});
}

/* `entry` is that of a path, and `frame` has the line. */
static void append_cell(struct buffer *cells, const struct summary *summary, enum perf_column key,
                        const struct group *group, uint32_t entry, const struct profile_frame *frame)
{
    const struct profile_thread *thread = &summary->profile->threads.items[group->thread];
    const struct function *function = &summary->profile->functions.items[entry & ~PERF_INLINED];
    const char *file =
        frame->file && !summary->layout->full_paths ? path_base_name(frame->file) : frame->file;
    if (key == PERF_THREAD)
        buffer_printf(cells, "%7" PRIu32 ":", thread->tid);
    if (key == PERF_THREAD || key == PERF_COMMAND) {
        escape_terminal(cells, thread->name);
    } else if (key == PERF_OBJECT) {
        char *object = perf_object_name(thread, function, false);
        escape_terminal(cells, object);
        free(object);
    } else if (key == PERF_SYMBOL) {
        buffer_puts(cells, function->kind == CODE_KERNEL ? "[k] " : "[.] ");
        escape_terminal(cells, function->name);
        buffer_puts(cells, entry & PERF_INLINED ? " (inlined)" : "");
    } else if (key == PERF_CPU) {
        buffer_printf(cells, "%03d", (int)(group->cpu - 1));
    } else {
        escape_terminal(cells, file ?: key == PERF_LINE ? function->name : "");
        if (key == PERF_LINE && file)
            buffer_printf(cells, ":%" PRIu32, frame->line);
    }
    buffer_putc(cells, '\t');
}

static struct row *row_for(struct summary *summary, const struct group *group, uint32_t entry, uint32_t frame)
{
    uint32_t function = entry & ~PERF_INLINED;
    const struct profile *profile = summary->profile;
    uint32_t code = summary->by_source_line ? frame | (entry & PERF_INLINED) : entry;
    uint64_t *slot = int_map_slot(&summary->row_of_code, (uint64_t)group->source << 32 | code);
    if (!*slot) {
        struct buffer cells = {0};
        for (size_t i = 0; i < summary->shown_count; i++)
            if (summary->shown[i] >= PERF_FIRST_KEY)
                append_cell(&cells, summary, summary->shown[i], group, entry, &profile->frames.items[frame]);
        /* A column that is left out still tells rows apart. Overloads have one name, and a row each. */
        for (enum perf_column key = PERF_OBJECT; key <= PERF_SYMBOL; key++)
            if (has_column(summary->layout, key))
                append_cell(&cells, summary, key, group, entry, &profile->frames.items[frame]);
        if (has_column(summary->layout, PERF_SYMBOL))
            buffer_puts(&cells, profile_symbol_name(profile, function) ?: "");
        uint32_t id = string_pool_add(&summary->cells, buffer_text(&cells), cells.size);
        buffer_free(&cells);
        if (id >= summary->rows.count)
            VEC_PUSH(&summary->rows, {string_pool_text(&summary->cells, id),
                                      .function = profile->functions.items[function].name});
        *slot = id + 1;
    }
    return &summary->rows.items[*slot - 1];
}

/* Indices of frames, in the order of the graph, with PERF_INLINED as in a path. */
static function_list frames_of(const struct summary *summary, uint32_t stack)
{
    const struct profile *profile = summary->profile;
    const struct perf_layout *layout = summary->layout;
    function_list frames = {0};
    uint64_t depth = 0;
    for (uint32_t at = stack; at != PROFILE_NONE && (!depth++ || depth <= layout->max_stack);
         at = profile->stacks.items[at].caller) {
        const struct profile_location *location =
            &profile->locations.items[profile->stacks.items[at].location];
        for (uint32_t frame = layout->no_inline ? 1 : location->frame_count; frame--;)
            VEC_PUSH(&frames, (location->first_frame + frame) | (frame ? PERF_INLINED : 0));
    }
    bool caller_first = layout->graph.order == GRAPH_USUAL_ORDER ? layout->children
                                                                 : layout->graph.order == GRAPH_CALLER_FIRST;
    for (size_t i = 0; caller_first && i < frames.count / 2; i++) {
        uint32_t inner = frames.items[i];
        frames.items[i] = frames.items[frames.count - 1 - i];
        frames.items[frames.count - 1 - i] = inner;
    }
    return frames;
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
    const struct profile *profile = summary->profile;
    struct group *group = &summary->groups.items[index];
    uint32_t location = profile->stacks.items[group->stack].location;
    uint32_t holder = profile_function_at(profile, location);
    bool named_only = summary->layout->hide_unresolved;
    if (named_only && profile->functions.items[holder].nameless)
        return;
    function_list frames = frames_of(summary, group->stack);
    VEC_EACH (frame, &frames)
        VEC_PUSH(&group->path,
                 profile->frames.items[*frame & ~PERF_INLINED].function | (*frame & PERF_INLINED));
    const struct profile_location *place = &profile->locations.items[location];
    struct row *own = row_for(summary, group, holder, place->first_frame + place->frame_count - 1);
    tally_add(&own->self, group->sum);
    add_to_total(summary, own, index, 0);
    for (size_t i = 0; summary->layout->children && i < frames.count; i++) {
        uint32_t entry = group->path.items[i];
        if (!named_only || !profile->functions.items[entry & ~PERF_INLINED].nameless)
            add_to_total(summary, row_for(summary, group, entry, frames.items[i] & ~PERF_INLINED), index, i);
    }
    VEC_FREE(&frames);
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

static int by_own_weight(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    return ORDER(b->self.weight, a->self.weight) ?: by_weight(a, b);
}

static void summarise(struct summary *summary)
{
    choose_shown(summary);
    profile_each_sample(summary->profile, group_sample, summary);
    for (size_t i = 0; i < summary->groups.count; i++)
        add_group(summary, i);
    VEC_SORT(&summary->rows, has_column(summary->layout, PERF_CHILDREN) ? by_weight : by_own_weight);
    for (size_t i = 0; i < summary->shown_count; i++)
        summary->widths[i] =
            columns[summary->shown[i]].least_width ?: (int)strlen(columns[summary->shown[i]].heading);
    VEC_EACH (row, &summary->rows) {
        const char *cell = row->cells;
        for (size_t i = 0; i < summary->shown_count; i++) {
            if (summary->shown[i] < PERF_FIRST_KEY)
                continue;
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
    for (size_t i = 0; i < summary->shown_count; i++) {
        enum perf_column column = summary->shown[i];
        bool is_self = column == PERF_SELF && layout->children && has_column(layout, PERF_CHILDREN);
        fprintf(out, "%s%*s", i ? layout->separator ?: "  " : "# ",
                column < PERF_FIRST_KEY ? summary->widths[i] : -summary->widths[i],
                is_self ? "Self" : columns[column].heading);
    }
    for (size_t i = 0; !layout->separator && i < summary->shown_count; i++) {
        fputs(i ? "  " : "\n# ", out);
        for (int dot = 0; dot < summary->widths[i]; dot++)
            fputc('.', out);
    }
    fputs(layout->separator ? "\n" : "\n#\n", out);
}

static char *figure_text(const struct summary *summary, const struct row *row, enum perf_column column)
{
    if (column == PERF_SAMPLES || column == PERF_PERIOD)
        return xformat(" %" PRIu64, column == PERF_SAMPLES ? row->self.samples : row->self.weight);
    return xformat(" %.2f%%",
                   100 * profile_share(summary->profile, column == PERF_SELF ? row->self : row->total));
}

static void print_row(const struct summary *summary, struct row *row, FILE *out)
{
    const struct perf_layout *layout = summary->layout;
    const char *cell = row->cells, *separator = layout->separator, *heading = NULL;
    for (size_t i = 0; i < summary->shown_count; i++) {
        bool is_key = summary->shown[i] >= PERF_FIRST_KEY;
        char *text =
            is_key ? xmemdup(cell, strcspn(cell, "\t")) : figure_text(summary, row, summary->shown[i]);
        if (cell == row->cells && summary->shown[i] == PERF_SYMBOL)
            heading = row->function;
        cell += is_key ? strlen(text) + 1 : 0;
        /* As in perf, a name never holds the separator. */
        for (char *at = text; is_key && separator && *separator && (at = strchr(at, *separator));)
            *at++ = '.';
        int width = summary->widths[i];
        if (is_key || separator)
            width = i + 1 < summary->shown_count ? -width : 0;
        fprintf(out, "%s%*s", separator ? (i ? separator : "") : "  ", width, text);
        free(text);
    }
    fputc('\n', out);
    if (layout->graph.form == GRAPH_FRACTAL ||
        100 * profile_share(summary->profile, row->total) >= layout->graph.least_percent)
        perf_graph_print(&layout->graph, summary->profile, &row->chains, heading, out);
}

static void print_filters(const struct perf_layout *layout, FILE *out)
{
    static const enum perf_column filtered[] = {PERF_OBJECT, PERF_COMMAND, PERF_SYMBOL};
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(filtered); i++) {
        const char *value = only_value(layout, filtered[i]);
        if (!value || !has_column(layout, filtered[i]))
            continue;
        buffer_printf(&text, "# %s: ", filtered[i] == PERF_SYMBOL ? "symbol" : columns[filtered[i]].name);
        escape_terminal(&text, value);
        buffer_putc(&text, '\n');
    }
    fputs(buffer_text(&text), out);
    buffer_free(&text);
}

static void summary_free(struct summary *summary)
{
    VEC_EACH (group, &summary->groups)
        VEC_FREE(&group->path);
    VEC_EACH (row, &summary->rows)
        VEC_FREE(&row->chains);
    int_map_free(&summary->group_of_stack);
    int_map_free(&summary->source_numbers);
    int_map_free(&summary->row_of_code);
    string_pool_free(&summary->cells);
    VEC_FREE(&summary->groups);
    VEC_FREE(&summary->rows);
}

void perf_report_print(const struct perf_data *data, const struct perf_layout *layout, FILE *out)
{
    uint64_t lost = 0;
    VEC_EACH (profile, &data->profiles)
        lost += (*profile)->stream.lost;
    if (!layout->quiet) {
        print_filters(layout, out);
        fprintf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n", lost);
    }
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
