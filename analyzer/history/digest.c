/* Reads the figures of each run, and what it was measured on. */
#include "analyzer/history/digest.h"

#include "analyzer/metrics/reported.h"
#include "analyzer/metrics/run_facts.h"
#include "analyzer/profile/profile.h"
#include "common/base/text.h"
#include "common/stats/limits.h"

#include <math.h>

struct digester {
    struct digest digest;
    metric_list metrics;
    VEC(const struct metric *) followed; /* as the digest's `metrics` are numbered */
    struct buffer text;
};

static bool is_time(const struct metric *metric)
{
    return metric->counted || (metric->rank == RANK_HEADLINE && text_equal(metric->unit, METRIC_NS));
}

static bool is_followed(const struct metric *metric, const string_list *wanted)
{
    VEC_EACH (key, wanted)
        if (text_equal(*key, metric->key) || (metric->short_name && text_equal(*key, metric->short_name)) ||
            (is_time(metric) && text_equal(*key, LIMIT_TIME)))
            return true;
    return !wanted->count && metric->rank != RANK_DETAIL && !metric->redundant;
}

static const char *keep(struct digester *d, const char *text)
{
    return string_pool_intern(&d->digest.texts, text ? text : "");
}

static void add_word(struct buffer *text, const char *before, const char *word)
{
    if (!word || !*word)
        return;
    buffer_puts(text, text->size ? ", " : "");
    buffer_puts(text, before);
    buffer_puts(text, word);
}

static const char *keep_text(struct digester *d)
{
    const char *kept = keep(d, buffer_text(&d->text));
    buffer_truncate(&d->text, 0);
    return kept;
}

static const char *hardware_of(struct digester *d, const struct run *run)
{
    add_word(&d->text, "", property_text(&run->conditions, "host.cpu"));
    add_word(&d->text, "", property_text(&run->conditions, "host.arch"));
    const struct property *cpus = property_find(&run->conditions, "host.cpus");
    if (cpus && cpus->kind == PROPERTY_INTEGER)
        buffer_printf(&d->text, "%s%lld CPU%s", d->text.size ? ", " : "", (long long)cpus->integer,
                      cpus->integer == 1 ? "" : "s");
    return keep_text(d);
}

static const char *software_of(struct digester *d, const struct run *run)
{
    add_word(&d->text, "", property_text(&run->conditions, "host.os"));
    add_word(&d->text, "Linux ", property_text(&run->conditions, "host.kernel"));
    const struct process *process = run_main_process(run);
    if (process && process->runtime.name && process->runtime.version) {
        add_word(&d->text, "", process->runtime.name);
        buffer_printf(&d->text, " %s", process->runtime.version);
    }
    return keep_text(d);
}

/* Without a series, the runs of a file belong together if their tags agree. */
static const char *batch_of(struct digester *d, const struct run *run)
{
    const char *series = run_meta(run, META_SERIES);
    if (series)
        return keep(d, series);
    buffer_puts(&d->text, d->digest.path);
    VEC_EACH (tag, &run->tags) {
        add_word(&d->text, "", tag->key);
        add_word(&d->text, "", tag->kind == PROPERTY_TEXT ? tag->text : NULL);
    }
    return keep_text(d);
}

static void add_values(struct digester *d, const struct run *run)
{
    for (uint32_t i = 0; i < d->followed.count; i++) {
        const struct metric *metric = d->followed.items[i];
        if (metric_says_nothing(metric, run))
            continue;
        struct metric_value value = metric_read(metric, run);
        if (isnan(value.number))
            continue;
        add_word(&d->text, "", value.scope.text);
        add_word(&d->text, "", run_is_lean(run) && !metric->exact ? "what --lean measures" : NULL);
        VEC_PUSH(&d->digest.values, {i, keep_text(d), value.number});
    }
}

static void add_run(struct digester *d, const struct run *run)
{
    enum run_status status = run_status_of(run);
    const char *side = run_meta(run, META_SIDE), *commit = property_text(&run->tags, "commit");
    /* The base of a comparison has a place in history only if it is a commit of its own. */
    if (status == RUN_FOR_PROFILE || (side && text_equal(side, META_SIDE_BASE) && !run_meta(run, "git.root")))
        return;
    struct digest_run row = {
        .id = keep(d, run->id),
        .name = keep(d, run->name),
        .commit = commit && *commit ? keep(d, commit) : NULL,
        .path = keep(d, run_meta(run, META_IMPORTED_FROM) ?: d->digest.path),
        .host = keep(d, property_text(&run->conditions, "host.name")),
        .unix_ns = run->started_unix_ns,
        .in_series = run_meta(run, META_SERIES) != NULL,
        .use = status != RUN_OK       ? USE_FAILED
               : run_is_profiled(run) ? USE_SAMPLED
                                      : USE_TIMED,
        .exit_code = run->exit.code,
        .first_value = d->digest.values.count,
    };
    row.batch = batch_of(d, run);
    row.hardware = hardware_of(d, run);
    row.software = software_of(d, run);
    if (status == RUN_OK)
        add_values(d, run);
    row.values = d->digest.values.count - row.first_value;
    VEC_PUSH(&d->digest.runs, row);
}

struct digest digest_of(const struct recording *recording, const string_list *wanted)
{
    struct digester d = {0};
    d.digest.path = keep(&d, recording->path);
    struct symbols *symbols = symbols_new();
    VEC_EACH (run, &recording->runs)
        metric_list_extend(&d.metrics, symbols, *run);
    VEC_EACH (metric, &d.metrics) {
        if (!is_followed(metric, wanted))
            continue;
        VEC_PUSH(&d.followed, metric);
        VEC_PUSH(&d.digest.metrics,
                 {keep(&d, metric->key), keep(&d, metric->short_name), keep(&d, metric->label),
                  keep(&d, metric->unit), metric->resolution, metric->higher_is_better, metric->exact,
                  metric->counted, is_time(metric)});
    }
    VEC_EACH (run, &recording->runs)
        add_run(&d, *run);
    VEC_FREE(&d.followed);
    buffer_free(&d.text);
    metric_list_free(&d.metrics);
    symbols_free(symbols);
    return d.digest;
}

void digest_free(struct digest *digest)
{
    VEC_FREE(&digest->runs);
    VEC_FREE(&digest->values);
    VEC_FREE(&digest->metrics);
    string_pool_free(&digest->texts);
}
