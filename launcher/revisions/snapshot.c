/* Only git's plumbing is used, and never `git worktree`: that would leave a trace after a kill. */
#include "launcher/revisions/snapshot.h"

#include "common/base/file.h"
#include "common/base/output.h"
#include "common/base/text.h"
#include "common/git/git.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEEPEST_SUBMODULE = 16 };

#define GITLINK "160000 commit "
#define NOT_RECORDINGS ":(exclude)*.assay"

/* Loops over the texts of git's -z output. */
#define EACH_FIELD(field, buffer)                                                                            \
    /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                                         \
    for (const char *field = (buffer)->data; (field) && (field) < (buffer)->data + (buffer)->size;           \
         (field) += strlen(field) + 1)

bool repository_find(struct repository *repository, struct error *err)
{
    struct git_call here = {0};
    struct error bare;
    *repository = (struct repository){git_text(&here, GIT_WORDS("rev-parse", "--absolute-git-dir"), err)};
    if (!repository->git_dir)
        return false;
    repository->top = git_text(&here, GIT_WORDS("rev-parse", "--show-toplevel"), &bare);
    repository->prefix = git_text(&here, GIT_WORDS("rev-parse", "--show-prefix"), err);
    return repository->prefix;
}

void repository_free(struct repository *repository)
{
    free(repository->git_dir);
    free(repository->top);
    free(repository->prefix);
    *repository = (struct repository){0};
}

/* Runs git on a part, in `work_tree` or else in the scratch folder. */
static bool run_git(const struct repository *repository, const struct snapshot_part *part,
                    const char *work_tree, char *const *arguments, struct buffer *out, struct error *err)
{
    work_tree = work_tree ? work_tree : repository->scratch;
    string_list variables = {0}, words = {0};
    string_list_add(&variables, "GIT_DIR=%s", part->git_dir);
    string_list_add(&variables, "GIT_WORK_TREE=%s", work_tree);
    string_list_add(&variables, "GIT_INDEX_FILE=%s/index", repository->scratch);
    if (part->objects) {
        string_list_add(&variables, "GIT_OBJECT_DIRECTORY=%s", repository->scratch);
        /* A colon would part two folders. */
        const char *quote = strchr(part->objects, ':') ? "\"" : "";
        string_list_add(&variables, "GIT_ALTERNATE_OBJECT_DIRECTORIES=%s%s%s", quote, part->objects, quote);
    }
    /* With these settings git would write into the repository, run its hooks, or leave files out. */
    string_list_add_all(&words, GIT_WORDS("-c", "core.splitIndex=false", "-c", "core.fsmonitor=", "-c",
                                          "core.hooksPath=/dev/null", "-c", "core.sparseCheckout=false", "-c",
                                          "core.safecrlf=false", "-c", "submodule.recurse=false"));
    /* New objects last only as long as the command. */
    string_list_add_all(&words, GIT_WORDS("-c", "core.looseCompression=0"));
    string_list_add_all(&words, arguments);
    bool done = git_run(&(struct git_call){work_tree, variables.items}, words.items, out, err);
    string_list_free(&variables);
    string_list_free(&words);
    return done;
}

/* The first line of the output, for the caller to free; or NULL. */
static char *ask_git(const struct repository *repository, const struct snapshot_part *part,
                     char *const *arguments, struct error *err)
{
    struct buffer out = {0};
    if (!run_git(repository, part, NULL, arguments, &out, err))
        return NULL;
    buffer_truncate(&out, strcspn(buffer_text(&out), "\n"));
    return buffer_take(&out);
}

static char *tree_of(const struct repository *repository, const char *git_dir, const char *commit,
                     struct error *err)
{
    char *name = xformat("%s^{tree}", commit);
    char *tree = ask_git(repository, &(struct snapshot_part){.git_dir = (char *)git_dir},
                         GIT_WORDS("rev-parse", "--verify", name), err);
    free(name);
    return tree;
}

/* A submodule's repository is kept under its name, which need not be its path. The caller frees that. */
static char *submodule_name(const struct repository *repository, const struct snapshot_part *outer,
                            const char *path)
{
    char *blob = xformat("%s:.gitmodules", outer->tree), *name = NULL;
    struct buffer settings = {0};
    struct error none;
    if (run_git(repository, outer, NULL,
                GIT_WORDS("config", "-z", "--blob", blob, "--get-regexp", "^submodule\\..+\\.path$"),
                &settings, &none)) {
        EACH_FIELD(setting, &settings)
        {
            const char *end = strstr(setting, ".path\n"), *start = setting + strlen("submodule.");
            if (!name && end && end > start && text_equal(end + strlen(".path\n"), path))
                name = xmemdup(start, (size_t)(end - start));
        }
    }
    buffer_free(&settings);
    free(blob);
    return name ? name : xstrdup(path);
}

