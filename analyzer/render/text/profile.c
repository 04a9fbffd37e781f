/* Prints rankings, hot and cold code, and annotated functions. */
#include "analyzer/render/text/profile.h"

#include "analyzer/compare/wording.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <inttypes.h>

#define NOTABLE_SHARE 0.01
#define HOT_SHARE 0.05

static void add_count(struct buffer *text, uint64_t count, const char *thing, const char *state)
{
    if (count)
        buffer_printf(text, ", %s %s%s %s", human_count((double)count).text, thing, plural(count), state);
}

char *profile_summary(const struct profile *profile)
{
    struct buffer text = {0};
    const struct stream *stream = &profile->stream;
    struct tally all = stream->all;
    if (stream->is_simulated)
        return xformat("%s instructions in %zu simulated run%s", human_count((double)all.weight).text,
                       profile->run_count, plural(profile->run_count));
    buffer_printf(&text, "%s sample%s of %s", human_count((double)all.samples).text, plural(all.samples),
                  stream->event);
    if (profile->run_count > 1)
        buffer_printf(&text, " in %zu runs", profile->run_count);
    if (all.weight && stream->unit == WEIGHT_EVENTS)
        buffer_printf(&text, ", %s events", human_count((double)all.weight).text);
    else if (all.weight)
        buffer_printf(&text, ", %s of %s", weight_units[stream->unit].human((double)all.weight).text,
                      stream_kinds[stream->kind].quantity);
    if (all.weight && stream->kind == STREAM_PEAK && profile->run_count > 1)
        buffer_printf(&text, " in all, or %s a run",
                      human_bytes((double)all.weight / (double)profile->run_count).text);
    if (all.weight && stream_is_cpu_time(stream))
        buffer_printf(&text, " at %.0f Hz", (double)all.samples * 1e9 / (double)all.weight);
    if (stream->unsampled_ns && stream->unsampled_ns != UNMEASURED)
        buffer_printf(&text, ", %s not sampled", human_ns((double)stream->unsampled_ns).text);
    add_count(&text, stream->lost, "sample", "lost");
    for (size_t i = 0; i < STACK_FLAWS; i++)
        add_count(&text, stream->flawed[i], "stack", stack_flaws[i].word);
    add_count(&text, stream->throttled, "time", "throttled by the kernel");
    if (stream->throttled && stream->throttled_ns != UNMEASURED)
        buffer_printf(&text, " for %s", human_ns((double)stream->throttled_ns).text);
    return buffer_take(&text);
}

void profile_print_notes(const string_list *notes, size_t indent, const struct terminal *terminal)
{
    VEC_EACH (note, notes)
        terminal_line(terminal, TONE_WARN, "%*s%s", (int)indent, "", *note);
}

void profile_print_summary(const struct profile *profile, size_t indent, const struct terminal *terminal)
{
    char *summary = profile_summary(profile);
    fprintf(terminal->out, "%*s", (int)indent, "");
    terminal_line(terminal, TONE_PLAIN, "%s", summary);
    free(summary);
    profile_print_notes(&profile->stream.notes, indent, terminal);
}

static enum tone tone_of(double share)
{
    return share >= HOT_SHARE ? TONE_BOLD : share >= NOTABLE_SHARE ? TONE_PLAIN : TONE_DIM;
}

/* The columns that only some rankings have. Each appends a row's cell, or nothing. */

static void size_cell(struct buffer *cell, const struct ranking_row *row)
{
    if (row->size_bytes != UNMEASURED)
        buffer_puts(cell, human_bytes((double)row->size_bytes).text);
    else if (row->function && row->function->inlined && !row->is_line)
        buffer_puts(cell, "inlined");
}

static void pid_cell(struct buffer *cell, const struct ranking_row *row)
{
    if (row->pid)
        buffer_printf(cell, "%" PRIu32, row->pid);
}

static void tid_cell(struct buffer *cell, const struct ranking_row *row)
{
    if (row->tid)
        buffer_printf(cell, "%" PRIu32, row->tid);
}

static void object_cell(struct buffer *cell, const struct ranking_row *row)
{
    /* A script's is in the column of lines. */
    if (row->object && !(row->line && row->function->kind == CODE_INTERPRETED))
        buffer_puts(cell, row->object);
}

