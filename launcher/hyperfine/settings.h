/* hyperfine's command line. */
#pragma once

#include "launcher/bench/parameters.h"

#include <stdint.h>

enum export_format {
    EXPORT_ASCIIDOC,
    EXPORT_JSON,
    EXPORT_CSV,
    EXPORT_MARKDOWN,
    EXPORT_ORGMODE,
    EXPORT_FORMATS
};

/* As typed: strings borrow argv, and are NULL if the option was not given. */
struct hyperfine_options {
    string_list commands, names, prepares, concludes, outputs;
    string_list lists; /* a name and its values, for each -L */
    string_list range; /* the name, the least and the most of -P */
    const char *warmup, *min_runs, *max_runs, *runs, *min_seconds, *step;
    const char *setup, *cleanup, *reference, *reference_name, *shell, *ignore_failure, *input;
    const char *style, *sort, *time_unit, *exports[EXPORT_FORMATS];
    bool no_shell, show_output, debug_mode, version;
};

/* False means exit with `*status`: the help or a complaint has been printed. */
MUST_CHECK bool hyperfine_options_read(struct hyperfine_options *options, int argc, char **argv, int *status);
void hyperfine_options_free(struct hyperfine_options *options);

bool hyperfine_option_is(const char *given, const char *value);
