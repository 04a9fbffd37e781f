/* What `merge` knows of an input: where its runs are, without the file or any run's model in memory. */
#pragma once

#include "common/base/map.h"
#include "common/records/scan.h"

/* A run's place in a suite, from its `meta`. */
struct suite_place {
    uint64_t suite;         /* a hash of the suite; 0 if the run is not from one */
    uint64_t benchmarks;    /* in all shards */
    uint64_t shard, shards; /* 0 and 1 if it was not split */
    uint64_t shard_runs;    /* how many runs the shard has when it is finished */
    uint64_t position;      /* of the benchmark */
    uint64_t repeat;        /* of the run, among the benchmark's */
};

struct run_entry {
    const char *id, *name; /* the catalog's; never NULL */
    struct byte_range range;
    uint64_t started_unix_ns;
    uint64_t digest; /* of its records' checksums */
    bool complete;
    bool settled; /* `strip` has removed processes from it */
    struct suite_place place;
};

struct catalog {
    char *path;
    struct file_view file;
    VEC(struct run_entry) runs;    /* in the file's order; a shard may have none */
    VEC(struct byte_range) sealed; /* each record of symbol data */
    string_list warnings;          /* cuts and damage, each naming the file */
    struct string_pool texts;
};

/* Reads and checks the whole file. Returns NULL if it is not a recording that this assay reads. */
struct catalog *catalog_scan(const char *path, struct error *err);

void catalog_free(struct catalog *catalog);

/* Unmaps the file until catalog_map, as a process may map only so many. A pipe's bytes are kept. */
void catalog_unmap(struct catalog *catalog);
MUST_CHECK bool catalog_map(struct catalog *catalog, struct error *err);
