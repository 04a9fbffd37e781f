/* Two options take several values, and one takes a value only after '=', so getopt reads them. */
#include "launcher/hyperfine/settings.h"

#include "common/base/options.h"
#include "common/base/text.h"

#include <getopt.h>

#define AT(field) offsetof(struct hyperfine_options, field)

static const struct option_spec specs[] = {
    {'w', "warmup", OPTION_TEXT, AT(warmup), "NUM", "Runs that come first and are not timed"},
    {'m', "min-runs", OPTION_TEXT, AT(min_runs), "NUM", "At least this many runs of each; 10 by default"},
    {'M', "max-runs", OPTION_TEXT, AT(max_runs), "NUM", "At most this many; by default, as fit in 3 seconds"},
    {'r', "runs", OPTION_TEXT, AT(runs), "NUM", "Exactly this many"},
    {'s', "setup", OPTION_TEXT, AT(setup), "CMD", "Run this before each command's runs"},
    {'p', "prepare", OPTION_LIST, AT(prepares), "CMD",
     "Run this before each run; give it once, or once for each command"},
    {'C', "conclude", OPTION_LIST, AT(concludes), "CMD", "The same, after each run"},
    {'c', "cleanup", OPTION_TEXT, AT(cleanup), "CMD", "Run this after each command's runs"},
    {0, "reference", OPTION_TEXT, AT(reference), "CMD", "Time this first, and compare the others with it"},
    {0, "reference-name", OPTION_TEXT, AT(reference_name), "NAME", "Name the reference"},
    {'n', "command-name", OPTION_LIST, AT(names), "NAME", "Name the commands, in order"},
    {'P', "parameter-scan", OPTION_LIST, AT(range), "VAR MIN MAX", "Try each number in place of {VAR}"},
    {'D', "parameter-step-size", OPTION_TEXT, AT(step), "DELTA", "The step of that scan; 1 by default"},
    {'L', "parameter-list", OPTION_LIST, AT(lists), "VAR A,B,...", "Try each value in place of {VAR}"},
    {'S', "shell", OPTION_TEXT, AT(shell), "SHELL",
     "Use this in place of sh, or 'none'; its start-up time is taken off"},
    {'N', NULL, OPTION_FLAG, AT(no_shell), NULL, "The same as --shell=none"},
    {'i', "ignore-failure", OPTION_OPTIONAL, AT(ignore_failure), "CODE,...",
     "Go on after any exit code, or after these"},
    {0, "input", OPTION_TEXT, AT(input), "FILE", "The commands' standard input"},
    {0, "output", OPTION_LIST, AT(outputs), "WHERE",
     "Where their output goes: null, pipe, inherit or ./FILE"},
    {0, "show-output", OPTION_FLAG, AT(show_output), NULL, "The same as --output=inherit"},
    {0, "style", OPTION_TEXT, AT(style), "TYPE", "auto, basic, full, nocolor, color or none"},
    {0, "sort", OPTION_TEXT, AT(sort), "METHOD",
     "Order the summary and the tables: auto, command or mean-time"},
    {'u', "time-unit", OPTION_TEXT, AT(time_unit), "UNIT", "microsecond, millisecond or second"},
    {0, "export-json", OPTION_TEXT, AT(exports[EXPORT_JSON]), "FILE",
     "Write every run's time, in seconds; - is standard output"},
    {0, "export-csv", OPTION_TEXT, AT(exports[EXPORT_CSV]), "FILE", "Write the statistics, in seconds"},
    {0, "export-markdown", OPTION_TEXT, AT(exports[EXPORT_MARKDOWN]), "FILE", "Write a table in Markdown"},
    {0, "export-asciidoc", OPTION_TEXT, AT(exports[EXPORT_ASCIIDOC]), "FILE", "The same in AsciiDoc"},
    {0, "export-orgmode", OPTION_TEXT, AT(exports[EXPORT_ORGMODE]), "FILE", "The same for Org mode"},
    {'V', "version", OPTION_FLAG, AT(version), NULL, "Show the version"},
    {0, "min-benchmarking-time", OPTION_TEXT, AT(min_seconds), "SECONDS"},
    {0, "debug-mode", OPTION_FLAG, AT(debug_mode)},
    {0},
};

static const struct command_spec spec = {
    .name = "assay hyperfine",
    .operands = "'COMMAND'...",
    .about =
        "Time commands one after another, as hyperfine does, with its options, output and exports. It "
        "records nothing; 'assay bench' interleaves the runs, and 'assay compare' explains a difference.",
    .examples = "assay hyperfine -w 3 'gzip -k -f big.txt' 'zstd -f big.txt'\n"
                "assay hyperfine -P jobs 1 8 -p 'make clean' --export-markdown jobs.md 'make -j{jobs}'",
    .options = specs,
};

enum { OPERAND = 1, FIRST_NAMED = 256 };

