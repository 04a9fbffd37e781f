/* Identifiers, substitutions and the stack of a Swift symbol. */
#include "analyzer/names/swift_stack.h"

#include "analyzer/names/languages.h"
#include "common/base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

enum { LETTERS = 26, NUMBER_LIMIT = 4096, STACK_LIMIT = 1024, ALL_TEXT_LIMIT_BYTES = 16 * NAME_LIMIT_BYTES };

struct swift_node swift_refuse(struct swift_reader *r)
{
    r->failed = true;
    r->at = "";
    r->stack.count = 0;
    return swift_leaf(0, "");
}

const char *swift_text(struct swift_reader *r, const char *format, ...)
{
    if (r->failed)
        return "";
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0)
        alloc_failed();
    const char *kept = string_pool_take(&r->texts, text);
    r->text_bytes += (size_t)size;
    return size > NAME_LIMIT_BYTES || r->text_bytes > ALL_TEXT_LIMIT_BYTES ? swift_refuse(r).text : kept;
}

bool swift_accept(struct swift_reader *r, const char *code)
{
    bool found = text_starts_with(r->at, code);
    r->at += found ? strlen(code) : 0;
    return found;
}

/* -1 if there is none. */
static int read_number(struct swift_reader *r)
{
    int value = isdigit((unsigned char)*r->at) ? 0 : -1;
    while (isdigit((unsigned char)*r->at))
        if ((value = 10 * value + *r->at++ - '0') > NUMBER_LIMIT)
            return swift_refuse(r).kind;
    return value;
}

unsigned swift_index(struct swift_reader *r)
{
    unsigned index = (unsigned)(read_number(r) + 1);
    return swift_accept(r, "_") ? index : swift_refuse(r).kind;
}

struct swift_node swift_pop(struct swift_reader *r, unsigned kinds)
{
    return r->stack.count && (r->stack.items[r->stack.count - 1].kind & kinds)
               ? r->stack.items[--r->stack.count]
               : swift_leaf(0, "");
}

struct swift_node swift_need(struct swift_reader *r, unsigned kinds)
{
    struct swift_node node = swift_pop(r, kinds);
    return node.kind ? node : swift_refuse(r);
}

struct swift_node swift_need_module(struct swift_reader *r)
{
    struct swift_node module = swift_need(r, SWIFT_IDENTIFIER | SWIFT_MODULE);
    module.prefix = module.text = r->is_short ? "" : module.text;
    return module;
}

struct swift_node swift_need_context(struct swift_reader *r)
{
    struct swift_node context = swift_pop(r, SWIFT_NOMINAL | SWIFT_EXTENSION | SWIFT_ENTITY);
    return context.kind ? context : swift_need_module(r);
}

struct swift_node swift_remember(struct swift_reader *r, struct swift_node node)
{
    VEC_PUSH(&r->substitutions, node);
    return node;
}

/* A word ends at an underscore, or where a capital follows anything else. */
static void remember_words(struct swift_reader *r, const char *text)
{
    for (const char *start = text; *(start += strspn(start, "_0123456789"));) {
        int size = 1;
        while (start[size] && start[size] != '_' &&
               (isupper((unsigned char)start[size - 1]) || !isupper((unsigned char)start[size])))
            size++;
        if (size > 1 && r->word_count < SWIFT_MOST_WORDS)
            r->words[r->word_count++] = swift_text(r, "%.*s", size, start);
        start += size;
    }
}

/* After a "0", letters stand for earlier words, up to a capital one. */
struct swift_node swift_read_identifier(struct swift_reader *r)
{
    bool has_words = swift_accept(r, "0");
    const char *text = has_words && *r->at == '0' ? swift_refuse(r).text : ""; /* Punycode */
    do {
        while (has_words && isalpha((unsigned char)*r->at)) {
            has_words = islower((unsigned char)*r->at);
            size_t word = (size_t)(tolower((unsigned char)*r->at++) - 'a');
            text = word < r->word_count ? swift_text(r, "%s%s", text, r->words[word]) : swift_refuse(r).text;
        }
        if (swift_accept(r, "0"))
            break;
        int size = read_number(r);
        if (size <= 0 || strnlen(r->at, (size_t)size) < (size_t)size)
            return swift_refuse(r);
        r->at += size;
        const char *part = swift_text(r, "%.*s", size, r->at - size);
        remember_words(r, part);
        text = swift_text(r, "%s%s", text, part);
    } while (has_words);
    return swift_remember(r, swift_leaf(SWIFT_IDENTIFIER, text));
}

static struct swift_node repeat(struct swift_reader *r, struct swift_node node, int times)
{
    for (; times > 1 && r->stack.count < STACK_LIMIT; times--)
        VEC_PUSH(&r->stack, node);
    return times > 1 ? swift_refuse(r) : node;
}

struct swift_node swift_read_substitutions(struct swift_reader *r)
{
    for (;;) {
        int number = read_number(r);
        unsigned char code = *r->at;
        size_t index = (size_t)(code == '_'     ? number + LETTERS + 1
                                : isalpha(code) ? tolower(code) - 'a'
                                                : -1);
        if (index >= r->substitutions.count)
            return swift_refuse(r);
        r->at++;
        struct swift_node node = repeat(r, r->substitutions.items[index], code == '_' ? 1 : number);
        if (!islower(code))
            return node;
        VEC_PUSH(&r->stack, node);
    }
}

struct swift_node swift_read_standard(struct swift_reader *r)
{
    static const char *const types[] = {"aArray",
                                        "bBool",
                                        "DDictionary",
                                        "dDouble",
                                        "fFloat",
                                        "hSet",
                                        "IDefaultIndices",
                                        "iInt",
                                        "JCharacter",
                                        "NClosedRange",
                                        "nRange",
                                        "OObjectIdentifier",
                                        "PUnsafePointer",
                                        "pUnsafeMutablePointer",
                                        "RUnsafeBufferPointer",
                                        "rUnsafeMutableBufferPointer",
                                        "SString",
                                        "sSubstring",
                                        "uUInt",
                                        "VUnsafeRawPointer",
                                        "vUnsafeMutableRawPointer",
                                        "WUnsafeRawBufferPointer",
                                        "wUnsafeMutableRawBufferPointer",
                                        "qOptional",
                                        "BBinaryFloatingPoint",
                                        "EEncodable",
                                        "eDecodable",
                                        "FFloatingPoint",
                                        "GRandomNumberGenerator",
                                        "HHashable",
                                        "jNumeric",
                                        "KBidirectionalCollection",
                                        "kRandomAccessCollection",
                                        "LComparable",
                                        "lCollection",
                                        "MMutableCollection",
                                        "mRangeReplaceableCollection",
                                        "QEquatable",
                                        "TSequence",
                                        "tIteratorProtocol",
                                        "UUnsignedInteger",
                                        "XRangeExpression",
                                        "xStrideable",
                                        "YRawRepresentable",
                                        "yStringProtocol",
                                        "ZSignedInteger",
                                        "zBinaryInteger"};
    if (swift_accept(r, "o"))
        return swift_leaf(SWIFT_MODULE, "__C");
    int times = read_number(r);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (*r->at != *types[i])
            continue;
        r->at++;
        struct swift_node type =
            swift_leaf(SWIFT_NOMINAL, swift_text(r, "%s%s", r->is_short ? "" : "Swift.", types[i] + 1));
        type.prefix = type.text;
        return repeat(r, type, times);
    }
    return swift_refuse(r);
}
