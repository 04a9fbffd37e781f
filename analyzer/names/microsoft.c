/* C++ names in Microsoft's mangling, which code for Windows or UEFI keeps when it is linked into an ELF file.
 * It reads functions and variables whose types are built-in, named, templates, pointers and references. Any
 * other symbol is left as it is. */
#include "analyzer/names/languages.h"
#include "common/base/map.h"
#include "common/base/text.h"

#include <ctype.h>
#include <inttypes.h>

enum { SYMBOL_LIMIT_BYTES = 4096, DEPTH_LIMIT = 32, MOST_REMEMBERED = 10 };

/* What a digit refers back to. */
struct remembered {
    const char *items[MOST_REMEMBERED];
    size_t count;
};

struct reader {
    const char *at;
    bool failed;
    unsigned depth;
    struct remembered names, parameters;
    struct string_pool texts;
};

static const char *refuse(struct reader *r)
{
    r->failed = true;
    r->at = "";
    return "";
}

static const char *keep(struct reader *r, char *text)
{
    const char *kept = string_pool_take(&r->texts, text);
    return strlen(kept) > NAME_LIMIT_BYTES ? refuse(r) : kept;
}

static bool accept(struct reader *r, const char *code)
{
    bool found = text_starts_with(r->at, code);
    r->at += found ? strlen(code) : 0;
    return found;
}

/* The text that `table` has for the next letter, counting from `first`. */
static const char *choose(struct reader *r, char first, const char *const *table, size_t count)
{
    size_t index = (size_t)(*r->at - first);
    return index < count && table[index] ? (r->at++, table[index]) : refuse(r);
}

#define CHOOSE(r, first, ...)                                                                                \
    choose(r, first, (const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__})))

static const char *remember(struct remembered *list, const char *text)
{
    if (list->count < MOST_REMEMBERED)
        list->items[list->count++] = text;
    return text;
}

static const char *read_type(struct reader *r);

static const char *read_number(struct reader *r)
{
    const char *sign = accept(r, "?") ? "-" : "";
    uint64_t value = 0;
    if (isdigit((unsigned char)*r->at))
        return keep(r, xformat("%s%d", sign, *r->at++ - '0' + 1));
    while (*r->at >= 'A' && *r->at <= 'P')
        value = value << 4 | (uint64_t)(*r->at++ - 'A');
    return accept(r, "@") ? keep(r, xformat("%s%" PRIu64, sign, value)) : refuse(r);
}

static const char *read_word(struct reader *r)
{
    const char *start = r->at, *end = strchr(start, '@');
    if (!end || end == start || *start == '?')
        return refuse(r);
    r->at = end + 1;
    return keep(r, xmemdup(start, (size_t)(end - start)));
}

/* A template's arguments have digits of their own. */
static const char *read_template(struct reader *r)
{
    struct remembered names = r->names, parameters = r->parameters;
    r->names.count = r->parameters.count = 0;
    const char *text = remember(&r->names, read_word(r)), *separator = "<";
    for (; !r->failed && !accept(r, "@"); separator = ", ")
        text = keep(r, xformat("%s%s%s", text, separator, accept(r, "$0") ? read_number(r) : read_type(r)));
    r->names = names;
    r->parameters = parameters;
    return *separator == '<' ? refuse(r) : keep(r, xformat("%s>", text));
}

static const char *read_part(struct reader *r)
{
    if (isdigit((unsigned char)*r->at))
        return choose(r, '0', r->names.items, r->names.count);
    const char *text = accept(r, "?$") ? read_template(r) : read_word(r);
    return text_is_any(text, r->names.items, r->names.count) ? text : remember(&r->names, text);
}

/* The scopes that follow a name, from the innermost outwards, as a prefix for it. */
static const char *read_scopes(struct reader *r, const char **innermost)
{
    const char *prefix = "";
    while (!r->failed && !accept(r, "@")) {
        const char *part = read_part(r);
        *innermost = *prefix ? *innermost : part;
        prefix = keep(r, xformat("%s::%s", part, prefix));
    }
    return prefix;
}

static const char *read_qualifiers(struct reader *r)
{
    return CHOOSE(r, 'A', "", " const", " volatile", " const volatile");
}

/* After a star, a word needs no space. */
static const char *join(struct reader *r, const char *type, const char *word)
{
    bool is_tight = !*type || !*word || text_ends_with(type, "*") || text_ends_with(type, "&");
    return keep(r, xformat("%s%s%s", type, is_tight ? "" : " ", word + (*word == ' ')));
}

static const char *read_pointer(struct reader *r, const char *sign)
{
    accept(r, "E"); /* 64 bits */
    const char *qualifiers = read_qualifiers(r), *target = read_type(r);
    return join(r, text_ends_with(target, "*const") ? target : join(r, target, qualifiers), sign);
}

static const char *read_named_type(struct reader *r, const char *keyword)
{
    const char *name = read_part(r), *innermost = NULL;
    return keep(r, xformat("%s %s%s", keyword, read_scopes(r, &innermost), name));
}

