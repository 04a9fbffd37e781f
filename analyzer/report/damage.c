/* What is wrong with the recordings themselves, which whoever is sent the page has no other way to learn. */
#include "analyzer/report/parts.h"
#include "common/base/text.h"

#include <inttypes.h>

static uint64_t meta_count(const struct run *run, const char *key)
{
    const char *text = run_meta(run, key);
    return text ? strtoull(text, NULL, 10) : 0;
}

struct shard_count {
    uint64_t planned, found;
};

/* A suite that was stopped between two runs leaves a sound file. Its runs say how many were planned. */
static void add_unfinished_suites(const struct recording *recording, json_t *sentences)
{
    struct string_pool keys = {0};
    VEC(struct shard_count) shards = {0};
    VEC_EACH (run, &recording->runs) {
        if (!run_meta(*run, META_SUITE))
            continue;
        char *key = xformat("%s %" PRIu64, run_meta(*run, META_SUITE), meta_count(*run, META_SUITE_SHARD));
        uint32_t number = string_pool_add(&keys, key, strlen(key));
        while (number >= shards.count)
            VEC_PUSH(&shards, {meta_count(*run, META_SUITE_SHARD_RUNS)});
        shards.items[number].found++;
        free(key);
    }
    uint64_t missing = 0;
    VEC_EACH (shard, &shards)
        missing += shard->planned > shard->found ? shard->planned - shard->found : 0;
    if (missing) {
        char *sentence = xformat("%s holds an unfinished suite: it lacks %" PRIu64 " of the planned runs",
                                 recording->path, missing);
        json_array_append_new(sentences, json_text(sentence));
        free(sentence);
    }
    VEC_FREE(&shards);
    string_pool_free(&keys);
}

static void add_damage(const struct recording *recording, json_t *sentences)
{
    VEC_EACH (warning, &recording->warnings)
        json_array_append_new(sentences, json_text(*warning));
    const struct run *last = recording->runs.items[recording->runs.count - 1];
    if (!last->complete && recording->cut_offset >= recording->file.size) {
        char *sentence = xformat("%s is cut short: its last run has no end", recording->path);
        json_array_append_new(sentences, json_text(sentence));
        free(sentence);
    }
    add_unfinished_suites(recording, sentences);
}

json_t *report_damage(const struct benchmark_set *const *sets, size_t count)
{
    json_t *sentences = json_array();
    struct int_map seen = {0};
    for (size_t i = 0; i < count; i++)
        VEC_EACH (benchmark, &sets[i]->benchmarks)
            VEC_EACH (run, &benchmark->runs)
                if ((*int_map_slot(&seen, (uintptr_t)(*run)->recording))++ == 0)
                    add_damage((*run)->recording, sentences);
    int_map_free(&seen);
    return sentences;
}
