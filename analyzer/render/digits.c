/* Spells numbers from their last digit. */
#include "analyzer/render/digits.h"

#include <math.h>
#include <string.h>

enum { DIGITS_BYTES = 24 };

static char *spell_before(char *end, uint64_t number, int decimals)
{
    for (int place = 0; number || place <= decimals; place++, number /= 10) {
        if (place && place == decimals)
            *--end = '.';
        *--end = (char)('0' + number % 10);
    }
    return end;
}

void digits_append(struct buffer *out, int64_t number)
{
    char text[DIGITS_BYTES], *end = text + sizeof text;
    char *start = spell_before(end, number < 0 ? -(uint64_t)number : (uint64_t)number, 0);
    if (number < 0)
        *--start = '-';
    buffer_append(out, start, (size_t)(end - start));
}

void digits_append_fixed(struct buffer *out, size_t width, const char *sign, double amount, int decimals,
                         const char *unit)
{
    /* A long double holds this product exactly, so a half rounds as in printf. */
    static const long double scales[] = {1, 10, 100, 1000};
    char text[DIGITS_BYTES], *end = text + sizeof text;
    char *start = spell_before(end, (uint64_t)llrintl(amount * scales[decimals]), decimals);
    if (*sign)
        *--start = *sign;
    for (size_t length = (size_t)(end - start) + strlen(unit); length < width; length++)
        buffer_putc(out, ' ');
    buffer_append(out, start, (size_t)(end - start));
    buffer_puts(out, unit);
}
