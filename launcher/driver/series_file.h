/* The recording that a driver adds its finished runs to. It holds only whole runs unless a write fails, and
 * is locked against other drivers while it is open. */
#pragma once

#include "launcher/driver/single_run.h"
#include "launcher/record/output.h"

struct series_file {
    const struct run_options *options;
    struct run_output file; /* its path is NULL until it is open */
    int replaced_fd;        /* holds the lock of the file that `force` has yet to replace, or is -1 */
    size_t runs;
    bool write_failed;
    const char *binaries; /* borrowed: a folder of more files to seal from, or NULL */
};

/* Follows the `output` and `force` of `options`, which it borrows; with no output the runs stay in memory.
 * A file that `force` replaces is left alone until there is a run to put in it. */
MUST_CHECK bool series_file_open(struct series_file *output, const struct run_options *options,
                                 struct error *err);
/* Opens an existing output, to add to it. The caller sets `runs`. */
MUST_CHECK bool series_file_reopen(struct series_file *output, const struct run_options *options,
                                   struct error *err);
/* After a failure the file reads as cut short, so that nobody takes it for the whole series. */
MUST_CHECK bool series_file_add(struct series_file *output, const struct single_run *run, struct error *err);

/* Embeds the code's sizes and names, so that they outlive a rebuild. More runs may be added afterwards.
 * A program that is gone is only a warning, and with `quiet` not even that. */
MUST_CHECK bool series_file_seal(struct series_file *output, bool quiet, struct error *err);

/* Removes the file if no run was added. */
void series_file_close(struct series_file *output);
