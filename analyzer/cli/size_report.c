/* assay size-report: the files and the summary that a CI job keeps about a binary's size. */
#include "analyzer/render/export/size_report.h"
#include "analyzer/cli/commands.h"
#include "analyzer/render/text/size_table.h"
#include "analyzer/size/report/budget.h"
#include "common/base/options.h"
#include "common/base/output.h"
#include "common/base/text.h"

#include <errno.h>
#include <unistd.h>

struct settings {
    const char *head, *base, *out, *job, *binary_name, *head_sha, *strip_tool, *source, *map;
    string_list configs, buckets, budgets;
    bool stable_names, force;
};

#define AT(member) offsetof(struct settings, member)

static const struct option_spec options[] = {
    {0, "head", OPTION_TEXT, AT(head), "ELF", "The binary, before stripping"},
    {0, "out", OPTION_TEXT, AT(out), "DIR", "The folder for the files"},
    {0, "force", OPTION_FLAG, AT(force), NULL, OUTPUT_FORCE_HELP},
    {0, "base", OPTION_TEXT, AT(base), "FILE",
     "Add the change from this binary, or from an earlier metadata.json"},
    {0, "budget", OPTION_LIST, AT(budgets), "[flash=|ram=]SIZE",
     "Exit with 3 if flash, RAM or else the stripped VM size is over SIZE; +SIZE or +N% limits its growth"},
    {0, "map", OPTION_TEXT, AT(map), "FILE",
     "Add how full each memory region of this linker map or script is"},
    {'c', "config", OPTION_LIST, AT(configs), "FILE",
     "A bloaty configuration with the buckets (one for each namespace)"},
    {0, "source", OPTION_TEXT, AT(source), "NAME",
     "The source that gives the buckets (the first custom one)"},
    {0, "buckets", OPTION_LIST, AT(buckets), "NAME,...",
     "The project's own buckets, for head_only.txt and their total"},
    {0, "stable-names", OPTION_FLAG, AT(stable_names), NULL,
     "Drop the stamps, hashes and clone suffixes that differ between builds"},
    {0, "job", OPTION_TEXT, AT(job), "NAME", "The name of the CI job ($GITHUB_JOB)"},
    {0, "binary-name", OPTION_TEXT, AT(binary_name), "NAME", "The name of the binary (its file's)"},
    {0, "head-sha", OPTION_TEXT, AT(head_sha), "SHA", "The commit ($GITHUB_SHA)"},
    {0, "strip-tool", OPTION_TEXT, AT(strip_tool), "PROGRAM", "The toolchain's strip (strip)"},
    {0},
};

static const struct command_spec command = {
    .name = "assay size-report",
    .operands = "--head ELF --out DIR",
    .about =
        "Write metadata.json, full.txt and head_only.txt about a binary's size, and diff.txt with a base.\n"
        "For firmware, or any program with no dynamic loader, memory.txt has its flash and RAM.\n"
        "A summary in Markdown is added to the file that $GITHUB_STEP_SUMMARY names.",
    .examples = "assay size-report --head app --out size -c app.bloaty --buckets runtime,kernels\n"
                "assay size-report --head app --out size --base main/metadata.json --budget +1%\n"
                "assay size-report --head fw.elf --out size --strip-tool arm-none-eabi-strip --budget "
                "flash=256Ki,ram=64Ki",
    .options = options,
};

static const char default_config[] =
    "custom_data_source { name: 'groups' base_data_source: 'shortsymbols'"
    "  rewrite { pattern: '^\\\\[section \\\\.(debug_|symtab|strtab|shstrtab)' replacement: 'metadata' }"
    "  rewrite { pattern: '^[<&]*(\\\\w+)::' replacement: '\\\\1' }"
    "  rewrite { pattern: '' replacement: 'other' } }";

struct job {
    struct settings settings;
    struct size_config config;
    string_list buckets;
    VEC(struct size_budget) budgets;
    struct size_report report;
    struct size_report_caption caption;
};

