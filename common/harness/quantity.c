/* Reads numbers, units and dates. */
#include "common/harness/quantity.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#define DIGITS "0123456789"

double quantity_prefix(const char *text, const char **rest)
{
    char plain[64];
    size_t length = 0, sign = *text == '-' || *text == '+', leading = strspn(text + sign, DIGITS);
    const char *at = text + sign + leading;
    bool grouped = leading && leading <= 3 && text[sign] != '0';
    while (grouped && *at == ',' && strspn(at + 1, DIGITS) == 3)
        at += 4;
    if (*at == '.' && (leading || isdigit((unsigned char)at[1])))
        at += 1 + strspn(at + 1, DIGITS);
    if (at > text + sign && tolower((unsigned char)*at) == 'e') {
        const char *exponent = at + 1 + (at[1] == '-' || at[1] == '+');
        at = isdigit((unsigned char)*exponent) ? exponent + strspn(exponent, DIGITS) : at;
    }
    *rest = at;
    bool in_doubt = (*at == ',' || *at == '.') && isdigit((unsigned char)at[1]);
    if (at == text + sign || in_doubt || (size_t)(at - text) >= sizeof plain)
        return NAN;
    for (; text < at; text++)
        if (*text != ',')
            plain[length++] = *text;
    plain[length] = '\0';
    return strtod(plain, NULL);
}

double quantity_number(const char *text)
{
    const char *rest;
    double number = quantity_prefix(text, &rest);
    return *rest ? NAN : number;
}

struct scale {
    const char *names;
    double factor;
};

static double scale_among(const struct scale *scales, size_t count, const char *unit)
{
    for (size_t i = 0; unit && *unit && i < count; i++)
        if (words_hold(scales[i].names, unit, strlen(unit)))
            return scales[i].factor;
    return NAN;
}

double quantity_time_scale(const char *unit)
{
    static const struct scale scales[] = {
        {"ps", 1e-3},
        {"ns nsec", 1},
        {"us µs μs usec", 1e3},
        {"ms msec", 1e6},
        {"s sec secs second seconds", 1e9},
        {"m min", 60e9},
        {"h hr", 3600e9},
        {"day", 86400e9},
    };
    /* Any case will do, but for a lone letter: "M" is a million. */
    char plain[16] = "";
    unit = unit ? unit + strspn(unit, " ") : "";
    size_t length = strcspn(unit, " ");
    if (length >= sizeof plain || unit[length + strspn(unit + length, " ")])
        return NAN;
    for (size_t i = 0; i < length; i++)
        plain[i] = (char)(length > 1 ? tolower((unsigned char)unit[i]) : unit[i]);
    return scale_among(scales, COUNT_OF(scales), plain);
}

double quantity_byte_scale(const char *unit)
{
    static const struct scale scales[] = {
        {"B bytes", 1}, {"kB KB KiB", 0x1p10}, {"MB MiB", 0x1p20}, {"GB GiB", 0x1p30}, {"TB TiB", 0x1p40},
    };
    return scale_among(scales, COUNT_OF(scales), unit);
}

bool quantity_is_rate(const char *unit)
{
    const char *slash = strrchr(unit, '/');
    return slash && !isnan(quantity_time_scale(slash + 1));
}

bool quantity_date(const char *text, uint64_t *unix_ns)
{
    enum { LAST_YEAR = 2500 - 1900 };
    struct tm date = {0};
    const char *at = strptime(text, strchr(text, '/') ? "%Y/%m/%d" : "%Y-%m-%d", &date);
    if (at && *at && strchr("T -", *at))
        at = strptime(at + 1, "%H:%M", &date);
    if (at && *at == ':')
        at = strptime(at + 1, "%S", &date);
    double fraction = at && *at == '.' ? quantity_prefix(at, &at) : 0;
    if (at && *at)
        at = text_equal(at, " UTC") ? "" : strptime(at, " %z", &date);
    if (!at || *at || !(fraction < 1) || date.tm_year < 70 || date.tm_year > LAST_YEAR)
        return false;
    long zone_seconds = date.tm_gmtoff;
    time_t seconds = timegm(&date) - zone_seconds;
    *unix_ns = (uint64_t)seconds * NS_PER_SECOND + (uint64_t)(fraction * NS_PER_SECOND);
    return seconds >= 0;
}
