/* perf report and perf script, which the perf stand-in hands over. */
#include "analyzer/cli/commands.h"
#include "analyzer/cli/inputs.h"
#include "analyzer/compat/perf_report.h"
#include "analyzer/compat/perf_script.h"
#include "common/base/options.h"
#include "common/base/text.h"

enum { PERF_USAGE = 129, PERF_FAILED = 255 };

struct settings {
    const char *input, *sort, *call_graph;
    struct perf_layout layout;
    bool no_children, ignored;
};

#define AT(field) offsetof(struct settings, field)
static const struct option_spec input_options[] = {
    {'i', "input", OPTION_TEXT, AT(input), "FILE", "Read FILE, not perf.data"},
    {'f', "force", OPTION_FLAG, AT(ignored), NULL, "Accepted: anyone's file is read"},
    {0},
};

static const struct option_spec report_options[] = {
    {0, "stdio", OPTION_FLAG, AT(ignored), NULL, "Accepted: the report is always text"},
    {'s', "sort", OPTION_TEXT, AT(sort), "KEY,...",
     "Add up by comm, pid, dso or sym; the default is comm,dso,sym"},
    {'n', "show-nr-samples", OPTION_FLAG, AT(layout.sample_counts), NULL, "Add a column of sample counts"},
    {0, "children", OPTION_FLAG, AT(ignored), NULL, "Count what a function calls: the default, given stacks"},
    {0, "no-children", OPTION_FLAG, AT(no_children), NULL, "Count only a function's own samples"},
    {0, "percent-limit", OPTION_NUMBER, AT(layout.least_percent), "PERCENT", "Leave out rows below this"},
    {'g', "call-graph", OPTION_TEXT, AT(call_graph), "none", "Accepted: no graph is drawn below a row"},
    {0},
};

static const struct command_spec report_spec = {
    .name = "assay perf report",
    .operands = "",
    .about = "Print where the samples of a recording fell, as perf report --stdio does.",
    .examples = "assay perf report --stdio --no-children -i perf.data",
    .options = report_options,
    .shared_options = input_options,
};

static const struct command_spec script_spec = {
    .name = "assay perf script",
    .operands = "",
    .about = "Print every sample of a recording with its stack, as perf script does.",
    .examples = "assay perf script -i perf.data | stackcollapse-perf.pl",
    .options = input_options,
};

static bool settle(struct settings *settings, const struct operands *operands, struct error *err)
{
    if (operands->words.count)
        return fail(err, "unexpected '%s'; -i names the file", operands->words.items[0]);
    if (!text_equal(settings->call_graph, "none"))
        return fail(err, "-g %s is not supported; 'assay report' draws call graphs", settings->call_graph);
    return perf_layout_sort(&settings->layout, settings->sort, err);
}

static int print(const struct command_spec *spec, struct settings *settings)
{
    struct recording *recording = open_input(settings->input);
    if (!recording)
        return PERF_FAILED;
    struct perf_data data;
    struct error err;
    bool loaded = perf_data_load(&data, recording, &err);
    settings->layout.children = data.call_graphs && !settings->no_children;
    VEC_EACH (profile, &data.profiles)
        VEC_EACH (warning, &(*profile)->warnings)
            warn_user("%s", *warning);
    if (loaded && spec == &report_spec)
        perf_report_print(&data, &settings->layout, stdout);
    else if (loaded)
        perf_script_print(&data, stdout);
    perf_data_free(&data);
    recording_close(recording);
    return loaded ? STATUS_DONE : error_report(&err, PERF_FAILED);
}

static int run_command(const struct command_spec *spec, int argc, char **argv)
{
    struct settings settings = {.input = "perf.data", .sort = "comm,dso,sym", .call_graph = "none"};
    struct operands operands;
    struct error err;
    int status;
    if (options_read(spec, argc, argv, &settings, &operands, &status))
        status = settle(&settings, &operands, &err) ? print(spec, &settings)
                                                    : options_wrong(spec, "%s", err.message);
    options_free(spec, &settings, &operands);
    return status == STATUS_USAGE ? PERF_USAGE : status;
}

int perf_report_main(int argc, char **argv)
{
    return run_command(&report_spec, argc, argv);
}

int perf_script_main(int argc, char **argv)
{
    return run_command(&script_spec, argc, argv);
}
