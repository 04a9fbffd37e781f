/* The escapers. */
#include "analyzer/render/escape.h"

#include "common/base/text.h"
#include "common/base/utf8.h"

/* C0 and C1 controls, which a terminal obeys, and the two characters that XML forbids. */
static bool is_unprintable(const char *text, size_t length)
{
    const unsigned char *c = (const unsigned char *)text;
    return length == 0 || c[0] < ' ' || c[0] == 0x7f || (c[0] == 0xc2 && c[1] < 0xa0) ||
           (c[0] == 0xef && c[1] == 0xbf && c[2] >= 0xbe);
}

/* How much printable ASCII `text` starts with, up to the first character of `special`. */
static size_t plain_length(const char *text, const char *special)
{
    size_t most = strcspn(text, special), length = 0;
    while (length < most && text[length] >= ' ' && text[length] <= '~')
        length++;
    return length;
}

/* Copies `text`, writing each character of `special` with the format `replacement`. Of the control
 * characters, only the `allowed` stay as they are. */
static void escape(struct buffer *out, const char *text, const char *allowed, const char *special,
                   const char *replacement)
{
    size_t plain = plain_length(text, special); /* which is usually all */
    buffer_append(out, text, plain);
    text += plain;
    for (size_t left = strlen(text), length; left; text += length, left -= length) {
        length = utf8_length(text, left);
        if (is_unprintable(text, length) && !strchr(allowed, *text)) {
            buffer_printf(out, "\\x%02x", (unsigned char)*text);
            length = 1;
        } else if (strchr(special, *text)) {
            buffer_printf(out, replacement, *text);
        } else {
            buffer_append(out, text, length);
        }
    }
}

void escape_terminal(struct buffer *out, const char *text)
{
    escape(out, text, "", "", "%c");
}

void escape_xml(struct buffer *out, const char *text)
{
    escape(out, text, "", "<>&\"'", "&#%d;");
}

void escape_markdown(struct buffer *out, const char *text)
{
    escape(out, text, "", "\\`*_[]<>|&~$#", "\\%c");
}

/* A negative number starts like a formula, and is none. */
static bool looks_like_formula(const char *text)
{
    double number;
    return *text && strchr("=+-@\t\r", *text) && !(*text == '-' && text_to_double(text + 1, &number));
}

void escape_csv(struct buffer *out, const char *text, bool for_spreadsheet)
{
    bool quoted = strpbrk(text, ",\"\r\n") != NULL;
    if (quoted)
        buffer_putc(out, '"');
    if (for_spreadsheet && looks_like_formula(text))
        buffer_putc(out, '\'');
    escape(out, text, "\t\r\n", "\"", "\"%c");
    if (quoted)
        buffer_putc(out, '"');
}

void csv_add_text(struct buffer *row, const char *text)
{
    escape_csv(row, text ? text : "", true);
    buffer_putc(row, ',');
}
