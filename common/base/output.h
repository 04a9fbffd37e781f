/* The files that commands write. One appears whole or not at all, and not in place of a file that could not
 * be made again. */
#pragma once

#include "common/base/vec.h"

#include <stdio.h>

/* True for NULL, "-" and "/dev/stdout". */
bool output_is_stdout(const char *path);

/* Whether both paths lead to one regular file, by whatever links. Either may be NULL. */
bool output_would_replace(const char *path, const char *other);

/* Fails if the output would replace this input. */
MUST_CHECK bool output_check_input(const char *path, const char *input, struct error *err);

enum output_force {
    OUTPUT_NO_FORCE, /* the command has no such option */
    OUTPUT_UNFORCED,
    OUTPUT_FORCED,
};

/* The help of --force, for the commands whose other outputs need none. */
#define OUTPUT_FORCE_HELP "Write even over a recording, a program or an input"

struct output_rules {
    enum output_force force;
    const string_list *inputs; /* or NULL */
};

/* For a command that has --force. */
static inline struct output_rules output_rules_of(bool force, const string_list *inputs)
{
    return (struct output_rules){force ? OUTPUT_FORCED : OUTPUT_UNFORCED, inputs};
}

/* For the files that assay names itself, or has checked already. */
#define OUTPUT_UNCHECKED ((struct output_rules){OUTPUT_FORCED})

/* Unless forced, fails if `path` is a recording, an ELF file or an input. Any other may be written over. */
MUST_CHECK bool output_check(const char *path, struct output_rules rules, struct error *err);

/* An output that replaces its path only on commit. Devices, pipes, standard output and /dev/stderr are
 * written in place. It must not move while it is open. */
struct output_file {
    FILE *stream;
    char *path, *temporary_path;
    struct output_file *next_unfinished;
};

/* Opens the output, if output_check allows it. */
MUST_CHECK bool output_file_open(struct output_file *out, const char *path, struct output_rules rules,
                                 struct error *err);
/* Reports a failed write now, for files that must all be whole before any is committed. */
MUST_CHECK bool output_file_flush(struct output_file *out, struct error *err);
/* Both close the output. Discarding a closed or zeroed one does nothing. */
MUST_CHECK bool output_file_commit(struct output_file *out, struct error *err);
void output_file_discard(struct output_file *out);

/* From here on, a signal or a lack of memory that ends the program first removes its unfinished outputs. */
void output_clean_up_on_death(void);
