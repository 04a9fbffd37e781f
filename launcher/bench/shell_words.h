/* Splits a command line into words by the shell's rules of quoting, and by no others. */
#pragma once

#include "common/base/vec.h"

/* A zeroed one is empty. It owns its strings. */
struct command_line {
    string_list assignments; /* the NAME=VALUE words that came first */
    string_list words;       /* at least one; a NULL follows the last */
    char shell_syntax;       /* the first unquoted character that a shell would have acted on, or 0 */
};

/* The caller releases `line` whatever the result. */
MUST_CHECK bool command_line_split(struct command_line *line, const char *text, struct error *err);
/* The words that have `shell`, itself split, run the text. */
MUST_CHECK bool command_line_for_shell(struct command_line *line, const char *shell, const char *text,
                                       struct error *err);
void command_line_free(struct command_line *line);
