/* Asks the `git` program, with no shell between. It takes no optional lock and never prompts. */
#pragma once

#include "common/base/buffer.h"

struct git_call {
    /* NULL for the repository that git finds by itself; else $GIT_DIR and its like are ignored. */
    const char *directory;
    char *const *variables;     /* more NAME=VALUE, ending with NULL; or NULL */
    const struct buffer *input; /* or NULL */
};

/* Appends git's standard output to `out`, which may be NULL. `arguments` ends with NULL. A status other than
 * 0 is a failure, with git's own complaint as the message. */
MUST_CHECK bool git_run(const struct git_call *call, char *const *arguments, struct buffer *out,
                        struct error *err);
/* git_run(&call, GIT_WORDS("rev-list", "HEAD"), &out, err) */
#define GIT_WORDS(...) ((char *const *)(const char *const[]){__VA_ARGS__, NULL})

/* The output less its last newline, for the caller to free; or NULL. */
char *git_text(const struct git_call *call, char *const *arguments, struct error *err);

/* The full id of the commit that a user's `revision` names, for the caller to free. Else NULL, and the
 * message tells a missing repository, an unknown revision and a shallow clone apart. */
char *git_commit_id(const char *directory, const char *revision, struct error *err);

bool git_is_shallow(const char *directory);

/* The variables that tie git to one repository, whatever its directory. Ends with NULL. */
extern const char *const git_repository_variables[];
