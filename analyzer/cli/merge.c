/* assay merge: joins recordings into one, with an index. */
#include "analyzer/collection/merge.h"
#include "analyzer/cli/commands.h"
#include "analyzer/collection/gaps.h"
#include "analyzer/collection/output.h"
#include "common/base/options.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <dirent.h>

struct settings {
    const char *output;
    bool force, strict;
};

static const struct option_spec options[] = {
    {'o', "output", OPTION_TEXT, offsetof(struct settings, output), "FILE", "Where to write the result"},
    {'f', "force", OPTION_FLAG, offsetof(struct settings, force), NULL, "Replace FILE if it exists"},
    {0, "strict", OPTION_FLAG, offsetof(struct settings, strict), NULL,
     "Fail, and write nothing, if a shard is missing or anything is unfinished or damaged"},
    {0},
};

static const struct command_spec command = {
    .name = "assay merge",
    .operands = "-o OUT FILE...",
    .about = "Join recordings: each run once, one copy of their symbols, and an index.\n"
             "A folder stands for the *.assay files in it. Missing shards are reported.",
    .examples = "assay merge -o all.assay shard-*.assay\n"
                "assay merge --strict -o nightly.assay shards/",
    .options = options,
};

/* A folder can hold more recordings than a command line can name. */
static bool add_paths(const char *operand, string_list *paths, struct error *err)
{
    struct dirent **entries;
    int count = scandir(operand, &entries, NULL, alphasort);
    if (count < 0) {
        VEC_PUSH(paths, xstrdup(operand));
        return true;
    }
    size_t before = paths->count;
    const char *separator = text_ends_with(operand, "/") ? "" : "/";
    for (int i = 0; i < count; i++) {
        if (text_ends_with(entries[i]->d_name, ".assay"))
            VEC_PUSH(paths, xformat("%s%s%s", operand, separator, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return paths->count > before || fail(err, "%s: the folder has no *.assay file", operand);
}

static bool gather(struct merge *merge, const string_list *paths, bool strict, struct error *err)
{
    size_t problems = 0;
    VEC_EACH (path, paths) {
        struct catalog *input = catalog_scan(*path, err);
        if (!input)
            return false;
        VEC_EACH (warning, &input->warnings)
            warn_user("%s", *warning);
        problems += input->warnings.count;
        merge_add(merge, input);
    }
    if (!merge->runs.count)
        return fail(err, "there are no runs to merge: every shard is empty");
    merge_sort(merge);
    string_list gaps = {0};
    gaps_describe(&merge->runs, &gaps);
    VEC_EACH (gap, &gaps)
        warn_user("%s", *gap);
    problems += gaps.count;
    string_list_free(&gaps);
    return !strict || !problems || fail(err, "nothing was written, because of --strict");
}

static void print_outcome(const struct merge *merge, const char *output)
{
    FILE *out = output_is_stdout(output) ? stderr : stdout;
    fprintf(out, "Merged %zu run%s from %zu file%s", merge->runs.count, merge->runs.count == 1 ? "" : "s",
            merge->inputs.count, merge->inputs.count == 1 ? "" : "s");
    if (merge->repeated_runs)
        fprintf(out, "; dropped %zu repeated", merge->repeated_runs);
    if (merge->repeated_sealed_bytes)
        fprintf(out, "; sharing symbols saved %s", human_bytes((double)merge->repeated_sealed_bytes).text);
    fputs(".\n", out);
}

static int merge_files(void *parsed, const string_list *operands)
{
    const struct settings *settings = parsed;
    if (!settings->output || !operands->count)
        return options_wrong(&command, "merge needs -o OUT and at least one recording");
    struct error err;
    string_list paths = {0};
    struct merge merge = {0};
    struct derived_output out = {0};
    bool ok = true;
    VEC_EACH (operand, operands)
        ok = ok && add_paths(*operand, &paths, &err);
    ok = ok && derived_output_open(&out, settings->output, settings->force, &paths, &err) &&
         gather(&merge, &paths, settings->strict, &err) && merge_write(&merge, &out.writer, &err) &&
         derived_output_commit(&out, &err);
    if (ok)
        print_outcome(&merge, settings->output);
    derived_output_close(&out);
    merge_free(&merge);
    string_list_free(&paths);
    return ok ? STATUS_DONE : error_report(&err, STATUS_FAILED);
}

int merge_main(int argc, char **argv)
{
    return options_run(&command, argc, argv, &(struct settings){0}, merge_files);
}
