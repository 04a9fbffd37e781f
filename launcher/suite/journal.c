/* Writes and reads the marks that let a suite be resumed and merged. */
#include "launcher/suite/journal.h"

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/wire/meta.h"
#include "common/wire/reader.h"

#include <inttypes.h>

void journal_describe_run(const struct plan *plan, const struct planned_benchmark *benchmark, uint64_t repeat,
                          string_list *meta)
{
    const struct {
        const char *key;
        uint64_t value;
    } numbers[] = {
        {META_SUITE_BENCHMARKS, plan->chosen},      {META_SUITE_SHARD, plan->shard.index},
        {META_SUITE_SHARDS, plan->shard.count},     {META_SUITE_SHARD_RUNS, plan->runs},
        {META_SUITE_POSITION, benchmark->position}, {META_SUITE_REPEAT, repeat},
    };
    VEC_PUSH(meta, xformat(META_SUITE "=%s", plan->id));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        VEC_PUSH(meta, xformat("%s=%" PRIu64, numbers[i].key, numbers[i].value));
}

struct replay {
    struct plan *plan;
    bool recognised, in_run;
    struct planned_benchmark *benchmark; /* of the open run */
    uint64_t repeat, records;
};

static bool replay_record(struct replay *replay, const struct wire_record *record)
{
    const struct plan *plan = replay->plan;
    if (text_equal(record->type, "run")) {
        const wire_value *meta = wire_get(record->body, "meta");
        *replay =
            (struct replay){replay->plan, true, true, plan_at(plan, meta_number(meta, META_SUITE_POSITION)),
                            meta_number(meta, META_SUITE_REPEAT)};
        if (!wire_equals(wire_get(meta, META_SUITE), plan->id) || !replay->benchmark ||
            meta_number(meta, META_SUITE_SHARDS) != plan->shard.count)
            return false;
    } else if (replay->in_run && text_equal(record->type, "end")) {
        replay->in_run = false;
        bool failed = wire_u64(record->body, "status", 0) != 0 || wire_bool(record->body, "timed_out");
        if (replay->records >= wire_u64(record->body, "records", 0))
            plan_finish_run(replay->plan, replay->benchmark, replay->repeat, failed);
    } else if (text_equal(record->type, RECORD_EMPTY_SHARD)) {
        replay->recognised = true;
    }
    replay->records++;
    return true;
}

bool journal_read(struct plan *plan, const char *path, size_t *whole_bytes, struct error *err)
{
    struct file_view file;
    if (!file_view_open(&file, path, err))
        return false;
    struct wire_reader reader;
    wire_reader_init(&reader, file.data, file.size);
    struct replay replay = {.plan = plan, .recognised = file.size == 0};
    bool same_plan = true;
    *whole_bytes = 0;
    struct wire_record record;
    for (enum wire_step step; same_plan && (step = wire_next(&reader, &record)) != WIRE_END;) {
        replay.recognised = replay.recognised || (step == WIRE_CUT && record.offset == 0);
        same_plan = step != WIRE_RECORD || replay_record(&replay, &record);
        if (step == WIRE_RECORD && !replay.in_run)
            *whole_bytes = reader.offset;
    }
    wire_reader_free(&reader);
    file_view_close(&file);
    if (!replay.recognised)
        return fail(err, "cannot resume %s: it is not an assay recording", path);
    return same_plan ||
           fail(err,
                "cannot resume %s: it was recorded from other benchmarks, filters, numbers of runs "
                "or another shard; --force in place of --resume starts over",
                path);
}
