/* Short names for Rust's v0 mangling (RFC 2603): "<alloc::vec::Vec::<> as core::ops::Drop>::drop".
 * libiberty can only print every generic argument, which is slow and can run to megabytes. Here,
 * what is left out is parsed in silence, and a back reference in it is never followed. */
#include "analyzer/names/languages.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { DEPTH_LIMIT = 200, STEP_LIMIT = 1 << 16, TUPLE_ITEMS_SHOWN = 3 };

struct parser {
    const char *start, *at, *end;
    struct buffer *out;
    size_t out_limit;
    unsigned silence, depth, steps;
    bool failed;
};

typedef void production(struct parser *p);
static production path, type, constant;

static const char *const basic_types[26] = {
    "i8",   "bool", "char", "f64", "str", "f32", NULL,  "u8", "isize", "usize", NULL,  "i32", "u32",
    "i128", "u128", "_",    NULL,  NULL,  "i16", "u16", "()", "...",   NULL,    "i64", "u64", "!",
};

static char take(struct parser *p)
{
    p->failed |= p->at == p->end;
    return p->failed ? '\0' : *p->at++;
}

static bool eat(struct parser *p, char c)
{
    bool found = !p->failed && *p->at == c;
    p->at += found;
    return found;
}

/* Whether a list that ends with "E" has another item. */
static bool more(struct parser *p)
{
    return !p->failed && !eat(p, 'E');
}

static void emit_bytes(struct parser *p, const char *text, size_t size)
{
    p->failed |= p->out->size > p->out_limit;
    if (!p->silence && !p->failed)
        buffer_append(p->out, text, size);
}

static void emit(struct parser *p, const char *text)
{
    if (!p->silence)
        emit_bytes(p, text, strlen(text));
}

static void descend(struct parser *p, production *parse)
{
    p->failed |= ++p->depth > DEPTH_LIMIT || ++p->steps > STEP_LIMIT;
    if (!p->failed)
        parse(p);
    p->depth--;
}

static void skip(struct parser *p, production *parse)
{
    p->silence++;
    descend(p, parse);
    p->silence--;
}

static uint64_t base_62(struct parser *p)
{
    if (eat(p, '_'))
        return 0;
    uint64_t value = 0;
    for (char c; (c = take(p)) && c != '_';)
        value = value * 62 + (uint64_t)(c <= '9' ? c - '0' : c >= 'a' ? c - 'a' + 10 : c - 'A' + 36);
    return value + 1;
}

/* A disambiguator, a lifetime or a binder: 0 if it is absent. */
static uint64_t tagged_number(struct parser *p, char tag)
{
    return eat(p, tag) ? base_62(p) + 1 : 0;
}

static void identifier(struct parser *p)
{
    bool punycode = eat(p, 'u');
    p->failed |= (punycode && !p->silence) || !isdigit((unsigned char)*p->at);
    size_t length = 0;
    if (!eat(p, '0'))
        while (isdigit((unsigned char)*p->at) && length < NAME_LIMIT_BYTES)
            length = length * 10 + (size_t)(*p->at++ - '0');
    eat(p, '_');
    p->failed |= length > (size_t)(p->end - p->at);
    emit_bytes(p, p->at, length);
    p->at += p->failed ? 0 : length;
}

static void back_reference(struct parser *p, production *parse)
{
    size_t here = (size_t)(p->at - 1 - p->start);
    uint64_t there = base_62(p);
    p->failed |= there >= here;
    if (p->failed || p->silence)
        return;
    const char *resume = p->at;
    p->at = p->start + there;
    descend(p, parse);
    p->at = resume;
}

static void nested_name(struct parser *p)
{
    char space = take(p);
    descend(p, path);
    uint64_t number = tagged_number(p, 's');
    emit(p, "::");
    if (space >= 'a') {
        identifier(p);
        return;
    }
    emit(p, space == 'C' ? "{closure" : space == 'S' ? "{shim" : (char[]){'{', space, '\0'});
    emit(p, *p->at == '0' ? "" : ":");
    identifier(p);
    if (!p->silence)
        buffer_printf(p->out, "#%" PRIu64 "}", number);
}

static void implementation(struct parser *p, char tag)
{
    if (tag != 'Y') {
        tagged_number(p, 's');
        skip(p, path);
    }
    emit(p, "<");
    descend(p, type);
    if (tag != 'M') {
        emit(p, " as ");
        descend(p, path);
    }
    emit(p, ">");
}

