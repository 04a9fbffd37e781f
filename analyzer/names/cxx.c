/* C++ names, in the Itanium ABI's mangling. libiberty parses them; the short form is printed from its
 * tree, and spelled as bloaty spells it, because people's size configurations match on that. */
#include "analyzer/names/iberty.h"
#include "analyzer/names/languages.h"
#include "common/base/text.h"

/* libiberty's own limit refuses ordinary template code, at 1,024 bytes. This one still suits a stack. */
enum { SYMBOL_LIMIT_BYTES = 8192, OPTIONS = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT };

enum { STEP_LIMIT = 512 };

typedef struct demangle_component component;

/* What goes around a component's left child, and whether its right child follows. */
static const struct shape {
    const char *before, *after;
    bool with_right;
} shapes[] = {
    [DEMANGLE_COMPONENT_QUAL_NAME] = {"", "::", true},
    [DEMANGLE_COMPONENT_LOCAL_NAME] = {"", "::", true},
    [DEMANGLE_COMPONENT_TYPED_NAME] = {"", "()"},
    [DEMANGLE_COMPONENT_TEMPLATE] = {"", "<>"},
    [DEMANGLE_COMPONENT_CONVERSION] = {"operator ", ""},
    [DEMANGLE_COMPONENT_POINTER] = {"", "*"},
    [DEMANGLE_COMPONENT_REFERENCE] = {"", "&"},
    [DEMANGLE_COMPONENT_RVALUE_REFERENCE] = {"", "&&"},
    [DEMANGLE_COMPONENT_CONST] = {"", " const"},
    [DEMANGLE_COMPONENT_VOLATILE] = {"", " volatile"},
    [DEMANGLE_COMPONENT_TLS_INIT] = {"thread-local initialization routine for ", ""},
    [DEMANGLE_COMPONENT_TLS_WRAPPER] = {"thread-local wrapper routine for ", ""},
    [DEMANGLE_COMPONENT_REFTEMP] = {"reference temporary for ", ""},
    [DEMANGLE_COMPONENT_TRANSACTION_CLONE] = {"transaction clone for ", ""},
    /* These take the name of the function or class that they serve. */
    [DEMANGLE_COMPONENT_VTABLE] = {"", ""},
    [DEMANGLE_COMPONENT_VTT] = {"", ""},
    [DEMANGLE_COMPONENT_THUNK] = {"", ""},
    [DEMANGLE_COMPONENT_VIRTUAL_THUNK] = {"", ""},
    [DEMANGLE_COMPONENT_COVARIANT_THUNK] = {"", ""},
    [DEMANGLE_COMPONENT_GUARD] = {"", ""},
    [DEMANGLE_COMPONENT_HIDDEN_ALIAS] = {"", ""},
    [DEMANGLE_COMPONENT_CLONE] = {"", ""},
    [DEMANGLE_COMPONENT_RESTRICT_THIS] = {"", ""},
    [DEMANGLE_COMPONENT_VOLATILE_THIS] = {"", ""},
    [DEMANGLE_COMPONENT_CONST_THIS] = {"", ""},
    [DEMANGLE_COMPONENT_REFERENCE_THIS] = {"", ""},
    [DEMANGLE_COMPONENT_RVALUE_REFERENCE_THIS] = {"", ""},
};

struct printer {
    struct buffer *out;
    size_t start;        /* of the name, in `out` */
    unsigned steps_left; /* the tree shares its branches, so it may be far larger than the symbol */
};

static bool print(struct printer *p, component *c);

static void emit(const char *text, size_t size, void *out)
{
    buffer_append(out, text, size);
}

/* "std::basic_string<char, ...>", which stands for "Ss", is cut at its arguments. */
static bool print_abbreviation(struct printer *p, const component *c)
{
    static const char *const typedefs[] = {"string", "istream", "ostream", "iostream"};
    const char *text = c->u.s_string.string;
    size_t length = strcspn(text, "<");
    for (size_t i = 0; i < COUNT_OF(typedefs) && text[length]; i++) {
        if (text_starts_with(text + strlen("std::basic_"), typedefs[i])) {
            buffer_printf(p->out, "std::%s", typedefs[i]);
            return true;
        }
    }
    buffer_append(p->out, text, length);
    return true;
}

/* The constructor of what is shown as std::string is string(), not basic_string(). */
static bool print_own_class(struct printer *p, const char *prefix, component *name)
{
    bool is_typedef = name->type == DEMANGLE_COMPONENT_SUB_STD &&
                      text_starts_with(name->u.s_string.string, "basic_") &&
                      !text_ends_with(buffer_text(p->out) + p->start, "<>::");
    buffer_puts(p->out, prefix);
    if (is_typedef)
        buffer_puts(p->out, name->u.s_string.string + strlen("basic_"));
    return is_typedef || print(p, name);
}

