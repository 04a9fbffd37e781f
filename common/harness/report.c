/* Collects a harness's results, names them, and writes their record. */
#include "common/harness/report.h"

#include "common/base/text.h"
#include "common/stats/summary.h"

#include <math.h>

void report_free(struct report *report)
{
    VEC_EACH (result, &report->results)
        VEC_FREE(&result->values);
    VEC_FREE(&report->results);
    VEC_FREE(&report->origins);
    string_pool_free(&report->texts);
    string_pool_free(&report->keys);
    *report = (struct report){0};
}

static const char *keep_text(struct report *report, const char *text)
{
    return text ? string_pool_intern(&report->texts, text) : NULL;
}

static char *key_of(const struct report_result *which)
{
    return xformat("%s\n%s\n%s", which->scope ?: "", which->benchmark, which->figure ?: "");
}

const struct report_result *report_find(const struct report *report, struct report_result which)
{
    char *key = key_of(&which);
    uint32_t index = string_pool_find(&report->keys, key, strlen(key));
    free(key);
    return index == STRING_POOL_MISSING ? NULL : &report->results.items[index];
}

static bool is_too_long(const char *text)
{
    return text && strnlen(text, REPORT_MOST_NAME_BYTES + 1) > REPORT_MOST_NAME_BYTES;
}

/* NULL past the limits. */
static struct report_result *result_for(struct report *report, struct report_result which)
{
    report->overflowed |=
        is_too_long(which.scope) || is_too_long(which.benchmark) || is_too_long(which.figure);
    if (report->overflowed)
        return NULL;
    char *key = key_of(&which);
    uint32_t index = string_pool_add(&report->keys, key, strlen(key));
    free(key);
    if (index == report->results.count) {
        const char **texts[] = {&which.benchmark, &which.figure, &which.unit, &which.scope, &which.frame};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            *texts[i] = keep_text(report, *texts[i]);
        VEC_PUSH(&report->results, which);
    }
    report->overflowed = report->results.count > REPORT_MOST_RESULTS;
    return &report->results.items[index];
}

static struct report_origin *present_origin(struct report *report)
{
    if (!report->origins.count)
        VEC_PUSH(&report->origins, {0});
    return &report->origins.items[report->origins.count - 1];
}

void report_add(struct report *report, struct report_result which, double number)
{
    /* Judging a 0 would pass any change. */
    if (!isfinite(number) || (which.judged && number == 0 && text_equal(which.unit, "ns"))) {
        report_add_missing(report, which, number == 0 ? "the harness rounded it to 0" : "it is not a number",
                           false);
        return;
    }
    struct report_result *result = result_for(report, which);
    if (!result)
        return;
    present_origin(report)->has_results = true;
    /* Repetitions that others' came between have no one span. */
    if (result->values.count && which.begin_offset > result->end_offset)
        result->end_offset = 0;
    else if (result->end_offset)
        result->end_offset = which.end_offset;
    VEC_PUSH(&result->values, {number, report->origins.count - 1});
}

void report_add_missing(struct report *report, struct report_result which, const char *reason, bool skipped)
{
    struct report_result *result = result_for(report, which);
    if (!result)
        return;
    present_origin(report)->has_results = true;
    result->reason = keep_text(report, reason);
    result->skipped = skipped;
}

void report_note(struct report *report, enum report_fact fact, const char *text)
{
    struct report_origin *origin = present_origin(report);
    if (!text || !*text || (origin->facts[fact] && text_equal(origin->facts[fact], text)))
        return;
    if (origin->has_results && origin->facts[fact]) {
        VEC_PUSH(&report->origins, *origin);
        origin = present_origin(report);
        origin->has_results = false;
    }
    origin->facts[fact] = keep_text(report, text);
}

bool report_finish(struct report *report, struct error *err)
{
    enum { SEVERAL = 1 };
    struct int_map scopes = {0}; /* by benchmark; texts are pooled, so their addresses tell them apart */
    VEC_EACH (result, &report->results) {
        uint64_t *seen = int_map_slot(&scopes, (uintptr_t)result->benchmark);
        uint64_t scope = (uintptr_t)(result->scope ?: result->benchmark);
        *seen = !*seen || *seen == scope ? scope : SEVERAL;
    }
    VEC_EACH (result, &report->results) {
        bool qualified = result->scope && *int_map_slot(&scopes, (uintptr_t)result->benchmark) == SEVERAL;
        char *name = xformat("%s%s%s%s%s", qualified ? result->scope : "", qualified ? "." : "",
                             result->benchmark, result->figure ? ":" : "", result->figure ?: "");
        result->name = string_pool_take(&report->texts, name);
    }
    int_map_free(&scopes);
    return !report->overflowed || fail(err, "it has more than %d results, or a name of more than %d bytes",
                                       REPORT_MOST_RESULTS, REPORT_MOST_NAME_BYTES);
}

double report_median(const struct report_result *result)
{
    number_list numbers = {0};
    VEC_EACH (value, &result->values)
        VEC_PUSH(&numbers, value->number);
    double median = summary_of(numbers.items, numbers.count).median;
    VEC_FREE(&numbers);
    return median;
}

static void pack_result(struct packer *p, const struct report_result *result, double number)
{
    pack_map(p, NULL);
    pack_string(p, "name", result->name);
    pack_string(p, "unit", result->unit);
    if (isnan(number))
        pack_string(p, "reason", result->reason);
    else
        pack_double(p, "value", number);
    if (isnan(number) && result->skipped)
        pack_bool(p, "skipped", true);
    pack_bool(p, "higher_is_better", result->higher_is_better);
    pack_bool(p, "judged", result->judged);
    if (result->judged && result->frame)
        pack_string(p, "frame", result->frame);
    if (result->judged && result->end_t) {
        pack_u64(p, "t", result->begin_t);
        pack_u64(p, "end_t", result->end_t);
    }
    pack_close(p);
}

void report_write(const struct report *report, const double *numbers, struct wire_writer *writer)
{
    struct packer *p = wire_begin(writer, "reported");
    pack_string(p, "harness", report->harness);
    if (report->problem)
        pack_string(p, "problem", report->problem);
    if (!numbers && report->iterations > 0)
        pack_double(p, "iterations", report->iterations);
    pack_array(p, "results");
    for (size_t i = 0; i < report->results.count; i++) {
        const struct report_result *result = &report->results.items[i];
        double number = numbers ? numbers[i] : report_median(result);
        if (!isnan(number) || !result->values.count)
            pack_result(p, result, number);
    }
    wire_end(writer);
}
