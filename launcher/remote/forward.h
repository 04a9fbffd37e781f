/* --target: gives a command line to assay on another machine, and ends as that did. */
#pragma once

#include "launcher/remote/job.h"
#include "launcher/session/options.h"

/* Everything is borrowed. */
struct forwarding {
    int argc;
    char **argv; /* the command's name, and the words that `operands` and `options` were parsed from */
    const struct operands *operands;
    const struct run_options *options;
    char *const *more_options; /* NULL, or a list that ends with NULL */
    const char *summary;       /* the analyzer's command that stands in for -o, or NULL */
    bool seal;                 /* even if the options do not ask for it */
    bool operand_is_file;      /* of this machine, to be taken along */
    bool continues_output;     /* so the output is taken along, and replaced */
    bool wraps_command;        /* standard input is passed through, and the statuses are those of `run` */
};

/* Returns the exit status, or dies by the signal that ended the command. */
int forward_to_target(const struct forwarding *forwarding);

/* The part of that up to the command's end. `*began` says whether it may have started. */
MUST_CHECK bool forward_run(const struct forwarding *forwarding, const struct remote *remote, bool *began,
                            struct error *err);

/* Ends as a wait status says: returns its code, or dies by its signal. */
int forward_status(int status);
