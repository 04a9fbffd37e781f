/* The second half of the orun stand-in: turns its recording into orun's files. */
#include "analyzer/cli/commands.h"
#include "analyzer/cli/inputs.h"
#include "analyzer/compat/orun_profile.h"
#include "analyzer/compat/orun_record.h"
#include "common/base/options.h"
#include "common/base/output.h"

#include <unistd.h>

enum { CONFIG_LIMIT_BYTES = 1 << 16, SIGNIFICANT_DIGITS = 15 };

struct settings {
    const char *recording, *output;
};

static const struct option_spec options[] = {
    {0, "recording", OPTION_TEXT, offsetof(struct settings, recording), "FILE"},
    {0, "output", OPTION_TEXT, offsetof(struct settings, output), "FILE"},
    {0},
};

static const struct command_spec spec = {
    .name = "assay-analyze orun-report",
    .operands = "COMMAND...",
    .about = "Write orun's record of a run. 'assay orun' starts this.",
    .examples = "",
    .options = options,
};

/* Empty if there is no ocamlc. The caller frees it. */
static char *ocaml_config(void)
{
    char *text = xcalloc(CONFIG_LIMIT_BYTES + 1, 1);
    FILE *compiler = popen("ocamlc -config </dev/null 2>/dev/null", "re");
    if (compiler) {
        text[fread(text, 1, CONFIG_LIMIT_BYTES, compiler)] = '\0';
        pclose(compiler);
    }
    return text;
}

static void print_record(const struct run *run, const string_list *command, FILE *out)
{
    char *config = ocaml_config();
    string_list notes = {0};
    json_t *record = orun_record(run, command, config, environ, &notes);
    VEC_EACH (note, &notes)
        warn_user("%s", *note);
    json_dumpf(record, out, JSON_COMPACT | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
    fputc('\n', out);
    json_decref(record);
    string_list_free(&notes);
    free(config);
}

static bool write_record(const struct run *run, const string_list *command, const char *path,
                         struct error *err)
{
    struct output_file out = {stderr};
    if (*path && !output_file_open(&out, path, (struct output_rules){0}, err))
        return false;
    print_record(run, command, out.stream);
    return !*path || output_file_commit(&out, err);
}

static int report(void *parsed, const string_list *command)
{
    const struct settings *settings = parsed;
    struct recording *recording = open_input(settings->recording);
    if (!recording)
        return STATUS_FAILED;
    const struct run *run = recording->runs.items[0];
    struct symbols *symbols = symbols_new();
    struct error err;
    bool written = write_record(run, command, settings->output, &err) &&
                   (!getenv("ORUN_CONFIG_PROFILE") || orun_profile_write(run, symbols, run->name, &err));
    symbols_free(symbols);
    recording_close(recording);
    return written ? STATUS_DONE : error_report(&err, STATUS_FAILED);
}

int orun_report_main(int argc, char **argv)
{
    return options_run(&spec, argc, argv, &(struct settings){"", ""}, report);
}