/* Where a submodule's repository may be: it can have been moved or removed since that commit. */
static string_list submodule_places(const struct repository *repository, const struct snapshot_part *outer,
                                    const char *path)
{
    struct error ignored;
    string_list places = {0};
    char *name = submodule_name(repository, outer, path);
    char *own = ask_git(repository, outer, GIT_WORDS("rev-parse", "--absolute-git-dir"), &ignored);
    char *common = ask_git(repository, outer, GIT_WORDS("rev-parse", "--git-common-dir"), &ignored);
    if (repository->top)
        string_list_add(&places, "%s/%s%s/.git", repository->top, outer->path, path);
    if (own)
        string_list_add(&places, "%s/modules/%s", own, name);
    if (common)
        string_list_add(&places, "%s/modules/%s", common, name);
    free(name);
    free(own);
    free(common);
    return places;
}

static bool add_submodules(struct snapshot *snapshot, const struct repository *repository, unsigned depth,
                           struct error *err);

static bool add_submodule_commit(struct snapshot *snapshot, const struct repository *repository,
                                 const struct snapshot_part *outer, const char *path, const char *commit,
                                 unsigned depth, struct error *err)
{
    string_list places = submodule_places(repository, outer, path);
    struct snapshot_part part = {0};
    bool initialised = false;
    VEC_EACH (place, &places) {
        if (part.tree || access(*place, F_OK) != 0)
            continue;
        initialised = true;
        if ((part.tree = tree_of(repository, *place, commit, err)))
            part.git_dir = xstrdup(*place);
    }
    string_list_free(&places);
    if (!initialised) {
        string_list_add(&snapshot->absent, "%s%s", outer->path, path);
        return true;
    }
    if (!part.tree)
        return fail(err, "the submodule %s%s lacks its commit %s; run 'git fetch' in it", outer->path, path,
                    commit);
    part.path = xformat("%s%s/", outer->path, path);
    VEC_PUSH(&snapshot->parts, part);
    return add_submodules(snapshot, repository, depth + 1, err);
}

/* The user's index spares reading unchanged files, and knows those that are tracked though ignored. Git
 * trusts an entry only if the index is newer than the file, so the copy keeps the time. */
static bool copy_index(const struct repository *repository, const char *git_dir, struct error *err)
{
    char *from = xformat("%s/index", git_dir), *to = xformat("%s/index", repository->scratch);
    struct stat info;
    struct buffer index = {0};
    struct output_file out = {0};
    unlink(to);
    bool copied = true;
    if (stat(from, &info) == 0) {
        copied =
            file_read(from, SIZE_MAX / 2, &index, err) && output_file_open(&out, to, OUTPUT_UNCHECKED, err);
        if (copied)
            fwrite(buffer_text(&index), 1, index.size, out.stream);
        copied = copied && output_file_commit(&out, err);
        utimensat(AT_FDCWD, to, (struct timespec[]){info.st_atim, info.st_mtim}, 0);
    }
    buffer_free(&index);
    free(from);
    free(to);
    return copied;
}

static bool add_working_tree(struct snapshot *snapshot, const struct repository *repository, const char *path,
                             const char *git_dir, unsigned depth, struct error *err)
{
    struct snapshot_part found = {.git_dir = (char *)git_dir};
    VEC_PUSH(&snapshot->parts,
             {xstrdup(path), ask_git(repository, &found, GIT_WORDS("rev-parse", "--absolute-git-dir"), err)});
    struct snapshot_part *part = &snapshot->parts.items[snapshot->parts.count - 1];
    char *folder = xformat("%s/%s", repository->top, path);
    struct buffer untracked = {0};
    bool taken =
        part->git_dir &&
        (part->objects = ask_git(repository, part, GIT_WORDS("rev-parse", "--git-path", "objects"), err)) &&
        copy_index(repository, part->git_dir, err) &&
        run_git(repository, part, folder, GIT_WORDS("ls-files", "-z", "--others", "--exclude-standard"),
                &untracked, err) &&
        run_git(repository, part, folder, GIT_WORDS("add", "--all", "--", ".", NOT_RECORDINGS), NULL, err) &&
        (part->tree = ask_git(repository, part, GIT_WORDS("write-tree"), err));
    EACH_FIELD(file, &untracked)
    string_list_add(&snapshot->untracked, "%s%s", path, file);
    buffer_free(&untracked);
    free(folder);
    return taken && add_submodules(snapshot, repository, depth + 1, err);
}

