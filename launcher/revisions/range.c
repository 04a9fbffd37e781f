/* Reads a range as git does, and builds its ends. */
#include "launcher/revisions/range.h"

#include "common/base/text.h"
#include "common/git/git.h"
#include "common/git/revision_meta.h"
#include "launcher/driver/series_file.h"
#include "launcher/revisions/reach.h"
#include "launcher/supervise/child.h"

#include <sys/stat.h>
#include <unistd.h>

bool range_options_check(const struct range_options *options, const struct run_options *run,
                         struct error *err)
{
    if (!options->range)
        return (!options->build.script && !options->build.cache) ||
               fail(err, "--build and --cache need --git BASE..HEAD");
    if (!*options->range || text_starts_with(options->range, ".."))
        return fail(err, "--git needs a base, as in main..HEAD");
    return !run->target || fail(err, "--git builds and runs on this machine, so it cannot go with --target");
}

static void anchor(const char **path, string_list *paths)
{
    if (!*path || text_equal(*path, "-"))
        return;
    VEC_PUSH(paths, path_absolute(*path));
    *path = paths->items[paths->count - 1];
}

void run_options_anchor_files(struct run_options *run, string_list *paths)
{
    anchor(&run->input, paths);
    anchor(&run->log, paths);
    anchor(&run->sysroot, paths);
}

bool run_options_try_output(const struct run_options *run, struct error *err)
{
    /* The reader of a pipe would take the trial for the whole. */
    struct stat info;
    if (!run->output || (stat(run->output, &info) == 0 && !S_ISREG(info.st_mode)))
        return true;
    struct series_file output;
    bool opened = series_file_open(&output, run, err);
    series_file_close(&output);
    return opened;
}

char *commit_fork(const char *a, const char *b, struct error *err)
{
    char *fork = git_text(&(struct git_call){0}, GIT_WORDS("merge-base", a, b), err);
    if (!fork)
        error_set(err, "%.*s and %.*s have no ancestor in common%s", SHORT_ID_DIGITS, a, SHORT_ID_DIGITS, b,
                  git_is_shallow(NULL) ? " in this shallow clone; run 'git fetch --unshallow', or check out "
                                         "with 'fetch-depth: 0'"
                                       : "");
    return fork;
}

/* The head stays NULL for the working tree. */
static bool resolve(const char *range, char *commits[SIDES], struct error *err)
{
    const char *dots = strstr(range, "..") ?: range + strlen(range);
    bool from_fork = text_starts_with(dots, "...");
    const char *head = dots + (from_fork ? 3 : strnlen(dots, 2));
    char *base = xmemdup(range, (size_t)(dots - range));
    commits[SIDE_BASE] = git_commit_id(NULL, base, err);
    free(base);
    if (!commits[SIDE_BASE] || (*head && !(commits[SIDE_HEAD] = git_commit_id(NULL, head, err))))
        return false;
    if (from_fork) {
        char *tip = commits[SIDE_BASE];
        commits[SIDE_BASE] = commit_fork(tip, *head ? commits[SIDE_HEAD] : "HEAD", err);
        free(tip);
    }
    return commits[SIDE_BASE];
}

bool built_range_open(struct built_range *range, const struct range_options *options, struct run_options *run,
                      struct side sides[SIDES], struct error *err)
{
    *range = (struct built_range){0};
    if (!options->range)
        return true;
    char *commits[SIDES] = {0};
    struct build *base = &range->builds[SIDE_BASE], *head = &range->builds[SIDE_HEAD];
    bool built = resolve(options->range, commits, err) &&
                 (options->continues_output || run_options_try_output(run, err)) &&
                 builder_open(&range->builder, &options->build, err);
    /* With -o, a script is promised silence. */
    range->builder.quiet = run->output && !isatty(STDERR_FILENO);
    /* The head comes first: it is the likelier to fail, and the user may soon edit the working tree. */
    built = built && build_open(head, &range->builder, commits[SIDE_HEAD], err) &&
            build_open(base, &range->builder, commits[SIDE_BASE], err) &&
            build_note_diff(head, base, &range->builder, err);
    if (!built && interrupt_signal())
        error_set(err, "interrupted before the first run");
    run_options_anchor_files(run, &range->paths);
    for (size_t side = 0; side < SIDES; side++) {
        sides[side] = range->builds[side].side;
        free(commits[side]);
    }
    return built;
}

bool built_range_check_reach(struct built_range *range, const string_list *words, struct error *err)
{
    const struct build *head = &range->builds[SIDE_HEAD];
    return !head->is_made || build_check_reach(head, &range->builder, words, err);
}

void built_range_advise(const struct built_range *range, const char *command)
{
    char *hint = NULL;
    for (size_t side = 0; side < SIDES && !hint && range->builds[side].is_made; side++)
        hint = build_missing_file(&range->builds[side], command);
    if (hint)
        warn_user("%s", hint);
    free(hint);
}

void built_range_close(struct built_range *range)
{
    for (size_t side = 0; side < SIDES; side++)
        build_close(&range->builds[side]);
    builder_close(&range->builder);
    string_list_free(&range->paths);
}
