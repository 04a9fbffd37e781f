/* The words and expressions of a linker script. */
#include "analyzer/size/report/script_parser.h"

#include "common/base/text.h"

#include <ctype.h>
#include <sys/param.h>

enum { NESTING_LIMIT = 64 };

static void skip_blanks(struct script_parser *p)
{
    for (;;) {
        p->at += strspn(p->at, " \t\r\n\f");
        const char *close = text_starts_with(p->at, "/*") ? strstr(p->at + 2, "*/") : NULL;
        if (close)
            p->at = close + 2;
        else if (text_starts_with(p->at, "/*"))
            p->at += strlen(p->at);
        else if (*p->at == '#' || text_starts_with(p->at, "//"))
            p->at += strcspn(p->at, "\n");
        else
            return;
    }
}

static bool is_in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '.' || c == '$';
}

static void take_word(struct script_parser *p, size_t length)
{
    bool is_quoted = *p->at == '"';
    length = is_quoted ? strcspn(++p->at, "\"") : length;
    *(char *)mempcpy(p->word, p->at, MIN(length, sizeof p->word - 1)) = '\0';
    p->at += length + (is_quoted && p->at[length]);
}

void script_advance(struct script_parser *p)
{
    static const char *const pairs[] = {"<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=", "-="};
    skip_blanks(p);
    p->word_at = p->at;
    size_t length = 0;
    while (is_in_name(p->at[length]))
        length++;
    take_word(p, length ?: text_starts_with_any(p->at, pairs, COUNT_OF(pairs)) ? 2 : *p->at != '\0');
}

void script_reread_up_to(struct script_parser *p, const char *stops)
{
    p->at = p->word_at;
    take_word(p, MAX(strcspn(p->at, stops), *p->at != '\0'));
}

bool script_accept(struct script_parser *p, const char *word)
{
    bool found = text_equal(p->word, word);
    if (found)
        script_advance(p);
    return found;
}

void script_expect(struct script_parser *p, const char *word)
{
    p->failed = p->failed || !script_accept(p, word);
}

const struct script_value *script_find_symbol(const struct script *script, const char *name)
{
    uint32_t index = string_pool_find(&script->names, name, strlen(name));
    return index == STRING_POOL_MISSING ? NULL : &script->values.items[index];
}

void script_define(struct script *script, const char *name, struct script_value value)
{
    uint32_t index = string_pool_add(&script->names, name, strlen(name));
    if (index == script->values.count)
        VEC_PUSH(&script->values, value);
    else if (index >= script->linked_count)
        script->values.items[index] = value;
}

uint32_t script_find_region(const struct script *script, const char *name)
{
    uint32_t index = string_pool_find(&script->region_names, name, strlen(name));
    return index == STRING_POOL_MISSING ? 0 : script->region_numbers.items[index];
}

static struct script_value unknown(struct script_parser *p, const char *name)
{
    return (struct script_value){0, string_pool_intern(&p->script->texts, name)};
}

/* 0x400, $400, 400h, 02000, 1024 and 1K are one number. */
static bool read_number(const char *word, uint64_t *number)
{
    static const struct {
        char suffix;
        int base;
        unsigned shift;
    } forms[] = {{'\0', 0}, {'k', 0, 10}, {'m', 0, 20}, {'h', 16}, {'x', 16}, {'d', 10}, {'o', 8}, {'b', 2}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        char *end;
        *number = strtoull(word + (*word == '$'), &end, *word == '$' ? 16 : forms[i].base) << forms[i].shift;
        if (tolower((unsigned char)*end) == forms[i].suffix && (!*end || !end[1]))
            return true;
    }
    return false;
}

static struct script_value of_name(struct script_parser *p, const char *function)
{
    script_reread_up_to(p, ") \t\r\n");
    struct script_value value = unknown(p, p->word);
    if (text_equal(function, "DEFINED"))
        value = (struct script_value){script_find_symbol(p->script, p->word) != NULL};
    uint32_t number = script_find_region(p->script, p->word);
    if (number && !text_equal(function, "DEFINED")) {
        const struct memory_region *region = &p->script->regions->all.items[number - 1];
        value = (struct script_value){text_equal(function, "ORIGIN") ? region->origin : region->size_bytes};
    }
    script_advance(p);
    return value;
}

