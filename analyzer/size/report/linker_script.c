/* Reads the MEMORY commands of a linker script, and the assignments that they depend on. The rest is
 * stepped over. */
#include "analyzer/size/report/linker_file.h"

#include "common/base/text.h"

#include <ctype.h>
#include <strings.h>
#include <sys/param.h>
#include <unistd.h>

enum { SCRIPT_LIMIT_BYTES = 16 << 20, INCLUDE_LIMIT = 64, NESTING_LIMIT = 64, WORD_BYTES = 1024 };

/* An expression's value may be unknown without harm, if no region comes to depend on it. */
struct value {
    uint64_t number;
    const char *unknown; /* the name that it lacks, or NULL */
};

struct script {
    const struct linker_text *first;
    struct memory_regions *regions;
    struct string_pool names, texts;
    VEC(struct value) values; /* of the names */
    size_t linked_count;      /* the first names are the program's symbols, whose values are final */
    unsigned include_count;
    const char *missing_include; /* the first */
    struct error *err;
};

struct parser {
    struct script *script;
    const char *path, *text, *at;
    char word[WORD_BYTES]; /* the current token; empty at the end */
    const char *word_at;
    unsigned depth;
    bool failed;
};

static void skip_blanks(struct parser *p)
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

static void take_word(struct parser *p, size_t length)
{
    bool is_quoted = *p->at == '"';
    length = is_quoted ? strcspn(++p->at, "\"") : length;
    *(char *)mempcpy(p->word, p->at, MIN(length, sizeof p->word - 1)) = '\0';
    p->at += length + (is_quoted && p->at[length]);
}

static void advance(struct parser *p)
{
    static const char *const pairs[] = {"<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=", "-="};
    skip_blanks(p);
    p->word_at = p->at;
    size_t length = 0;
    while (is_in_name(p->at[length]))
        length++;
    take_word(p, length ?: text_starts_with_any(p->at, pairs, COUNT_OF(pairs)) ? 2 : *p->at != '\0');
}

/* A file's or a region's name may hold what elsewhere is an operator. */
static void reread_up_to(struct parser *p, const char *stops)
{
    p->at = p->word_at;
    take_word(p, MAX(strcspn(p->at, stops), *p->at != '\0'));
}

static bool accept(struct parser *p, const char *word)
{
    bool found = text_equal(p->word, word);
    if (found)
        advance(p);
    return found;
}

static void expect(struct parser *p, const char *word)
{
    p->failed = p->failed || !accept(p, word);
}

static const struct value *find_symbol(const struct script *script, const char *name)
{
    uint32_t index = string_pool_find(&script->names, name, strlen(name));
    return index == STRING_POOL_MISSING ? NULL : &script->values.items[index];
}

static void define(struct script *script, const char *name, struct value value)
{
    uint32_t index = string_pool_add(&script->names, name, strlen(name));
    if (index == script->values.count)
        VEC_PUSH(&script->values, value);
    else if (index >= script->linked_count)
        script->values.items[index] = value;
}

