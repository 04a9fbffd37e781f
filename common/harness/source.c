/* Cleans output in place, so that an offset in it is also one in what the program wrote. */
#include "common/harness/source.h"

#include "common/base/text.h"

#include <ctype.h>
#include <math.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define BLANKS " \t\n"

/* How many bytes at `c` show as nothing. */
static size_t invisible_length(const char *c)
{
    if (*c == '\033' && c[1] == '[') {
        size_t length = 2 + strspn(c + 2, "0123456789;?");
        return length + (isalpha((unsigned char)c[length]) != 0);
    }
    if (*c == *BYTE_ORDER_MARK && text_starts_with(c, BYTE_ORDER_MARK))
        return strlen(BYTE_ORDER_MARK);
    if (*c == *NO_BREAK_SPACE && text_starts_with(c, NO_BREAK_SPACE))
        return strlen(NO_BREAK_SPACE);
    return !*c || (*c == '\r' && c[1] == '\n');
}

struct source source_of(const char *bytes, size_t size)
{
    struct source source = {0};
    buffer_append(&source.text, size ? bytes : "", size);
    for (size_t at = 0; at < size; at++) {
        char *c = source.text.data + at;
        size_t length = invisible_length(c);
        if (length)
            memset(c, ' ', length);
        else if (*c == '\r')
            *c = '\n';
    }
    return source;
}

void source_free(struct source *source)
{
    VEC_EACH (document, &source->documents)
        json_decref(document->json);
    VEC_FREE(&source->documents);
    buffer_free(&source->text);
}

bool source_holds(const struct source *source, const char *text)
{
    return strstr(buffer_text(&source->text), text) != NULL;
}

size_t source_line_number(const struct source *source, size_t offset)
{
    size_t number = 1;
    for (size_t at = 0; at < offset && at < source->text.size; at++)
        number += source->text.data[at] == '\n';
    return number;
}

/* Harnesses write NaN and Infinity, which JSON lacks. Each becomes a string of the same length. */
static void quote_non_numbers(char *text)
{
    static const char *const words[] = {"NaN", "-NaN", "Infinity", "-Infinity", "nan", "-nan", "inf", "-inf"};
    for (bool quoted = false; *text; text++) {
        if (quoted && *text == '\\' && text[1])
            text++;
        else if (*text == '"' || *text == '\n')
            quoted = !quoted && *text == '"';
        for (size_t i = 0; !quoted && i < COUNT_OF(words); i++)
            if (*text == *words[i] && text_starts_with(text, words[i]))
                *text = text[strlen(words[i]) - 1] = '"', text += strlen(words[i]) - 1;
    }
}

static void find_documents(struct source *source)
{
    char *text = xmemdup(buffer_text(&source->text), source->text.size);
    quote_non_numbers(text);
    for (size_t at = 0; text[at += strspn(text + at, BLANKS)];) {
        json_t *json = NULL;
        if (text[at] == '{' || text[at] == '[') {
            json_error_t error;
            json = json_loadb(text + at, source->text.size - at,
                              JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &error);
            VEC_PUSH(&source->documents,
                     {json, at, at + (size_t)error.position,
                      !json && json_error_code(&error) == json_error_premature_end_of_input});
            at += (size_t)error.position;
        }
        if (!json)
            at += strcspn(text + at, "\n");
    }
    free(text);
}

bool source_parse_json(struct source *source, const char *key, struct error *err)
{
    if (!source_holds(source, key))
        return true;
    if (!source->has_documents)
        find_documents(source);
    source->has_documents = true;
    const char *text = source->text.data;
    VEC_EACH (document, &source->documents) {
        if (document->json ||
            !memmem(text + document->begin, document->end - document->begin, key, strlen(key)))
            continue;
        const char *rest = text + document->end;
        if (document->is_cut || (!rest[strspn(rest, BLANKS)] && !strchr("]}", rest[-1])))
            return fail(err, "the JSON that begins on line %zu is cut short",
                        source_line_number(source, document->begin));
        return fail(err, "line %zu breaks the JSON that begins on line %zu",
                    source_line_number(source, document->end - 1),
                    source_line_number(source, document->begin));
    }
    return true;
}

const char *json_text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

double json_number_at(const json_t *object, const char *key)
{
    const json_t *member = json_object_get(object, key);
    return json_is_number(member) ? json_number_value(member) : NAN;
}

static void split_words(struct line *line, const char *text, size_t length)
{
    buffer_truncate(&line->whole, 0);
    buffer_truncate(&line->split, 0);
    buffer_append(&line->whole, text, length);
    buffer_append(&line->split, text, length);
    line->text = line->whole.data;
    line->words.count = 0;
    char *rest;
    for (char *word = strtok_r(line->split.data, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest))
        VEC_PUSH(&line->words, word);
}

bool line_next(struct line *line)
{
    while (line->end < line->source->text.size) {
        const char *text = line->source->text.data + line->end;
        size_t length = strcspn(text, "\n"), indent = strspn(text, " \t");
        line->begin = line->end;
        line->end += length + (text[length] != '\0');
        line->number++;
        while (length > indent && strchr(BLANKS, text[length - 1]))
            length--;
        if (length > indent) {
            split_words(line, text + indent, length - indent);
            return true;
        }
    }
    return false;
}

void line_free(struct line *line)
{
    VEC_FREE(&line->words);
    buffer_free(&line->whole);
    buffer_free(&line->split);
}

const char *line_word(const struct line *line, size_t index)
{
    return index < line->words.count ? line->words.items[index] : "";
}

size_t line_find(const struct line *line, const char *word)
{
    size_t index = 0;
    while (index < line->words.count && !text_equal(line->words.items[index], word))
        index++;
    return index;
}

const char *line_from(const struct line *line, size_t index)
{
    return line->text + (index < line->words.count ? (size_t)(line->words.items[index] - line->split.data)
                                                   : line->whole.size);
}

char *line_before(const struct line *line, size_t index)
{
    const char *end = line_from(line, index);
    while (end > line->text && strchr(BLANKS, end[-1]))
        end--;
    return xmemdup(line->text, (size_t)(end - line->text));
}
