/* perf report, script and annotate, which the perf stand-in hands over. */
#include "analyzer/cli/commands.h"
#include "analyzer/cli/inputs.h"
#include "analyzer/compat/perf_annotate.h"
#include "analyzer/compat/perf_report.h"
#include "analyzer/compat/perf_script.h"
#include "analyzer/render/table.h"
#include "common/base/options.h"
#include "common/base/text.h"

enum { PERF_USAGE = 129, PERF_FAILED = 255 };
#define USUAL_GRAPH_PERCENT 0.5

struct settings {
    const char *input, *sort, *columns, *call_graph, *colour, *percent_type, *syntax;
    string_list fields;
    struct perf_layout layout;
    struct perf_script_style script;
    struct perf_annotate_style annotate;
    bool no_demangle, no_children, inverted, header_only, ignored;
};

#define AT(field) offsetof(struct settings, field)
static const struct option_spec input_options[] = {
    {'i', "input", OPTION_TEXT, AT(input), "FILE", "Read FILE, not perf.data"},
    {'f', "force", OPTION_FLAG, AT(ignored), NULL, "Accepted: anyone's file is read"},
    {0, "demangle", OPTION_FLAG, AT(ignored), NULL, "Demangle names: the default"},
    {0, "no-demangle", OPTION_FLAG, AT(no_demangle), NULL, "Print symbols as their files spell them"},
    {0, "inline", OPTION_FLAG, AT(ignored), NULL, "Show inlined calls in stacks: the default"},
    {0, "no-inline", OPTION_FLAG, AT(layout.no_inline), NULL, "Leave inlined calls out of stacks"},
    {0},
};

/* `letter` is that of --dsos. */
#define SAMPLE_OPTIONS(letter)                                                                               \
    {                                                                                                        \
        'c',         "comms",                                                                                \
        OPTION_TEXT, AT(script.filter.commands),                                                             \
        "NAME,...",  "Keep only threads with these names"},                                                  \
        {0, "pid", OPTION_TEXT, AT(script.filter.pids), "PID,...", "Keep only these processes"},             \
        {0, "tid", OPTION_TEXT, AT(script.filter.tids), "TID,...", "Keep only these threads"},               \
        {letter,      "dsos",                                                                                \
         OPTION_TEXT, AT(script.filter.objects),                                                             \
         "FILE,...",  "Keep only samples that fell in these files"},                                         \
        {'S',          "symbols",                                                                            \
         OPTION_TEXT,  AT(script.filter.symbols),                                                            \
         "SYMBOL,...", "Keep only samples that fell in these functions"},                                    \
        {0, "max-stack", OPTION_COUNT, AT(script.max_stack), "N", "Keep only the innermost N frames"},       \
        {0,           "full-source-path",                                                                    \
         OPTION_FLAG, AT(script.full_paths),                                                                 \
         NULL,        "Print the whole paths of source files"},                                              \
        {0, "header", OPTION_FLAG, AT(script.header), NULL, "Begin with a comment that names the events"},   \
    {                                                                                                        \
        0, "header-only", OPTION_FLAG, AT(header_only), NULL, "Print that comment alone"                     \
    }

static const struct option_spec report_options[] = {
    {0, "stdio", OPTION_FLAG, AT(ignored), NULL, "Accepted: the report is always text"},
    {'s', "sort", OPTION_TEXT, AT(sort), "KEY,...",
     "Add up by comm, pid, dso, sym, srcline, srcfile or cpu; the default is comm,dso,sym"},
    {'F', "fields", OPTION_TEXT, AT(columns), "KEY,...",
     "Print these columns: the keys of --sort, overhead, overhead_children, sample and period"},
    {'t', "field-separator", OPTION_TEXT, AT(layout.separator), "TEXT", "Put TEXT between columns"},
    {0, "show-total-period", OPTION_FLAG, AT(layout.periods), NULL, "Add a column of sums of periods"},
    {'U', "hide-unresolved", OPTION_FLAG, AT(layout.hide_unresolved), NULL, "Leave out code without a name"},
    {'n', "show-nr-samples", OPTION_FLAG, AT(layout.sample_counts), NULL, "Add a column of sample counts"},
    {0, "children", OPTION_FLAG, AT(ignored), NULL, "Count what a function calls: the default, given stacks"},
    {0, "no-children", OPTION_FLAG, AT(no_children), NULL, "Count only a function's own samples"},
    {0, "percent-limit", OPTION_NUMBER, AT(layout.least_percent), "PERCENT", "Leave out rows below this"},
    {'g', "call-graph", OPTION_TEXT, AT(call_graph), "WORD,...",
     "Draw the stacks below each row: graph, fractal, flat, folded or none; the least percentage to draw, "
     "0.5 by "
     "default, then a limit on branches; caller or callee first; and percent, period or count"},
    {'G', "inverted", OPTION_FLAG, AT(inverted), NULL, "The same as -g caller"},
    {'q', "quiet", OPTION_FLAG, AT(layout.quiet), NULL, "Print no headings"},
    {0, "stdio-color", OPTION_OPTIONAL, AT(colour), "WHEN", "Accepted: the report has no colour"},
    SAMPLE_OPTIONS('d'),
    {0},
};