static struct value unknown(struct parser *p, const char *name)
{
    return (struct value){0, string_pool_intern(&p->script->texts, name)};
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

static struct value expression(struct parser *p);

static struct value of_name(struct parser *p, const char *function)
{
    reread_up_to(p, ") \t\r\n");
    struct value value = unknown(p, p->word);
    if (text_equal(function, "DEFINED"))
        value = (struct value){find_symbol(p->script, p->word) != NULL};
    VEC_EACH (region, &p->script->regions->all)
        if (text_equal(region->name, p->word) && !text_equal(function, "DEFINED"))
            value = (struct value){text_equal(function, "ORIGIN") ? region->origin : region->size_bytes};
    advance(p);
    return value;
}

static struct value call(struct parser *p, const char *function)
{
    if (text_equal(function, "ORIGIN") || text_equal(function, "LENGTH") || text_equal(function, "DEFINED"))
        return of_name(p, function);
    struct value first = expression(p);
    if (!accept(p, ",")) {
        if (text_equal(function, "LOG2CEIL"))
            first.number = first.number > 1 ? 64 - (unsigned)__builtin_clzll(first.number - 1) : 0;
        return text_equal(function, "ABSOLUTE") || text_equal(function, "LOG2CEIL") ? first
                                                                                    : unknown(p, function);
    }
    struct value second = expression(p);
    uint64_t a = first.number, b = second.number;
    const char *lacking = first.unknown ?: second.unknown;
    if (text_equal(function, "MAX") || text_equal(function, "MIN"))
        return (struct value){text_equal(function, "MAX") ? MAX(a, b) : MIN(a, b), lacking};
    return text_equal(function, "ALIGN") ? (struct value){b ? (a + b - 1) / b * b : a, lacking}
                                         : unknown(p, function);
}

static struct value name_or_number(struct parser *p)
{
    struct value value = {0};
    bool is_number = isdigit((unsigned char)*p->word) || *p->word == '$';
    p->failed = is_number ? !read_number(p->word, &value.number) : !is_in_name(*p->word);
    if (p->failed)
        return value;
    const char *name = string_pool_intern(&p->script->texts, p->word);
    advance(p);
    if (is_number)
        return value;
    if (!accept(p, "(")) {
        const struct value *known = find_symbol(p->script, name);
        return known ? *known : unknown(p, name);
    }
    value = call(p, name);
    expect(p, ")");
    return value;
}

static struct value operand(struct parser *p)
{
    struct value value = {0};
    char sign = p->word[0];
    p->failed |= ++p->depth > NESTING_LIMIT;
    if (!p->failed && accept(p, "(")) {
        value = expression(p);
        expect(p, ")");
    } else if (!p->failed && (accept(p, "-") || accept(p, "+") || accept(p, "~") || accept(p, "!"))) {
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

/* How tightly the word binds, or 0 if it is no operator; and in `result` what it makes of its operands. */
static unsigned apply(const char *word, uint64_t a, uint64_t b, uint64_t *result)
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

static struct value operations(struct parser *p, unsigned loosest)
{
    struct value left = operand(p);
    uint64_t ignored;
    for (unsigned precedence; !p->failed && (precedence = apply(p->word, 0, 0, &ignored)) >= loosest;) {
        const char word[] = {p->word[0], p->word[1], '\0'};
        advance(p);
        struct value right = operations(p, precedence + 1);
        apply(word, left.number, right.number, &left.number);
        left.unknown = left.unknown ?: right.unknown;
    }
    return left;
}

static struct value expression(struct parser *p)
{
    struct value condition = operations(p, 1);
    if (p->failed || !accept(p, "?"))
        return condition;
    p->depth++;
    struct value if_so = expression(p);
    expect(p, ":");
    struct value otherwise = expression(p);
    p->depth--;
    return condition.unknown ? condition : condition.number ? if_so : otherwise;
}

static unsigned line_of(const struct parser *p)
{
    unsigned line = 1;
    for (const char *c = p->text; c < p->word_at; c++)
        line += *c == '\n';
    return line;
}

static bool complain(const struct parser *p)
{
    if (!*p->word)
        return fail(p->script->err, "%s:%u: the file ends inside MEMORY", p->path, line_of(p));
    return fail(p->script->err,
                "%s:%u: MEMORY cannot have '%s' here; a region is NAME : ORIGIN = X, LENGTH = Y", p->path,
                line_of(p), p->word);
}

/* `key` may be cut to three letters, or one. */
static struct value region_field(struct parser *p, const char *key, const char *short_key)
{
    p->failed |= strcasecmp(p->word, key) != 0 && strcasecmp(p->word, short_key) != 0 &&
                 (p->word[0] != short_key[0] || p->word[1]);
    if (!p->failed)
        advance(p);
    expect(p, "=");
    struct value value = expression(p);
    if (!p->failed)
        accept(p, ",");
    return value;
}

static bool read_region(struct parser *p)
{
    struct script *script = p->script;
    reread_up_to(p, "(: \t\r\n");
    const char *name = string_pool_intern(&script->texts, p->word);
    const char *name_at = p->word_at;
    advance(p);
    if (accept(p, "("))
        while (*p->word && !accept(p, ")"))
            advance(p);
    expect(p, ":");
    struct value origin = region_field(p, "ORIGIN", "org"), length = region_field(p, "LENGTH", "len");
    if (p->failed)
        return complain(p);
    VEC_PUSH(&script->regions->all, {xstrdup(name), origin.number, length.number});
    if (!origin.unknown && !length.unknown)
        return true;
    p->word_at = name_at;
    return fail(script->err,
                "%s:%u: region %s depends on '%s', which neither the script nor the program's "
                "symbols define; give the linker's map instead",
                p->path, line_of(p), name, origin.unknown ?: length.unknown);
}

static bool parse(struct script *script, const char *path, const char *text, bool inside_memory);

/* ld looks in the working folder, and then in those of -L; the script's own stands in for those. */
static bool include(struct parser *p, bool inside_memory)
{
    struct script *script = p->script;
    reread_up_to(p, "; \t\r\n");
    const char *name = string_pool_intern(&script->texts, p->word);
    advance(p);
    const char *beside = string_pool_take(
        &script->texts, xformat("%.*s%s", (int)(path_base_name(p->path) - p->path), p->path, name));
    const char *path = access(name, F_OK) == 0 ? name : beside;
    if (!script->first->follows_includes || access(path, F_OK) != 0) {
        script->missing_include = script->missing_include ?: name;
        return true;
    }
    if (++script->include_count > INCLUDE_LIMIT)
        return fail(script->err, "%s includes more than %d files, which is the limit", script->first->path,
                    INCLUDE_LIMIT);
    struct buffer text = {0};
    bool ok = file_read(path, SCRIPT_LIMIT_BYTES, &text, script->err) &&
              parse(script, path, buffer_text(&text), inside_memory);
    buffer_free(&text);
    return ok;
}

/* Up to a closing brace, or the end of the text. */
static bool read_regions(struct parser *p)
{
    bool ok = true;
    while (ok && *p->word && !text_equal(p->word, "}") &&
           p->script->regions->all.count <= MEMORY_REGION_LIMIT)
        ok = accept(p, "INCLUDE") ? include(p, true) : read_region(p);
    return ok;
}

/* What cannot be read as an assignment is some other command. */
static void read_assignment(struct parser *p, bool only_if_new)
{
    const char *name = string_pool_intern(&p->script->texts, p->word);
    advance(p);
    const char word[] = {p->word[0], '\0'};
    if (!accept(p, "=") && !accept(p, "+=") && !accept(p, "-="))
        return;
    struct value value = expression(p);
    const struct value *before = find_symbol(p->script, name);
    if (*word != '=' && before)
        apply(word, before->number, value.number, &value.number);
    if (!p->failed && !(before && only_if_new) && !text_equal(name, "."))
        define(p->script, name, value);
    p->failed = false;
}

static bool read_command(struct parser *p)
{
    if (accept(p, "INCLUDE"))
        return include(p, false);
    if (accept(p, "MEMORY") && accept(p, "{"))
        return read_regions(p) && (*p->word || complain(p));
    bool provides = (accept(p, "PROVIDE") || accept(p, "PROVIDE_HIDDEN")) && accept(p, "(");
    read_assignment(p, provides);
    return true;
}

static bool parse(struct script *script, const char *path, const char *text, bool inside_memory)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct parser p = {script, path, text,
                       text + (text_starts_with(text, byte_order_mark) ? strlen(byte_order_mark) : 0)};
    advance(&p);
    if (inside_memory)
        return read_regions(&p);
    while (*p.word_at)
        if (!read_command(&p))
            return false;
    return true;
}

bool linker_script_parse(struct memory_regions *regions, const struct linker_text *text, struct error *err)
{
    if (strlen(text->text) > SCRIPT_LIMIT_BYTES)
        return fail(err, "%s is no map with memory regions, and is too large for a linker script",
                    text->path);
    struct script script = {text, regions, .err = err};
    VEC_EACH (symbol, text->symbols)
        if (symbol->section != SHN_UNDEF && symbol->type == STT_NOTYPE && *symbol->name)
            define(&script, symbol->name, (struct value){symbol->link_addr});
    script.linked_count = script.values.count;
    bool ok = parse(&script, text->path, text->text, false);
    if (script.missing_include && (!ok || !regions->all.count))
        ok = fail(err, "%s includes %s, which is neither here nor beside it; give the linker's map instead",
                  text->path, script.missing_include);
    string_pool_free(&script.names);
    string_pool_free(&script.texts);
    VEC_FREE(&script.values);
    return ok;
}
