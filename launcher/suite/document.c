/* Reads the structure. Jansson would refuse what people type, and knows no value's line; it decodes escapes.
 */
#include "launcher/suite/document.h"

#include "common/base/text.h"
#include "common/base/utf8.h"

#include <ctype.h>
#include <jansson.h>

struct reader {
    struct document *document;
    const char *path, *at, *end;
    uint32_t line;
    struct error *err;
};

static bool blame(const struct reader *r, uint32_t line)
{
    return fail(r->err, "%s:%u: %s", r->path, line, r->err->message);
}

#define fail_on(r, line, ...) (error_set((r)->err, __VA_ARGS__), blame((r), (line)))

static bool take(struct reader *r, const char *text)
{
    bool found = text_starts_with(r->at, text);
    r->at += found ? strlen(text) : 0;
    return found;
}

static void advance(struct reader *r)
{
    r->line += *r->at == '\n' || (*r->at == '\r' && r->at[1] != '\n');
    r->at++;
}

/* With the no-break and zero-width spaces of web pages, and the byte-order mark. */
static size_t blank_length(const char *at)
{
    static const char *const wide[] = {"\u00a0", "\u200b", "\u202f", "\u3000", "\ufeff"};
    for (size_t i = 0; i < COUNT_OF(wide) && (unsigned char)*at >= 0x80; i++)
        if (text_starts_with(at, wide[i]))
            return strlen(wide[i]);
    return isspace((unsigned char)*at) != 0;
}

/* The fence of a Markdown code block counts as a comment. */
static bool skip_blanks(struct reader *r)
{
    for (;;) {
        uint32_t line = r->line;
        if (blank_length(r->at)) {
            for (size_t left = blank_length(r->at); left; left--)
                advance(r);
        } else if (take(r, "//") || take(r, "#") || take(r, "```")) {
            r->at += strcspn(r->at, "\r\n");
        } else if (take(r, "/*")) {
            while (!take(r, "*/")) {
                if (r->at == r->end)
                    return fail_on(r, line, "this comment has no */ to end it");
                advance(r);
            }
        } else {
            return true;
        }
    }
}

static const char *keep(struct reader *r, const char *bytes, size_t size)
{
    struct string_pool *texts = &r->document->texts;
    return memchr(bytes, 0, size) ? NULL : string_pool_text(texts, string_pool_add(texts, bytes, size));
}

/* Takes an opening quote, and returns the one that closes it; or NULL. Word processors make them curly. */
static const char *take_quote(struct reader *r)
{
    static const char *const pairs[][2] = {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (take(r, pairs[i][0]))
            return pairs[i][1];
    return NULL;
}

/* Copies one character or escape as strict JSON has it. */
static bool copy_character(struct reader *r, struct buffer *strict)
{
    if (take(r, "\\'")) {
        buffer_putc(strict, '\'');
    } else if (*r->at == '\\') {
        bool numbered = r->at[1] == 'u' && strspn(r->at + 2, "0123456789abcdefABCDEF") >= 4;
        if (!numbered && (!r->at[1] || !strchr("\"\\/bfnrt", r->at[1])))
            return fail_on(r, r->line, "a backslash within quotes begins an escape; write \\\\ for one");
        buffer_append(strict, r->at, 2);
        r->at += 2;
    } else if (*r->at == '"' || (unsigned char)*r->at < ' ') {
        buffer_printf(strict, "\\u%04x", *r->at++);
    } else {
        buffer_putc(strict, *r->at++);
    }
    return true;
}

static bool read_quoted(struct reader *r, const char *closing, const char **text)
{
    struct buffer strict = {0};
    buffer_putc(&strict, '"');
    bool ok = true;
    while (ok && !take(r, closing))
        ok = strchr("\r\n", *r->at) ? fail_on(r, r->line, "a quote is not closed on this line")
                                    : copy_character(r, &strict);
    buffer_putc(&strict, '"');
    json_t *decoded =
        ok ? json_loadb(strict.data, strict.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL) : NULL;
    if (decoded)
        *text = keep(r, json_string_value(decoded), json_string_length(decoded));
    else if (ok)
        ok = fail_on(r, r->line, "a \\u escape gives only half of a character");
    json_decref(decoded);
    buffer_free(&strict);
    return ok;
}

static size_t word_length(const char *at)
{
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || (at[length] && strchr("_$+-.", at[length])))
        length++;
    return length;
}

/* Leaves the kind as it is if neither a string nor a word comes next. */
static bool read_text(struct reader *r, struct node *node)
{
    const char *closing = take_quote(r);
    size_t length = word_length(r->at);
    if (closing) {
        node->kind = NODE_STRING;
        return read_quoted(r, closing, &node->text);
    }
    if (length) {
        node->kind = NODE_WORD;
        node->text = keep(r, r->at, length);
        r->at += length;
    }
    return true;
}

static bool expected(const struct reader *r, const char *what)
{
    if (r->at == r->end)
        return fail_on(r, r->line, "the file ends where %s should be", what);
    return fail_on(r, r->line, "there is a '%.*s' where %s should be",
                   (int)utf8_length(r->at, (size_t)(r->end - r->at)), r->at, what);
}

