/* Finds the parts of the installation from the running program, so that it can be moved anywhere. */
#pragma once

#include "common/base/alloc.h"

#define LAUNCHER_PROGRAM "bin/assay"
#define ANALYZER_PROGRAM "libexec/assay/assay-analyze"
#define SAMPLER_PROGRAM "libexec/assay/assay-sample"
#define DRIVER_PROGRAM "libexec/assay/assay-drive"
#define BACKGROUND_PROGRAM "libexec/assay/assay-background"
#define COMPAT_PROGRAM "libexec/assay/assay-compat"

/* The absolute path of `relative` below the prefix. The caller frees it. */
NEVER_NULL char *install_path(const char *relative);

/* Replaces this process by `program COMMAND ARGUMENTS`; or says why it cannot, and returns. */
void install_hand_over(const char *program, const char *command, char *const *arguments);
