/* Finds functions by the line that begins them, and their ends by braces or indentation. This is no parser:
 * a function that it misses counts as a part of whatever holds it. */
#include "analyzer/outline/source_file.h"

#include "common/base/error.h"
#include "common/base/pattern.h"
#include "common/base/text.h"

#include <ctype.h>

/* The first two bound how often a line is read. */
enum {
    DEEPEST_NESTING = 24,
    MOST_UNENDED = 16,
    LONGEST_HEADER_BYTES = 400,
    MOST_HEADER_LINES = 30,
    NO_BODY = -1
};

struct line {
    const char *text; /* masked, and without its indentation */
    size_t indent;
    size_t owner; /* the innermost function that holds it */
};

struct block {
    char *name;
    size_t first, last; /* lines, from 0 */
    bool is_function;
};

struct reader {
    const struct syntax *syntax;
    struct pattern *function, *class, *import;
    VEC(struct line) lines;
    VEC(struct block) functions; /* the first is the whole file */
    VEC(struct block) open;      /* the functions and classes around the line being read */
    size_t unended;              /* headers whose end was sought to the end of the file */
};

static bool is_word_byte(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static bool begins_with_word(const char *text, const char *word)
{
    return text_starts_with(text, word) && !is_word_byte(text[strlen(word)]);
}

/* What follows a macro that is used without a semicolon is not that macro's body. */
static bool begins_something_else(const struct line *line)
{
    static const char *const words[] = {"namespace", "class", "struct", "extern", "enum", "template", "func"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (begins_with_word(line->text, words[i]))
            return true;
    return !*line->text;
}

/* A brace that begins a line no deeper than the header ends the body too: #if may leave braces unpaired. */
static size_t end_by_brace(struct reader *r, size_t first)
{
    long parentheses = 0, braces = 0;
    for (size_t i = first; i < r->lines.count; i++) {
        const struct line *line = &r->lines.items[i];
        if (braces && *line->text == '}' && line->indent <= r->lines.items[first].indent)
            return i;
        if (!braces && i > first &&
            (i > first + MOST_HEADER_LINES || (!parentheses && begins_something_else(line))))
            return (size_t)NO_BODY;
        bool opened = braces > 0;
        for (const char *at = line->text; *at; at++) {
            if (!opened && parentheses <= 0 && (*at == ';' || *at == '}'))
                return (size_t)NO_BODY;
            parentheses += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
            braces += (*at == '{') - (*at == '}');
            opened = opened || braces > 0;
        }
        if (opened && braces <= 0)
            return i;
    }
    r->unended++;
    return (size_t)NO_BODY;
}

static size_t end_by_indent(struct reader *r, size_t first)
{
    size_t last = first;
    for (size_t i = first + 1; i < r->lines.count; i++) {
        const struct line *line = &r->lines.items[i];
        if (!*line->text)
            continue;
        bool continues = strchr(")]}|", *line->text) || *line->text == MASKED;
        if (line->indent <= r->lines.items[first].indent && !continues)
            break;
        last = i;
    }
    return last;
}

/* Without an `end` at its own depth before the next `def`, it is a function of one line. */
static size_t end_by_word(struct reader *r, size_t first)
{
    const struct line *header = &r->lines.items[first];
    if (text_ends_with(header->text, " end"))
        return first;
    for (size_t i = first + 1; i < r->lines.count; i++) {
        const struct line *line = &r->lines.items[i];
        if (line->indent <= header->indent && begins_with_word(line->text, "end"))
            return line->indent == header->indent ? i : first;
        if (line->indent <= header->indent && begins_with_word(line->text, "def"))
            return first;
    }
    r->unended++;
    return first;
}

static void append_first_group(const struct pattern *pattern, const char *text, struct buffer *out)
{
    size_t size = out->size;
    for (unsigned group = 1; group <= pattern_group_count(pattern) && out->size == size; group++)
        pattern_append_group(pattern, text, group, out);
}

/* The name in a header, after those of the blocks around it, for the caller to free; or NULL. */
static char *name_in(const struct reader *r, struct pattern *pattern, const char *text)
{
    if (!pattern || !pattern_matches(pattern, text))
        return NULL;
    struct buffer name = {0};
    if (r->open.count)
        buffer_printf(&name, "%s.", r->open.items[r->open.count - 1].name);
    append_first_group(pattern, text, &name);
    return buffer_take(&name);
}

static bool is_decorator(const struct line *line)
{
    return *line->text == '@' || text_starts_with(line->text, "#[");
}

static void open_block(struct reader *r, size_t at)
{
    static size_t (*const ends[])(struct reader *, size_t) = {
        [ENDS_BY_BRACE] = end_by_brace, [ENDS_BY_INDENT] = end_by_indent, [ENDS_BY_WORD] = end_by_word};
    const char *text = r->lines.items[at].text;
    struct block block = {name_in(r, r->function, text), at};
    block.is_function = block.name;
    block.name = block.name ? block.name : name_in(r, r->class, text);
    if (!block.name || (block.last = ends[r->syntax->end](r, at)) == (size_t)NO_BODY) {
        free(block.name);
        return;
    }
    size_t owner = r->lines.items[at].owner;
    /* In Ruby, an at sign begins a variable. */
    while (r->syntax->end != ENDS_BY_WORD && block.first > r->functions.items[r->functions.count - 1].first &&
           is_decorator(&r->lines.items[block.first - 1]) && r->lines.items[block.first - 1].owner == owner)
        block.first--;
    VEC_PUSH(&r->open, block);
    if (!block.is_function)
        return;
    for (size_t i = block.first; i <= block.last; i++)
        r->lines.items[i].owner = r->functions.count;
    block.name = xstrdup(block.name);
    VEC_PUSH(&r->functions, block);
}

static void find_functions(struct reader *r)
{
    VEC_PUSH(&r->functions, {xstrdup(""), 0, r->lines.count - 1});
    for (size_t at = 0; at <= r->lines.count; at++) {
        while (r->open.count && r->open.items[r->open.count - 1].last < at)
            free(r->open.items[--r->open.count].name);
        const struct line *line = &r->lines.items[at];
        if (at < r->lines.count && *line->text && (r->syntax->nests || !line->owner) &&
            r->open.count < DEEPEST_NESTING && r->unended < MOST_UNENDED &&
            strlen(line->text) < LONGEST_HEADER_BYTES)
            open_block(r, at);
    }
}

static void digest_line(struct digest *digest, const char *masked, const char *original)
{
    for (size_t at = 0, length; masked[at]; at += length) {
        for (length = 0; is_word_byte(masked[at + length]);)
            length++;
        if (length && !isdigit((unsigned char)masked[at])) {
            digest_word(digest, masked + at, length);
            continue;
        }
        length += !length;
        if (!isspace((unsigned char)masked[at]))
            digest_bytes(digest, original + at, length);
    }
}

static void digest_import(struct digest *digest, struct pattern *pattern, const char *masked,
                          const char *original)
{
    char *line = xmemdup(original, strnlen(masked, LONGEST_HEADER_BYTES));
    struct buffer word = {0};
    if (*masked != MASKED && pattern_matches(pattern, line)) {
        buffer_putc(&word, IMPORT_MARK);
        append_first_group(pattern, line, &word);
        digest_word(digest, word.data, word.size);
    }
    buffer_free(&word);
    free(line);
}

static void split_lines(struct reader *r, char *masked)
{
    for (char *line; (line = strsep(&masked, "\n"));) {
        for (size_t end = strlen(line); end && isspace((unsigned char)line[end - 1]);)
            line[--end] = '\0';
        size_t indent = strspn(line, " \t");
        VEC_PUSH(&r->lines, {line + indent, indent});
    }
}

void outline_source(struct outline *outline, const struct syntax *syntax, const char *text)
{
    struct error ignored;
    struct reader r = {syntax, pattern_new(syntax->function, &ignored),
                       syntax->class ? pattern_new(syntax->class, &ignored) : NULL,
                       syntax->import ? pattern_new(syntax->import, &ignored) : NULL};
    char *masked = syntax_mask(syntax, text);
    split_lines(&r, masked);
    find_functions(&r);
    for (size_t index = 0; index < r.functions.count; index++) {
        const struct block *function = &r.functions.items[index];
        struct digest digest = {0};
        for (const struct line *line = &r.lines.items[function->first], *previous = line;
             line <= &r.lines.items[function->last]; line++) {
            if (line->owner != index || !*line->text)
                continue;
            /* In Python, a line that moves into a loop changes nothing else. */
            if (syntax->triple_quotes && index)
                digest_bytes(&digest, &(char){(char)ORDER(line->indent, previous->indent)}, 1);
            digest_line(&digest, line->text, text + (line->text - masked));
            if (r.import)
                digest_import(&digest, r.import, line->text, text + (line->text - masked));
            previous = line;
        }
        outline_add(outline,
                    (struct outline_function){function->name, "", (uint32_t)function->first + 1,
                                              (uint32_t)function->last + 1},
                    &digest);
        free(function->name);
    }
    VEC_FREE(&r.lines);
    VEC_FREE(&r.functions);
    VEC_FREE(&r.open);
    pattern_free(r.function);
    pattern_free(r.class);
    pattern_free(r.import);
    free(masked);
}
