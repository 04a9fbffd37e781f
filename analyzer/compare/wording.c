/* Formats changes, and puts a pairing's verdict into a sentence. */
#include "analyzer/compare/wording.h"

#include "analyzer/compare/harness_rows.h"
#include "common/base/text.h"

#include <math.h>

static struct human human_factor(double factor)
{
    struct human human;
    if (factor < 1)
        snprintf(human.text, sizeof human.text, "%.2g×", factor);
    else
        snprintf(human.text, sizeof human.text, "%.*f×",
                 factor < 9.995   ? 2
                 : factor < 99.95 ? 1
                                  : 0,
                 fmin(factor, 1e15));
    return human;
}

/* Less would be rounded to nothing. */
#define LEAST_PERCENT 0.005

static bool is_factor(double ratio)
{
    return ratio >= 2 || (ratio < 0.5 && ratio > 0);
}

static struct human human_ratio(double ratio, bool as_factor)
{
    struct human human = {""};
    double percent = (ratio - 1) * 100;
    if (as_factor && !isnan(ratio))
        human = human_factor(ratio);
    else if (fabs(percent) < LEAST_PERCENT)
        snprintf(human.text, sizeof human.text, "0%%");
    else if (!isnan(ratio))
        snprintf(human.text, sizeof human.text, "%+.*f%%", fabs(percent) < 0.05 ? 2 : 1, percent);
    return human;
}

struct human human_change(double ratio)
{
    return human_ratio(ratio, is_factor(ratio));
}

struct human_interval human_interval(const struct change *c)
{
    bool as_factors = is_factor(c->ratio) || is_factor(c->ratio_low) || is_factor(c->ratio_high);
    struct human_interval text = {human_ratio(c->ratio, as_factors), human_ratio(c->ratio_low, as_factors),
                                  human_ratio(c->ratio_high, as_factors)};
    /* A few bytes of a large program get a verdict, which "0%" beside it would contradict. */
    double percent = (c->ratio - 1) * 100;
    bool has_changed = c->verdict == VERDICT_WORSE || c->verdict == VERDICT_BETTER;
    if (has_changed && percent != 0 && fabs(percent) < LEAST_PERCENT)
        snprintf(text.estimate.text, sizeof text.estimate.text, "%+.*f%%", (int)ceil(-log10(fabs(percent))),
                 percent);
    return text;
}

struct human human_signed(struct human (*form)(double), double value)
{
    struct human human = {""};
    if (!isnan(value))
        snprintf(human.text, sizeof human.text, "%s%.30s", value > 0 ? "+" : "", form(value).text);
    return human;
}

struct human human_confidence(double confidence)
{
    struct human human;
    int decimals = (int)fmax(0, ceil(-log10((1 - confidence) * 100) - 1e-9));
    snprintf(human.text, sizeof human.text, "%.*g%%", 2 + decimals + (confidence > 0.96 && !decimals),
             confidence * 100);
    return human;
}

/* "11.5% slower", "2.31× faster". */
static void append_amount(struct buffer *out, double ratio, const char *more, const char *less)
{
    const char *word = ratio < 1 ? less : more;
    if (!(ratio > 0))
        buffer_puts(out, word);
    else if (ratio >= 2 || ratio < 0.5)
        buffer_printf(out, "%s %s", human_factor(fmax(ratio, 1 / ratio)).text, word);
    else
        buffer_printf(out, "%.*f%% %s", fabs(ratio - 1) < 0.0005 ? 3 : 1, fabs(ratio - 1) * 100, word);
}

static void append_count(struct buffer *out, const struct change *count, const char *head, const char *base)
{
    if (change_is_certain(count)) {
        buffer_printf(out, "%s executes ", head);
        append_amount(out, count->ratio, "more", "fewer");
        buffer_printf(out, " instructions than %s", base);
    } else if (count->verdict == VERDICT_SAME) {
        buffer_printf(out, "%s executes as many instructions as %s", head, base);
    } else {
        buffer_printf(out, "%s may execute more or fewer instructions than %s", head, base);
    }
}

static void append_time(struct buffer *out, const struct metric_change *row, const char *head,
                        const char *base)
{
    if (!row || row->missing) {
        buffer_printf(out, "%s cannot be compared with %s", head, base);
        return;
    }
    const struct change *time = &row->change;
    if (text_ends_with(row->metric->key, ".instructions")) {
        append_count(out, time, head, base);
        return;
    }
    bool is_speed = time->higher_is_better || text_equal(row->metric->unit, METRIC_NS);
    if (!is_speed && change_is_certain(time)) {
        buffer_printf(out, "%s is ", head);
        append_amount(out, time->ratio, "worse", "better");
        buffer_printf(out, " than %s", base);
    } else if (!is_speed) {
        buffer_printf(
            out, time->verdict == VERDICT_SAME ? "%s is the same as %s" : "%s may be better or worse than %s",
            head, base);
    } else if (change_is_certain(time)) {
        buffer_printf(out, "%s is ", head);
        append_amount(out, time->higher_is_better ? 1 / time->ratio : time->ratio, "slower", "faster");
        buffer_printf(out, " than %s", base);
    } else if (time->verdict == VERDICT_SAME) {
        buffer_printf(out, "%s takes the same time as %s", head, base);
    } else {
        buffer_printf(out, "%s may be faster or slower than %s", head, base);
    }
    if (!text_equal(row->metric->key, METRIC_WALL))
        buffer_printf(out, ", by %s", row->metric->label);
}

/* Whether the sentence says as much without this row. */
static bool is_implied(const struct pairing *pairing, const struct metric_change *row)
{
    const char *key = row->metric->key;
    const struct metric_change *time = pairing_time(pairing);
    const struct change *code = pairing_change(pairing, METRIC_CODE);
    if (text_equal(key, METRIC_LOADED))
        return code && code->verdict == row->change.verdict &&
               fabs(log(code->ratio)) >= fabs(log(row->change.ratio));
    bool follows_time = text_equal(key, METRIC_CPU) || text_equal(key, METRIC_INSTRUCTIONS);
    return text_equal(key, METRIC_WALL) ||
           (follows_time && !time->missing && row->change.verdict == time->change.verdict);
}

char *pairing_headline(const struct pairing *pairing)
{
    struct buffer text = {0};
    bool one_name = text_equal(pairing->base->name, pairing->head->name) ||
                    (pairing->base->base_of && pairing->head->is_head);
    append_time(&text, pairing_time(pairing), pairing->head->name,
                one_name ? "its base" : pairing->base->name);
    harness_append_tally(&text, pairing);
    VEC_EACH (row, &pairing->metrics) {
        const struct metric *metric = row->metric;
        if (!change_is_certain(&row->change) || row->is_time || is_implied(pairing, row))
            continue;
        if (metric->clause.opening) {
            buffer_printf(&text, "; %s ", metric->clause.opening);
            append_amount(&text, row->change.ratio, metric->clause.more, metric->clause.less);
        } else if (metric->rank == RANK_HEADLINE) {
            buffer_printf(&text, "; its %s is ", metric->label);
            append_amount(&text, row->change.ratio, "higher", "lower");
        }
    }
    return buffer_take(&text);
}
