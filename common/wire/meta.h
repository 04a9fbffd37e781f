/* The keys of a run's `meta`: what the driver that made it tells the analyzer. */
#pragma once

#include "common/wire/value.h"

#define META_SERIES "series"         /* an id that the runs of one interleaved bench share */
#define META_ROUND "round"           /* runs of one series and round were made back to back */
#define META_SEED "seed"             /* of the order within rounds */
#define META_POSITION "position"     /* of the benchmark among those of the series, from 0 */
#define META_PARAMETER "parameter."  /* followed by the name of a scanned parameter */
#define META_ENV "env."              /* followed by the name of a variable set for this command alone */
#define META_ANY_STATUS "any_status" /* present if an exit code other than 0 is no failure */
#define META_DUET "duet"         /* the runs of its round shared one CPU; the value is a work_shape_name */
#define META_IMPORTED "imported" /* the format that the run was read from */
#define META_IMPORTED_FROM "imported.from" /* the file, if several made one recording */
#define META_ROLE "role"
#define META_ROLE_PROFILE "profile" /* made for its samples; it stays out of the statistics */
#define META_ROLE_SERVER "server"   /* of a server, while the run before it drove that */
#define META_SIDE "side"            /* in a series of two versions, which share the benchmarks' names */
#define META_SIDE_BASE "base"
#define META_SIDE_HEAD "head"
#define SIDE_VARIABLE "ASSAY_SIDE" /* tells a command the same */

/* Each run of a suite says enough for `merge` to tell what is missing, and `--resume` what is done. */
#define META_SUITE "suite"                       /* a hash of the chosen benchmarks' definitions */
#define META_SUITE_BENCHMARKS "suite.benchmarks" /* how many were chosen, over all shards */
#define META_SUITE_SHARD "suite.shard"
#define META_SUITE_SHARDS "suite.shards"
#define META_SUITE_SHARD_RUNS "suite.shard_runs" /* how many runs the shard has when it is finished */
#define META_SUITE_POSITION "suite.position"     /* of the benchmark among those chosen, from 0 */
#define META_SUITE_REPEAT "suite.repeat"         /* of the run among the benchmark's, from 0 */
#define META_SUITE_SETTINGS "suite.settings"     /* a word NAME:HASH for each option and key in force */
#define META_SUITE_PORT "suite.port"             /* what {port} stood for */
/* The only record of a shard that was given no benchmark. */
#define RECORD_EMPTY_SHARD "empty_shard"

/* Every value is a string. One that is absent, or no whole number, reads as 0. */
uint64_t meta_number(const wire_value *meta, const char *key);
