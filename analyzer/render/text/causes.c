/* The reasons of a comparison: its causes in a few sentences, and then the evidence for them. */
#include "analyzer/compare/wording.h"
#include "analyzer/render/text/cause_diffs.h"
#include "analyzer/render/text/comparison.h"

#include <math.h>
#include <sys/param.h>

enum { MOST_FUNCTIONS = 8, MOST_LINES = 30, MOST_CONDITIONS = 20, MOST_LINKS = 2, NOTE_WIDTH = 24 };

/* A part of the change in time that is smaller than this is not worth a row. */
#define SMALLEST_PART 0.02

static void print_rest(struct document *document, size_t count, size_t shown)
{
    if (count > shown)
        document_line(document, TONE_DIM, "… and %zu more, which --all shows.", count - shown);
}

/* The last column only has notes. On a narrow terminal they go, before the names are cut. */
static void print_with_notes(struct document *document, struct table *table)
{
    size_t columns = strlen(table->alignment), width = 0;
    for (size_t column = 0; column < columns; column++) {
        size_t widest = 0;
        for (size_t i = column; i < table->cells.count; i += columns)
            widest = MAX(widest, strlen(table->cells.items[i].text));
        width += 2 + (column + 1 < columns ? widest : MIN(widest, NOTE_WIDTH));
    }
    bool cramped = document->terminal.width && width > document->terminal.width;
    for (size_t i = columns - 1; cramped && i < table->cells.count; i += columns)
        table->cells.items[i].text[0] = '\0';
    document_table(document, table);
}

static void print_causes(struct document *document, const struct pairing *pairing)
{
    const struct why *why = &pairing->why;
    bool time_unexplained = why->times_missing && change_is_certain(pairing_change(pairing, METRIC_CPU));
    bool size_unexplained = why->sizes_missing && change_is_certain(pairing_change(pairing, METRIC_CODE));
    if (!why->causes.count && !time_unexplained && !size_unexplained && !why->memory_missing)
        return;
    document_open(document, false, "Why");
    for (size_t i = 0; i < why->causes.count; i++)
        document_item(document, i + 1, why->causes.items[i].text);
    const struct change *whole =
        why->explained_metric ? pairing_change(pairing, why->explained_metric) : NULL;
    const struct change *overload = pairing_change(pairing, METRIC_OVERLOAD);
    bool is_cpu = whole == pairing_change(pairing, METRIC_CPU);
    bool is_queued = !is_cpu && change_is_certain(overload) && overload->delta / why->unexplained_ns > 0.5 &&
                     whole && why->unexplained_ns / whole->delta > DEFAULT_MARGIN;
    if (change_is_certain(whole))
        document_line(document, TONE_DIM, "The %s time changed by %s; the rest, %s, is %s.",
                      is_cpu ? "CPU" : "wall", human_signed(human_ns, whole->delta).text,
                      human_signed(human_ns, why->unexplained_ns).text,
                      is_queued ? "mostly waiting for a CPU" : "spread thinly or is noise");
    if (time_unexplained)
        document_line(document, TONE_DIM, "The time cannot be traced to functions: %s.", why->times_missing);
    if (size_unexplained)
        document_line(document, TONE_DIM, "The size cannot be traced to functions: %s.", why->sizes_missing);
    if (why->memory_missing)
        document_line(document, TONE_DIM, "The memory cannot be traced to functions: %s.",
                      why->memory_missing);
}

static void add_delta(struct table *table, struct human (*form)(double), double delta)
{
    table_cell(table,
               delta > 0   ? TONE_BAD
               : delta < 0 ? TONE_GOOD
                           : TONE_DIM,
               "%s", human_signed(form, delta).text);
}

static void add_time_row(struct table *table, const struct function_change *function)
{
    table_cell(table, TONE_PLAIN, "%s", function->short_name);
    table_cell(table, TONE_PLAIN, "%s", function->base_ns > 0 ? human_ns(function->base_ns).text : "–");
    table_cell(table, TONE_PLAIN, "%s", function->head_ns > 0 ? human_ns(function->head_ns).text : "–");
    add_delta(table, human_ns, function->delta_ns);
    table_cell(table, TONE_DIM, "±%s", human_ns(function->noise_ns).text);
    table_cell(table, TONE_PLAIN, "%s",
               function->delta_bytes ? human_signed(human_bytes, function->delta_bytes).text : "");
    struct buffer where = {0};
    if (!function->own)
        buffer_printf(&where, "%s%s", function->object, function->caller ? ", " : "");
    if (function->caller)
        buffer_printf(&where, "from %s", function->short_caller);
    if (function->old_name)
        buffer_printf(&where, "%swas %s", where.size ? ", " : "", function->old_name);
    table_cell(table, TONE_DIM, "%s", buffer_text(&where));
    buffer_free(&where);
}