static bool measure(struct job *job, struct error *err)
{
    const struct settings *s = &job->settings;
    struct size_config *config = &job->config;
    VEC_EACH (path, &s->configs)
        if (!size_config_read(config, *path, err))
            return false;
    if (config->custom_sources.count == 0 &&
        !size_config_parse(config, default_config, strlen(default_config), "the built-in configuration", err))
        return false;
    config->stable_names = s->stable_names;
    config->map = s->map;
    bool wants_memory = s->map != NULL;
    VEC_EACH (budget, &job->budgets)
        wants_memory |= budget->figure != FIGURE_STRIPPED;
    VEC_EACH (list, &s->buckets)
        string_list_split(&job->buckets, *list, ',');
    const char *source = s->source ? s->source : config->custom_sources.items[0].name;
    return size_report_make(&job->report,
                            &(struct size_report_request){config, source, &job->buckets, s->strip_tool,
                                                          s->head, s->base, wants_memory},
                            err);
}

static bool append_summary(const struct job *job, const char *path, struct error *err)
{
    if (!path || !*path)
        return true;
    FILE *out = fopen(path, "ae");
    if (out)
        size_report_print_summary(&job->report, &job->caption, out);
    return (out && (ferror(out) | fclose(out)) == 0) ||
           fail(err, "cannot write %s: %s", path, strerror(errno));
}

/* With no table, the file is the metadata. */
static bool write_file(const struct job *job, const struct size_table *table, struct output_file *out,
                       struct error *err)
{
    if (table)
        size_print_text(table, SHOW_BOTH, out->stream);
    else
        size_report_print_metadata(&job->report, &job->caption, out->stream);
    return output_file_flush(out, err);
}

/* No file is replaced until all are written, so that the folder never holds halves of two reports. */
static bool write_files(const struct job *job, struct output_rules rules, struct error *err)
{
    const struct size_report *report = &job->report;
    struct {
        const char *name;
        const struct size_table *table;
        bool wanted;
        struct output_file out;
    } files[] = {
        {"metadata.json", NULL, true},
        {"full.txt", &report->full.head, true},
        {"head_only.txt", &report->own.head, true},
        {"diff.txt", &report->largest_changes, report->has_base},
        {"memory.txt", &report->largest_in_memory, report->has_memory[SIDE_HEAD]},
    };
    bool ok = folder_make(job->settings.out, err);
    string_list paths = {0};
    for (size_t i = 0; ok && i < COUNT_OF(files); i++) {
        VEC_PUSH(&paths, xformat("%s/%s", job->settings.out, files[i].name));
        ok = files[i].wanted ? output_file_open(&files[i].out, paths.items[i], rules, err) &&
                                   write_file(job, files[i].table, &files[i].out, err)
                             : output_check(paths.items[i], rules, err);
    }
    for (size_t i = 0; i < paths.count; i++) {
        /* An earlier report's diff would pass for this one's. */
        ok = ok && (files[i].wanted ? output_file_commit(&files[i].out, err)
                                    : unlink(paths.items[i]) == 0 || errno == ENOENT ||
                                          fail(err, "cannot remove %s: %s", paths.items[i], strerror(errno)));
        output_file_discard(&files[i].out);
    }
    string_list_free(&paths);
    return ok;
}

static bool write_outputs(const struct job *job, struct error *err)
{
    const struct settings *s = &job->settings;
    string_list inputs = {0};
    VEC_PUSH(&inputs, (char *)s->head);
    VEC_PUSH(&inputs, (char *)s->base);
    VEC_PUSH(&inputs, (char *)s->map);
    VEC_EACH (path, &s->configs)
        VEC_PUSH(&inputs, *path);
    struct output_rules rules = output_rules_of(s->force, &inputs);
    const char *summary = getenv("GITHUB_STEP_SUMMARY");
    bool ok = output_check(summary, rules, err) && write_files(job, rules, err) &&
              append_summary(job, summary, err);
    VEC_FREE(&inputs);
    return ok;
}

/* A misspelt bucket would otherwise count as 0 bytes. */
static void note_unknown_buckets(const struct job *job)
{
    const struct size_row *groups = &job->report.lists[LIST_GROUPS].head.total;
    VEC_EACH (bucket, &job->buckets) {
        bool found = false;
        for (size_t i = 0; i < groups->child_count; i++)
            found |= text_equal(*bucket, groups->children[i].label);
        if (!found)
            warn_user("nothing in %s falls in a bucket called '%s'", job->settings.head, *bucket);
    }
}

