/* Swift names, from version 4.2 on, spelled as `swift demangle` does, with --simplified for the short form.
 * It reads functions, accessors, closures, generic specializations and the common kinds of metadata. Any
 * other symbol is left as it is. */
#include "analyzer/names/languages.h"
#include "analyzer/names/swift_stack.h"
#include "common/base/text.h"

#include <ctype.h>

enum { SYMBOL_LIMIT_BYTES = 4096 };

/* Pops the labels of a function's parameters, and returns its type with them. */
static const char *pop_labels(struct swift_reader *r, const struct swift_node *type)
{
    const char *text = "";
    bool has_labels = false, is_listed = !swift_pop(r, SWIFT_EMPTY_LIST).kind;
    for (size_t i = 0; is_listed && i < type->element_count && !r->failed; i++) {
        struct swift_node label = swift_need(r, SWIFT_IDENTIFIER | SWIFT_FIRST_ELEMENT);
        has_labels |= type->is_tuple && label.kind == SWIFT_IDENTIFIER;
        text = r->is_short || !type->is_tuple
                   ? swift_text(r, "%s:%s", label.text, text)
                   : swift_text(r, "%s: %s%s%s", label.text, r->elements.items[type->first_element + i],
                                i ? ", " : "", text);
    }
    return has_labels ? swift_text(r, "%s(%s)%s", type->signature, text, type->result)
                      : swift_text(r, "%s%s", type->signature, type->text);
}

/* Pops the context. A name of several words is followed by all of it, and any other is qualified. */
static struct swift_node entity(struct swift_reader *r, const char *name, bool is_phrase, const char *type)
{
    struct swift_node context = swift_need_context(r), node = swift_leaf(SWIFT_ENTITY, "");
    const char *prefix = is_phrase ? "" : context.prefix, *outer = is_phrase ? context.text : context.outer;
    node.outer = node.text =
        swift_text(r, "%s%s%s%s%s%s%s", prefix, *prefix ? "." : "", name,
                   is_phrase && *type && *type != ' ' ? " " : "", type, *outer ? " in " : "", outer);
    return node;
}

static struct swift_node pop_function(struct swift_reader *r)
{
    const char *signature = swift_pop(r, SWIFT_SIGNATURE).text;
    struct swift_node type = swift_pop_function_type(r);
    type.signature = signature;
    const char *labelled = pop_labels(r, &type);
    struct swift_node name = swift_need(r, SWIFT_ANY_NAME);
    return entity(r, name.text, name.kind == SWIFT_LOCAL_NAME, labelled);
}

