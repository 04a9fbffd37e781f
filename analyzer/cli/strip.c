/* assay strip: copies a recording without some of its processes, functions or methods. */
#include "analyzer/collection/strip.h"
#include "analyzer/cli/commands.h"
#include "analyzer/cli/inputs.h"
#include "analyzer/collection/output.h"
#include "analyzer/render/table.h"
#include "common/base/options.h"
#include "common/base/text.h"

#include <inttypes.h>

enum { NAMES_SHOWN = 10 };

struct settings {
    const char *output;
    string_list processes, functions;
    bool force, all;
};

#define AT(field) offsetof(struct settings, field)

static const struct option_spec options[] = {
    {'o', "output", OPTION_TEXT, AT(output), "FILE", "Where to write the result"},
    {'f', "force", OPTION_FLAG, AT(force), NULL, "Replace FILE if it exists"},
    {0, "process", OPTION_LIST, AT(processes), "RE",
     "Remove processes, by base name, as run's --skip matches them"},
    {0, "function", OPTION_LIST, AT(functions), "RE",
     "Remove functions and JIT-compiled methods; their samples go to their callers"},
    {'a', "all", OPTION_FLAG, AT(all), NULL, "Name everything that was removed, not only the first ten"},
    {0},
};

static const struct command_spec command = {
    .name = "assay strip",
    .operands = "-o OUT FILE",
    .about = "Copy a recording without a harness's processes or functions, and say what was removed.\n"
             "A run's totals, and the figures of the processes that stay, remain as they were measured.",
    .examples = "assay strip -o lean.assay --function '^(BenchmarkDotNet|Perfolizer)' full.assay\n"
                "assay strip -o lean.assay --process '^(make|dash)$' build.assay",
    .options = options,
};

/* One pattern that matches what any of them does, or NULL if there are none. */
static bool compile_any(const string_list *sources, struct pattern **any, struct error *err)
{
    struct buffer joined = {0};
    bool ok = true;
    VEC_EACH (source, sources) {
        struct pattern *alone = ok ? pattern_new(*source, err) : NULL;
        ok = alone != NULL;
        pattern_free(alone);
        buffer_printf(&joined, "%s(?:%s)", joined.size ? "|" : "(?|", *source);
    }
    buffer_puts(&joined, ")");
    if (ok && sources->count)
        ok =
            (*any = pattern_new(sources->count == 1 ? sources->items[0] : buffer_text(&joined), err)) != NULL;
    buffer_free(&joined);
    return ok;
}

struct removed {
    const char *singular, *plural;
    const struct string_pool *names;
    const uint64_t *counts; /* for each name, or NULL for one of each */
};

static uint64_t print_removed(const struct terminal *terminal, struct removed removed, size_t limit)
{
    string_list lines = {0};
    uint64_t total = 0;
    for (uint32_t id = 0; id < removed.names->strings.count; id++) {
        const char *name = string_pool_text(removed.names, id);
        uint64_t count = removed.counts ? removed.counts[id] : 1;
        VEC_PUSH(&lines, count > 1 ? xformat("%s (%" PRIu64 ")", name, count) : xstrdup(name));
        total += count;
    }
    VEC_SORT(&lines, string_order);
    if (total)
        fprintf(terminal->out, "Removed %" PRIu64 " %s:\n", total,
                total == 1 ? removed.singular : removed.plural);
    for (size_t i = 0; i < lines.count && i < limit; i++)
        terminal_line(terminal, TONE_PLAIN, "  %s", lines.items[i]);
    if (lines.count > limit)
        fprintf(terminal->out, "  and %zu more, which --all names\n", lines.count - limit);
    string_list_free(&lines);
    return total;
}

static void print_outcome(const struct settings *settings, const struct strip *strip)
{
    struct terminal terminal = terminal_for(output_is_stdout(settings->output) ? stderr : stdout);
    const struct filter_removals *removals = function_filter_removals(strip->filter);
    const struct removed kinds[] = {
        {"process", "processes", &strip->names, strip->counts.items},
        {"function", "functions", &removals->functions},
        {"compiled method", "compiled methods", &removals->methods},
    };
    uint64_t total = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        total += print_removed(&terminal, kinds[i], settings->all ? SIZE_MAX : NAMES_SHOWN);
    if (removals->samples)
        fprintf(terminal.out, "Removed those processes' %" PRIu64 " samples.\n", removals->samples);
    if (!total)
        fputs("Removed nothing: no name matched.\n", terminal.out);
}

static int strip_file(const struct settings *settings, const string_list *paths,
                      const struct selection *processes, struct pattern *functions)
{
    struct recording *recording = open_input(paths->items[0]);
    if (!recording)
        return STATUS_FAILED;
    struct error err;
    struct derived_output out;
    struct symbols *symbols = symbols_new();
    struct strip strip = {processes, function_filter_new(symbols, functions)};
    bool ok = derived_output_open(&out, settings->output, settings->force, paths, &err);
    if (ok)
        strip_write(&strip, recording, &out.writer);
    if (ok && (ok = derived_output_commit(&out, &err)))
        print_outcome(settings, &strip);
    derived_output_close(&out);
    function_filter_free(strip.filter);
    strip_free(&strip);
    symbols_free(symbols);
    recording_close(recording);
    return ok ? STATUS_DONE : error_report(&err, STATUS_FAILED);
}

static int strip(void *parsed, const string_list *paths)
{
    const struct settings *settings = parsed;
    if (!settings->output || paths->count != 1)
        return options_wrong(&command, "strip needs -o OUT and one recording");
    if (!settings->processes.count && !settings->functions.count)
        return options_wrong(&command, "say what to remove, with --process or --function");
    struct error err;
    struct selection processes = {0};
    struct pattern *functions = NULL;
    bool valid = compile_any(&settings->functions, &functions, &err);
    VEC_EACH (source, &settings->processes)
        valid = valid && selection_add(&processes, SELECT_SKIP, *source, &err);
    int status = valid ? strip_file(settings, paths, &processes, functions)
                       : options_wrong(&command, "%s", err.message);
    selection_free(&processes);
    pattern_free(functions);
    return status;
}

int strip_main(int argc, char **argv)
{
    return options_run(&command, argc, argv, &(struct settings){0}, strip);
}
