/* Reads the results back from a run's recording, which is all that a duet's child hands over. */
#include "launcher/bench/reported_rounds.h"

#include "common/base/text.h"
#include "common/records/scan.h"

#include <math.h>

static void add_result(struct reported_rounds *rounds, size_t round, const wire_value *result)
{
    size_t size;
    double value;
    const char *name = wire_as_bytes(wire_get(result, "name"), &size);
    if (!name || !wire_bool(result, "judged") || !wire_as_double(wire_get(result, "value"), &value))
        return;
    char *key = xformat("reported.%.*s", (int)size, name);
    uint32_t index = string_pool_add(&rounds->keys, key, strlen(key));
    free(key);
    if (index == rounds->series.count)
        VEC_PUSH(&rounds->series, {.is_rate = wire_bool(result, "higher_is_better")});
    struct reported_series *series = &rounds->series.items[index];
    while (series->costs.count <= round)
        VEC_PUSH(&series->costs, NAN);
    series->costs.items[round] = series->is_rate ? 1 / value : value;
}

void reported_rounds_add(struct reported_rounds *rounds, size_t round, const struct file_view *recording)
{
    struct record_scan scan;
    for (scan_begin(&scan, recording); scan_next(&scan);) {
        if (!scan_in_run(&scan) || !text_equal(scan.record.type, "reported"))
            continue;
        const wire_value *results = wire_get(scan.record.body, "results");
        for (size_t i = 0; i < wire_count(results); i++)
            add_result(rounds, round, wire_at(results, i));
    }
    scan_end(&scan);
}

const struct reported_series *reported_rounds_find(const struct reported_rounds *rounds, const char *key)
{
    uint32_t index = string_pool_find(&rounds->keys, key, strlen(key));
    return index == STRING_POOL_MISSING ? NULL : &rounds->series.items[index];
}

void reported_rounds_free(struct reported_rounds *rounds)
{
    VEC_EACH (series, &rounds->series)
        VEC_FREE(&series->costs);
    VEC_FREE(&rounds->series);
    string_pool_free(&rounds->keys);
}
