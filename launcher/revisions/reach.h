/* Whether a command reaches the files of a build. One that names the working tree's program, or an installed
 * one, runs the same thing for every revision, and would find them all alike. */
#pragma once

#include "launcher/revisions/build.h"

/* Fails if the command would run the working tree's program in place of the build's. Where it only may, it
 * warns, once for each builder. */
MUST_CHECK bool build_check_reach(const struct build *build, struct builder *builder,
                                  const string_list *words, struct error *err);