static void add_sum_row(struct table *table, enum tone tone, const char *label, double delta_ns)
{
    table_cell(table, tone, "%s", label);
    for (size_t column = 1; table->alignment[column]; column++)
        table_cell(table, tone, "%s", column == 3 ? human_signed(human_ns, delta_ns).text : "");
}

/* The rows add up to the change in wall time, as far as small ones are not left out. */
static void add_parts(struct table *table, const struct why *why, double wall_ns)
{
    VEC_EACH (part, &why->parts) {
        bool last = part + 1 == why->parts.items + why->parts.count;
        bool listed_above = !why->times_missing && part == why->parts.items;
        if (last || (!listed_above && fabs(part->delta_ns) > SMALLEST_PART * fabs(wall_ns)))
            add_sum_row(table, TONE_DIM, part->label, part->delta_ns);
    }
    add_sum_row(table, TONE_BOLD, "wall time", wall_ns);
}

static void print_times(struct document *document, const struct pairing *pairing, size_t most)
{
    const struct change *wall = pairing_change(pairing, METRIC_WALL);
    struct table table = {.alignment = "LrrrrrL"};
    bool sampled = !pairing->why.times_missing;
    table_headings(&table, sampled ? "function" : "part", sampled ? "base" : "", sampled ? "head" : "",
                   "change", sampled ? "noise" : "", sampled ? "size" : "", "");
    size_t count = 0;
    double rest_ns = 0;
    VEC_EACH (function, &pairing->why.functions) {
        if (function->time_changed && count++ < most)
            add_time_row(&table, function);
        else if (function->time_changed)
            rest_ns += function->delta_ns;
    }
    if (!count &&
        (!wall || (!change_is_certain(wall) && !change_is_certain(pairing_change(pairing, METRIC_CPU))))) {
        table_free(&table);
        return;
    }
    if (count > most) {
        char *label = xformat("%zu more function%s", count - most, plural(count - most));
        add_sum_row(&table, TONE_DIM, label, rest_ns);
        free(label);
    }
    if (wall)
        add_parts(&table, &pairing->why, wall->delta);
    if (pairing->iteration.result)
        document_open(document, true, "Where the time of an iteration of %s went",
                      pairing->iteration.result->label);
    else
        document_open(document, true, "Where the time went");
    print_with_notes(document, &table);
    document_close(document, true);
}

static void print_counts(struct document *document, const struct why *why, size_t most)
{
    struct table table = {.alignment = "LrrrL"};
    table_headings(&table, "function", "base", "head", "change", "");
    size_t count = 0;
    VEC_EACH (function, &why->functions) {
        if (function->head_count == function->base_count || count++ >= most)
            continue;
        table_cell(&table, TONE_PLAIN, "%s", function->short_name);
        table_cell(&table, TONE_PLAIN, "%s", human_count(function->base_count).text);
        table_cell(&table, TONE_PLAIN, "%s", human_count(function->head_count).text);
        add_delta(&table, human_count, function->head_count - function->base_count);
        table_cell(&table, TONE_DIM, "%s", function->own ? "" : function->object);
    }
    if (!count) {
        table_free(&table);
        return;
    }
    document_open(document, true, "Instructions by function");
    print_with_notes(document, &table);
    print_rest(document, count, most);
    document_close(document, true);
}

static void add_origin(struct table *table, const struct function_change *function)
{
    static const char *const presences[] = {"", "added", "removed"};
    const string_list *chain = &function->short_pulled_in_by;
    struct buffer text = {0};
    buffer_puts(&text, presences[function->presence]);
    for (size_t i = 0; i < MIN(chain->count, MOST_LINKS); i++)
        buffer_printf(&text, "%s%s", i ? " → " : ", through ", chain->items[i]);
    buffer_puts(&text, chain->count > MOST_LINKS ? " → …" : "");
    table_cell(table, TONE_DIM, "%s", buffer_text(&text));
    buffer_free(&text);
}

static void print_sizes(struct document *document, const struct why *why, size_t most)
{
    VEC(struct function_change) resized = {0};
    size_t counts[3] = {0};
    VEC_EACH (function, &why->functions) {
        if (function->own && fabs(function->delta_bytes) > 0) {
            VEC_PUSH(&resized, *function);
            counts[function->presence]++;
        }
    }
    if (!resized.count)
        return;
    VEC_SORT(&resized, function_change_size_order);
    struct table table = {.alignment = "LrrrL"};
    table_headings(&table, "function", "base", "head", "change", "");
    for (const struct function_change *f = resized.items; f < resized.items + MIN(resized.count, most); f++) {
        table_cell(&table, TONE_PLAIN, "%s", f->short_name);
        table_cell(&table, TONE_PLAIN, "%s",
                   f->presence == PRESENT_ADDED ? "–" : human_bytes(f->base_bytes).text);
        table_cell(&table, TONE_PLAIN, "%s",
                   f->presence == PRESENT_REMOVED ? "–" : human_bytes(f->head_bytes).text);
        add_delta(&table, human_bytes, f->delta_bytes);
        add_origin(&table, f);
    }
    document_open(document, true, "Size by function: %zu changed, %zu added, %zu removed",
                  counts[PRESENT_IN_BOTH], counts[PRESENT_ADDED], counts[PRESENT_REMOVED]);
    print_with_notes(document, &table);
    print_rest(document, resized.count, most);
    document_close(document, true);
    VEC_FREE(&resized);
}

