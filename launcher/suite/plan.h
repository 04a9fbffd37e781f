/* Which of a suite's benchmarks this process runs. It depends on the file and the options alone. */
#pragma once

#include "common/base/map.h"
#include "launcher/driver/side.h"
#include "launcher/suite/definition.h"

struct shard {
    uint64_t index, count;
};

/* "I/N", or "slurm" for this task of the current job array. NULL is the whole suite. */
MUST_CHECK bool shard_parse(const char *text, struct shard *shard, struct error *err);

/* Borrowed from the command line. Empty lists choose everything. */
struct suite_choice {
    string_list names, excluded_names; /* patterns */
    string_list tags, excluded_tags;   /* KEY or KEY=VALUE */
    uint64_t runs;                     /* in place of the file's, unless it is 0 */
    uint64_t usual_runs;               /* where neither says; 1 if this is 0 too */
    const struct side *sides;          /* the base and the head, or NULL */
};

struct planned_benchmark {
    const struct suite_benchmark *definition;
    uint64_t position;     /* among those chosen, over all shards */
    uint64_t runs;         /* on all sides: those of a round are numbered together, the base's first */
    uint64_t done, failed; /* so far; `done` includes `failed` */
};

struct plan {
    char id[17]; /* the same for every shard of the same choice of the same benchmarks */
    struct shard shard;
    const struct suite *suite;
    const struct side *sides;
    size_t side_count; /* 1 or 2 */
    uint64_t chosen;   /* benchmarks, over all shards */
    uint64_t runs;     /* in this shard */
    uint64_t done;     /* of those */
    VEC(struct planned_benchmark) benchmarks;
    struct int_map finished;
    string_list options; /* those of `run` for every benchmark, as --NAME[=VALUE]; the caller adds them */
};

/* Deals the chosen benchmarks to the shards in turn. Fails on a bad pattern, or if none is chosen.
 * The plan borrows the suite and the sides; the caller frees it, whatever the result. */
MUST_CHECK bool plan_make(struct plan *plan, const struct suite *suite, const struct suite_choice *choice,
                          struct shard shard, struct error *err);
void plan_free(struct plan *plan);

/* The benchmark at this position, or NULL if it is another shard's. */
struct planned_benchmark *plan_at(const struct plan *plan, uint64_t position);

/* Gives it one more round than was planned. */
void plan_add_round(struct plan *plan, struct planned_benchmark *benchmark);

/* Notes that a run, counted from 0 among its benchmark's, need not be made again. */
void plan_finish_run(struct plan *plan, struct planned_benchmark *benchmark, uint64_t repeat, bool failed);
bool plan_run_is_finished(const struct plan *plan, const struct planned_benchmark *benchmark,
                          uint64_t repeat);
