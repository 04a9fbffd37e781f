/* Reads limits as people type them. */
#include "common/stats/limits.h"

#include "common/base/text.h"

#include <fnmatch.h>
#include <math.h>

/* Changes `text`. */
static char *without_spaces(char *text)
{
    text += strspn(text, " ");
    for (size_t length = strlen(text); length && text[length - 1] == ' ';)
        text[--length] = '\0';
    return text;
}

/* Changes `item`. */
static bool parse_limit(limit_list *limits, char *item)
{
    char *equals = strrchr(item, '='), *number = without_spaces(equals ? equals + 1 : item);
    if (text_ends_with(number, "%"))
        number[strlen(number) - 1] = '\0';
    if (equals)
        *equals = '\0';
    const char *metric = equals ? without_spaces(item) : NULL;
    double percent;
    if (!text_to_double(without_spaces(number), &percent) || (metric && !*metric))
        return false;
    VEC_PUSH(limits, {metric ? xstrdup(metric) : NULL, percent / 100});
    return true;
}

bool limit_list_parse(limit_list *limits, const char *text, struct error *err)
{
    char *copy = xstrdup(text), *rest = copy;
    bool valid = true;
    /* "2,5" is somebody's two and a half, not two limits. */
    while (valid && rest)
        valid = parse_limit(limits, strsep(&rest, strchr(text, '=') ? "," : ""));
    free(copy);
    return valid || fail(err, "--fail-over needs a percentage such as 2.5, or time=5,size=1; not '%s'", text);
}

void limit_list_free(limit_list *limits)
{
    VEC_EACH (limit, limits)
        free(limit->metric);
    VEC_FREE(limits);
}

/* A name may itself have brackets, so only a star makes a pattern. */
bool limit_names(const struct limit *limit, const char *metric)
{
    if (!metric || !limit->metric)
        return limit->metric == metric;
    return text_equal(limit->metric, metric) ||
           (strchr(limit->metric, '*') && fnmatch(limit->metric, metric, 0) == 0);
}

double limit_list_find(const limit_list *limits, const char *metric)
{
    double fraction = NAN;
    VEC_EACH (limit, limits)
        if (limit_names(limit, metric))
            fraction = limit->fraction;
    return fraction;
}

double limit_list_for_time(const limit_list *limits)
{
    double named = limit_list_find(limits, LIMIT_TIME);
    return isnan(named) ? limit_list_find(limits, NULL) : named;
}
