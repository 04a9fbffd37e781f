/* assay import: makes a recording from other tools' results. */
#include "analyzer/import/import.h"
#include "analyzer/cli/commands.h"
#include "analyzer/collection/output.h"
#include "common/base/file.h"
#include "common/base/options.h"
#include "common/base/text.h"
#include "common/harness/quantity.h"

struct settings {
    const char *output, *format, *name, *date;
    string_list tags;
    bool force;
};

#define AT(field) offsetof(struct settings, field)

static const struct option_spec options[] = {
    {'o', "output", OPTION_TEXT, AT(output), "FILE", "Where to write the recording"},
    {'f', "force", OPTION_FLAG, AT(force), NULL, "Replace FILE if it exists"},
    {0, "tag", OPTION_LIST, AT(tags), "KEY=VALUE", "Label the runs; commit=SHA places them in a history"},
    {0, "date", OPTION_TEXT, AT(date), "DATE", "When they were made, such as 2024-05-31T14:30:00Z"},
    {'n', "name", OPTION_TEXT, AT(name), "NAME", "Name the benchmark"},
    {0, "format", OPTION_TEXT, AT(format), "NAME", "Read the files only as " IMPORT_FORMATS},
    {0},
};

static const struct command_spec command = {
    .name = "assay import",
    .operands = "-o OUT FILE...",
    .about =
        "Make a recording from hyperfine's JSON, orun's lines, or what a harness printed: Google Benchmark, "
        "go test -bench, criterion, pytest-benchmark or JMH. Dates and commits in the files are kept. "
        "A FILE of - is standard input.",
    .examples = "assay import -o old.assay --tag commit=3f2a91c hyperfine.json\n"
                "assay import -o nightly.assay .benchmarks/*/*.json\n"
                "go test -bench . -count 10 | assay import -o head.assay -",
    .options = options,
};

static bool check_settings(const struct settings *s, const string_list *paths, struct error *err)
{
    uint64_t unix_ns;
    if (!s->output || !paths->count)
        return fail(err, "import needs -o OUT and at least one file");
    if (s->format && !import_format_exists(s->format))
        return fail(err, "--format takes " IMPORT_FORMATS "; not '%s'", s->format);
    if (s->date && !quantity_date(s->date, &unix_ns))
        return fail(err, "--date needs a date such as 2024-05-31 or 2024-05-31T14:30:00Z; not '%s'", s->date);
    VEC_EACH (tag, &s->tags)
        if (**tag == '=' || !strchr(*tag, '='))
            return fail(err, "--tag needs KEY=VALUE; not '%s'", *tag);
    return true;
}

static bool import_file(const struct settings *s, const char *path, bool among_others,
                        struct wire_writer *writer, struct error *err)
{
    struct importer importer = {writer, &s->tags, s->name, s->date, path, s->format, among_others};
    bool is_stdin = text_equal(path, "-");
    struct buffer bytes = {0};
    bool imported = file_read(is_stdin ? "/dev/stdin" : path, SOURCE_MOST_BYTES, &bytes, err) &&
                    (import_bytes(&importer, bytes.data, bytes.size, err) ||
                     fail(err, "cannot import %s: %s", is_stdin ? "the standard input" : path, err->message));
    buffer_free(&bytes);
    return imported;
}

static int import_files(void *parsed, const string_list *paths)
{
    const struct settings *settings = parsed;
    struct error err;
    if (!check_settings(settings, paths, &err))
        return options_wrong(&command, "%s", err.message);
    struct derived_output out;
    bool ok = derived_output_open(&out, settings->output, settings->force, paths, &err);
    VEC_EACH (path, paths)
        ok = ok && import_file(settings, *path, paths->count > 1, &out.writer, &err);
    ok = ok && derived_output_commit(&out, &err);
    derived_output_close(&out);
    return ok ? STATUS_DONE : error_report(&err, STATUS_FAILED);
}

int import_main(int argc, char **argv)
{
    return options_run(&command, argc, argv, &(struct settings){0}, import_files);
}
