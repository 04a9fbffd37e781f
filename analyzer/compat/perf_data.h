/* A recording as perf sees one: a profile for each sampled event. */
#pragma once

#include "analyzer/profile/profile.h"
#include "analyzer/recording/recording.h"

#include <stdio.h>

struct perf_data {
    struct symbols *symbols;
    VEC(struct profile *) profiles; /* at least one */
    bool call_graphs;               /* false if `perf record` was not asked for them */
    bool shows_cpus;                /* it was asked for them, or sampled whole CPUs */
    struct string_pool names;
};

/* Borrows the recording, and gives functions the names that perf has for them. The caller frees the data,
 * whatever the result. */
MUST_CHECK bool perf_data_load(struct perf_data *data, const struct recording *recording, bool demangle,
                               struct error *err);
void perf_data_free(struct perf_data *data);

/* Whether `word` is in a list with commas between its words. A NULL list admits all. */
bool perf_list_admits(const char *list, const char *word);

/* Each list is NULL, or the only ones to keep. Objects and symbols are those in which a sample fell. */
struct perf_filter {
    const char *commands, *pids, *tids, *objects, *symbols;
};

bool perf_filter_admits(const struct perf_filter *filter, const struct profile *profile,
                        const struct profile_sample *sample);

/* The comment that --header asks for. */
void perf_header_print(const struct perf_data *data, FILE *out);

/* perf's name for the object that holds a function: its path, or else its base name. The caller frees it. */
NEVER_NULL char *perf_object_name(const struct profile_thread *thread, const struct function *function,
                                  bool as_path);