static int next_option(int argc, char **argv)
{
    struct option names[COUNT_OF(specs) + 1] = {{"help", no_argument, NULL, 'h'}};
    char letters[2 * COUNT_OF(specs) + 4] = "-:h";
    size_t name_count = 1, length = strlen(letters);
    for (const struct option_spec *o = specs; o->letter || o->name; o++) {
        int value = o->kind == OPTION_FLAG       ? no_argument
                    : o->kind == OPTION_OPTIONAL ? optional_argument
                                                 : required_argument;
        if (o->name)
            names[name_count++] = (struct option){o->name, value, NULL, FIRST_NAMED + (int)(o - specs)};
        if (o->letter)
            letters[length++] = o->letter;
        if (o->letter && value == required_argument)
            letters[length++] = ':';
    }
    return getopt_long(argc, argv, letters, names, NULL);
}

static bool store(struct hyperfine_options *options, int found, int argc, char **argv, struct error *err)
{
    const struct option_spec *o = specs + (found >= FIRST_NAMED ? found - FIRST_NAMED : 0);
    while (found < FIRST_NAMED && o->letter != found)
        o++;
    void *field = (char *)options + o->offset;
    char *value = optarg ? optarg : "";
    /* As in -r=5. */
    value += found < FIRST_NAMED && *value == '=' && value != argv[optind - 1];
    if (o->kind == OPTION_FLAG)
        *(bool *)field = true;
    else if (o->kind == OPTION_LIST)
        VEC_PUSH((string_list *)field, value);
    else if (*(const char **)field && o->letter != 'S')
        return fail(err, "--%s can be given only once", o->name);
    else
        *(const char **)field = value;
    for (int more = o->letter == 'P' ? 2 : o->letter == 'L'; more; more--) {
        if (optind == argc)
            return fail(err, "--%s needs %s", o->name, o->value_name);
        VEC_PUSH((string_list *)field, argv[optind++]);
    }
    return true;
}

static enum options_result parse(struct hyperfine_options *options, int argc, char **argv, struct error *err)
{
    optind = 0;
    for (int found;;) {
        int word = optind ? optind : 1;
        if (word < argc && text_starts_with(argv[word], "-i=")) {
            /* getopt must have begun before it is moved on. */
            if (!optind)
                next_option(1, argv);
            options->ignore_failure = argv[word] + strlen("-i=");
            optind = word + 1;
            continue;
        }
        if ((found = next_option(argc, argv)) == -1)
            break;
        if (found == 'h')
            return OPTIONS_HELP;
        if (found == '?' || found == ':') {
            error_set(err, found == ':' ? "%s needs a value" : "unexpected argument '%s'", argv[word]);
            return OPTIONS_WRONG;
        }
        if (found == OPERAND)
            VEC_PUSH(&options->commands, optarg);
        else if (!store(options, found, argc, argv, err))
            return OPTIONS_WRONG;
    }
    for (int word = optind; word < argc; word++)
        VEC_PUSH(&options->commands, argv[word]);
    return OPTIONS_OK;
}

static bool check_choice(const char *option, const char *given, const char *choices, struct error *err)
{
    return !given || words_hold(choices, given, strlen(given)) ||
           fail(err, "%s cannot be '%s'; it is one of: %s", option, given, choices);
}

static bool check(const struct hyperfine_options *o, struct error *err)
{
    const struct {
        bool broken;
        const char *rule;
    } rules[] = {
        {!o->commands.count, "no command was given"},
        {o->runs && (o->min_runs || o->max_runs), "--runs cannot go with --min-runs or --max-runs"},
        {o->reference_name && !o->reference, "--reference-name needs --reference"},
        {o->step && !o->range.count, "--parameter-step-size needs --parameter-scan"},
        {o->range.count > 3, "--parameter-scan can be given only once"},
        {o->range.count && o->lists.count, "--parameter-scan cannot go with --parameter-list"},
        {o->no_shell && (o->shell || o->debug_mode), "-N cannot go with --shell or --debug-mode"},
        {o->show_output && (o->style || o->outputs.count),
         "--show-output cannot go with --style or --output"},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].broken)
            return fail(err, "%s", rules[i].rule);
    VEC_EACH (command, &o->commands)
        if (!**command)
            return fail(err, "a command cannot be empty");
    return check_choice("--style", o->style, "auto basic full nocolor color none", err) &&
           check_choice("--sort", o->sort, "auto command mean-time", err) &&
           check_choice("--time-unit", o->time_unit, "microsecond millisecond second", err);
}

bool hyperfine_options_read(struct hyperfine_options *options, int argc, char **argv, int *status)
{
    *options = (struct hyperfine_options){0};
    *status = STATUS_DONE;
    struct error err;
    enum options_result result = parse(options, argc, argv, &err);
    if (result == OPTIONS_HELP)
        options_print_help(&spec, stdout);
    else if (result == OPTIONS_OK && options->version)
        puts("hyperfine 1.20.0 (a stand-in, from assay " ASSAY_VERSION ")");
    else if (result == OPTIONS_WRONG || !check(options, &err))
        *status = options_wrong(&spec, "%s", err.message);
    else
        return true;
    return false;
}

void hyperfine_options_free(struct hyperfine_options *options)
{
    options_free(&spec, options, &(struct operands){0});
    VEC_FREE(&options->commands);
}

bool hyperfine_option_is(const char *given, const char *value)
{
    return given && text_equal(given, value);
}
