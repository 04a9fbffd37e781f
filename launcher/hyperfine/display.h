/* What the stand-in for hyperfine prints. People parse the results, so they are laid out as hyperfine's. */
#pragma once

#include "launcher/hyperfine/benchmarks.h"

struct display {
    const struct hyperfine_options *options;
    bool silent, coloured, interactive;
};

struct display display_choose(const struct hyperfine_options *options);

void display_title(const struct display *display, const struct timed_benchmark *benchmark, size_t number);
/* With its warnings, which go to standard error. */
void display_result(const struct display *display, const struct timed_benchmark *benchmark, bool used_shell);
void display_summary(const struct display *display, const struct timed_benchmarks *benchmarks);
