/* assay ls: lists the runs of recordings, or their processes, or their compiled methods. */
#include "analyzer/cli/commands.h"
#include "analyzer/collection/listing.h"
#include "analyzer/recording/recording.h"
#include "analyzer/render/json/values.h"
#include "analyzer/render/table.h"
#include "common/base/options.h"
#include "common/base/text.h"
#include "common/base/units.h"

enum { SHORT_ID_DIGITS = 8, MOST_COLUMNS = 16 };

struct settings {
    const char *run;
    bool processes, methods, json;
};

#define AT(field) offsetof(struct settings, field)

static const struct option_spec options[] = {
    {0, "processes", OPTION_FLAG, AT(processes), NULL, "List each run's processes"},
    {0, "methods", OPTION_FLAG, AT(methods), NULL, "List each run's JIT-compiled methods, largest first"},
    {0, "run", OPTION_TEXT, AT(run), "NAME", "Only the runs with this name, or the one with this id"},
    {0, "json", OPTION_FLAG, AT(json), NULL, "Print JSON"},
    {0},
};

static const struct command_spec command = {
    .name = "assay ls",
    .operands = "FILE...",
    .about =
        "List the runs of recordings, one a line; or their processes; or the methods that a JIT compiled "
        "during a run with --profile, with their sizes.",
    .examples = "assay ls nightly.assay\n"
                "assay ls --processes --run bdd.22 nightly.assay\n"
                "assay ls --methods jmh.assay",
    .options = options,
};

struct listed {
    const struct listing *listing;
    json_t *rows;
};

static void add_run(void *context, const struct run *run)
{
    const struct listed *listed = context;
    listed->listing->add_rows(run, listed->rows);
}

static bool add_file(struct listed listed, const char *path, const char *wanted, struct error *err)
{
    struct recording *recording = recording_read(path, &(struct run_choice){wanted, add_run, &listed}, err);
    if (!recording)
        return false;
    VEC_EACH (warning, &recording->warnings)
        warn_user("%s", *warning);
    recording_close(recording);
    return true;
}

static void format_cell(struct buffer *text, enum listing_unit unit, const json_t *value)
{
    double number = json_number_value(value);
    if (json_is_string(value))
        buffer_printf(text, "%.*s", unit == LISTING_ID ? SHORT_ID_DIGITS : -1, json_string_value(value));
    else if (json_is_number(value) && unit == LISTING_NUMBER)
        buffer_printf(text, "%.0f", number);
    else if (json_is_number(value))
        buffer_puts(text, (unit == LISTING_NS ? human_ns(number) : human_bytes(number)).text);
    for (size_t i = 0; i < json_array_size(value); i++) {
        buffer_puts(text, i ? " " : "");
        text_append_shell_word(text, json_string_value(json_array_get(value, i)));
    }
    buffer_puts(text, text->size ? "" : "-");
}

static void print_table(const struct terminal *terminal, const struct listing *listing, const json_t *rows,
                        size_t first, size_t end)
{
    static const char alignment_of[] = {
        [LISTING_TEXT] = 'l',   [LISTING_NAME] = 'L', [LISTING_ID] = 'l',    [LISTING_WORDS] = 'L',
        [LISTING_NUMBER] = 'r', [LISTING_NS] = 'r',   [LISTING_BYTES] = 'r',
    };
    char alignment[MOST_COLUMNS] = "";
    for (size_t c = 0; listing->columns[c].key; c++)
        alignment[c] = alignment_of[listing->columns[c].unit];
    struct table table = {.alignment = alignment};
    for (const struct listing_column *column = listing->columns; column->key; column++)
        table_cell(&table, TONE_DIM, "%s", column->heading);
    struct buffer text = {0};
    for (size_t i = first; i < end; i++) {
        for (const struct listing_column *column = listing->columns; column->key; column++) {
            buffer_truncate(&text, 0);
            format_cell(&text, column->unit, json_object_get(json_array_get(rows, i), column->key));
            table_cell(&table, TONE_PLAIN, "%s", buffer_text(&text));
        }
    }
    table_print(&table, terminal);
    buffer_free(&text);
}

static const char *text_at(const json_t *rows, size_t index, const char *key)
{
    const char *text = json_string_value(json_object_get(json_array_get(rows, index), key));
    return text ? text : "";
}

/* The parts of each run get a table of their own, under its id and name. */
static void print_rows(const struct listing *listing, const json_t *rows)
{
    struct terminal terminal = terminal_for(stdout);
    for (size_t first = 0, end = 0; first < json_array_size(rows); first = end) {
        const char *id = text_at(rows, first, "run_id");
        while (end < json_array_size(rows) && text_equal(text_at(rows, end, "run_id"), id))
            end++;
        if (*id) {
            fputs(first ? "\n" : "", stdout);
            terminal_line(&terminal, TONE_BOLD, "%.*s  %s", SHORT_ID_DIGITS, id, text_at(rows, first, "run"));
        }
        print_table(&terminal, listing, rows, first, end);
    }
}

static int list(void *parsed, const string_list *paths)
{
    const struct settings *settings = parsed;
    if (!paths->count)
        return options_wrong(&command, "no recording was given");
    if (settings->processes && settings->methods)
        return options_wrong(&command, "give --processes or --methods, not both");
    const struct listing *listing = settings->processes ? &process_listing
                                    : settings->methods ? &method_listing
                                                        : &run_listing;
    json_t *rows = json_array();
    json_t *document = json_pack("{si so}", "schema", 1, listing->name, rows);
    struct error err;
    bool ok = true;
    VEC_EACH (path, paths)
        ok = ok && add_file((struct listed){listing, rows}, *path, settings->run, &err);
    if (ok && settings->json)
        json_print(document, true, stdout);
    else if (ok && json_array_size(rows))
        print_rows(listing, rows);
    else if (ok)
        warn_user("there are no %s%s", listing->name,
                  settings->methods ? "; they are recorded by --profile, from runtimes with a JIT" : "");
    json_decref(document);
    return ok ? STATUS_DONE : error_report(&err, STATUS_FAILED);
}

int ls_main(int argc, char **argv)
{
    return options_run(&command, argc, argv, &(struct settings){0}, list);
}
