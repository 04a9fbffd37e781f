/* Each batch of rounds is a series of its own, recorded in memory, from which the analyzer reads the metrics.
 */
#include "launcher/bisect/runs.h"

#include "common/base/clock.h"
#include "common/base/install.h"
#include "common/base/text.h"
#include "launcher/bench/command_list.h"
#include "launcher/revisions/reach.h"

#include <errno.h>
#include <math.h>
#include <sys/mman.h>

/* A commit is broken if its command fails this often in a row. */
enum { FIRST_TRIES = 2 };

json_t *json_of_text(const char *text)
{
    struct buffer valid = {0};
    if (text)
        text_append_utf8(&valid, text, strlen(text));
    json_t *json = text ? json_string(buffer_text(&valid)) : json_null();
    buffer_free(&valid);
    return json;
}

/* Its output is appended to `out` or, if that is NULL, goes to ours. It inherits `fd`. */
static bool ask_analyzer(char *const *arguments, int fd, struct buffer *out, struct error *err)
{
    int out_fd = out ? memfd_create("assay-answer", MFD_CLOEXEC) : STDOUT_FILENO, status = 0;
    if (out_fd < 0)
        return fail(err, "cannot make room for the results: %s", strerror(errno));
    string_list words = {0};
    VEC_PUSH(&words, install_path(ANALYZER_PROGRAM));
    string_list_add_all(&words, arguments);
    fflush(stdout);
    bool done = child_run(&(struct child){words.items, NULL, {STREAM_NULL, out_fd, STDERR_FILENO}, fd},
                          &status, err) &&
                (status == 0 || fail(err, "the runs could not be read"));
    char block[16 << 10];
    ssize_t size;
    for (off_t at = 0; out && (size = pread(out_fd, block, sizeof block, at)) > 0; at += size)
        buffer_append(out, block, (size_t)size);
    if (out)
        close(out_fd);
    string_list_free(&words);
    return done;
}

static bool run_rounds(const struct commit_runner *runner, const struct run_options *options, size_t rounds,
                       bench_command_list *commands, struct series_file *output, struct error *err)
{
    struct series_plan plan = runner->plan;
    plan.options = options;
    plan.rule = (struct stopping_rule){rounds, rounds, 0, INFINITY};
    plan.seed = (uint32_t)clock_read_ns(CLOCK_REALTIME);
    plan.duet &= commands->count > 1;
    return series_file_open(output, options, err) && series_run(&plan, commands, output, err);
}

static struct run_options trial_options(const struct commit_runner *runner)
{
    struct run_options options = *runner->plan.options;
    single_run_options_drop_profile(&options);
    options.output = NULL;
    options.seal = false;
    return options;
}

static void add_command(bench_command_list *commands, const struct commit_runner *runner,
                        const struct open_commit *commit)
{
    struct bench_command command = bench_command_copy(runner->command, commit->build.label);
    command.side = &commit->build.side;
    command.watch = commit->watch;
    VEC_PUSH(commands, command);
}

/* This is its warm-up too. */
static bool try_command(const struct commit_runner *runner, struct open_commit *commit, struct error *err)
{
    struct run_options options = trial_options(runner);
    options.simulate = false;
    bool works = false;
    for (int i = 0; i < FIRST_TRIES && !works && !interrupt_signal(); i++) {
        bench_command_list commands = {0};
        struct series_file output;
        add_command(&commands, runner, commit);
        if (!run_rounds(runner, &options, 1, &commands, &output, err))
            error_set(err, "the command cannot run in %s: %s", commit->build.label, err->message);
        else if (!(works = !commands.items->failures))
            error_set(err, "in %s, the command %s", commit->build.label, commands.items->first_failure);
        commit->watch = commands.items->watch;
        series_file_close(&output);
        bench_command_list_free(&commands);
    }
    char *line = text_shell_line(runner->command->line.words.items);
    char *hint = works ? NULL : build_missing_file(&commit->build, line);
    if (hint)
        error_set(err, "%s\n%s", err->message, hint);
    free(hint);
    free(line);
    return works;
}

static void close_commit(struct open_commit *commit)
{
    build_close(&commit->build);
    *commit = (struct open_commit){0};
}

static struct open_commit *find_open(struct commit_runner *runner, const char *id)
{
    for (size_t i = 0; i < TRIAL_COMMITS; i++)
        if (runner->open[i].id == id)
            return &runner->open[i];
    return NULL;
}

