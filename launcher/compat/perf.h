/* What the commands of the perf stand-in share. */
#pragma once

#include "common/base/options.h"
#include "launcher/background/watch.h"

/* perf's exit statuses. */
enum { PERF_USAGE = 129, PERF_FAILED = 255 };

/* The options that choose what is measured; their settings are a struct scope_options. */
extern const struct option_spec perf_scope_specs[];

void perf_version_print(bool with_features);

/* options_read, with perf's status for a mistake. */
MUST_CHECK bool perf_read_options(const struct command_spec *command, int argc, char **argv, void *settings,
                                  struct operands *operands, int *status);

/* Checks the options, and as perf does, measures the whole machine if they name nothing else. */
MUST_CHECK bool perf_settle_scope(struct scope_options *options, const struct operands *command,
                                  struct error *err);