static void add_instruction(struct table *table, const char *text, double ns, enum tone tone)
{
    table_cell(table, TONE_PLAIN, "%s", text && ns > 0 ? human_ns(ns).text : "");
    table_cell(table, tone, "%s", text ? text : "");
}

/* Where the `length` lines begin that hold the most time. */
static size_t hottest_window(const struct function_change *function, size_t length)
{
    const struct instruction_pair *pairs = function->instructions.items;
    size_t best = 0;
    double ns = 0, most_ns = 0;
    for (size_t end = 0; end < function->instructions.count; end++) {
        ns += pairs[end].base_ns + pairs[end].head_ns;
        ns -= end >= length ? pairs[end - length].base_ns + pairs[end - length].head_ns : 0;
        if (ns > most_ns + 1) {
            most_ns = ns;
            best = end >= length ? end + 1 - length : 0;
        }
    }
    return best;
}

static void print_instructions(struct document *document, const struct function_change *function, size_t most)
{
    size_t shown = MIN(function->instructions.count, most);
    const struct instruction_pair *first = function->instructions.items + hottest_window(function, shown);
    struct table table = {.alignment = "rLlrL"};
    table_headings(&table, "time", "base", "", "time", "head");
    for (const struct instruction_pair *pair = first; pair < first + shown; pair++) {
        const char *mark = !pair->differs ? "" : !pair->base ? ">" : !pair->head ? "<" : "|";
        enum tone tone = pair->differs ? TONE_WARN : TONE_DIM;
        bool gap = !pair->base && !pair->head;
        add_instruction(&table, gap ? "…" : pair->base, pair->base_ns, tone);
        table_cell(&table, tone, "%s", mark);
        add_instruction(&table, gap ? "…" : pair->head, pair->head_ns, tone);
    }
    document_open(document, true, "Instructions of %s", function->short_name);
    document_table(document, &table);
    print_rest(document, function->instructions.count, shown);
    document_close(document, true);
}

static void print_conditions(struct document *document, const condition_changes *conditions, size_t most)
{
    if (!conditions->count)
        return;
    struct table table = {.alignment = "lLL"};
    table_headings(&table, "condition", "base", "head");
    for (const struct condition_change *c = conditions->items;
         c < conditions->items + MIN(conditions->count, most); c++) {
        char *base = condition_text(&c->base), *head = condition_text(&c->head);
        table_cell(&table, TONE_PLAIN, "%s", c->key);
        table_cell(&table, c->base.kind == PROPERTY_NULL ? TONE_DIM : TONE_PLAIN, "%s", base);
        table_cell(&table, c->head.kind == PROPERTY_NULL ? TONE_DIM : TONE_PLAIN, "%s", head);
        free(base);
        free(head);
    }
    document_open(document, true, "Conditions that differ");
    document_table(document, &table);
    print_rest(document, conditions->count, most);
    document_close(document, true);
}

void why_print(struct document *document, const struct pairing *pairing, bool everything)
{
    print_causes(document, pairing);
    cause_diffs_print(document, &pairing->why, everything);
    job_changes_print(document, &pairing->jobs, everything ? SIZE_MAX : MOST_FUNCTIONS);
    /* Without a profile, the jobs are all that the time can be split by. */
    if (!pairing->why.times_missing ||
        (!pairing->self_timed && !pairing->jobs.jobs.count && !pairing->jobs.overlap_delta_ns))
        print_times(document, pairing, everything ? SIZE_MAX : MOST_FUNCTIONS);
    print_counts(document, &pairing->why, everything ? SIZE_MAX : MOST_FUNCTIONS);
    VEC_EACH (function, &pairing->why.functions) {
        if (everything ? function->instructions.count
                       : function->time_changed && function_code_differs(function)) {
            print_instructions(document, function, everything ? SIZE_MAX : MOST_LINES);
            if (!everything)
                break;
        }
    }
    print_sizes(document, &pairing->why, everything ? SIZE_MAX : MOST_FUNCTIONS);
    print_conditions(document, &pairing->conditions, everything ? SIZE_MAX : MOST_CONDITIONS);
}
