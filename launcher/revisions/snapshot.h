/* The files of a commit or of the working tree, submodules and all. The user's repository is only read: git
 * gets an index, a work tree and a store for new objects of ours. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/vec.h"

/* The repository around the current directory. Paths are absolute. */
struct repository {
    char *git_dir;
    char *top;           /* of the working tree; NULL if there is none */
    char *prefix;        /* the current directory below `top`: "" or "src/" */
    const char *scratch; /* an empty folder of the caller's, which must outlive the snapshots */
};

/* The caller sets `scratch` afterwards, and frees the repository either way. */
MUST_CHECK bool repository_find(struct repository *repository, struct error *err);
void repository_free(struct repository *repository);

/* A zeroed one is empty. The caller frees it even if taking it failed. */
struct snapshot {
    /* The repository itself, and then each submodule after the one that holds it. */
    VEC(struct snapshot_part {
        char *path; /* below the top: "" or "lib/zlib/" */
        char *git_dir;
        char *tree;
        char *objects; /* for a working tree, the user's store, which ours falls back on; else NULL */
    })
    parts;
    string_list untracked; /* of the working tree's files, below the top */
    string_list absent;    /* submodules that were never initialised, and stay empty */
};

MUST_CHECK bool snapshot_of_commit(struct snapshot *snapshot, const struct repository *repository,
                                   const char *commit, struct error *err);
/* With uncommitted changes and untracked files, but for those that git ignores, and recordings. */
MUST_CHECK bool snapshot_of_working_tree(struct snapshot *snapshot, const struct repository *repository,
                                         struct error *err);
void snapshot_free(struct snapshot *snapshot);

/* Text that is equal for two snapshots when their files are. The caller frees it. */
NEVER_NULL char *snapshot_identity(const struct snapshot *snapshot);

/* Writes the files below `folder`, which is absolute. */
MUST_CHECK bool snapshot_export(const struct snapshot *snapshot, const struct repository *repository,
                                const char *folder, struct error *err);

/* Appends a unified diff, with each changed file whole as its context. */
MUST_CHECK bool snapshot_diff(const struct snapshot *base, const struct snapshot *head,
                              const struct repository *repository, struct buffer *diff, struct error *err);