static bool make_caption(struct job *job, struct error *err)
{
    const struct settings *s = &job->settings;
    job->caption =
        (struct size_report_caption){s->job, s->binary_name ? s->binary_name : path_base_name(s->head),
                                     s->head_sha, job->buckets.count > 0};
    VEC_EACH (budget, &job->budgets) {
        if (budget->is_growth && budget->figure != FIGURE_STRIPPED && !job->report.has_memory[SIDE_BASE])
            return fail(err,
                        "%s has no flash or RAM to measure growth from; give the base's binary, or report "
                        "on it again with a budget for one of them",
                        s->base);
        int64_t base_bytes = size_report_bytes(&job->report, budget->figure, SIDE_BASE);
        VEC_PUSH(&job->caption.limits, {budget->figure, size_budget_limit_bytes(budget, base_bytes)});
    }
    return true;
}

static int judge(const struct job *job)
{
    int status = STATUS_DONE;
    VEC_EACH (limit, &job->caption.limits) {
        int64_t excess = size_report_bytes(&job->report, limit->figure, SIDE_HEAD) - limit->bytes;
        if (excess <= 0)
            continue;
        warn_user("%s is %s bytes over its %sbudget of %s", job->settings.head,
                  grouped_bytes(excess, false).text, size_figure_prefix(limit->figure),
                  grouped_bytes(limit->bytes, false).text);
        status = STATUS_EXCEEDED;
    }
    return status;
}

static int report(struct job *job)
{
    const struct settings *s = &job->settings;
    struct error err;
    if (!measure(job, &err) || !make_caption(job, &err))
        return error_report(&err, STATUS_FAILED);
    note_unknown_buckets(job);
    if (!write_outputs(job, &err))
        return error_report(&err, STATUS_FAILED);
    int64_t head_bytes = size_report_bytes(&job->report, FIGURE_STRIPPED, SIDE_HEAD);
    int64_t base_bytes = size_report_bytes(&job->report, FIGURE_STRIPPED, SIDE_BASE);
    printf("wrote %s/metadata.json\nstripped head vm size: %s bytes\n", s->out,
           grouped_bytes(head_bytes, false).text);
    if (s->base)
        printf("change from the base: %s bytes\n", grouped_bytes(head_bytes - base_bytes, true).text);
    if (job->report.has_memory[SIDE_HEAD]) {
        size_report_print_figure(&job->report, FIGURE_FLASH, "", stdout);
        size_report_print_figure(&job->report, FIGURE_RAM, "", stdout);
    }
    return judge(job);
}

/* A comma starts another budget only before a name: "250,000" is one mistake, not two limits. */
static bool read_budgets(struct job *job, const char *list, struct error *err)
{
    for (const char *rest = list, *end; rest; rest = *end ? end + 1 : NULL) {
        for (end = strchrnul(rest, ','); *end && end[1 + strcspn(end + 1, ",=")] != '=';)
            end = strchrnul(end + 1, ',');
        char *text = xmemdup(rest, (size_t)(end - rest));
        struct size_budget budget;
        bool ok = size_budget_parse(&budget, text, err);
        free(text);
        if (!ok || (budget.is_growth && !job->settings.base))
            return ok && fail(err, "a budget for growth needs --base");
        VEC_PUSH(&job->budgets, budget);
    }
    return true;
}

static bool check_usage(struct job *job, const struct operands *operands, struct error *err)
{
    const struct settings *s = &job->settings;
    if (operands->words.count)
        return fail(err, "unexpected argument '%s'", operands->words.items[0]);
    if (!s->head || !s->out)
        return fail(err, "%s is needed", s->head ? "--out" : "--head");
    VEC_EACH (list, &s->budgets)
        if (!read_budgets(job, *list, err))
            return false;
    return true;
}

int command_size_report(int argc, char **argv)
{
    struct job job = {
        .settings = {.job = getenv("GITHUB_JOB"), .head_sha = getenv("GITHUB_SHA"), .strip_tool = "strip"},
        .config = SIZE_CONFIG_DEFAULTS,
    };
    struct operands operands;
    struct error err;
    int status;
    if (options_read(&command, argc, argv, &job.settings, &operands, &status))
        status =
            check_usage(&job, &operands, &err) ? report(&job) : options_wrong(&command, "%s", err.message);
    size_report_free(&job.report);
    string_list_free(&job.buckets);
    VEC_FREE(&job.budgets);
    VEC_FREE(&job.caption.limits);
    size_config_free(&job.config);
    options_free(&command, &job.settings, &operands);
    return status;
}
