/* Chooses the metrics of a search, and their margins. */
#include "launcher/bisect/metrics.h"

#include "common/base/text.h"
#include "common/stats/limits.h"

#include <math.h>
#include <sys/param.h>

#define USUAL_MARGIN 0.03
#define COUNT_MARGIN 0.003

/* Code grows with most commits, so a change that nobody asked about must be a plain one. */
static const struct fallback {
    const char *short_name;
    double margin, least_bytes;
} fallbacks[] = {{"memory", 0.05, 1 << 20}, {LIMIT_SIZE, 0.01, 1 << 10}};

static const char *text_in(const json_t *metric, const char *key)
{
    return json_string_value(json_object_get(metric, key)) ?: "";
}

static bool flag_in(const json_t *metric, const char *key)
{
    return json_is_true(json_object_get(metric, key));
}

/* "cycles" stands for "counters.cycles". */
static bool is_named(const json_t *metric, const char *name)
{
    const char *key = text_in(metric, "key"), *dot = strchr(key, '.');
    return text_equal(key, name) || text_equal(text_in(metric, "short_name"), name) ||
           (dot && text_equal(dot + 1, name));
}

static bool is_measured(const json_t *metric)
{
    size_t commit, round;
    const json_t *values, *value;
    json_array_foreach (json_object_get(metric, "values"), commit, values) {
        json_array_foreach (values, round, value) {
            if (json_is_number(value))
                return true;
        }
    }
    return false;
}

static struct trial_metric *add_metric(struct trial *trial, const json_t *metric, enum metric_role role,
                                       struct string_pool *texts)
{
    bool counted = flag_in(metric, "counted"), exact = flag_in(metric, "exact");
    VEC_PUSH(&trial->metrics, {string_pool_intern(texts, text_in(metric, "key")),
                               string_pool_intern(texts, text_in(metric, "label")),
                               string_pool_intern(texts, text_in(metric, "unit")), role,
                               exact     ? 0
                               : counted ? COUNT_MARGIN
                                         : USUAL_MARGIN,
                               json_number_value(json_object_get(metric, "resolution")),
                               flag_in(metric, "higher_is_better"), counted || exact});
    return &trial->metrics.items[trial->metrics.count - 1];
}

static void add_fallbacks(struct trial *trial, const json_t *metrics, struct string_pool *texts)
{
    for (size_t i = 0; i < json_array_size(metrics); i++) {
        const json_t *metric = json_array_get(metrics, i);
        for (const struct fallback *kind = fallbacks; kind < fallbacks + COUNT_OF(fallbacks); kind++) {
            if (!text_equal(text_in(metric, "short_name"), kind->short_name) || !is_measured(metric))
                continue;
            struct trial_metric *added = add_metric(trial, metric, ROLE_FALLBACK, texts);
            added->margin = kind->margin;
            added->resolution = kind->least_bytes;
        }
    }
}

static bool refuse(const json_t *metrics, const char *name, struct error *err)
{
    struct buffer keys = {0};
    const char *reason = "";
    for (size_t i = 0; i < json_array_size(metrics); i++) {
        const json_t *metric = json_array_get(metrics, i);
        if (is_named(metric, name) && !*reason)
            reason = text_in(metric, "reason");
        if (is_measured(metric))
            buffer_printf(&keys, "%s%s", keys.size ? ", " : "", text_in(metric, "key"));
    }
    error_set(err, "the metric '%s' was not measured%s%s; these were: %s", name, *reason ? ": " : "", reason,
              buffer_text(&keys));
    buffer_free(&keys);
    return false;
}

bool trial_choose_metrics(struct trial *trial, const json_t *metrics, const struct metric_request *request,
                          struct string_pool *texts, struct error *err)
{
    bool wants_time = !request->name || text_equal(request->name, LIMIT_TIME), has_wall = false;
    for (size_t i = 0; i < json_array_size(metrics); i++) {
        const json_t *metric = json_array_get(metrics, i);
        if (!is_measured(metric))
            continue;
        if (wants_time ? flag_in(metric, "is_time") : is_named(metric, request->name))
            has_wall |= text_equal(add_metric(trial, metric, ROLE_MAIN, texts)->key, "wall_ns");
        else if (wants_time && has_wall && is_named(metric, "cpu_ns"))
            add_metric(trial, metric, ROLE_STAND_IN, texts);
    }
    if (!trial->metrics.count)
        return refuse(metrics, request->name ?: LIMIT_TIME, err);
    if (!request->name)
        add_fallbacks(trial, metrics, texts);
    VEC_EACH (metric, &trial->metrics)
        metric->margin = isnan(request->margin) ? metric->margin : request->margin;
    return true;
}

size_t trial_add_rounds(struct trial *trial, const json_t *metrics)
{
    struct string_pool keys = {0};
    for (size_t i = 0; i < json_array_size(metrics); i++)
        string_pool_intern(&keys, text_in(json_array_get(metrics, i), "key"));
    size_t rounds = SIZE_MAX;
    for (size_t commit = 0; commit < trial->count; commit++)
        rounds = MIN(rounds, json_array_size(json_array_get(
                                 json_object_get(json_array_get(metrics, 0), "values"), commit)));
    VEC_EACH (metric, &trial->metrics) {
        const json_t *found =
            json_array_get(metrics, string_pool_find(&keys, metric->key, strlen(metric->key)));
        for (size_t commit = 0; commit < trial->count; commit++) {
            const json_t *values = json_array_get(json_object_get(found, "values"), commit);
            for (size_t round = 0; round < rounds; round++) {
                const json_t *value = json_array_get(values, round);
                VEC_PUSH(&metric->values[commit], json_is_number(value) ? json_number_value(value) : NAN);
            }
        }
    }
    string_pool_free(&keys);
    trial->rounds += rounds;
    return rounds;
}

size_t trial_find_unmeasured(const struct trial *trial)
{
    size_t commit = 0;
    for (; commit < trial->count; commit++) {
        bool measured = false;
        VEC_EACH (metric, &trial->metrics)
            VEC_EACH (value, &metric->values[commit])
                measured |= metric->role == ROLE_MAIN && !isnan(*value);
        if (!measured)
            break;
    }
    return commit;
}
