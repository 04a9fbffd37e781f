/* The parts of a report's JSON. Each function returns a new reference. */
#pragma once

#include "analyzer/compare/pairing.h"
#include "analyzer/profile/profile.h"
#include "analyzer/report/batches.h"
#include "analyzer/report/page.h"

/* What the benchmarks of one page share. */
struct report_context {
    struct page *page;
    string_list *warnings;     /* as in report_options */
    struct stream_query query; /* which streams to show */
    struct symbols *symbols;
    size_t benchmark_count;       /* they divide the page's limits among them */
    bool with_identities;         /* functions will be matched with those of another build */
    const struct benchmark *base; /* of the benchmark in hand, or NULL */
};

/* One benchmark's part of a limit that holds for the page, but no less than `least`. */
static inline size_t report_allowance(const struct report_context *context, size_t for_page, size_t least)
{
    size_t part = for_page / context->benchmark_count;
    return part > least ? part : least;
}

json_t *report_benchmark(const struct report_context *context, const struct benchmark *benchmark,
                         const metric_list *metrics);

/* The shared position of all that is said of a metric but its figures. `missing` and `set_aside` are why it
 * has none, and why they are not to be judged; or NULL. */
json_t *report_metric_kind(struct page *page, const struct metric *metric, const char *missing,
                           const char *set_aside, struct metric_scope scope);

/* When a run began; null if that is not known. */
json_t *report_date(const struct run *run);

/* The date, source and figures of each batch; and the changes among them. `known` may be NULL. */
json_t *report_batches(struct page *page, const batch_list *batches);
json_t *report_trend_changes(const struct history_benchmark *known, const batch_list *batches);

/* `base` and `head` are the positions of its benchmarks in the page. */
json_t *report_pairing(struct page *page, const struct pairing *pairing, size_t base, size_t head);

/* Sentences about the recordings of these sets that are cut short or damaged. */
json_t *report_damage(const struct benchmark_set *const *sets, size_t count);

/* The machine, compiler and options that a run's title names. */
json_t *report_subject(struct symbols *symbols, const struct run *run);

/* A run's command, conditions and counters, and its selected processes with their place in time. */
json_t *report_run(const struct report_context *context, const struct run *run);

typedef VEC(struct profile *) profile_list;

/* Appends one to `json` for each stream of the runs, and returns them for the caller to free. */
profile_list report_profiles(const struct report_context *context, const run_list *runs, json_t *json,
                             json_t *warnings);

/* The annotated code of the hottest functions. */
json_t *report_listings(const struct report_context *context, const struct profile *profile);

/* A tally's weight in one run. */
json_t *report_weight(const struct profile *profile, struct tally tally);

/* Keeps `node_limit` nodes at most. One more function, after the profile's last, stands for the rest. */
json_t *report_call_tree(const struct profile *profile, size_t node_limit);

/* The first profile that tells which code ran, as one of allocations or of waits does not; or NULL. */
struct profile *const *report_heat_profile(const profile_list *profiles);

/* The shared positions of the benchmark's own objects, each with the sizes of its functions. */
json_t *report_sizes(const struct report_context *context, const struct run *run,
                     const profile_list *profiles);
