/* Reads from a process's command line which tool it is, and what it works on. */
#pragma once

#include "analyzer/recording/model.h"

enum tool_kind {
    TOOL_OTHER,
    TOOL_DRIVER,      /* runs the passes of a compiler, and does little itself: gcc */
    TOOL_COMPILER,    /* does the work, and may run an assembler or a linker: rustc */
    TOOL_SHELL,       /* like an interpreter, but its children can be a pipeline */
    TOOL_INTERPRETER, /* its script, or subcommand, says more than its own name */
    TOOL_BUILDER,     /* make, ninja */
};

/* The texts are the run's, as they were typed. All but `tool` may be NULL. */
struct command {
    enum tool_kind kind;
    const char *tool;    /* "cc1", "python3" */
    const char *script;  /* an interpreter's file or module */
    const char *line;    /* or the code that it was given instead */
    const char *subject; /* the file that it works on */
    const char *output;
    const char *folder;   /* that it moves to */
    const char *words[2]; /* its first operands, if none is a file: "status" */
    size_t sources;       /* how many files of source code it names */
};

struct command command_of(const struct process *process);

/* An operand without one is as likely to be a folder, such as the one that the whole build is in. */
bool command_has_extension(const char *path);

/* Whether it was started only to start `child`: a shell, a fork, or the likes of `env` and `nice`. */
bool command_wraps(const struct process *process, enum tool_kind kind, const struct process *child);