static void line_cell(struct buffer *cell, const struct ranking_row *row)
{
    /* A native function's name is enough to find it by. */
    if (row->file && row->line && (row->is_line || row->function->kind != CODE_NATIVE))
        buffer_printf(cell, "%s:%" PRIu32, path_base_name(row->file), row->line);
}

static const struct column {
    const char *heading;
    char alignment;
    void (*fill)(struct buffer *cell, const struct ranking_row *row);
} optional_columns[] = {
    {"size", 'r', size_cell},     {"pid", 'r', pid_cell},   {"tid", 'r', tid_cell},
    {"object", 'l', object_cell}, {"line", 'l', line_cell},
};

static bool is_used(const struct column *column, const struct ranking_row *rows, size_t count)
{
    struct buffer cell = {0};
    for (size_t i = 0; i < count && !cell.size; i++)
        column->fill(&cell, &rows[i]);
    bool used = cell.size;
    buffer_free(&cell);
    return used;
}

void ranking_print(const struct ranking *ranking, const struct profile *profile, const char *subject,
                   size_t limit, size_t indent, const struct terminal *terminal)
{
    size_t count = ranking->rows.count < limit ? ranking->rows.count : limit;
    struct buffer alignment = {0}, cell = {0};
    struct table table = {.alignment = "rrr", .indent = indent};
    const struct stream *stream = &profile->stream;
    table_headings(&table, "self", "total", stream->is_simulated ? stream->event : "samples");
    buffer_puts(&alignment, table.alignment);
    bool has_weights = !stream_is_even(stream) && !stream->is_simulated;
    if (has_weights) {
        buffer_putc(&alignment, 'r');
        table_cell(&table, TONE_DIM, "%s",
                   stream->unit == WEIGHT_NS ? "time" : weight_units[stream->unit].name);
    }
    VEC(const struct column *) columns = {0};
    for (size_t i = 0; i < COUNT_OF(optional_columns); i++) {
        if (!is_used(&optional_columns[i], ranking->rows.items, count))
            continue;
        VEC_PUSH(&columns, &optional_columns[i]);
        buffer_putc(&alignment, optional_columns[i].alignment);
        table_cell(&table, TONE_DIM, "%s", optional_columns[i].heading);
    }
    buffer_putc(&alignment, 'L');
    table_cell(&table, TONE_DIM, "%s", subject);
    table.alignment = alignment.data;
    for (size_t i = 0; i < count; i++) {
        const struct ranking_row *row = &ranking->rows.items[i];
        double self = profile_share(profile, row->self);
        table_cell(&table, tone_of(self), "%.1f%%", 100 * self);
        table_cell(&table, TONE_PLAIN, "%.1f%%", 100 * profile_share(profile, row->total));
        struct tally counted = ranking->by_total ? row->total : row->self;
        table_cell(&table, TONE_PLAIN, "%s",
                   human_count((double)(stream->is_simulated ? counted.weight : counted.samples)).text);
        if (has_weights)
            table_cell(&table, TONE_PLAIN, "%s",
                       weight_units[stream->unit].human((double)counted.weight).text);
        VEC_EACH (column, &columns) {
            buffer_truncate(&cell, 0);
            (*column)->fill(&cell, row);
            table_cell(&table, TONE_DIM, "%s", buffer_text(&cell));
        }
        table_cell(&table, self >= HOT_SHARE ? TONE_BOLD : TONE_PLAIN, "%s", row->name);
    }
    table_print(&table, terminal);
    VEC_FREE(&columns);
    buffer_free(&alignment);
    buffer_free(&cell);
}

