/* A search of the repository around the current directory, with real builds and runs. Every batch of rounds
 * is kept until the search is over. The search depends on nothing else, so a later one resumes by reading
 * them back. */
#pragma once

#include "launcher/bisect/metrics.h"
#include "launcher/bisect/runs.h"
#include "launcher/bisect/search.h"

/* The caller fills in the first part, zeroes the rest, and closes it. */
struct bisection {
    struct commit_runner runner;
    struct metric_request metric;
    double budget_ns; /* of a decision */
    size_t most_rounds;
    bool improvements;

    struct string_pool texts;
    const char *good, *bad; /* full ids */
    struct cache_entry journal;
    bool replays; /* nothing has been measured yet */
    struct search_result result;
    struct int_map reasons; /* from each broken commit to its place in `texts` */
};

/* `settings` is text that is equal for searches that may share their runs. With `restart`, none are shared.
 */
MUST_CHECK bool bisection_search(struct bisection *bisection, const char *good, const char *bad,
                                 const char *settings, bool restart, struct error *err);

/* Why one of the result's broken commits is. */
const char *bisection_reason(const struct bisection *bisection, const char *commit);

/* After an interrupt, it leaves the runs for the next search. */
void bisection_close(struct bisection *bisection);
