/* The option --git of `bench` and `suite`: two revisions, built to be the two sides of a series. */
#pragma once

#include "launcher/revisions/build.h"
#include "launcher/session/options.h"

struct range_options {
    const char *range; /* as typed, or NULL */
    struct build_options build;
    bool continues_output; /* so it may exist */
};

/* clang-format off */
#define RANGE_OPTIONS(at) \
    {0, "git", OPTION_TEXT, (at) + offsetof(struct range_options, range), "BASE..HEAD", \
     "Run in a build of each revision. BASE...HEAD starts from where they fork; without HEAD, the head is " \
     "the working tree"}, \
    BUILD_OPTIONS((at) + offsetof(struct range_options, build))
/* clang-format on */

/* For wrong usage. */
MUST_CHECK bool range_options_check(const struct range_options *options, const struct run_options *run,
                                    struct error *err);

/* The files that options name are the user's, wherever a run starts. Their new paths go in `paths`. */
void run_options_anchor_files(struct run_options *run, string_list *paths);

/* Finds out before any build whether the output could be written. */
MUST_CHECK bool run_options_try_output(const struct run_options *run, struct error *err);

/* A zeroed one is closed. */
struct built_range {
    struct builder builder;
    struct build builds[SIDES];
    string_list paths;
};

/* Does nothing without --git. `sides` and `run` then borrow from the range, which the caller closes either
 * way. */
MUST_CHECK bool built_range_open(struct built_range *range, const struct range_options *options,
                                 struct run_options *run, struct side sides[SIDES], struct error *err);
/* See reach.h. It passes without --git. */
MUST_CHECK bool built_range_check_reach(struct built_range *range, const string_list *words,
                                        struct error *err);
/* After a command has failed: says so if it names a file that a build lacks. */
void built_range_advise(const struct built_range *range, const char *command);
void built_range_close(struct built_range *range);

/* The commit at which two histories fork, for the caller to free; or NULL. */
char *commit_fork(const char *a, const char *b, struct error *err);