void coverage_print(const struct coverage *coverage, const struct terminal *terminal)
{
    for (size_t i = 0; i < COUNT_OF(coverage->hot); i++) {
        const struct hot_code *hot = &coverage->hot[i];
        if (hot->size_bytes != UNMEASURED)
            fprintf(terminal->out, "%u%% of the samples are in %s of code, in %zu function%s\n", hot->percent,
                    human_bytes((double)hot->size_bytes).text, hot->functions, plural(hot->functions));
    }
    /* What a script leaves unused of its interpreter is no news to its author. */
    if (coverage->is_of_runtime || !coverage->cold_count)
        return;
    fprintf(terminal->out, "Never sampled: %s of the benchmark's %s, in %s function%s. The largest:\n",
            human_bytes((double)coverage->cold_bytes).text, human_bytes((double)coverage->size_bytes).text,
            human_count((double)coverage->cold_count).text, plural(coverage->cold_count));
    struct table table = {.alignment = "rlL", .indent = 2};
    VEC_EACH (function, &coverage->cold) {
        table_cell(&table, TONE_PLAIN, "%s", human_bytes((double)function->size_bytes).text);
        table_cell(&table, TONE_DIM, "%s", function->object);
        table_cell(&table, TONE_PLAIN, "%s", function->name);
    }
    table_print(&table, terminal);
}

static void add_annotation_row(struct table *table, const struct profile *profile,
                               const struct annotation_row *row, bool with_totals)
{
    bool is_instruction = row->kind == ANNOTATION_INSTRUCTION, is_line = row->kind == ANNOTATION_LINE;
    double share = profile_share(profile, is_line ? row->total : row->self);
    enum tone tone = !is_instruction && !is_line ? TONE_DIM : share >= NOTABLE_SHARE ? TONE_BAD : TONE_PLAIN;
    /* A source line has no share beside it, so that the column adds up to the function's. */
    if (row->self.samples && row->kind != ANNOTATION_SOURCE)
        table_cell(table, tone, "%.1f%%", 100 * profile_share(profile, row->self));
    else
        table_cell(table, tone, "%s", "");
    if (with_totals && row->total.samples)
        table_cell(table, tone, "%.1f%%", 100 * share);
    else if (with_totals)
        table_cell(table, tone, "%s", "");
    if (is_line) {
        table_cell(table, TONE_DIM, "%s:%" PRIu32, path_base_name(row->file), row->line);
        table_cell(table, tone, "%s", row->text ? row->text : "");
    } else if (is_instruction) {
        table_cell(table, TONE_DIM, "%" PRIx64, row->addr);
        table_cell(table, tone, "    %s", row->text);
    } else if (row->kind == ANNOTATION_SOURCE) {
        const char *text = row->text ? row->text : "";
        table_cell(table, TONE_GOOD, "%s:%" PRIu32, path_base_name(row->file), row->line);
        table_cell(table, TONE_GOOD, "%s", text + strspn(text, " "));
    } else {
        table_cell(table, tone, "...");
        table_cell(table, tone, "%zu line%s skipped", row->skipped, plural(row->skipped));
    }
}

void annotation_print(const struct annotation *annotation, const struct profile *profile, uint32_t index,
                      const struct terminal *terminal)
{
    const struct function *function = &profile->functions.items[index];
    terminal_print(terminal, TONE_BOLD, "%s", function->name);
    struct tally self = profile->costs[index].self;
    uint64_t amount = profile->stream.is_simulated ? self.weight : self.samples;
    terminal_print(terminal, TONE_PLAIN, "  %.1f%%, %s %s%s, ", 100 * profile_share(profile, self),
                   human_count((double)amount).text, profile->stream.is_simulated ? "instruction" : "sample",
                   plural(amount));
    if (function->kind != CODE_NATIVE && function->file)
        terminal_print(terminal, TONE_PLAIN, "%.1f%% in total, ",
                       100 * profile_share(profile, profile->costs[index].total));
    if (function->size_bytes != UNMEASURED)
        terminal_print(terminal, TONE_PLAIN, "%s ", human_bytes((double)function->size_bytes).text);
    terminal_line(terminal, TONE_PLAIN, "in %s", function->object);
    if (annotation->reason)
        terminal_line(terminal, TONE_WARN, "  no code to show: %s", annotation->reason);
    profile_print_notes(&annotation->notes, 2, terminal);
    profile_print_notes(&annotation->warnings, 2, terminal);
    bool has_lines = false;
    VEC_EACH (row, &annotation->rows)
        has_lines |= row->kind == ANNOTATION_LINE;
    struct table table = {.alignment = has_lines ? "rrrL" : "rrL", .indent = 2};
    if (has_lines)
        table_headings(&table, "self", "total", "", "");
    VEC_EACH (row, &annotation->rows)
        add_annotation_row(&table, profile, row, has_lines);
    table_print(&table, terminal);
}
