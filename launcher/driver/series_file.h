/* The recording that a driver adds its finished runs to. It only ever holds whole runs, and is locked
 * against other drivers while it is open. */
#pragma once

#include "launcher/driver/single_run.h"
#include "launcher/record/output.h"

struct series_file {
    const struct run_options *options;
    struct run_output file; /* its path is NULL until it is open */
    int replaced_fd;        /* holds the lock of the file that `force` has yet to replace, or is -1 */
    size_t runs;
    const char *binaries; /* borrowed: a folder of more files to seal from, or NULL */
};

/* Follows the `output` and `force` of `options`, which it borrows; with no output the runs stay in memory.
 * A file that `force` replaces is left alone until there is a run to put in it. */
MUST_CHECK bool series_file_open(struct series_file *output, const struct run_options *options,
                                 struct error *err);
/* Opens an existing output, to add to it. The caller sets `runs`. */
MUST_CHECK bool series_file_reopen(struct series_file *output, const struct run_options *options,
                                   struct error *err);
MUST_CHECK bool series_file_add(struct series_file *output, const struct single_run *run, struct error *err);

/* Embeds the code's sizes and names, so that they outlive a rebuild. More runs may be added afterwards.
 * A failure is only a warning, and with `quiet` a program that is gone is not even that. */
void series_file_seal(struct series_file *output, bool quiet);

/* Removes the file if no run was added. */
void series_file_close(struct series_file *output);
