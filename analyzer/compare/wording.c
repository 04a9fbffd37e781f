/* Formats changes, and puts a pairing's verdict into a sentence. */
#include "analyzer/compare/wording.h"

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

struct human human_change(double ratio)
{
    struct human human = {""};
    double percent = (ratio - 1) * 100;
    if (ratio >= 2 || (ratio < 0.5 && ratio > 0))
        human = human_factor(ratio);
    else if (fabs(percent) < 0.005)
        snprintf(human.text, sizeof human.text, "0%%");
    else if (!isnan(ratio))
        snprintf(human.text, sizeof human.text, "%+.*f%%", fabs(percent) < 0.05 ? 2 : 1, percent);
    return human;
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

static void append_time(struct buffer *out, const struct change *wall, const char *head, const char *base)
{
    if (change_is_certain(wall)) {
        buffer_printf(out, "%s is ", head);
        append_amount(out, wall->ratio, "slower", "faster");
        buffer_printf(out, " than %s", base);
    } else if (wall && wall->verdict == VERDICT_SAME) {
        buffer_printf(out, "%s takes the same time as %s", head, base);
    } else if (wall) {
        buffer_printf(out, "%s may be faster or slower than %s", head, base);
    } else {
        buffer_printf(out, "%s cannot be compared with %s", head, base);
    }
}

char *pairing_headline(const struct pairing *pairing)
{
    struct buffer text = {0};
    bool one_name = text_equal(pairing->base->name, pairing->head->name);
    const struct change *wall = pairing_change(pairing, METRIC_WALL);
    append_time(&text, wall, pairing->head->name, one_name ? "its base" : pairing->base->name);
    VEC_EACH (row, &pairing->metrics) {
        const struct metric *metric = row->metric;
        bool implied = &row->change == wall ||
                       (text_equal(metric->key, METRIC_CPU) && wall && row->change.verdict == wall->verdict);
        if (implied || !change_is_certain(&row->change))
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
