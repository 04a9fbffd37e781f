/* A build is made where it will stay, since debug information and library paths name the folder. */
#include "launcher/revisions/build.h"

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/map.h"
#include "common/base/output.h"
#include "common/base/text.h"
#include "common/git/git.h"
#include "common/git/revision_meta.h"
#include "launcher/supervise/child.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>

enum { LOG_TAIL_BYTES = 560, LONGEST_SUBJECT_BYTES = 200 };

/* The script's text does not show what these do to a build. */
static const char *const build_variables[] = {"CC",      "CXX",       "CFLAGS",  "CXXFLAGS",  "CPPFLAGS",
                                              "LDFLAGS", "RUSTFLAGS", "GOFLAGS", "OCAMLPARAM"};

/* Nor does it show an edit to a script outside the tree, as in "/ci/build.sh" or "sh /ci/build.sh". */
static void add_outside_script(struct buffer *recipe, const char *script)
{
    if (text_starts_with(script, "sh ") || text_starts_with(script, "bash "))
        script = strchr(script, ' ') + 1;
    char *path = xmemdup(script, strcspn(script, " \t\n;&|"));
    struct stat info;
    if (*path == '/' && stat(path, &info) == 0)
        buffer_printf(recipe, "written %" PRIu64 "\n", stat_mtime_ns(&info));
    free(path);
}

static char *recipe_of(const char *script, const char *prefix)
{
    struct buffer recipe = {0};
    buffer_printf(&recipe, "in %s\n%s\n", prefix, script);
    add_outside_script(&recipe, script);
    for (size_t i = 0; i < COUNT_OF(build_variables); i++)
        buffer_printf(&recipe, "%s=%s\n", build_variables[i], getenv(build_variables[i]) ?: "");
    return buffer_take(&recipe);
}

bool builder_open(struct builder *builder, const struct build_options *options, struct error *err)
{
    *builder = (struct builder){options->script ? options->script : ""};
    char *key = xformat("scratch %d %" PRIu64, (int)getpid(), clock_read_ns(CLOCK_REALTIME));
    bool opened = repository_find(&builder->repository, err) &&
                  cache_open(&builder->cache, options->cache,
                             (uint64_t)ldexp(fmin(options->cache_gib, 1e9), 30), err) &&
                  cache_entry_open(&builder->scratch, &builder->cache, key, err);
    free(key);
    builder->repository.scratch = builder->scratch.path;
    builder->own_recording = opened ? xformat("%s/runs.assay", builder->scratch.path) : NULL;
    builder->recipe = opened ? recipe_of(builder->script, builder->repository.prefix) : NULL;
    return opened;
}

void builder_close(struct builder *builder)
{
    cache_entry_remove(&builder->scratch);
    cache_close(&builder->cache);
    repository_free(&builder->repository);
    free(builder->own_recording);
    free(builder->recipe);
    string_pool_free(&builder->used);
    *builder = (struct builder){0};
}

char *commit_subject(const char *commit, struct error *err)
{
    char *text =
        git_text(&(struct git_call){0}, GIT_WORDS("rev-list", "-1", "--format=%s", commit, "--"), err);
    if (!text)
        return NULL;
    const char *line = strchr(text, '\n');
    struct buffer subject = {0};
    if (line)
        text_append_utf8(&subject, line + 1, strnlen(line + 1, LONGEST_SUBJECT_BYTES));
    free(text);
    return buffer_take(&subject);
}

/* A script that calls git must not find the user's repository, through a variable or above the cache. */
static void hide_repository(const void *entry_path)
{
    for (const char *const *name = git_repository_variables; *name; name++)
        unsetenv(*name);
    setenv("GIT_CEILING_DIRECTORIES", entry_path, true);
}

