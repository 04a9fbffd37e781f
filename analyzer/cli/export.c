/* assay export: writes recordings in other tools' formats. */
#include "analyzer/render/export/export.h"

#include "analyzer/cli/commands.h"
#include "analyzer/cli/run_input.h"
#include "common/base/output.h"
#include "common/base/text.h"

#include <unistd.h>

static const struct format {
    const char *name;
    bool (*write)(const struct export_request *request, FILE *out, struct error *err);
    unsigned flags;
} formats[] = {
#define FORMAT(name, function, flags, summary) {name, function, flags},
#include "analyzer/render/export/formats.def"
#undef FORMAT
    {0},
};

struct settings {
    const char *format, *output;
    bool no_inline, force;
    struct run_input_options input;
};

static const struct option_spec options[] = {
    {'f', "format", OPTION_TEXT, offsetof(struct settings, format), "FORMAT", "The format to write"},
    {'o', "output", OPTION_TEXT, offsetof(struct settings, output), "FILE", "Write here, not to stdout"},
    {0, "force", OPTION_FLAG, offsetof(struct settings, force), NULL, OUTPUT_FORCE_HELP},
    {0, "no-inline", OPTION_FLAG, offsetof(struct settings, no_inline), NULL,
     "Leave inlined calls out of stacks"},
    {0},
};

static const struct command_spec command = {
    .name = "assay export",
    .operands = "FILE...",
    .about = "Write recordings in another tool's format. The formats are:\n"
#define FORMAT(name, function, flags, summary) "\n  " name ": " summary
#include "analyzer/render/export/formats.def"
#undef FORMAT
    ,
    .examples = "assay export --format svg -o flame.svg build.assay\n"
                "assay export --format pprof -o cpu.pb.gz build.assay",
    .options = options,
    .shared_options = run_input_option_specs,
    .shared_offset = offsetof(struct settings, input),
};

static const struct format *find_format(const char *name)
{
    for (const struct format *format = formats; name && format->name; format++)
        if (text_equal(format->name, name))
            return format;
    return NULL;
}

static int refuse_format(const char *name)
{
    struct buffer known = {0};
    for (const struct format *format = formats; format->name; format++)
        buffer_printf(&known, "%s%s", known.size ? ", " : "", format->name);
    int status =
        name ? options_wrong(&command, "unknown format '%s'; use one of %s", name, buffer_text(&known))
             : options_wrong(&command, "--format is needed: one of %s", buffer_text(&known));
    buffer_free(&known);
    return status;
}

static bool write_output(const struct format *format, const struct settings *settings,
                         const struct run_input *input, struct error *err)
{
    string_list warnings = {0};
    struct export_request request = {
        .runs = {input->runs.items, input->runs.count},
        .symbols = input->symbols,
        .profile = input->profile,
        .inlined = !settings->no_inline,
        .query = settings->input.query,
        .warnings = &warnings,
    };
    struct output_file out = {0};
    bool ok = output_file_open(&out, settings->output, OUTPUT_UNCHECKED, err);
    if (ok && (format->flags & EXPORT_BINARY) && isatty(fileno(out.stream)))
        ok = fail(err, "%s is a binary format; give -o FILE", format->name);
    ok = ok && format->write(&request, out.stream, err) && output_file_commit(&out, err);
    output_file_discard(&out);
    VEC_EACH (warning, &warnings)
        warn_user("%s", *warning);
    string_list_free(&warnings);
    return ok;
}

static bool run_has_samples(const struct run *run)
{
    VEC_EACH (stream, &run->profile.streams)
        if (stream->blocks.count)
            return true;
    return false;
}

static bool wants_profile(const struct format *format, const struct run_input *input)
{
    VEC_EACH (run, &input->runs)
        if ((format->flags & EXPORT_ANY_PROFILE) && run_has_samples(*run))
            return true;
    return format->flags & EXPORT_PROFILE;
}

static int export(void *parsed, const string_list *paths)
{
    const struct settings *settings = parsed;
    const struct format *format = find_format(settings->format);
    if (!format)
        return refuse_format(settings->format);
    if (paths->count == 0)
        return options_wrong(&command, "no recording was named");
    const struct profile_query *query = &settings->input.query;
    const char *chooser = query->region         ? "region"
                          : query->stream.kind  ? "kind"
                          : query->stream.event ? "event"
                                                : NULL;
    if (chooser && !(format->flags & (EXPORT_PROFILE | EXPORT_STREAM)))
        return options_wrong(&command, "--%s selects samples, and %s has none", chooser, format->name);
    if (!stream_options_check(&command, &settings->input.query.stream))
        return STATUS_USAGE;
    struct error err;
    if (!output_check(settings->output, output_rules_of(settings->force, paths), &err))
        return error_report(&err, STATUS_FAILED);
    struct run_input input;
    bool ok = run_input_open(&input, paths->items, paths->count, &settings->input, &err) &&
              (!(chooser || wants_profile(format, &input)) || run_input_profile(&input, &err)) &&
              write_output(format, settings, &input, &err);
    run_input_close(&input);
    return ok ? STATUS_DONE : error_report(&err, STATUS_FAILED);
}

int export_main(int argc, char **argv)
{
    return options_run(&command, argc, argv, &(struct settings){0}, export);
}