static bool print_shape(struct printer *p, component *c)
{
    const struct shape *shape = c->type < COUNT_OF(shapes) ? &shapes[c->type] : NULL;
    if (!shape || !shape->before)
        return false;
    if (*shape->before)
        buffer_puts(p->out, shape->before);
    if (!print(p, c->u.s_binary.left))
        return false;
    if (c->type == DEMANGLE_COMPONENT_TEMPLATE && p->out->size && p->out->data[p->out->size - 1] == '<')
        buffer_putc(p->out, ' ');
    buffer_puts(p->out, shape->after);
    return !shape->with_right || print(p, c->u.s_binary.right);
}

static bool print(struct printer *p, component *c)
{
    if (!c || p->steps_left == 0)
        return false;
    p->steps_left--;
    switch (c->type) {
    case DEMANGLE_COMPONENT_NAME:
        buffer_append(p->out, c->u.s_name.s, (size_t)c->u.s_name.len);
        return true;
    case DEMANGLE_COMPONENT_SUB_STD:
        return print_abbreviation(p, c);
    case DEMANGLE_COMPONENT_CTOR:
        return print_own_class(p, "", c->u.s_ctor.name);
    case DEMANGLE_COMPONENT_DTOR:
        return print_own_class(p, "~", c->u.s_dtor.name);
    case DEMANGLE_COMPONENT_TYPEINFO:
    case DEMANGLE_COMPONENT_TYPEINFO_NAME:
        do
            c = c->u.s_binary.left;
        while (c && (c->type == DEMANGLE_COMPONENT_POINTER || c->type == DEMANGLE_COMPONENT_CONST));
        return print(p, c);
    case DEMANGLE_COMPONENT_CONSTRUCTION_VTABLE:
        return print(p, c->u.s_binary.right);
    case DEMANGLE_COMPONENT_TAGGED_NAME:
        if (!print(p, c->u.s_binary.left))
            return false;
        buffer_printf(p->out, "[abi:%.*s]", c->u.s_binary.right->u.s_name.len,
                      c->u.s_binary.right->u.s_name.s);
        return true;
    case DEMANGLE_COMPONENT_LAMBDA:
        buffer_printf(p->out, "{lambda()#%ld}", c->u.s_unary_num.num + 1L);
        return true;
    case DEMANGLE_COMPONENT_DEFAULT_ARG:
        buffer_printf(p->out, "{default arg#%ld}::", c->u.s_unary_num.num + 1L);
        return print(p, c->u.s_unary_num.sub);
    case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
        buffer_putc(p->out, '?');
        return true;
    case DEMANGLE_COMPONENT_OPERATOR:
    case DEMANGLE_COMPONENT_BUILTIN_TYPE:
    case DEMANGLE_COMPONENT_UNNAMED_TYPE:
        return cplus_demangle_print_callback(OPTIONS, c, emit, p->out);
    default:
        return print_shape(p, c);
    }
}

static bool print_short(struct buffer *out, const char *symbol, int options)
{
    void *memory = NULL;
    component *tree = cplus_demangle_v3_components(symbol, options, &memory);
    struct printer printer = {out, out->size, STEP_LIMIT};
    bool printed = print(&printer, tree);
    if (!printed)
        buffer_truncate(out, printer.start);
    if (tree)
        free(memory);
    return printed;
}

static bool demangle_short(struct buffer *out, const char *symbol)
{
    if (print_short(out, symbol, OPTIONS | DMGL_PARAMS))
        return true;
    /* Parameters in a mangling that libiberty does not know need not cost the name. */
    if (text_starts_with(symbol, "_ZT") || !print_short(out, symbol, OPTIONS))
        return demangle_bounded(out, cplus_demangle_v3_callback, symbol, OPTIONS);
    buffer_puts(out, "()");
    return true;
}

/* libiberty writes "> >", as C++ once had to. */
static bool demangle_full(struct buffer *out, const char *symbol, const char *clone, int clone_length)
{
    size_t kept = out->size;
    if (!demangle_bounded(out, cplus_demangle_v3_callback, symbol, OPTIONS | DMGL_PARAMS))
        return false;
    cxx_respell_expressions(out, kept, symbol, OPTIONS | DMGL_PARAMS);
    for (size_t at = kept, start = kept; at < out->size; at++)
        if (kept == start || out->data[kept - 1] != '>' || out->data[at] != ' ' || out->data[at + 1] != '>')
            out->data[kept++] = out->data[at];
    buffer_truncate(out, kept);
    if (clone_length)
        buffer_printf(out, " (%.*s)", clone_length, clone);
    return true;
}

bool cxx_demangle(struct buffer *out, const char *symbol, unsigned style)
{
    size_t length = text_starts_with(symbol, "_Z") ? strcspn(symbol, ".@") : 0;
    if (length == 0 || length > SYMBOL_LIMIT_BYTES)
        return false;
    char *copy = symbol[length] ? xmemdup(symbol, length) : NULL;
    const char *bare = copy ? copy : symbol;
    const char *clone = symbol + length;
    const char *version = strchrnul(clone, '@');
    bool known = style & NAME_SHORT  ? demangle_short(out, bare)
                 : style & NAME_BARE ? demangle_bounded(out, cplus_demangle_v3_callback, bare, OPTIONS)
                                     : demangle_full(out, bare, clone, (int)(version - clone));
    if (known)
        buffer_puts(out, version);
    free(copy);
    return known;
}