/* After a failure, `*broken` is the commit whose fault it is, or NULL. */
static bool open_commits(struct commit_runner *runner, const char *const *ids, size_t count,
                         const char **broken, struct error *err)
{
    for (struct open_commit *commit = runner->open; commit < runner->open + TRIAL_COMMITS; commit++) {
        bool needed = false;
        for (size_t i = 0; i < count; i++)
            needed |= commit->id == ids[i];
        if (!needed)
            close_commit(commit);
    }
    for (size_t i = 0; i < count; i++) {
        if (find_open(runner, ids[i]))
            continue;
        struct open_commit *commit = find_open(runner, NULL);
        commit->id = ids[i];
        bool built = build_open(&commit->build, runner->builder, ids[i], err);
        if (built && !build_check_reach(&commit->build, runner->builder, &runner->command->line.words, err))
            return false;
        if (!built || !try_command(runner, commit, err)) {
            *broken = (built || commit->build.failed) && !interrupt_signal() ? ids[i] : NULL;
            close_commit(commit);
            return false;
        }
    }
    return true;
}

static json_t *read_metrics(const struct series_file *output, const char *key, struct error *err)
{
    struct buffer answer = {0};
    char *only = key ? xformat("--metric=%s", key) : NULL;
    json_t *metrics = NULL;
    if (ask_analyzer((char *[]){"rounds", output->file.path, only, NULL}, output->file.fd, &answer, err) &&
        !(metrics = json_loadb(buffer_text(&answer), answer.size, 0, NULL)))
        error_set(err, "the runs could not be read");
    free(only);
    buffer_free(&answer);
    return metrics;
}

json_t *commit_runner_measure(struct commit_runner *runner, const struct trial *trial, size_t rounds,
                              struct error *err)
{
    const char *broken = NULL;
    if (!open_commits(runner, trial->commits, trial->count, &broken, err))
        return broken ? json_pack("{ssso}", "broken", broken, "reason", json_of_text(err->message)) : NULL;
    bench_command_list commands = {0};
    for (size_t i = 0; i < trial->count; i++)
        add_command(&commands, runner, find_open(runner, trial->commits[i]));
    struct run_options options = trial_options(runner);
    struct series_file output;
    uint64_t start_t = monotonic_ns();
    bool made = run_rounds(runner, &options, rounds, &commands, &output, err) &&
                (output.runs >= trial->count || fail(err, "no round was finished"));
    double spent_ns = (double)(monotonic_ns() - start_t);
    json_t *metrics = made ? read_metrics(&output, trial->key, err) : NULL;
    series_file_close(&output);
    bench_command_list_free(&commands);
    return metrics ? json_pack("{sosf}", "metrics", metrics, "spent_ns", spent_ns) : NULL;
}

bool commit_runner_explain(struct commit_runner *runner, const char *const commits[SIDES], size_t rounds,
                           bool profile, struct buffer *json, struct error *err)
{
    const char *broken = NULL;
    if (!open_commits(runner, commits, SIDES, &broken, err))
        return false;
    struct build *base = &find_open(runner, commits[SIDE_BASE])->build,
                 *head = &find_open(runner, commits[SIDE_HEAD])->build;
    if (!build_note_diff(head, base, runner->builder, err))
        return false;
    struct run_options options = *runner->plan.options;
    options.output = options.output ?: runner->builder->own_recording;
    if (profile && !run_options_need_sampler(&options))
        options.profile = "";
    bench_command_list commands = {0};
    VEC_PUSH(&commands, bench_command_copy(runner->command, runner->command->name));
    const struct side sides[SIDES] = {base->side, head->side};
    bench_commands_take_sides(&commands, sides);
    struct series_file output;
    bool done = run_rounds(runner, &options, rounds, &commands, &output, err) && !interrupt_signal() &&
                ask_analyzer(json ? (char *[]){"compare", "--json", "--", output.file.path, NULL}
                                  : (char *[]){"compare", "--", output.file.path, NULL},
                             0, json, err);
    series_file_close(&output);
    bench_command_list_free(&commands);
    return done;
}

void commit_runner_close(struct commit_runner *runner)
{
    for (size_t i = 0; i < TRIAL_COMMITS; i++)
        close_commit(&runner->open[i]);
}