/* NULL unless one of the codes comes next. Each row is a code and its text. */
static const char *const *accept_row(struct swift_reader *r, const char *const (*rows)[2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (swift_accept(r, rows[i][0]))
            return rows[i];
    return NULL;
}

static struct swift_node read_storage(struct swift_reader *r, bool is_subscript)
{
    static const char *const accessors[][2] = {{"p", ""},
                                               {"g", ".getter"},
                                               {"s", ".setter"},
                                               {"M", ".modify"},
                                               {"r", ".read"},
                                               {"w", ".willset"},
                                               {"W", ".didset"},
                                               {"au", ".unsafeMutableAddressor"},
                                               {"lu", ".unsafeAddressor"}};
    const char *const *accessor = accept_row(r, accessors, COUNT_OF(accessors));
    struct swift_node type = swift_need(r, is_subscript ? SWIFT_FUNCTION_TYPE : SWIFT_ANY_TYPE);
    const char *text = type.kind == SWIFT_FUNCTION_TYPE ? pop_labels(r, &type) : type.text;
    const char *name = is_subscript ? "subscript" : swift_need(r, SWIFT_IDENTIFIER | SWIFT_NAME).text;
    if (!accessor)
        return swift_refuse(r);
    return entity(r, swift_text(r, "%s%s", name, accessor[1]), false,
                  is_subscript && !*accessor[1] ? text
                  : r->is_short                 ? ""
                                                : swift_text(r, " : %s", text));
}

static struct swift_node derived(struct swift_reader *r, const char *phrase, const char *subject)
{
    return swift_leaf(SWIFT_DERIVED, swift_text(r, "%s%s", phrase, subject));
}

/* After "f": what has no name of its own. Only a class's initializer allocates. */
static struct swift_node read_nameless(struct swift_reader *r)
{
    char code = *r->at;
    r->at += code != '\0';
    if (code == 'U' || code == 'u') {
        const char *name = swift_text(r, "%sclosure #%u", code == 'u' ? "implicit " : "", swift_index(r) + 1);
        struct swift_node type = swift_need(r, SWIFT_FUNCTION_TYPE);
        return entity(r, name, true, r->is_short ? "" : swift_text(r, "%s%s", type.signature, type.text));
    }
    if (code == 'A' || code == 'i') {
        const char *phrase = code == 'i' ? "variable initialization expression of "
                                         : swift_text(r, "default argument %u of ", swift_index(r));
        struct swift_node node = derived(r, phrase, swift_need(r, SWIFT_ENTITY).text);
        node.kind = SWIFT_ENTITY;
        node.outer = node.text;
        return node;
    }
    bool is_initializer = code == 'C' || code == 'c';
    struct swift_node type = is_initializer ? swift_need(r, SWIFT_FUNCTION_TYPE) : swift_leaf(0, "");
    const char *text = is_initializer ? pop_labels(r, &type) : "";
    bool of_class = r->stack.count && r->stack.items[r->stack.count - 1].is_class;
    const char *name = is_initializer ? (code == 'C' && of_class ? "__allocating_init" : "init")
                       : code == 'D'  ? (of_class ? "__deallocating_deinit" : "deinit")
                       : code == 'd'  ? "deinit"
                       : code == 'E'  ? "__ivar_destroyer"
                                      : swift_refuse(r).text;
    return entity(r, name, false, text);
}

static struct swift_node pop_extension(struct swift_reader *r)
{
    const char *signature = swift_pop(r, SWIFT_SIGNATURE).text, *module = swift_need_module(r).text;
    const char *type = swift_need(r, SWIFT_NOMINAL).text;
    struct swift_node extension = swift_leaf(SWIFT_EXTENSION, "");
    extension.prefix = extension.text =
        r->is_short ? swift_text(r, "%s%s", type, signature)
                    : swift_text(r, "(extension in %s):%s%s", module, type, signature);
    return extension;
}

/* After "L". */
static struct swift_node read_hidden_name(struct swift_reader *r)
{
    if (!swift_accept(r, "L")) {
        unsigned index = swift_index(r);
        return swift_leaf(SWIFT_LOCAL_NAME,
                          swift_text(r, "%s #%u", swift_need(r, SWIFT_ANY_NAME).text, index + 1));
    }
    const char *file = swift_need(r, SWIFT_IDENTIFIER).text, *name = swift_need(r, SWIFT_ANY_NAME).text;
    return swift_leaf(SWIFT_NAME, r->is_short ? name : swift_text(r, "(%s in %s)", name, file));
}

static struct swift_node read_operator_name(struct swift_reader *r)
{
    static const char letters[] = "acdeglmnopqrstxz", signs[] = "&@/=><*!|+?%-~^.";
    static const char *const places[][2] = {{"i", "infix"}, {"p", "prefix"}, {"P", "postfix"}};
    const char *text = "";
    for (const char *at = swift_need(r, SWIFT_IDENTIFIER).text; *at; at++) {
        const char *letter = strchr(letters, *at);
        text = letter ? swift_text(r, "%s%c", text, signs[letter - letters]) : swift_refuse(r).text;
    }
    const char *const *place = accept_row(r, places, COUNT_OF(places));
    return place ? swift_leaf(SWIFT_NAME, swift_text(r, "%s %s", text, place[1])) : swift_refuse(r);
}

static const char *pop_conformance(struct swift_reader *r)
{
    const char *signature = swift_pop(r, SWIFT_SIGNATURE).text, *module = swift_need_module(r).text;
    const char *protocol = swift_need_protocol(r).text, *type = swift_need(r, SWIFT_ANY_TYPE).text;
    type = swift_text(r, "%s%s%s", signature, *signature ? " " : "", type);
    return r->is_short ? type : swift_text(r, "%s : %s in %s", type, protocol, module);
}

/* What the compiler makes for a type, a conformance or another symbol. The node is empty if none comes next.
 */
static struct swift_node read_derived(struct swift_reader *r)
{
    static const char *const of_types[][2] = {{"N", "type metadata for "},
                                              {"Ma", "type metadata accessor for "},
                                              {"Mn", "nominal type descriptor for "},
                                              {"Mf", "full type metadata for "},
                                              {"Mm", "metaclass for "},
                                              {"MF", "reflection metadata field descriptor "},
                                              {"ML", "lazy cache variable for type metadata for "},
                                              {"MD", "demangling cache variable for type metadata for "},
                                              {"Mr", "type metadata completion function for "},
                                              {"WV", "value witness table for "}};
    static const char *const of_conformances[][2] = {{"Mc", "protocol conformance descriptor for "},
                                                     {"WP", "protocol witness table for "}};
    static const char *const of_symbols[][2] = {{"Tq", "method descriptor for "},
                                                {"Tj", "dispatch thunk of "},
                                                {"MV", "property descriptor for "},
                                                {"Wvd", "direct field offset for "},
                                                {"To", "@objc "},
                                                {"Tu", "async function pointer to "}};
    const char *const *row;
    size_t count;
    if ((row = accept_row(r, of_types, COUNT_OF(of_types))))
        return derived(r, row[1], swift_need(r, SWIFT_ANY_TYPE).text);
    if ((row = accept_row(r, of_conformances, COUNT_OF(of_conformances))))
        return derived(r, row[1], pop_conformance(r));
    if ((row = accept_row(r, of_symbols, COUNT_OF(of_symbols))))
        return derived(r, row[1], swift_need(r, SWIFT_ANY_SYMBOL).text);
    if (swift_accept(r, "Mp"))
        return derived(r, "protocol descriptor for ", swift_need_protocol(r).text);
    if (swift_accept(r, "Tm"))
        return derived(r, r->is_short ? "" : "merged ", swift_need(r, SWIFT_ANY_SYMBOL).text);
    if (swift_accept(r, "TA"))
        return derived(r, r->is_short ? "partial apply for " : "partial apply forwarder for ",
                       swift_need(r, SWIFT_ANY_SYMBOL).text);
    if (swift_accept(r, "TW")) {
        const char *witnessed = swift_need(r, SWIFT_ENTITY).text;
        return derived(r, swift_text(r, "protocol witness for %s in conformance ", witnessed),
                       pop_conformance(r));
    }
    if (!swift_accept(r, "Tg5"))
        return swift_leaf(0, "");
    const char *types = swift_pop_types(r, ", ", &count), *generic = swift_need(r, SWIFT_ANY_SYMBOL).text;
    return derived(r,
                   !r->is_short ? swift_text(r, "generic specialization <%s> of ", types)
                   : text_starts_with(generic, "specialized ") ? ""
                                                               : "specialized ",
                   generic);
}

static struct swift_node read_operator(struct swift_reader *r)
{
    static const struct {
        const char *code, *text;
        enum swift_kind kind;
    } leaves[] = {{"y", "", SWIFT_EMPTY_LIST},   {"_", "_", SWIFT_FIRST_ELEMENT},
                  {"d", "...", SWIFT_VARIADIC},  {"K", "throws", SWIFT_EFFECT},
                  {"Ya", "async", SWIFT_EFFECT}, {"s", "Swift", SWIFT_MODULE}};
    if (isdigit((unsigned char)*r->at))
        return swift_read_identifier(r);
    for (size_t i = 0; i < COUNT_OF(leaves); i++)
        if (swift_accept(r, leaves[i].code))
            return swift_leaf(leaves[i].kind, leaves[i].text);
    struct swift_node node = read_derived(r);
    if (node.kind)
        return node;
    char code = *r->at++;
    switch (code) {
    case 'A':
        return swift_read_substitutions(r);
    case 'E':
        return pop_extension(r);
    case 'F':
        return pop_function(r);
    case 'L':
        return read_hidden_name(r);
    case 'Z':
        node = swift_need(r, SWIFT_ENTITY);
        node.outer = node.text = swift_text(r, "static %s", node.text);
        return node;
    case 'f':
        return read_nameless(r);
    case 'i':
    case 'v':
        return read_storage(r, code == 'i');
    case 'o':
        return read_operator_name(r);
    default:
        return swift_read_type(r, code);
    }
}

bool swift_demangle(struct buffer *out, const char *symbol, unsigned style)
{
    symbol += *symbol == '_';
    if (symbol[0] != '$' || (symbol[1] != 's' && symbol[1] != 'S') || strlen(symbol) > SYMBOL_LIMIT_BYTES)
        return false;
    struct swift_reader r = {symbol + strlen("$s"), .is_short = style & NAME_SHORT};
    while (*r.at) {
        struct swift_node node = read_operator(&r);
        VEC_PUSH(&r.stack, node);
    }
    struct swift_node whole = swift_need(&r, SWIFT_ANY_SYMBOL);
    bool known = !r.failed && !r.stack.count;
    if (known)
        buffer_puts(out, whole.text);
    VEC_FREE(&r.stack);
    VEC_FREE(&r.substitutions);
    VEC_FREE(&r.elements);
    string_pool_free(&r.texts);
    return known;
}
