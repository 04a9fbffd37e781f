/* OCaml names. "camlStdlib__List__map_261" is Stdlib.List.map, and 261 is a stamp that any edit may
 * change. Since 5.1 a dot or a dollar sign follows the module, and "$XX" is a character in hex. */
#include "analyzer/names/languages.h"
#include "common/base/text.h"

#include <ctype.h>

static int hex_digit(char c)
{
    return isdigit((unsigned char)c) ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* Only punctuation is ever escaped, which tells "$3e" from a separator before a name such as "add". */
static int escaped_character(const char *at)
{
    int high = *at == '$' ? hex_digit(at[1]) : -1;
    int low = high >= 2 && high < 8 ? hex_digit(at[2]) : -1;
    return low >= 0 && !isalnum(high * 16 + low) ? high * 16 + low : 0;
}

static void decode(struct buffer *out, const char *at)
{
    while (*at) {
        int escaped = escaped_character(at);
        if (escaped) {
            buffer_putc(out, (char)escaped);
            at += 3;
        } else if (at[0] == '_' && at[1] == '_') {
            buffer_putc(out, '.');
            at += 2;
        } else {
            buffer_putc(out, *at == '$' ? '.' : *at);
            at++;
        }
    }
}

static size_t before_digits(const char *name, size_t length)
{
    while (length && isdigit((unsigned char)name[length - 1]))
        length--;
    return length;
}

/* Drops the stamp, the number of a constant, and the source position in "anon_fn[a.ml:3,4--9]". */
static size_t stable_length(const char *name, size_t length)
{
    const char *closure = strstr(name, "fn[");
    if (closure)
        return (size_t)(closure - name) + strlen("fn");
    /* Flambda 2 gives two stamps and a suffix: "map_3_17_code". */
    bool two_stamps = text_ends_with(name, "_code") &&
                      before_digits(name, length - strlen("_code")) < length - strlen("_code");
    size_t end = two_stamps ? length - strlen("_code") : length;
    for (int stamps = two_stamps ? 2 : 1; stamps > 0; stamps--) {
        size_t digits = before_digits(name, end);
        if (digits == end || (name[digits - 1] != '_' && name[digits - 1] != '.'))
            break;
        length = end = digits - 1;
    }
    return length;
}

bool ocaml_demangle(struct buffer *out, const char *symbol, unsigned style)
{
    if (!text_starts_with(symbol, "caml") || !isupper((unsigned char)symbol[4]))
        return false;
    size_t start = out->size;
    decode(out, symbol + strlen("caml"));
    if ((style & NAME_STABLE) && strchr(out->data + start, '.'))
        buffer_truncate(out, start + stable_length(out->data + start, out->size - start));
    return true;
}
