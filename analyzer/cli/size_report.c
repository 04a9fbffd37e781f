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
    const char *head, *base, *out, *job, *binary_name, *head_sha, *strip_tool, *source, *budget;
    string_list configs, buckets;
    bool stable_names, force;
};

#define AT(member) offsetof(struct settings, member)

static const struct option_spec options[] = {
    {0, "head", OPTION_TEXT, AT(head), "ELF", "The binary, before stripping"},
    {0, "out", OPTION_TEXT, AT(out), "DIR", "The folder for the files"},
    {0, "force", OPTION_FLAG, AT(force), NULL, OUTPUT_FORCE_HELP},
    {0, "base", OPTION_TEXT, AT(base), "FILE",
     "Add the change from this binary, or from an earlier metadata.json"},
    {0, "budget", OPTION_TEXT, AT(budget), "SIZE",
     "Exit with 3 if the stripped VM size is over SIZE; +SIZE or +N% limits its growth"},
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
        "A summary in Markdown is added to the file that $GITHUB_STEP_SUMMARY names.",
    .examples = "assay size-report --head app --out size -c app.bloaty --buckets runtime,kernels\n"
                "assay size-report --head app --out size --base main/metadata.json --budget +1%\n"
                "assay size-report --head fw.elf --out size --strip-tool arm-none-eabi-strip --budget 256Ki",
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
    struct size_budget budget;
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
    VEC_EACH (list, &s->buckets)
        string_list_split(&job->buckets, *list, ',');
    const char *source = s->source ? s->source : config->custom_sources.items[0].name;
    return size_report_make(
        &job->report,
        &(struct size_report_request){config, source, &job->buckets, s->strip_tool, s->head, s->base}, err);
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

static int report(struct job *job)
{
    const struct settings *s = &job->settings;
    struct error err;
    if (!measure(job, &err))
        return error_report(&err, STATUS_FAILED);
    note_unknown_buckets(job);
    int64_t head_bytes = size_report_stripped_bytes(&job->report, SIDE_HEAD);
    int64_t base_bytes = size_report_stripped_bytes(&job->report, SIDE_BASE);
    int64_t limit_bytes = size_budget_limit_bytes(&job->budget, base_bytes);
    job->caption = (struct size_report_caption){s->job,
                                                s->binary_name ? s->binary_name : path_base_name(s->head),
                                                s->head_sha,
                                                job->buckets.count > 0,
                                                s->budget != NULL,
                                                limit_bytes};
    if (!write_outputs(job, &err))
        return error_report(&err, STATUS_FAILED);
    printf("wrote %s/metadata.json\nstripped head vm size: %s bytes\n", s->out,
           grouped_bytes(head_bytes, false).text);
    if (s->base)
        printf("change from the base: %s bytes\n", grouped_bytes(head_bytes - base_bytes, true).text);
    if (!s->budget || head_bytes <= limit_bytes)
        return STATUS_DONE;
    warn_user("%s is %s bytes over its budget of %s", s->head,
              grouped_bytes(head_bytes - limit_bytes, false).text, grouped_bytes(limit_bytes, false).text);
    return STATUS_EXCEEDED;
}

static bool check_usage(struct job *job, const struct operands *operands, struct error *err)
{
    const struct settings *s = &job->settings;
    if (operands->words.count)
        return fail(err, "unexpected argument '%s'", operands->words.items[0]);
    if (!s->head || !s->out)
        return fail(err, "%s is needed", s->head ? "--out" : "--head");
    return (!s->budget || size_budget_parse(&job->budget, s->budget, err)) &&
           (!job->budget.is_growth || s->base || fail(err, "a budget for growth needs --base"));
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
    size_config_free(&job.config);
    options_free(&command, &job.settings, &operands);
    return status;
}