static void generic_arguments(struct parser *p)
{
    while (more(p))
        if (!tagged_number(p, 'L'))
            descend(p, eat(p, 'K') ? constant : type);
}

static void path(struct parser *p)
{
    char tag = take(p);
    if (tag == 'N') {
        nested_name(p);
    } else if (tag == 'B') {
        back_reference(p, path);
    } else if (tag == 'C') {
        tagged_number(p, 's');
        identifier(p);
    } else if (tag == 'I') {
        descend(p, path);
        emit(p, "::<>");
        skip(p, generic_arguments);
    } else if (tag == 'M' || tag == 'X' || tag == 'Y') {
        implementation(p, tag);
    } else {
        p->failed = true;
    }
}

static void constant(struct parser *p)
{
    if (eat(p, 'B')) {
        back_reference(p, constant);
    } else if (eat(p, 'p')) {
        emit(p, "_");
    } else {
        skip(p, type);
        emit(p, eat(p, 'n') ? "-0x" : "0x");
        size_t digits = strspn(p->at, "0123456789abcdef");
        emit_bytes(p, p->at, digits);
        p->at += digits;
        p->failed |= !eat(p, '_');
    }
}

static void tuple(struct parser *p)
{
    unsigned count = 0;
    for (; count < TUPLE_ITEMS_SHOWN && more(p); count++) {
        emit(p, count ? ", " : "");
        descend(p, type);
    }
    if (count == TUPLE_ITEMS_SHOWN && *p->at != 'E')
        emit(p, ", ...");
    while (count == TUPLE_ITEMS_SHOWN && more(p))
        skip(p, type);
    emit(p, count == 1 ? "," : "");
}

static void signature(struct parser *p)
{
    tagged_number(p, 'G');
    eat(p, 'U');
    if (eat(p, 'K') && !eat(p, 'C'))
        skip(p, identifier);
    while (more(p))
        skip(p, type);
    skip(p, type);
}

static void trait_bounds(struct parser *p)
{
    tagged_number(p, 'G');
    for (const char *separator = ""; more(p); separator = " + ") {
        emit(p, separator);
        descend(p, path);
        emit(p, *p->at == 'p' ? "<>" : "");
        while (eat(p, 'p')) {
            skip(p, identifier);
            skip(p, type);
        }
    }
    tagged_number(p, 'L');
}

static void array(struct parser *p)
{
    descend(p, type);
    emit(p, "; ");
    descend(p, constant);
}

static void referent(struct parser *p)
{
    tagged_number(p, 'L');
    descend(p, type);
}

static const struct compound {
    const char *before;
    production *inside;
    const char *after;
} compound_types['Z' + 1] = {
    ['A'] = {"[", array, "]"},   ['S'] = {"[", type, "]"},         ['T'] = {"(", tuple, ")"},
    ['R'] = {"&", referent, ""}, ['Q'] = {"&mut ", referent, ""},  ['P'] = {"*const ", type, ""},
    ['O'] = {"*mut ", type, ""}, ['F'] = {"fn...", signature, ""}, ['D'] = {"dyn ", trait_bounds, ""},
};

static void type(struct parser *p)
{
    char tag = *p->at;
    const struct compound *compound = tag >= 'A' && tag <= 'Z' ? &compound_types[(int)tag] : NULL;
    if (tag >= 'a' && tag <= 'z' && basic_types[tag - 'a']) {
        p->at++;
        emit(p, basic_types[tag - 'a']);
    } else if (compound && compound->inside) {
        p->at++;
        emit(p, compound->before);
        descend(p, compound->inside);
        emit(p, compound->after);
    } else if (eat(p, 'B')) {
        back_reference(p, type);
    } else {
        path(p);
    }
}

bool rust_shorten(struct buffer *out, const char *symbol)
{
    const char *start = symbol + strlen("_R");
    size_t kept = out->size;
    struct parser p = {start, start, start + strlen(start), out, kept + NAME_LIMIT_BYTES};
    path(&p);
    if (isupper((unsigned char)*p.at))
        skip(&p, path); /* the crate that instantiated it */
    p.failed |= *p.at && *p.at != '.' && *p.at != '$';
    if (p.failed)
        buffer_truncate(out, kept);
    return !p.failed;
}
