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

/* Copies `text`, writing each character of `special` with the format `replacement`. */
static void escape(struct buffer *out, const char *text, const char *special, const char *replacement)
{
    for (size_t left = strlen(text), length; left; text += length, left -= length) {
        length = utf8_length(text, left);
        if (is_unprintable(text, length)) {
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
    escape(out, text, "", "%c");
}

void escape_xml(struct buffer *out, const char *text)
{
    escape(out, text, "<>&\"'", "&#%d;");
}

void escape_markdown(struct buffer *out, const char *text)
{
    escape(out, text, "\\`*_[]<>|&~$#", "\\%c");
}

void escape_csv(struct buffer *out, const char *text, bool for_spreadsheet)
{
    bool quoted = strpbrk(text, ",\"\r\n") != NULL;
    if (quoted)
        buffer_putc(out, '"');
    if (for_spreadsheet && *text && strchr("=+-@\t\r", *text))
        buffer_putc(out, '\'');
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        text_append_utf8(out, text, (size_t)(quote - text));
        buffer_puts(out, "\"\"");
    }
    text_append_utf8(out, text, strlen(text));
    if (quoted)
        buffer_putc(out, '"');
}
