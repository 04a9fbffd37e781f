/* hyperfine's --export-* files. */
#pragma once

#include "launcher/hyperfine/benchmarks.h"

/* Writes each file anew with the finished benchmarks; with none it is empty. Standard output gets its exports
 * only when all have finished. */
MUST_CHECK bool hyperfine_export(const struct hyperfine_options *options,
                                 const struct timed_benchmarks *benchmarks, struct error *err);