static const struct option_spec script_options[] = {
    {'F', "fields", OPTION_LIST, AT(fields), "FIELD,...",
     "Print these of comm, pid, tid, cpu, time, period, event, ip, sym, symoff, dso and srcline; +FIELD and "
     "-FIELD change the usual ones"},
    {'G', "hide-call-graph", OPTION_FLAG, AT(script.hide_call_graph), NULL, "Print one line for each sample"},
    {0, "ns", OPTION_FLAG, AT(script.nanoseconds), NULL, "Print times to the nanosecond"},
    {0, "reltime", OPTION_FLAG, AT(script.relative_times), NULL, "Count times from the first sample"},
    SAMPLE_OPTIONS(0),
    {0},
};

static const struct option_spec annotate_options[] = {
    {'s', "symbol", OPTION_TEXT, AT(annotate.symbol), "SYMBOL", "Show only this function"},
    {'d', "dsos", OPTION_TEXT, AT(annotate.objects), "FILE,...", "Show only the functions of these files"},
    {0, "stdio", OPTION_FLAG, AT(ignored), NULL, "Accepted: the listing is always text"},
    {0, "stdio-color", OPTION_OPTIONAL, AT(colour), "WHEN", "Use colour: always, never or auto"},
    {'l', "print-line", OPTION_FLAG, AT(annotate.line_summary), NULL, "Begin with the hottest source lines"},
    {'P', "full-paths", OPTION_FLAG, AT(annotate.full_paths), NULL, "Print whole paths"},
    {'n', "show-nr-samples", OPTION_FLAG, AT(annotate.sample_counts), NULL, "Print counts of samples"},
    {0, "show-total-period", OPTION_FLAG, AT(annotate.periods), NULL, "Print sums of periods"},
    {0, "percent-type", OPTION_TEXT, AT(percent_type), "TYPE",
     "local-period, local-hits, global-period or global-hits"},
    {0, "source", OPTION_FLAG, AT(ignored), NULL, "Show the source among the instructions: the default"},
    {0, "no-source", OPTION_FLAG, AT(annotate.no_source), NULL, "Show instructions alone"},
    {'M', "disassembler-style", OPTION_TEXT, AT(syntax), "att|intel", "The syntax of x86 code (att)"},
    {0, "skip-missing", OPTION_FLAG, AT(ignored), NULL, "Accepted: what has no code is always skipped"},
    {0},
};

static const struct command_spec annotate_spec = {
    .name = "assay perf annotate",
    .operands = "[SYMBOL]",
    .about = "Print the source and instructions of sampled functions, as perf annotate --stdio does.",
    .examples = "assay perf annotate --stdio -l main",
    .options = annotate_options,
    .shared_options = input_options,
};

static const struct command_spec report_spec = {
    .name = "assay perf report",
    .operands = "",
    .about = "Print where the samples of a recording fell, as perf report --stdio does.",
    .examples = "assay perf report --stdio --no-children -i perf.data\n"
                "assay perf report -s comm --no-children -g folded,0,caller,count",
    .options = report_options,
    .shared_options = input_options,
};

static const struct command_spec script_spec = {
    .name = "assay perf script",
    .operands = "",
    .about = "Print every sample of a recording with its stack, as perf script does.",
    .examples = "assay perf script -i perf.data | stackcollapse-perf.pl\nassay perf script -F +pid",
    .options = script_options,
    .shared_options = input_options,
};

static bool settle_annotate(struct settings *settings, struct error *err)
{
    static const char *const whens[] = {"", "always", "never", "auto"}, *const syntaxes[] = {"att", "intel"};
    if (!text_is_any(settings->colour, whens, COUNT_OF(whens)))
        return fail(err, "--stdio-color takes always, never or auto, not '%s'", settings->colour);
    if (!text_is_any(settings->syntax, syntaxes, COUNT_OF(syntaxes)))
        return fail(err, "-M takes att or intel, not '%s'", settings->syntax);
    settings->annotate.colour = text_equal(settings->colour, "auto") ? terminal_for(stdout).colour
                                                                     : !text_equal(settings->colour, "never");
    settings->annotate.intel_syntax = text_equal(settings->syntax, "intel");
    return perf_annotate_percent_type(&settings->annotate, settings->percent_type, err);
}

