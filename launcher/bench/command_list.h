/* Turns the commands, names, hooks and parameters of bench's command line into commands. */
#pragma once

#include "launcher/bench/command.h"

/* Strings are borrowed from argv. */
struct command_options {
    string_list names;         /* of the first commands */
    string_list hooks[HOOKS];  /* none, one for all commands, or one for each */
    string_list lists, ranges; /* parameters, as typed */
    const char *shell;         /* NULL for none, "" for the usual one */
};

/* One command for each command and combination of parameters, each with a name of its own. The caller
 * frees the list whatever the result. */
MUST_CHECK bool bench_commands_expand(const struct command_options *listed, const string_list *typed,
                                      bench_command_list *commands, struct error *err);
