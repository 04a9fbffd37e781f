/* Reads counts and lengths of time. */
#include "launcher/suite/quantity.h"

#include "common/base/text.h"

#include <ctype.h>
#include <math.h>

#define DIGITS "0123456789"

static const char *skip_spaces(const char *at)
{
    while (isspace((unsigned char)*at) || text_starts_with(at, "\u00a0"))
        at += isspace((unsigned char)*at) ? 1 : strlen("\u00a0");
    return at;
}

/* Moves past a number and the spaces round it. */
static bool take_number(const char **at, double *number)
{
    const char *c = skip_spaces(*at);
    bool grouped = strchr(c, ',') != strrchr(c, ',');
    char plain[64];
    size_t length = 0;
    for (c += *c == '+'; *c && length < sizeof plain - 1; c++) {
        bool in_exponent = length && tolower(plain[length - 1]) == 'e';
        if (length && (strchr("_ ", *c) || (*c == ',' && grouped)) && strspn(c + 1, DIGITS) == 3)
            continue;
        if (!strchr(in_exponent ? DIGITS "+-" : DIGITS ".eE", *c))
            break;
        plain[length++] = *c;
    }
    plain[length] = '\0';
    *at = skip_spaces(c);
    char *end;
    *number = strtod(plain, &end);
    return length && !*end && isfinite(*number);
}

static bool may_group_thousands(const char *text)
{
    const char *point = strchr(text, '.');
    return point && strspn(point + 1, DIGITS) == 3;
}

bool quantity_read_count(const char *text, double *count)
{
    return !may_group_thousands(text) && take_number(&text, count) && !*text && *count == floor(*count);
}

/* Moves past a unit, and returns its seconds; or 0. */
static double take_unit(const char **at)
{
    static const struct {
        const char *names;
        double seconds;
    } units[] = {
        {"ms msec msecs millisecond milliseconds", 1e-3},
        {"s sec secs second seconds", 1},
        {"m min mins minute minutes", 60},
        {"h hr hrs hour hours", 3600},
        {"d day days", 86400},
    };
    char name[16];
    size_t length = 0;
    while (isalpha((unsigned char)**at) && length < sizeof name)
        name[length++] = (char)tolower((unsigned char)*(*at)++);
    *at = skip_spaces(*at);
    for (size_t i = 0; length && i < COUNT_OF(units); i++)
        if (words_hold(units[i].names, name, length))
            return units[i].seconds;
    return 0;
}

static bool read_clock(const char *text, double *seconds)
{
    double part;
    for (int parts = 1; take_number(&text, &part); parts++) {
        *seconds = *seconds * 60 + part;
        if (*text != ':')
            return parts == 3 && !*text;
        text++;
    }
    return false;
}

bool quantity_read_seconds(const char *text, double *seconds)
{
    *seconds = 0;
    if (strchr(text, ':'))
        return read_clock(text, seconds);
    double number;
    for (double larger = INFINITY; take_number(&text, &number);) {
        double unit = !*text && isinf(larger) ? 1 : take_unit(&text);
        if (unit == 0 || unit >= larger)
            return false;
        *seconds += number * unit;
        if (!*text)
            return true;
        larger = unit;
    }
    return false;
}

const char *quantity_ambiguity(const char *text)
{
    if (!isdigit((unsigned char)*skip_spaces(text)))
        return NULL;
    if (strchr(text, ':'))
        return "it may be hours and minutes, or minutes and seconds";
    if (strchr(text, ','))
        return "the comma may mark thousands or a fraction";
    return may_group_thousands(text) ? "the point may mark thousands or a fraction" : NULL;
}
