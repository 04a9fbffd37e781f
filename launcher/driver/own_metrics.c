/* Matches the user's patterns. Tools scale what they print, so "850us" and "1.2ms" must come out alike. */
#include "launcher/driver/own_metrics.h"

#include "common/base/pattern.h"
#include "common/base/text.h"
#include "common/harness/quantity.h"

#include <ctype.h>
#include <math.h>

/* ^ and $ match at each line. */
static struct pattern *pattern_of(const char *metric, struct error *err)
{
    char *by_line = xformat("(?m)%s", strchr(metric, '=') + 1);
    struct pattern *pattern = pattern_new(by_line, err);
    free(by_line);
    return pattern;
}

static bool check_one(const char *metric, struct error *err)
{
    if (*metric == '=' || !strchr(metric, '='))
        return fail(err, "--metric needs NAME=REGEX, such as 'tps=tps = ([0-9.]+)'; not '%s'", metric);
    struct pattern *pattern = pattern_new(strchr(metric, '=') + 1, err);
    bool valid =
        pattern && (pattern_group_count(pattern) > 0 ||
                    fail(err, "--metric '%s' needs parentheses round the number, as in ([0-9.]+)", metric));
    pattern_free(pattern);
    return valid;
}

bool own_metrics_check(const string_list *metrics, struct error *err)
{
    VEC_EACH (metric, metrics) {
        if (!check_one(*metric, err))
            return false;
        size_t length = strcspn(*metric, "=");
        for (char *const *earlier = metrics->items; earlier < metric; earlier++)
            if (strncmp(*earlier, *metric, length + 1) == 0)
                return fail(err, "two metrics are called %.*s", (int)length, *metric);
    }
    return true;
}

/* Sets the result's unit, which may borrow `unit`, and returns what its number is to be multiplied by. */
static double apply_unit(struct report_result *result, const char *unit)
{
    static const char prefixes[] = "kMG";
    char *above = xmemdup(unit, strcspn(unit, "/"));
    const char *prefix = *above && !above[1] ? strchr(prefixes, *above == 'K' ? 'k' : *above) : NULL;
    double time = quantity_time_scale(above), bytes = quantity_byte_scale(above);
    free(above);
    bool is_rate = quantity_is_rate(unit);
    double per_second = is_rate ? 1e9 / quantity_time_scale(strrchr(unit, '/') + 1) : 1;
    result->higher_is_better = is_rate;
    result->unit = time > 0    ? "ns"
                   : bytes > 0 ? (is_rate ? "B/s" : "bytes")
                   : prefix    ? (is_rate ? "/s" : "")
                               : unit;
    return time > 0    ? time
           : bytes > 0 ? bytes * per_second
           : prefix    ? pow(1000, (double)(prefix - prefixes + 1)) * per_second
                       : 1;
}

static void add_match(struct report *report, struct report_result result, const struct pattern *pattern,
                      const char *text)
{
    struct buffer found = {0};
    pattern_append_group(pattern, text, 1, &found);
    buffer_putc(&found, ' ');
    pattern_append_group(pattern, text, 2, &found);
    while (found.size && isspace((unsigned char)found.data[found.size - 1]))
        buffer_truncate(&found, found.size - 1);
    const char *rest = found.data + strspn(found.data, " \t");
    double number = quantity_prefix(rest, &rest);
    rest += strspn(rest, " \t");
    /* A second group that is a number belongs to the first, as in ([0-9]+(\.[0-9]+)?). */
    char *unit = xmemdup(rest, *rest == '.' || isdigit((unsigned char)*rest) ? 0 : strcspn(rest, " \t\n"));
    number *= apply_unit(&result, unit);
    char *reason = xformat("'%.40s' is not a number such as 1234.5", found.data);
    if (isnan(number))
        report_add_missing(report, result, reason, false);
    else
        report_add(report, result, number);
    free(reason);
    free(unit);
    buffer_free(&found);
}

void own_metrics_read(const string_list *metrics, const struct source *source, struct report *report)
{
    struct error err;
    VEC_EACH (metric, metrics) {
        char *name = xmemdup(*metric, strcspn(*metric, "="));
        struct report_result result = {name, NULL, "", .judged = true};
        struct pattern *pattern = pattern_of(*metric, &err);
        if (pattern && pattern_matches(pattern, buffer_text(&source->text)))
            add_match(report, result, pattern, buffer_text(&source->text));
        else
            report_add_missing(report, result, "its pattern matches nothing in the standard output", false);
        pattern_free(pattern);
        free(name);
        report->harness = report->harness ?: "metric";
    }
    if (!report_finish(report, &err))
        report->problem = string_pool_intern(&report->texts, err.message);
}