char *build_missing_file(const struct build *build, const char *text)
{
    char *words = xstrdup(text), *hint = NULL;
    for (char *rest = words, *word; !hint && (word = strsep(&rest, SHELL_SEPARATORS));) {
        char *copy = xformat("%s/%s", build->directory, word);
        if (*word && *word != '/' && access(word, F_OK) == 0 && access(copy, F_OK) != 0)
            hint =
                xformat("%s is in the working tree but not in the copy of %s; a file that --build does not "
                        "make and git does not track there needs an absolute path",
                        word, build->label);
        free(copy);
    }
    free(words);
    return hint;
}

static bool refuse_build(struct build *build, int log_fd, int status, struct error *err)
{
    char tail[LOG_TAIL_BYTES + 1], *how = child_describe_status(status);
    off_t size = lseek(log_fd, 0, SEEK_END), from = size > LOG_TAIL_BYTES ? size - LOG_TAIL_BYTES : 0;
    ssize_t length = pread(log_fd, tail, LOG_TAIL_BYTES, from);
    while (length > 0 && tail[length - 1] == '\n')
        length--;
    tail[length > 0 ? length : 0] = '\0';
    const char *line = from ? strchr(tail, '\n') : NULL;
    error_set(err, "the build of %s %s; its log, %s/log, %s%s", build->label, how, build->entry.path,
              *tail ? "ends:\n" : "is empty", line ? line + 1 : tail);
    char *hint =
        strstr(tail, "not found") || strstr(tail, "No such file") ? build_missing_file(build, tail) : NULL;
    if (hint)
        error_set(err, "%s\n%s", err->message, hint);
    free(hint);
    free(how);
    build->failed = true;
    return false;
}

static bool run_script(struct build *build, const struct builder *builder, struct error *err)
{
    if (access(build->directory, X_OK) != 0) {
        build->failed = true;
        return fail(err, "%s has no folder %s", build->label, builder->repository.prefix);
    }
    int log_fd = openat(build->entry.use_fd, "log", O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, DEFFILEMODE);
    if (log_fd < 0)
        return fail(err, "cannot write %s/log: %s", build->entry.path, strerror(errno));
    /* If assay is killed the script goes on, and keeps the next one out of the folder by the lock. */
    struct child child = {(char *[]){"/bin/sh", "-c", (char *)builder->script, NULL},
                          build->directory,
                          {STREAM_NULL, log_fd, log_fd},
                          build->entry.write_fd,
                          hide_repository,
                          build->entry.path};
    int status = 0;
    bool built = !interrupt_signal() && child_run(&child, &status, err);
    if (interrupt_signal())
        built = fail(err, "interrupted during the build of %s", build->label);
    else if (built && status)
        built = refuse_build(build, log_fd, status, err);
    close(log_fd);
    return built;
}

static bool make_once(struct build *build, struct builder *builder, const char *root, struct error *err)
{
    if (!cache_entry_lock(&build->entry, err))
        return false;
    /* An earlier command may have run `make clean` in it. What this one does is its own affair. */
    size_t known = builder->used.strings.count;
    bool is_new = string_pool_add(&builder->used, root, strlen(root)) == known;
    bool made = cache_entry_is_whole(&build->entry, root, is_new);
    if (!made) {
        if (!builder->quiet && *builder->script)
            warn_user("building %s", build->label);
        folder_remove(root);
        made = snapshot_export(&build->snapshot, &builder->repository, root, err) &&
               run_script(build, builder, err) && cache_entry_mark_whole(&build->entry, root, err);
        cache_trim(&builder->cache);
    }
    /* A compiler's server may have inherited the lock. After an interrupt, so may what still builds. */
    if (!interrupt_signal())
        cache_entry_unlock(&build->entry);
    return made;
}

static bool has_files_of(const struct build *build, const struct builder *builder, const char *commit)
{
    struct snapshot committed = {0};
    struct error ignored;
    bool same = snapshot_of_commit(&committed, &builder->repository, commit, &ignored);
    if (same) {
        char *ours = snapshot_identity(&build->snapshot), *theirs = snapshot_identity(&committed);
        same = text_equal(ours, theirs);
        free(ours);
        free(theirs);
    }
    snapshot_free(&committed);
    return same;
}

