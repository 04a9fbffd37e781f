/* Parses parameters and fills them in. */
#include "launcher/bench/parameters.h"

#include "common/base/text.h"

#include <math.h>

/* Adds a parameter with no values yet, and points `values` at the text that gives them. */
static struct parameter *add_named(parameter_scan *scan, const char *text, const char *example,
                                   const char **values, struct error *err)
{
    size_t length = strcspn(text, "={}");
    if (!length || text[length] != '=') {
        error_set(err, "'%s' is not a parameter: write it as in %s", text, example);
        return NULL;
    }
    *values = text + length + 1;
    VEC_PUSH(scan, {xmemdup(text, length)});
    struct parameter *added = &scan->items[scan->count - 1];
    for (const struct parameter *earlier = scan->items; earlier < added; earlier++) {
        if (text_equal(earlier->name, added->name)) {
            error_set(err, "the parameter %s is given twice", added->name);
            return NULL;
        }
    }
    return added;
}

static bool within_limit(const parameter_scan *scan, struct error *err)
{
    return scan_combinations(scan) <= MOST_COMBINATIONS ||
           fail(err, "the parameters have more than %d combinations", MOST_COMBINATIONS);
}

bool scan_add_list(parameter_scan *scan, const char *text, struct error *err)
{
    const char *at;
    struct parameter *parameter = add_named(scan, text, "level=1,6,9", &at, err);
    if (!parameter)
        return false;
    do {
        struct buffer value = {0};
        for (; *at && *at != ','; at++) {
            at += at[0] == '\\' && at[1] == ',';
            buffer_putc(&value, *at);
        }
        VEC_PUSH(&parameter->values, buffer_take(&value));
    } while (*at++);
    return within_limit(scan, err);
}

static bool read_number(const char *text, size_t length, double *number)
{
    bool negative = length && *text == '-';
    char *digits = xmemdup(text + negative, length - negative);
    bool valid = text_to_double(digits, number);
    free(digits);
    *number = negative ? 0 - *number : *number;
    return valid;
}

struct range {
    double from, to, step;
    bool multiplies;
};

static bool read_range(const char *text, struct range *range)
{
    const char *dots = strstr(text, "..");
    if (!dots)
        return false;
    const char *colon = strchrnul(dots, ':');
    *range = (struct range){.step = 1, .multiplies = *colon && colon[1] == 'x'};
    return read_number(text, (size_t)(dots - text), &range->from) &&
           read_number(dots + 2, (size_t)(colon - dots - 2), &range->to) &&
           (!*colon || text_to_double(colon + 1 + range->multiplies, &range->step));
}

bool scan_add_range(parameter_scan *scan, const char *text, struct error *err)
{
    const char *bounds;
    struct parameter *parameter = add_named(scan, text, "threads=1..8", &bounds, err);
    if (!parameter)
        return false;
    struct range r;
    if (!read_range(bounds, &r))
        return fail(err, "'%s' is not a range: write it as in 1..8, 0..1:0.25 or 1..64:x2", bounds);
    if (r.from > r.to || (r.multiplies ? r.from <= 0 || r.step <= 1 : r.step <= 0))
        return fail(err, "the range %s does not rise to its end", bounds);
    for (size_t i = 0; i <= MOST_COMBINATIONS; i++) {
        double value = r.multiplies ? r.from * pow(r.step, (double)i) : r.from + r.step * (double)i;
        /* Decimal steps are inexact: 0.1 * 3 is just over 0.3. */
        if (value > r.to + r.step * 1e-9)
            break;
        string_list_add(&parameter->values, "%.15g", value);
    }
    return within_limit(scan, err);
}

void scan_free(parameter_scan *scan)
{
    VEC_EACH (parameter, scan) {
        free(parameter->name);
        string_list_free(&parameter->values);
    }
    VEC_FREE(scan);
}

size_t scan_combinations(const parameter_scan *scan)
{
    size_t count = 1;
    VEC_EACH (parameter, scan)
        count *= parameter->values.count;
    return count;
}

const char *scan_value(const parameter_scan *scan, size_t combination, size_t parameter)
{
    for (size_t later = parameter + 1; later < scan->count; later++)
        combination /= scan->items[later].values.count;
    const string_list *values = &scan->items[parameter].values;
    return values->items[combination % values->count];
}

/* The parameter whose {NAME} starts `text`, or the number of parameters. */
static size_t parameter_at(const parameter_scan *scan, const char *text)
{
    for (size_t i = 0; i < scan->count && *text == '{'; i++) {
        const char *name = scan->items[i].name;
        if (text_starts_with(text + 1, name) && text[1 + strlen(name)] == '}')
            return i;
    }
    return scan->count;
}

char *scan_substitute(const parameter_scan *scan, size_t combination, const char *text)
{
    struct buffer out = {0};
    while (*text) {
        size_t parameter = parameter_at(scan, text);
        if (parameter == scan->count) {
            buffer_putc(&out, *text++);
        } else {
            buffer_puts(&out, scan_value(scan, combination, parameter));
            text += strlen(scan->items[parameter].name) + 2;
        }
    }
    return buffer_take(&out);
}
