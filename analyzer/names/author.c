/* Cuts a demangled name down to what its author typed. */
#include "analyzer/names/names.h"
#include "common/base/text.h"

#include <ctype.h>

const char *name_past_brackets(const char *open)
{
    size_t depth = 0;
    for (const char *at = open; *at; at++) {
        if (strchr("<([{", *at))
            depth++;
        else if (strchr(">)]}", *at) && at[-1] != '-' && --depth == 0)
            return at + 1;
    }
    return open + strlen(open);
}

/* The length of an operator's name at `at`, whose brackets and spaces mean nothing; or 0. */
static size_t operator_length(const char *name, const char *at)
{
    if (!text_starts_with(at, "operator") || (at > name && !strchr(": ", at[-1])))
        return 0;
    const char *sign = at + strlen("operator");
    size_t length = text_starts_with(sign, "()") ? 2
                    : *sign == ' '               ? strcspn(sign, "<(")
                                                 : strspn(sign, "<>=-+*/%&|^!~,[]");
    return length ? strlen("operator") + length : 0;
}

static const char *past_qualifiers(const char *at)
{
    while (*at == ' ' &&
           (at[1] == '&' || text_starts_with(at, " const") || text_starts_with(at, " volatile")))
        at += 1 + strcspn(at + 1, " :");
    return at;
}

static void shorten_cxx(struct buffer *out, const char *name)
{
    static const char anonymous[] = "(anonymous namespace)::";
    size_t start = out->size;
    for (const char *at = name; *at;) {
        size_t length = operator_length(name, at);
        if (length) {
            if (!text_ends_with(buffer_text(out), "}::"))
                buffer_append(out, at, length);
            else /* a lambda is its operator() */
                buffer_truncate(out, out->size - 2);
            at += length + (at[length] == ' ');
        } else if (text_starts_with(at, anonymous)) {
            at += strlen(anonymous);
        } else if (text_starts_with(at, "std::__cxx11::") || text_starts_with(at, "std::__1::")) {
            buffer_puts(out, "std::"); /* less the namespace that holds the library's version */
            at = strstr(at + strlen("std::"), "::") + strlen("::");
        } else if (text_starts_with(at, "$_")) { /* as clang has it */
            buffer_puts(out, "{lambda}");
            at += strcspn(at, ":");
        } else if (*at == '{') {
            buffer_printf(out, "%.*s}", (int)strcspn(at, "(<#}"), at);
            at = name_past_brackets(at);
        } else if (strchr("<([", *at)) {
            at = *at == '(' ? past_qualifiers(name_past_brackets(at)) : name_past_brackets(at);
        } else if (*at++ == ' ') { /* after a return type */
            buffer_truncate(out, start);
        } else {
            buffer_putc(out, at[-1]);
        }
    }
}

/* "<Type as Trait>::f" and "<impl Trait for Type>::f" become "Type::f". */
static void shorten_rust(struct buffer *out, const char *name)
{
    for (const char *at = name; *at;) {
        const char *end = *at == '<' ? name_past_brackets(at) : at + 1;
        if (*at != '<') {
            buffer_putc(out, *at);
        } else if (at == name || text_starts_with(at, "<impl ")) {
            const char *subject = memmem(at, (size_t)(end - at), " for ", strlen(" for "));
            subject = at == name ? at + 1 : subject ? subject + strlen(" for ") : at + strlen("<impl ");
            const char *trait = memmem(subject, (size_t)(end - subject), " as ", strlen(" as "));
            size_t length = strcspn(subject, "<>");
            buffer_append(out, subject,
                          trait && trait < subject + length ? (size_t)(trait - subject) : length);
        } else if (text_ends_with(buffer_text(out), "::")) {
            buffer_truncate(out, out->size - 2);
        }
        at = end;
    }
}

/* Without the path of its package, or its type arguments. */
static void shorten_go(struct buffer *out, const char *name)
{
    size_t start = out->size;
    for (const char *at = name; *at; at = *at == '[' ? name_past_brackets(at) : at + 1) {
        /* The package at "gopkg.in/yaml.v2" is called yaml, and the linker spells that dot so. */
        if (text_starts_with(at, "%2e"))
            at += strcspn(at, ".") - 1;
        else if (*at == '/')
            buffer_truncate(out, start);
        else if (*at != '[')
            buffer_putc(out, *at);
    }
}

static void shorten_ocaml(struct buffer *out, const char *name)
{
    buffer_puts(out, name + (text_starts_with(name, "Dune.exe.") ? strlen("Dune.exe.") : 0));
}

void name_for_author(struct buffer *out, const char *stable, const char *language)
{
    static const struct {
        const char *language;
        void (*shorten)(struct buffer *out, const char *name);
    } languages[] = {
        {"c++", shorten_cxx}, {"rust", shorten_rust}, {"go", shorten_go}, {"ocaml", shorten_ocaml}};
    size_t start = out->size;
    for (size_t i = 0; language && i < COUNT_OF(languages); i++)
        if (text_equal(languages[i].language, language))
            languages[i].shorten(out, stable);
    if (out->size == start)
        buffer_puts(out, stable);
}

void name_without_numbers(struct buffer *out, const char *name, const char *const *markers)
{
    size_t start = out->size;
    for (const char *at = name; *at;) {
        size_t plain = strcspn(at, "0123456789");
        buffer_append(out, at, plain);
        at += plain;
        size_t digits = strspn(at, "0123456789");
        const char *const *marker = markers;
        while (*marker && !(out->size - start >= strlen(*marker) &&
                            text_equal(out->data + out->size - strlen(*marker), *marker)))
            marker++;
        if (!*marker)
            buffer_append(out, at, digits);
        at += digits;
        while (*marker && *at == '_' && isdigit((unsigned char)at[1]))
            at += 1 + strspn(at + 1, "0123456789");
    }
}
