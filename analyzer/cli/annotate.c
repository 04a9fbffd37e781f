/* assay annotate: the source and instructions of hot functions. */
#include "analyzer/cli/commands.h"
#include "analyzer/cli/run_input.h"
#include "analyzer/render/json/profile.h"
#include "analyzer/render/json/values.h"
#include "analyzer/render/text/profile.h"

struct settings {
    double function_percent, instruction_percent;
    uint64_t context_rows;
    bool all, json;
    struct run_input_options input;
};

static const struct option_spec options[] = {
    {0, "min-function", OPTION_NUMBER, offsetof(struct settings, function_percent), "PERCENT",
     "With no FUNCTION, show those with this share of the samples (default: 1)"},
    {0, "min-instruction", OPTION_NUMBER, offsetof(struct settings, instruction_percent), "PERCENT",
     "Show the code around instructions with this share (default: 0.3)"},
    {'C', "context", OPTION_COUNT, offsetof(struct settings, context_rows), "N",
     "Show N lines on each side of them (default: 15)"},
    {'a', "all", OPTION_FLAG, offsetof(struct settings, all), NULL, "Skip no lines"},
    {0, "json", OPTION_FLAG, offsetof(struct settings, json), NULL, "Print JSON"},
    {0},
};

static const struct command_spec command = {
    .name = "assay annotate",
    .operands = "FILE [FUNCTION]",
    .about = "Show the source and instructions of the hot functions, or of those that FUNCTION names,\n"
             "with each instruction's share of all the samples.",
    .examples = "assay annotate build.assay\n"
                "assay annotate --all build.assay lookup",
    .options = options,
    .shared_options = run_input_option_specs,
    .shared_offset = offsetof(struct settings, input),
};

static void print_functions(const struct profile *profile, const function_list *functions,
                            const struct settings *settings)
{
    struct terminal terminal = terminal_for(stdout);
    json_t *json = profile_to_json(profile), *annotated = json_array();
    json_object_set_new(json, "functions", annotated);
    if (!settings->json)
        profile_print_summary(profile, 0, &terminal);
    VEC_EACH (function, functions) {
        struct annotation annotation = annotation_build(profile, *function);
        if (!settings->all)
            annotation_trim(&annotation, profile, settings->instruction_percent / 100,
                            settings->context_rows);
        if (settings->json) {
            json_array_append_new(annotated, annotation_to_json(&annotation, profile, *function));
        } else {
            putchar('\n');
            annotation_print(&annotation, profile, *function, &terminal);
        }
        annotation_free(&annotation);
    }
    if (settings->json)
        json_print(json, true, stdout);
    else if (!functions->count)
        printf("\nNo function has %g%% of the samples; name one, or lower --min-function.\n",
               settings->function_percent);
    json_decref(json);
}

static int annotate(void *parsed, const string_list *words)
{
    const struct settings *settings = parsed;
    if (words->count < 1 || words->count > 2)
        return options_wrong(&command, "name one recording, and at most one function");
    if (!stream_options_check(&command, &settings->input.query.stream))
        return STATUS_USAGE;
    struct run_input input;
    struct error err;
    function_list functions = {0};
    bool ok =
        run_input_open(&input, words->items, 1, &settings->input, &err) && run_input_profile(&input, &err);
    if (ok && words->count == 2)
        ok = find_functions(input.profile, words->items[1], &functions, &err);
    else if (ok)
        find_hot_functions(input.profile, settings->function_percent / 100, &functions);
    if (ok)
        print_functions(input.profile, &functions, settings);
    VEC_FREE(&functions);
    run_input_close(&input);
    return ok ? STATUS_DONE : error_report(&err, STATUS_FAILED);
}

int annotate_main(int argc, char **argv)
{
    return options_run(&command, argc, argv,
                       &(struct settings){100 * ANNOTATION_FUNCTION_SHARE, 100 * ANNOTATION_INSTRUCTION_SHARE,
                                          ANNOTATION_CONTEXT_ROWS},
                       annotate);
}