static bool label_commit(struct build *build, const char *commit, struct error *err)
{
    char *subject = commit_subject(commit, err);
    if (!subject)
        return false;
    build->label = xformat("%.*s", SHORT_ID_DIGITS, commit);
    string_list_add(&build->side.tags, TAG_COMMIT "=%s", commit);
    string_list_add(&build->side.meta, META_GIT_SUBJECT "=%s", subject);
    free(subject);
    return true;
}

/* Changed files are no commit's, and must not enter a history as one. */
static bool label_working_tree(struct build *build, const struct builder *builder, struct error *err)
{
    char *commit = git_commit_id(NULL, "HEAD", err);
    bool labelled = commit;
    if (commit && has_files_of(build, builder, commit)) {
        labelled = label_commit(build, commit, err);
    } else if (commit) {
        build->label = xstrdup("the working tree");
        char *files = snapshot_identity(&build->snapshot);
        string_list_add(&build->side.tags, TAG_PARENT "=%s", commit);
        string_list_add(&build->side.tags, TAG_FILES "=%016" PRIx64, hash_bytes(files, strlen(files)));
        free(files);
    }
    free(commit);
    return labelled;
}

bool build_open(struct build *build, struct builder *builder, const char *commit, struct error *err)
{
    *build = (struct build){0};
    const struct repository *repository = &builder->repository;
    if (!(commit ? snapshot_of_commit(&build->snapshot, repository, commit, err) &&
                       label_commit(build, commit, err)
                 : snapshot_of_working_tree(&build->snapshot, repository, err) &&
                       label_working_tree(build, builder, err)))
        return false;
    if (build->snapshot.absent.count && !builder->told_of_submodules)
        warn_user("the submodule %s stays empty; 'git submodule update --init --recursive' fetches it",
                  build->snapshot.absent.items[0]);
    builder->told_of_submodules |= build->snapshot.absent.count > 0;
    char *files = snapshot_identity(&build->snapshot), *key = xformat("%s%s", builder->recipe, files);
    bool made = cache_entry_open(&build->entry, &builder->cache, key, err);
    char *root = xformat("%s/" CACHE_TREE, build->entry.path);
    build->side.directory = build->directory = xformat("%s/%s", root, repository->prefix);
    build->directory[strlen(build->directory) - 1] = '\0';
    string_list_add(&build->side.meta, META_GIT_ROOT "=%s", root);
    build->is_made = made = made && make_once(build, builder, root, err);
    free(root);
    free(key);
    free(files);
    return made;
}

bool build_note_diff(struct build *head, struct build *base, const struct builder *builder, struct error *err)
{
    char *path = xformat("%s/%s" GIT_DIFF_SUFFIX, head->entry.path, path_base_name(base->entry.path));
    struct buffer diff = {0};
    struct output_file out = {0};
    bool stored = access(path, F_OK) == 0;
    if (!stored && snapshot_diff(&base->snapshot, &head->snapshot, &builder->repository, &diff, err) &&
        output_file_open(&out, path, OUTPUT_UNCHECKED, err)) {
        fwrite(buffer_text(&diff), 1, diff.size, out.stream);
        stored = output_file_commit(&out, err);
    }
    string_list_add(&base->side.meta, META_GIT_DIFF "=%s", path);
    string_list_add(&head->side.meta, META_GIT_DIFF "=%s", path);
    buffer_free(&diff);
    free(path);
    return stored;
}

void build_close(struct build *build)
{
    cache_entry_close(&build->entry);
    snapshot_free(&build->snapshot);
    string_list_free(&build->side.tags);
    string_list_free(&build->side.meta);
    free(build->label);
    free(build->directory);
    *build = (struct build){0};
}