static const char *read_type(struct reader *r)
{
    static const char *const pointers[][2] = {{"P", "*"}, {"Q", "*const"}, {"A", "&"}, {"$$Q", "&&"}};
    static const char *const named[][2] = {{"T", "union"}, {"U", "struct"}, {"V", "class"}, {"W4", "enum"}};
    const char *text = ++r->depth > DEPTH_LIMIT ? refuse(r) : NULL;
    for (size_t i = 0; i < COUNT_OF(pointers) && !text; i++)
        text = accept(r, pointers[i][0]) ? read_pointer(r, pointers[i][1])
               : accept(r, named[i][0])  ? read_named_type(r, named[i][1])
                                         : NULL;
    if (!text)
        text = accept(r, "X") ? "void"
               : accept(r, "_")
                   ? CHOOSE(r, 'J', "__int64", "unsigned __int64", ['N' - 'J'] = "bool",
                            ['S' - 'J'] = "char16_t", ['U' - 'J'] = "char32_t", ['W' - 'J'] = "wchar_t")
                   : CHOOSE(r, 'C', "signed char", "char", "unsigned char", "short", "unsigned short", "int",
                            "unsigned int", "long", "unsigned long", NULL, "float", "double", "long double");
    r->depth--;
    return text;
}

static const char *read_parameters(struct reader *r)
{
    if (accept(r, "X"))
        return "void";
    const char *text = "";
    while (!r->failed && !accept(r, "@")) {
        if (accept(r, "Z"))
            return keep(r, xformat("%s%s...", text, *text ? ", " : ""));
        const char *start = r->at;
        const char *type = isdigit((unsigned char)*start)
                               ? choose(r, '0', r->parameters.items, r->parameters.count)
                               : read_type(r);
        if (!r->failed && r->at - start > 1)
            remember(&r->parameters, type);
        text = keep(r, xformat("%s%s%s", text, *text ? ", " : "", type));
    }
    return text;
}

static const char *read_operator(struct reader *r)
{
    return isdigit((unsigned char)*r->at)
               ? CHOOSE(r, '2', " new", " delete", "=", ">>", "<<", "!", "==", "!=")
               : CHOOSE(r, 'A', "[]", NULL, "->", "*", "++", "--", "-", "+", "&", "->*", "/", "%", "<",
                        "<=", ">", ">=", ",", "()", "~", "^", "|", "&&", "||", "*=", "+=", "-=");
}

static const char *read_name(struct reader *r)
{
    const char *innermost = NULL, *special = accept(r, "?0") ? "" : accept(r, "?1") ? "~" : NULL;
    const char *name = special           ? ""
                       : accept(r, "?$") ? read_template(r)
                       : accept(r, "?")  ? keep(r, xformat("operator%s", read_operator(r)))
                                         : read_part(r);
    const char *scopes = read_scopes(r, &innermost);
    if (special && !innermost)
        return refuse(r);
    return keep(r, xformat("%s%s%s", scopes, special ?: "", special ? innermost : name));
}

static const char *read_variable(struct reader *r, const char *name, bool is_short)
{
    const char *kind = CHOOSE(r, '0', "private: static ", "protected: static ", "public: static ", "");
    bool is_pointer = *r->at && strchr("PQA$", *r->at);
    const char *type = read_type(r);
    accept(r, "E");
    const char *qualifiers = read_qualifiers(r);
    return is_short
               ? name
               : keep(r, xformat("%s%s", kind, join(r, join(r, type, is_pointer ? "" : qualifiers), name)));
}

static const char *read_function(struct reader *r, const char *name, bool is_short)
{
    const char *kind =
        CHOOSE(r, 'A', "private: ", ['C' - 'A'] = "private: static ", ['E' - 'A'] = "private: virtual ",
               ['I' - 'A'] = "protected: ", ['K' - 'A'] = "protected: static ",
               ['M' - 'A'] = "protected: virtual ", ['Q' - 'A'] = "public: ", ['S' - 'A'] = "public: static ",
               ['U' - 'A'] = "public: virtual ", ['Y' - 'A'] = "");
    const char *of_this = "", *result = "";
    if (*kind && !strstr(kind, "static")) {
        accept(r, "E");
        of_this = read_qualifiers(r);
    }
    const char *convention = CHOOSE(r, 'A', "__cdecl", ['E' - 'A'] = "__thiscall", ['G' - 'A'] = "__stdcall",
                                    ['I' - 'A'] = "__fastcall", ['Q' - 'A'] = "__vectorcall");
    if (!accept(r, "@")) {
        const char *qualifiers = accept(r, "?") ? read_qualifiers(r) : "";
        result = keep(r, xformat("%s ", join(r, read_type(r), qualifiers)));
    }
    const char *call = keep(r, xformat("%s(%s)%s", name, read_parameters(r), of_this));
    return !accept(r, "Z") ? refuse(r)
           : is_short      ? call
                           : keep(r, xformat("%s%s%s %s", kind, result, convention, call));
}

bool microsoft_demangle(struct buffer *out, const char *symbol, unsigned style)
{
    if (*symbol != '?' || strlen(symbol) > SYMBOL_LIMIT_BYTES)
        return false;
    struct reader r = {symbol + 1};
    const char *name = read_name(&r);
    const char *text =
        (isdigit((unsigned char)*r.at) ? read_variable : read_function)(&r, name, style & NAME_SHORT);
    bool known = !r.failed && !*r.at;
    if (known)
        buffer_puts(out, text);
    string_pool_free(&r.texts);
    return known;
}
