/* Builds revisions in folders of the cache, once for each tree and script. */
#pragma once

#include "common/base/map.h"
#include "common/base/options.h"
#include "launcher/driver/side.h"
#include "launcher/revisions/cache.h"
#include "launcher/revisions/snapshot.h"

/* Strings are borrowed from argv, and may be NULL. Start from BUILD_OPTIONS_USUAL. */
struct build_options {
    const char *script, *cache;
    double cache_gib;
};
#define BUILD_OPTIONS_USUAL                                                                                  \
    {                                                                                                        \
        .cache_gib = 5                                                                                       \
    }

/* clang-format off */
#define BUILD_OPTIONS(at) \
    {0, "build", OPTION_TEXT, (at) + offsetof(struct build_options, script), "SCRIPT", \
     "Build each revision with this shell script, in a copy of its files"}, \
    {0, "cache", OPTION_TEXT, (at) + offsetof(struct build_options, cache), "DIR", \
     "Keep the builds here; ~/.cache/assay by default"}, \
    {0, "cache-size", OPTION_NUMBER, (at) + offsetof(struct build_options, cache_gib), "GIB", \
     "Drop the builds used longest ago, beyond this size; 5 by default"}
/* clang-format on */

/* A zeroed one is closed. */
struct builder {
    const char *script;
    struct repository repository;
    struct cache cache;
    struct cache_entry scratch;
    char *own_recording;     /* a path for one that nobody asked to keep; it goes with the builder */
    char *recipe;            /* all that a build depends on besides its files */
    struct string_pool used; /* the folders that it has handed out */
    bool quiet;              /* it does not say when it builds */
    bool told_of_submodules, told_of_reach;
};

/* For the repository around the current directory. The caller closes the builder either way. */
MUST_CHECK bool builder_open(struct builder *builder, const struct build_options *options, struct error *err);
void builder_close(struct builder *builder);

/* The cache keeps it while it is open. A zeroed one is closed. */
struct build {
    char *label; /* for messages: "1a2b3c4d5e", or "the working tree" */
    struct snapshot snapshot;
    struct cache_entry entry;
    char *directory;  /* what the current directory is to the working tree */
    struct side side; /* how to run commands in it */
    bool is_made;
    bool failed; /* the script did, which is the revision's fault and not assay's */
};

/* `commit` is a full id, or NULL for the working tree. The caller closes the build either way. */
MUST_CHECK bool build_open(struct build *build, struct builder *builder, const char *commit,
                           struct error *err);
/* Stores the diff from `base`, and has the runs of both name it. */
MUST_CHECK bool build_note_diff(struct build *head, struct build *base, const struct builder *builder,
                                struct error *err);
void build_close(struct build *build);

/* What parts the words of a script, for a guess at the files that it names. */
#define SHELL_SEPARATORS " \t\n'\"<>|&;()=:"

/* If a word of `text` names a file of the working tree that the build lacks: advice, for the caller to free.
 */
char *build_missing_file(const struct build *build, const char *text);

/* The first line of its message, for the caller to free. It is untrusted text. */
char *commit_subject(const char *commit, struct error *err);
