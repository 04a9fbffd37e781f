/* Each run says how many benchmarks its suite has, and which of them it is. */
#include "analyzer/compare/suite_gaps.h"

#include "common/base/text.h"
#include "common/wire/meta.h"

#include <inttypes.h>

static uint64_t number_of(const struct benchmark *benchmark, const char *key)
{
    const char *text = run_meta(benchmark->runs.items[0], key);
    uint64_t number;
    return text && text_to_u64(text, &number) ? number : 0;
}

uint64_t suite_size_of(const struct benchmark *benchmark)
{
    return number_of(benchmark, META_SUITE_BENCHMARKS);
}

static const char *suite_of(const struct benchmark *benchmark)
{
    return run_meta(benchmark->runs.items[0], META_SUITE);
}

static void check_suite(const struct benchmark_set *set, const struct benchmark *first, string_list *gaps)
{
    uint64_t shard = number_of(first, META_SUITE_SHARD), shards = number_of(first, META_SUITE_SHARDS);
    struct int_map positions = {0};
    bool one_shard = shard < shards && shard < suite_size_of(first);
    VEC_EACH (benchmark, &set->benchmarks) {
        if (!suite_of(benchmark) || !text_equal(suite_of(benchmark), suite_of(first)))
            continue;
        *int_map_slot(&positions, number_of(benchmark, META_SUITE_POSITION)) = true;
        one_shard &= number_of(benchmark, META_SUITE_SHARD) == shard;
    }
    uint64_t expected = one_shard ? (suite_size_of(first) - shard - 1) / shards + 1 : suite_size_of(first);
    if (positions.count < expected)
        string_list_add(gaps,
                        "%" PRIu64 " of the suite's %" PRIu64
                        " benchmarks cannot be checked: neither side has a "
                        "run, so they could not start, or the suite is unfinished",
                        expected - positions.count, expected);
    int_map_free(&positions);
}

void suite_gaps_describe(const struct benchmark_set *set, const struct pairing *pairings, size_t count,
                         string_list *gaps)
{
    struct string_pool suites = {0};
    VEC_EACH (benchmark, &set->benchmarks) {
        const char *suite = suite_of(benchmark);
        size_t known = suites.strings.count;
        if (suite && string_pool_add(&suites, suite, strlen(suite)) == known)
            check_suite(set, benchmark, gaps);
    }
    string_pool_free(&suites);
    for (const struct pairing *pairing = pairings; pairing < pairings + count; pairing++) {
        size_t base = pairing->base->runs.count, head = pairing->head->runs.count;
        /* A server has no run where its client failed, which is judged for itself. */
        if (pairing->base->base_of && pairing->head->is_head && suite_of(pairing->head) && head < base &&
            !run_is_of_server(pairing->head->runs.items[0]))
            string_list_add(gaps, "%s cannot be checked: the head made only %zu of %zu runs",
                            pairing->head->name, head, base);
    }
}