/* Those of the last part. */
static bool add_submodules(struct snapshot *snapshot, const struct repository *repository, unsigned depth,
                           struct error *err)
{
    struct snapshot_part outer = snapshot->parts.items[snapshot->parts.count - 1];
    if (depth > DEEPEST_SUBMODULE)
        return fail(err, "submodules are nested more than %d deep", DEEPEST_SUBMODULE);
    struct buffer folders = {0};
    bool added = run_git(repository, &outer, NULL, GIT_WORDS("ls-tree", "-rdz", outer.tree), &folders, err);
    EACH_FIELD(entry, &folders)
    {
        const char *tab = strchr(entry, '\t');
        if (!added || !tab || !text_starts_with(entry, GITLINK))
            continue;
        char *commit = xmemdup(entry + strlen(GITLINK), (size_t)(tab - entry) - strlen(GITLINK));
        char *path = xformat("%s%s/", outer.path, tab + 1);
        char *git_dir = outer.objects ? xformat("%s/%s.git", repository->top, path) : NULL;
        added = git_dir && access(git_dir, F_OK) == 0
                    ? add_working_tree(snapshot, repository, path, git_dir, depth, err)
                    : add_submodule_commit(snapshot, repository, &outer, tab + 1, commit, depth, err);
        free(commit);
        free(path);
        free(git_dir);
    }
    buffer_free(&folders);
    return added;
}

bool snapshot_of_commit(struct snapshot *snapshot, const struct repository *repository, const char *commit,
                        struct error *err)
{
    char *tree = tree_of(repository, repository->git_dir, commit, err);
    VEC_PUSH(&snapshot->parts, {xstrdup(""), xstrdup(repository->git_dir), tree});
    return tree && add_submodules(snapshot, repository, 0, err);
}

bool snapshot_of_working_tree(struct snapshot *snapshot, const struct repository *repository,
                              struct error *err)
{
    return repository->top ? add_working_tree(snapshot, repository, "", repository->git_dir, 0, err)
                           : fail(err, "there is no working tree here; name the head too, as BASE..HEAD");
}

void snapshot_free(struct snapshot *snapshot)
{
    VEC_EACH (part, &snapshot->parts) {
        free(part->path);
        free(part->git_dir);
        free(part->tree);
        free(part->objects);
    }
    VEC_FREE(&snapshot->parts);
    string_list_free(&snapshot->untracked);
    string_list_free(&snapshot->absent);
}

char *snapshot_identity(const struct snapshot *snapshot)
{
    struct buffer text = {0};
    VEC_EACH (part, &snapshot->parts)
        buffer_printf(&text, "%s %s\n", part->tree, part->path);
    return buffer_take(&text);
}

/* What an earlier build left in the working tree would look up to date, if it were as new as the sources. */
static void keep_age(const char *top, const char *folder, const char *file)
{
    char *original = xformat("%s/%s", top, file), *copy = xformat("%s/%s", folder, file);
    struct stat info;
    if (lstat(original, &info) == 0)
        utimensat(AT_FDCWD, copy, (struct timespec[]){info.st_atim, info.st_mtim}, AT_SYMLINK_NOFOLLOW);
    free(original);
    free(copy);
}

bool snapshot_export(const struct snapshot *snapshot, const struct repository *repository, const char *folder,
                     struct error *err)
{
    bool written = true;
    VEC_EACH (part, &snapshot->parts) {
        char *place = xformat("%s/%s", folder, part->path);
        written =
            written && folder_make(place, err) &&
            run_git(repository, part, place, GIT_WORDS("read-tree", part->tree), NULL, err) &&
            run_git(repository, part, place, GIT_WORDS("checkout-index", "--all", "--force"), NULL, err);
        free(place);
    }
    VEC_EACH (file, &snapshot->untracked)
        keep_age(repository->top, folder, *file);
    return written;
}

bool snapshot_diff(const struct snapshot *base, const struct snapshot *head,
                   const struct repository *repository, struct buffer *diff, struct error *err)
{
    bool done = true;
    VEC_EACH (new, &head->parts) {
        VEC_EACH (old, &base->parts) {
            if (!done || !text_equal(old->path, new->path) || text_equal(old->tree, new->tree))
                continue;
            char *from = xformat("--src-prefix=a/%s", new->path),
                 *to = xformat("--dst-prefix=b/%s", new->path);
            struct error unrelated;
            /* Files over the threshold count as binary. A submodule may have changed its repository. */
            done = run_git(repository, new, NULL,
                           GIT_WORDS("-c", "core.bigFileThreshold=2m", "-c", "core.quotePath=false", "-c",
                                     "diff.suppressBlankEmpty=false", "diff-tree", "-r", "-M",
                                     "--unified=2000000", from, to, old->tree, new->tree),
                           diff, *new->path ? &unrelated : err) ||
                   *new->path;
            free(from);
            free(to);
        }
    }
    return done;
}