static bool read_key(struct reader *r, struct string_pool *taken, const char **key)
{
    struct node name = {NODE_NULL, r->line};
    if (!read_text(r, &name))
        return false;
    if (name.kind == NODE_NULL)
        return expected(r, "a key");
    if (!name.text)
        return fail_on(r, name.line, "a key cannot hold \\u0000");
    size_t known = taken->strings.count;
    if (string_pool_add(taken, name.text, strlen(name.text)) < known)
        return fail_on(r, name.line, "\"%s\" is given twice; keep one", name.text);
    *key = name.text;
    return skip_blanks(r) &&
           (take(r, ":") || fail_on(r, name.line, "a colon is missing after \"%s\"", name.text)) &&
           skip_blanks(r);
}

/* `item` was the last, and ended on `line`. */
static bool refuse_sequel(const struct reader *r, const struct node *item, uint32_t line)
{
    if (item->kind == NODE_WORD && line == r->line && !strchr("\"'{[", *r->at))
        return fail_on(r, line, "the value that begins with %s needs quotes, or a comma after it",
                       item->text);
    if (item->kind == NODE_STRING && word_length(r->at) && strchr("\"'", r->at[-1]))
        return fail_on(r, line, "a quote ends the text too soon; write \\\" for one within it");
    return fail_on(r, line, "a comma is missing after this %s", line == r->line ? "value" : "line");
}

static bool read_value(struct reader *r, const char *key, int depth);

static bool read_items(struct reader *r, char opening, int depth, struct string_pool *keys)
{
    const char *closing = opening == '{' ? "}" : "]";
    uint32_t first_line = r->line, last_line = 0;
    size_t last = 0;
    bool separated = true;
    while (skip_blanks(r)) {
        if (take(r, closing))
            return true;
        if (r->at == r->end)
            return fail_on(r, first_line, "the %c on this line has no %s to close it", opening, closing);
        if (strchr("]}", *r->at))
            return fail_on(r, r->line, "there is a %c where a %s should close the %c of line %u", *r->at,
                           closing, opening, first_line);
        if (!separated && *r->at == ':' && opening == '[')
            return fail_on(r, r->line, "the list of line %u cannot have keys; is a { or a ] missing?",
                           first_line);
        if (!separated && (separated = take(r, ",")))
            continue;
        if (!separated)
            return refuse_sequel(r, &r->document->nodes.items[last], last_line);
        const char *key = NULL;
        if (opening == '{' && *r->at == '{')
            return fail_on(r, first_line, "the { on this line has no } before the next on line %u", r->line);
        last = r->document->nodes.count;
        if ((opening == '{' && !read_key(r, keys, &key)) || !read_value(r, key, depth + 1))
            return false;
        last_line = r->line;
        separated = false;
    }
    return false;
}

static bool read_value(struct reader *r, const char *key, int depth)
{
    size_t index = r->document->nodes.count;
    if (depth > DOCUMENT_MAX_DEPTH)
        return fail_on(r, r->line, "brackets may be nested at most %d deep", DOCUMENT_MAX_DEPTH);
    if (index == DOCUMENT_MAX_VALUES)
        return fail_on(r, r->line, "a file may have at most %d values", DOCUMENT_MAX_VALUES);
    struct node node = {NODE_NULL, r->line, key, .size = 1};
    char opening = *r->at;
    if (take(r, "{") || take(r, "[")) {
        node.kind = opening == '{' ? NODE_OBJECT : NODE_LIST;
        VEC_PUSH(&r->document->nodes, node);
        struct string_pool keys = {0};
        bool ok = read_items(r, opening, depth, &keys);
        string_pool_free(&keys);
        r->document->nodes.items[index].size = r->document->nodes.count - index;
        return ok;
    }
    if (!read_text(r, &node))
        return false;
    if (node.kind == NODE_NULL)
        return expected(r, strchr(",]}", *r->at) ? "a value" : "a value in quotes");
    if (node.kind == NODE_WORD && (text_equal(node.text, "null") || text_equal(node.text, "None")))
        node = (struct node){NODE_NULL, node.line, key, .size = 1};
    VEC_PUSH(&r->document->nodes, node);
    return true;
}

static bool check_encoding(struct reader r)
{
    if (text_starts_with(r.at, "\xff\xfe") || text_starts_with(r.at, "\xfe\xff"))
        return fail_on(&r, 1, "the file is UTF-16; save it as UTF-8");
    while (r.at < r.end) {
        size_t length = *r.at ? utf8_length(r.at, (size_t)(r.end - r.at)) : 0;
        if (!length)
            return fail_on(&r, r.line, "this line is not UTF-8 text; save the file as UTF-8");
        advance(&r);
        r.at += length - 1;
    }
    return true;
}

bool document_parse(struct document *document, const char *path, const char *text, size_t size,
                    struct error *err)
{
    *document = (struct document){0};
    struct reader r = {document, path, text, text + size, 1, err};
    if (!check_encoding(r) || !skip_blanks(&r))
        return false;
    if (r.at == r.end)
        return fail_on(&r, 1, "the file is empty");
    if (!strchr("{[", *r.at))
        return fail_on(&r, r.line, "the file must be JSON, and begin with {; a title needs // before it");
    if (!read_value(&r, NULL, 1))
        return false;
    uint32_t last_line = r.line;
    return skip_blanks(&r) &&
           (r.at == r.end ||
            fail_on(&r, r.line, "there is more after the bracket that ends it all, on line %u", last_line));
}

void document_free(struct document *document)
{
    VEC_FREE(&document->nodes);
    string_pool_free(&document->texts);
}
