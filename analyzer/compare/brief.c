/* Shortens names that are already demangled: sealed recordings keep no other form. */
#include "analyzer/compare/brief.h"

#include "common/base/text.h"

#include <ctype.h>
#include <stdio.h>

enum { LONGEST_KEPT_WHOLE = 48 };

/* The bracket that closes the one at `open`, or NULL. */
static const char *closing(const char *open)
{
    char close = *open == '<' ? '>' : ')';
    size_t depth = 0;
    for (const char *at = open; *at; at++) {
        depth += *at == *open;
        if (*at == close && at[-1] != '-' && --depth == 0)
            return at;
    }
    return NULL;
}

/* Not so in "(anonymous namespace)::f", "<T as Trait>::f" or "operator<". */
static bool opens_arguments(const char *at, const struct buffer *before)
{
    unsigned char last = before->size ? (unsigned char)before->data[before->size - 1] : ' ';
    if (*at == '<')
        return (isalnum(last) || last == '_' || last == ']') && !text_ends_with(before->data, "operator");
    return *at == '(' && at[1] != ')' && last != ' ' && last != ':';
}

static void fold(struct buffer *out, const char *name)
{
    for (const char *at = name; *at; at++) {
        const char *end = opens_arguments(at, out) ? closing(at) : NULL;
        if (end) {
            buffer_printf(out, "%c…%c", *at, *end);
            at = end;
        } else if (*at == ' ' && *name != '<' && strchr(at, '(') && !strchr(buffer_text(out), '(') &&
                   !strstr(buffer_text(out), "operator")) {
            buffer_truncate(out, 0);
        } else {
            buffer_putc(out, *at);
        }
    }
}

struct brief brief_name(const char *name)
{
    struct buffer folded = {0};
    if (strlen(name) > LONGEST_KEPT_WHOLE) {
        fold(&folded, name);
        name = buffer_text(&folded);
    }
    struct brief brief;
    int length = (int)strnlen(name, sizeof brief.text - sizeof "…");
    snprintf(brief.text, sizeof brief.text, "%.*s%s", length, name, name[length] ? "…" : "");
    buffer_free(&folded);
    return brief;
}
