/* A recursive-descent parser that is steered by tables of fields, so it nests no deeper than they do. */
#include "analyzer/size/report/text_proto.h"

#include "common/base/text.h"

#include <ctype.h>

static int peek(struct proto_reader *r)
{
    for (bool in_comment = false; r->at < r->end; r->at++) {
        bool ends_line = *r->at == '\n' || (*r->at == '\r' && (r->at + 1 == r->end || r->at[1] != '\n'));
        in_comment = !ends_line && (in_comment || *r->at == '#');
        r->line += ends_line && r->at + 1 < r->end;
        if (!in_comment && !isspace((unsigned char)*r->at))
            return (unsigned char)*r->at;
    }
    return -1;
}

static bool eat(struct proto_reader *r, char c)
{
    bool found = peek(r) == c;
    r->at += found;
    return found;
}

static bool unexpected(struct proto_reader *r, const char *wanted)
{
    int found = peek(r);
    if (found < 0)
        return proto_fail(r, "expected %s, but the file ends", wanted);
    if (!isprint(found))
        return proto_fail(r, "expected %s, not the byte 0x%02x", wanted, (unsigned)found);
    return proto_fail(r, "expected %s, not '%c'", wanted, found);
}

static bool read_word(struct proto_reader *r, const char *wanted)
{
    peek(r);
    buffer_truncate(&r->value, 0);
    while (r->at < r->end && (isalnum((unsigned char)*r->at) || *r->at == '_' || *r->at == '-'))
        buffer_putc(&r->value, *r->at++);
    return r->value.size || unexpected(r, wanted);
}

static unsigned read_digits(struct proto_reader *r, unsigned base, unsigned most)
{
    unsigned number = 0;
    for (; most && r->at < r->end && isxdigit((unsigned char)*r->at); most--, r->at++) {
        unsigned digit = isdigit((unsigned char)*r->at) ? *r->at - '0' : (*r->at | 0x20) - 'a' + 10;
        if (digit >= base)
            break;
        number = number * base + digit;
    }
    return number;
}

static void append_character(struct buffer *out, unsigned code)
{
    unsigned following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    buffer_putc(out, (char)(following ? (0xff80U >> following) | code >> (6 * following) : code));
    while (following--)
        buffer_putc(out, (char)(0x80 | (code >> (6 * following) & 0x3f)));
}

static bool read_escape(struct proto_reader *r)
{
    static const char letters[] = "abfnrtv\\?'\"";
    static const char meanings[] = "\a\b\f\n\r\t\v\\?'\"";
    char kind = *r->at++;
    const char *letter = kind ? strchr(letters, kind) : NULL;
    if (letter) {
        buffer_putc(&r->value, meanings[letter - letters]);
    } else if (kind >= '0' && kind <= '7') {
        r->at--;
        buffer_putc(&r->value, (char)read_digits(r, 8, 3));
    } else if (kind == 'x') {
        buffer_putc(&r->value, (char)read_digits(r, 16, 2));
    } else if (kind == 'u' || kind == 'U') {
        append_character(&r->value, read_digits(r, 16, kind == 'u' ? 4 : 8));
    } else {
        return proto_fail(r, "unknown escape '\\%c'; a pattern's backslash is written twice", kind);
    }
    return true;
}

/* Strings that follow each other are one. */
static bool read_string(struct proto_reader *r)
{
    if (peek(r) != '"' && peek(r) != '\'')
        return unexpected(r, "a string in quotes");
    buffer_truncate(&r->value, 0);
    struct proto_reader ahead;
    do {
        peek(r);
        char quote = *r->at++;
        while (r->at < r->end && *r->at != quote && *r->at != '\n' && *r->at != '\r') {
            char c = *r->at++;
            if (c != '\\' || r->at == r->end)
                buffer_putc(&r->value, c);
            else if (!read_escape(r))
                return false;
        }
        if (r->at == r->end || *r->at++ != quote)
            return proto_fail(r, "a string is not closed");
        ahead = *r; /* so that a complaint about the value names its own line */
    } while (peek(&ahead) == '"' || peek(&ahead) == '\'');
    return strlen(buffer_text(&r->value)) == r->value.size || proto_fail(r, "a string holds a NUL");
}

static bool read_value(struct proto_reader *r, const struct proto_field *field, void *target)
{
    peek(r);
    return (field->kind == PROTO_MESSAGE ||
            (field->kind == PROTO_STRING ? read_string(r) : read_word(r, "a value"))) &&
           field->store(r, (char *)target + field->offset);
}

static bool read_field(struct proto_reader *r, const struct proto_field *fields, void *target)
{
    if (!read_word(r, "the name of a field"))
        return false;
    const struct proto_field *field = fields;
    while (field->name && !text_equal(field->name, r->value.data))
        field++;
    if (!field->name)
        return proto_fail(r, "unknown field '%.80s'", r->value.data);
    if (!eat(r, ':') && field->kind != PROTO_MESSAGE)
        return unexpected(r, "':'");
    if (!eat(r, '['))
        return read_value(r, field, target);
    for (bool first = true; !eat(r, ']'); first = false)
        if (!(first || eat(r, ',') || unexpected(r, "',' or ']'")) || !read_value(r, field, target))
            return false;
    return true;
}

static bool read_fields(struct proto_reader *r, const struct proto_field *fields, void *target, int closer)
{
    while (peek(r) != closer && peek(r) >= 0) {
        if (!read_field(r, fields, target))
            return false;
        if (!eat(r, ','))
            eat(r, ';');
    }
    return true;
}

bool proto_read_message(struct proto_reader *r, const struct proto_field *fields, void *target)
{
    char closer = eat(r, '{') ? '}' : eat(r, '<') ? '>' : '\0';
    unsigned first_line = r->line;
    if (!closer)
        return unexpected(r, "'{'");
    return read_fields(r, fields, target, closer) &&
           (eat(r, closer) || proto_fail(r, "the file ends before the '%c' for line %u", closer, first_line));
}

bool proto_read(const char *text, size_t size, const char *path, const struct proto_field *fields,
                void *target, struct error *err)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct proto_reader reader = {path, text, text + size, 1, .err = err};
    if (size >= strlen(byte_order_mark) && memcmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        reader.at += strlen(byte_order_mark);
    bool ok = read_fields(&reader, fields, target, -1);
    buffer_free(&reader.value);
    return ok;
}
