/* Turns the commands, names, hooks and parameters of bench's command line into contenders. */
#pragma once

#include "launcher/bench/command.h"

/* Strings are borrowed from argv. */
struct lineup {
    string_list names;         /* of the first commands */
    string_list hooks[HOOKS];  /* none, one for all commands, or one for each */
    string_list lists, ranges; /* parameters, as typed */
    const char *shell;         /* NULL for none, "" for the usual one */
};

/* One contender for each command and combination of parameters, each with a name of its own. The caller
 * frees the list whatever the result. */
MUST_CHECK bool lineup_expand(const struct lineup *lineup, const string_list *commands,
                              contender_list *contenders, struct error *err);
