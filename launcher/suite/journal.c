/* Writes and reads the marks that let a suite be resumed and merged. */
#include "launcher/suite/journal.h"

#include "common/base/text.h"
#include "common/records/scan.h"
#include "common/wire/meta.h"

#include <inttypes.h>

static void add_setting(struct buffer *text, const char *name, const char *value)
{
    if (value)
        buffer_printf(text, "%s%.*s:%08" PRIx32, text->size ? " " : "", (int)strcspn(name, "="), name,
                      (uint32_t)hash_bytes(value, strlen(value)));
}

/* What the plan's id leaves out. Values are hashed, since a variable's may be a secret. */
static char *describe_settings(const struct plan *plan, const struct suite_benchmark *benchmark)
{
    struct buffer text = {0};
    VEC_EACH (word, &plan->options)
        add_setting(&text, *word, *word);
    VEC_EACH (pair, &benchmark->env)
        add_setting(&text, "env", *pair);
    add_setting(&text, "directory", benchmark->directory);
    add_setting(&text, "input", benchmark->input);
    add_setting(&text, "stdout", benchmark->stdout_to);
    add_setting(&text, "harness", benchmark->harness);
    VEC_EACH (metric, &benchmark->metrics)
        add_setting(&text, "metrics", *metric);
    const struct suite_benchmark *fixtures[] = {&plan->suite->whole, benchmark};
    for (size_t i = 0; i < COUNT_OF(fixtures); i++)
        for (enum fixture_step step = 0; step < FIXTURE_STEPS; step++)
            VEC_EACH (word, &fixtures[i]->steps[step])
                add_setting(&text, fixture_step_name(step), *word);
    char number[32];
    snprintf(number, sizeof number, "%" PRIu64, benchmark->warmups);
    add_setting(&text, "warmup", benchmark->warmups ? number : NULL);
    snprintf(number, sizeof number, "%g", benchmark->timeout_seconds);
    add_setting(&text, "timeout", benchmark->timeout_seconds > 0 ? number : NULL);
    return buffer_take(&text);
}

/* Adds the name of each setting of `one` that `other` lacks. */
static void note_extra_settings(const char *one, const char *other, struct string_pool *names)
{
    string_list words = {0};
    string_list_split(&words, one, ' ');
    VEC_EACH (word, &words)
        if (!strstr(other, *word))
            string_pool_add(names, *word, strcspn(*word, ":"));
    string_list_free(&words);
}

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
    string_list_add(meta, META_SUITE "=%s", plan->id);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        string_list_add(meta, "%s=%" PRIu64, numbers[i].key, numbers[i].value);
    char *settings = describe_settings(plan, benchmark->definition);
    string_list_add(meta, META_SUITE_SETTINGS "=%s", settings);
    free(settings);
}

static void compare_settings(const struct plan *plan, const struct planned_benchmark *benchmark,
                             const wire_value *meta, struct string_pool *changed)
{
    char *then = wire_string(meta, META_SUITE_SETTINGS);
    char *now = describe_settings(plan, benchmark->definition);
    if (then && !text_equal(then, now)) {
        note_extra_settings(then, now, changed);
        note_extra_settings(now, then, changed);
    }
    free(now);
    free(then);
}

/* Returns false at a run that is not the plan's. */
static bool read_runs(struct journal *journal, struct plan *plan, struct record_scan *scan)
{
    struct planned_benchmark *benchmark = NULL; /* of a run that has not ended */
    uint64_t repeat = 0;
    while (scan_next(scan)) {
        if (scan->place == PLACE_OPENS_RUN) {
            const wire_value *meta = wire_get(scan->record.body, "meta");
            benchmark = plan_at(plan, meta_number(meta, META_SUITE_POSITION));
            repeat = meta_number(meta, META_SUITE_REPEAT);
            if (!wire_equals(wire_get(meta, META_SUITE), plan->id) || !benchmark ||
                meta_number(meta, META_SUITE_SHARDS) != plan->shard.count)
                return false;
            compare_settings(plan, benchmark, meta, &journal->changed);
        } else if (benchmark && scan->run.ended) {
            if (scan->run.complete && plan->side_count > 1 && repeat / SIDES == benchmark->runs / SIDES)
                plan_add_round(plan, benchmark);
            if (scan->run.complete)
                plan_finish_run(plan, benchmark, repeat, scan->run.status != 0 || scan->run.timed_out);
            benchmark = NULL;
        }
        if (!benchmark && scan->record.body)
            journal->whole_bytes = scan->record.offset + scan->record.size;
    }
    return true;
}

void journal_copy_runs(const char *path, const struct planned_benchmark *benchmark, struct buffer *runs)
{
    struct error err;
    struct file_view file;
    if (!scan_open_file(&file, path, &err))
        return;
    struct record_scan scan;
    bool wanted = false;
    for (scan_begin(&scan, &file); scan_next(&scan);) {
        if (scan.place == PLACE_OPENS_RUN)
            wanted =
                meta_number(wire_get(scan.record.body, "meta"), META_SUITE_POSITION) == benchmark->position;
        if (wanted && scan_in_run(&scan))
            buffer_append(runs, (const char *)file.data + scan.record.offset, scan.record.size);
    }
    scan_end(&scan);
    file_view_close(&file);
}

bool journal_read(struct journal *journal, struct plan *plan, const char *path, struct error *err)
{
    struct file_view file;
    if (!scan_open_file(&file, path, err))
        return fail(err, "cannot resume: %s", err->message);
    struct record_scan scan;
    scan_begin(&scan, &file);
    bool same_plan = read_runs(journal, plan, &scan);
    /* A file that is empty, or cut within its first record, has no run to resume from, and none to lose. */
    bool recognised = scan.cut_offset == 0 || scan_is_empty_shard(&scan) || scan_check(&scan, path, err);
    scan_end(&scan);
    file_view_close(&file);
    if (!recognised)
        return fail(err, "cannot resume: %s", err->message);
    return same_plan ||
           fail(err,
                "cannot resume %s: it was recorded from other benchmarks, filters, numbers of runs "
                "or revisions, or another shard; --force in place of --resume starts over",
                path);
}