static struct script_value call(struct script_parser *p, const char *function)
{
    if (text_equal(function, "ORIGIN") || text_equal(function, "LENGTH") || text_equal(function, "DEFINED"))
        return of_name(p, function);
    struct script_value first = script_expression(p);
    if (!script_accept(p, ",")) {
        if (text_equal(function, "LOG2CEIL"))
            first.number = first.number > 1 ? 64 - (unsigned)__builtin_clzll(first.number - 1) : 0;
        return text_equal(function, "ABSOLUTE") || text_equal(function, "LOG2CEIL") ? first
                                                                                    : unknown(p, function);
    }
    struct script_value second = script_expression(p);
    uint64_t a = first.number, b = second.number;
    const char *lacking = first.unknown ?: second.unknown;
    if (text_equal(function, "MAX") || text_equal(function, "MIN"))
        return (struct script_value){text_equal(function, "MAX") ? MAX(a, b) : MIN(a, b), lacking};
    return text_equal(function, "ALIGN") ? (struct script_value){b ? (a + b - 1) / b * b : a, lacking}
                                         : unknown(p, function);
}

static struct script_value name_or_number(struct script_parser *p)
{
    struct script_value value = {0};
    bool is_number = isdigit((unsigned char)*p->word) || *p->word == '$';
    p->failed = is_number ? !read_number(p->word, &value.number) : !is_in_name(*p->word);
    if (p->failed)
        return value;
    const char *name = string_pool_intern(&p->script->texts, p->word);
    script_advance(p);
    if (is_number)
        return value;
    if (!script_accept(p, "(")) {
        const struct script_value *known = script_find_symbol(p->script, name);
        return known ? *known : unknown(p, name);
    }
    value = call(p, name);
    script_expect(p, ")");
    return value;
}

static struct script_value operand(struct script_parser *p)
{
    struct script_value value = {0};
    char sign = p->word[0];
    p->failed |= ++p->depth > NESTING_LIMIT;
    if (!p->failed && script_accept(p, "(")) {
        value = script_expression(p);
        script_expect(p, ")");
    } else if (!p->failed && (script_accept(p, "-") || script_accept(p, "+") || script_accept(p, "~") ||
                              script_accept(p, "!"))) {
        value = operand(p);
        uint64_t n = value.number;
        value.number = sign == '-' ? -n : sign == '~' ? ~n : sign == '!' ? !n : n;
    } else if (!p->failed) {
        value = name_or_number(p);
    }
    p->depth--;
    return value;
}

#define OPERATORS(X)                                                                                         \
    X("||", 1, a || b)                                                                                       \
    X("&&", 2, (a && b))                                                                                     \
    X("|", 3, a | b)                                                                                         \
    X("^", 4, a ^ b)                                                                                         \
    X("&", 5, (a & b))                                                                                       \
    X("==", 6, a == b)                                                                                       \
    X("!=", 6, a != b)                                                                                       \
    X("<", 7, a < b)                                                                                         \
    X(">", 7, a > b)                                                                                         \
    X("<=", 7, a <= b)                                                                                       \
    X(">=", 7, a >= b)                                                                                       \
    X("<<", 8, a << b % 64)                                                                                  \
    X(">>", 8, a >> b % 64)                                                                                  \
    X("+", 9, a + b)                                                                                         \
    X("-", 9, a - b)                                                                                         \
    X("*", 10, (a * b))                                                                                      \
    X("/", 10, a / MAX(b, 1))                                                                                \
    X("%", 10, a % MAX(b, 1))

unsigned script_operator(const char *word, uint64_t a, uint64_t b, uint64_t *result)
{
#define ROW(text, precedence, outcome) {text, precedence, outcome},
    const struct {
        const char *text;
        unsigned precedence;
        uint64_t outcome;
    } rows[] = {OPERATORS(ROW)};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        *result = rows[i].outcome;
        if (text_equal(word, rows[i].text))
            return rows[i].precedence;
    }
    return 0;
}

static struct script_value operations(struct script_parser *p, unsigned loosest)
{
    struct script_value left = operand(p);
    uint64_t ignored;
    for (unsigned precedence;
         !p->failed && (precedence = script_operator(p->word, 0, 0, &ignored)) >= loosest;) {
        const char word[] = {p->word[0], p->word[1], '\0'};
        script_advance(p);
        struct script_value right = operations(p, precedence + 1);
        script_operator(word, left.number, right.number, &left.number);
        left.unknown = left.unknown ?: right.unknown;
    }
    return left;
}

struct script_value script_expression(struct script_parser *p)
{
    struct script_value condition = operations(p, 1);
    if (p->failed || !script_accept(p, "?"))
        return condition;
    p->depth++;
    struct script_value if_so = script_expression(p);
    script_expect(p, ":");
    struct script_value otherwise = script_expression(p);
    p->depth--;
    return condition.unknown ? condition : condition.number ? if_so : otherwise;
}
