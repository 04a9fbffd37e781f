/* Command-line options from a table, which also gives --help, the man pages and shell completion. */
#pragma once

#include "common/base/vec.h"

#include <stdint.h>
#include <stdio.h>

/* How a value is stored in the field at `offset` of the command's settings. Strings borrow argv. */
enum option_kind {
    OPTION_FLAG,     /* bool */
    OPTION_TEXT,     /* const char * */
    OPTION_OPTIONAL, /* const char *: "" for --name, VALUE for --name=VALUE */
    OPTION_LIST,     /* string_list: one item each time it is given */
    OPTION_COUNT,    /* uint64_t */
    OPTION_NUMBER,   /* double, not negative */
};

/* A table ends with a zeroed row. */
struct option_spec {
    char letter;      /* or 0 */
    const char *name; /* or NULL */
    enum option_kind kind;
    size_t offset;
    const char *value_name;
    const char *help; /* NULL hides an option that assay's programs pass to each other */
};

struct command_spec {
    const char *name;     /* "assay show" */
    const char *operands; /* "FILE..." */
    const char *about;
    const char *examples; /* one command a line */
    const struct option_spec *options;
    /* Options of another command, whose settings are embedded at `shared_offset`. */
    const struct option_spec *shared_options;
    size_t shared_offset;
    /* The first operand starts a command line of its own. */
    bool options_come_first;
};

struct operands {
    string_list words;    /* borrowed from argv; a NULL follows the last */
    size_t before_dashes; /* how many came before "--": all, if there was none */
};

enum options_result { OPTIONS_OK, OPTIONS_HELP, OPTIONS_WRONG };

/* Parses argv[1..]. The caller releases the result with options_free, whatever it was. */
enum options_result options_parse(const struct command_spec *command, int argc, char **argv, void *settings,
                                  struct operands *operands, struct error *err);

/* For entry points: parses, and prints the help or the error. False means exit with `*status`. */
MUST_CHECK bool options_read(const struct command_spec *command, int argc, char **argv, void *settings,
                             struct operands *operands, int *status);

void options_free(const struct command_spec *command, void *settings, struct operands *operands);
/* The whole of most entry points: reads the options, calls `run` unless it has printed the help or an
 * error, and releases them. Returns the exit status. */
int options_run(const struct command_spec *command, int argc, char **argv, void *settings,
                int (*run)(void *settings, const string_list *operands));

void options_print_help(const struct command_spec *command, FILE *out);

/* Prints a complaint about the command line and where to find help. Returns STATUS_USAGE. */
PRINTF_LIKE(2) int options_wrong(const struct command_spec *command, const char *format, ...);

/* Appends words that would parse back to the settings that are not zero. The list owns them. */
void options_to_words(const struct option_spec *options, const void *settings, string_list *words);
