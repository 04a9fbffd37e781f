/* The recording that a driver adds its finished runs to. It only ever holds whole runs. */
#pragma once

#include "launcher/driver/trial.h"

struct archive {
    const struct run_options *options;
    char *path; /* NULL until it is open */
    int fd;
    uint64_t size_bytes;
    size_t runs;
};

/* Follows the `output` and `force` of `options`, which it borrows; with no output the runs stay in memory.
 * A file that `force` replaces is left alone until there is a run to put in it. */
MUST_CHECK bool archive_open(struct archive *archive, const struct run_options *options, struct error *err);
MUST_CHECK bool archive_add(struct archive *archive, const struct trial *trial, struct error *err);

/* Runs `assay COMMAND` on the recording, with its output on standard error. False if that failed. */
bool archive_analyze(const struct archive *archive, const char *command);

/* Embeds the code's sizes and names, so that they outlive a rebuild. A failure is only a warning. */
void archive_seal(const struct archive *archive);

/* Removes the file if no run was added. */
void archive_close(struct archive *archive);