static bool settle(const struct command_spec *spec, struct settings *settings, const string_list *words,
                   struct error *err)
{
    size_t allowed = spec == &annotate_spec;
    if (words->count > allowed)
        return fail(err, "unexpected '%s'; -i names the file", words->items[allowed]);
    if (words->count)
        settings->annotate.symbol = words->items[0];
    settings->script.no_inline = settings->layout.no_inline;
    struct perf_layout *layout = &settings->layout;
    layout->filter = settings->script.filter;
    layout->max_stack = settings->script.max_stack;
    layout->full_paths = settings->script.full_paths;
    layout->graph = (struct perf_graph_style){
        GRAPH_TREE, settings->inverted ? GRAPH_CALLER_FIRST : GRAPH_USUAL_ORDER, GRAPH_PERCENT,
        layout->least_percent > 0 ? layout->least_percent : USUAL_GRAPH_PERCENT};
    return settle_annotate(settings, err) &&
           perf_graph_style_parse(&layout->graph, settings->call_graph, err) &&
           perf_layout_choose(layout, settings->columns, settings->sort, err) &&
           perf_script_fields(&settings->fields, &settings->script.fields, err);
}

static int print(const struct command_spec *spec, struct settings *settings)
{
    struct recording *recording = open_input(settings->input);
    if (!recording)
        return PERF_FAILED;
    struct perf_data data;
    struct error err;
    bool loaded = perf_data_load(&data, recording, !settings->no_demangle, &err);
    settings->layout.children = data.call_graphs && !settings->no_children;
    if (!data.call_graphs)
        settings->layout.graph.form = GRAPH_NONE;
    string_list warnings = {0};
    VEC_EACH (profile, &data.profiles)
        VEC_EACH (warning, &(*profile)->warnings)
            warn_user("%s", *warning);
    if (loaded && (settings->header_only || (settings->script.header && spec == &report_spec)))
        perf_header_print(&data, stdout);
    bool has_body = loaded && !settings->header_only;
    if (has_body && spec == &report_spec)
        perf_report_print(&data, &settings->layout, stdout);
    else if (has_body && spec == &annotate_spec)
        perf_annotate_print(&data, &settings->annotate, stdout, &warnings);
    else if (has_body)
        loaded = perf_script_print(&data, &settings->script, stdout, &err);
    VEC_EACH (warning, &warnings)
        warn_user("%s", *warning);
    string_list_free(&warnings);
    perf_data_free(&data);
    recording_close(recording);
    return loaded ? STATUS_DONE : error_report(&err, PERF_FAILED);
}

static int run_command(const struct command_spec *spec, int argc, char **argv)
{
    struct settings settings = {.input = "perf.data",
                                .call_graph = "",
                                .colour = "auto",
                                .percent_type = "local-period",
                                .syntax = "att",
                                .script.max_stack = UINT64_MAX};
    /* perf takes this option's value from the next word too. */
    static char *const colours[] = {"--stdio-color=always", "--stdio-color=never", "--stdio-color=auto"};
    for (int i = 1; i + 1 < argc; i++)
        for (size_t j = 0; j < COUNT_OF(colours); j++)
            if (text_equal(argv[i], "--stdio-color") && text_equal(argv[i + 1], strchr(colours[j], '=') + 1))
                argv[i] = argv[i + 1] = colours[j];
    struct operands operands;
    struct error err;
    int status;
    if (options_read(spec, argc, argv, &settings, &operands, &status))
        status = settle(spec, &settings, &operands.words, &err) ? print(spec, &settings)
                                                                : options_wrong(spec, "%s", err.message);
    options_free(spec, &settings, &operands);
    return status == STATUS_USAGE ? PERF_USAGE : status;
}

int perf_report_main(int argc, char **argv)
{
    /* perf's -g takes the next word only if that is no option. */
    for (int i = 1; i < argc; i++)
        if ((text_equal(argv[i], "-g") || text_equal(argv[i], "--call-graph")) &&
            (i + 1 == argc || argv[i + 1][0] == '-'))
            argv[i] = "--call-graph=graph,caller";
    return run_command(&report_spec, argc, argv);
}

int perf_annotate_main(int argc, char **argv)
{
    return run_command(&annotate_spec, argc, argv);
}

int perf_script_main(int argc, char **argv)
{
    return run_command(&script_spec, argc, argv);
}
