/* The operators of a Swift symbol that make types and generic signatures. */
#include "analyzer/names/swift_stack.h"
#include "common/base/text.h"

enum { LETTERS = 26 };

static struct swift_node other_type(const char *text)
{
    return swift_leaf(SWIFT_OTHER_TYPE, text);
}

static struct swift_node loose_type(const char *text)
{
    struct swift_node type = other_type(text);
    type.needs_brackets = true;
    return type;
}

static struct swift_node with_suffix(struct swift_reader *r, struct swift_node type, const char *suffix)
{
    return other_type(swift_text(r, type.needs_brackets ? "(%s)%s" : "%s%s", type.text, suffix));
}

static struct swift_node pop_nominal(struct swift_reader *r, bool is_class)
{
    struct swift_node name = swift_need(r, SWIFT_ANY_NAME), context = swift_need_context(r);
    struct swift_node type = swift_leaf(SWIFT_NOMINAL, "");
    type.is_class = is_class;
    bool is_local = name.kind == SWIFT_LOCAL_NAME;
    const char *outer = is_local ? context.text : context.outer;
    type.prefix = swift_text(r, "%s%s%s", is_local ? "" : context.prefix,
                             !is_local && *context.prefix ? "." : "", name.text);
    type.text = swift_text(r, "%s%s%s", type.prefix, *outer ? " in " : "", outer);
    type.prefix = is_local ? "" : type.prefix;
    type.outer = is_local ? type.text : outer;
    return type;
}

struct swift_node swift_need_protocol(struct swift_reader *r)
{
    struct swift_node protocol = swift_pop(r, SWIFT_NOMINAL);
    return protocol.kind ? protocol : pop_nominal(r, false);
}

const char *swift_pop_types(struct swift_reader *r, const char *separator, size_t *count)
{
    const char *text = "";
    *count = 0;
    for (bool is_first = swift_pop(r, SWIFT_EMPTY_LIST).kind; !is_first && !r->failed; ++*count) {
        is_first = swift_pop(r, SWIFT_FIRST_ELEMENT).kind;
        struct swift_node type = *separator == ',' ? swift_need(r, SWIFT_ANY_TYPE) : swift_need_protocol(r);
        text = swift_text(r, "%s%s%s", type.text, *count ? separator : "", text);
    }
    return text;
}

/* Its elements are listed last first. */
static struct swift_node pop_tuple(struct swift_reader *r)
{
    struct swift_node tuple = swift_leaf(SWIFT_TUPLE, "");
    tuple.first_element = r->elements.count;
    tuple.is_tuple = true;
    for (bool is_first = swift_pop(r, SWIFT_EMPTY_LIST).kind; !is_first && !r->failed;
         tuple.element_count++) {
        is_first = swift_pop(r, SWIFT_FIRST_ELEMENT).kind;
        const char *dots = swift_pop(r, SWIFT_VARIADIC).text, *label = swift_pop(r, SWIFT_IDENTIFIER).text;
        const char *type = swift_need(r, SWIFT_ANY_TYPE).text;
        const char *element = swift_text(r, "%s%s%s%s", label, *label ? ": " : "", type, dots);
        VEC_PUSH(&r->elements, element);
        tuple.text = swift_text(r, "%s%s%s", element, tuple.element_count ? ", " : "", tuple.text);
    }
    tuple.text = swift_text(r, "(%s)", tuple.text);
    return tuple;
}

static struct swift_node pop_parameters(struct swift_reader *r)
{
    struct swift_node type = swift_pop(r, SWIFT_ANY_TYPE);
    if (type.kind)
        return type;
    swift_need(r, SWIFT_EMPTY_LIST);
    return swift_leaf(SWIFT_TUPLE, "()");
}

struct swift_node swift_pop_function_type(struct swift_reader *r)
{
    const char *effects = "";
    for (struct swift_node effect; (effect = swift_pop(r, SWIFT_EFFECT)).kind;)
        effects = swift_text(r, " %s%s", effect.text, effects);
    struct swift_node parameters = pop_parameters(r), result = pop_parameters(r);
    struct swift_node type = swift_leaf(SWIFT_FUNCTION_TYPE, "");
    type.is_tuple = parameters.kind == SWIFT_TUPLE;
    type.first_element = parameters.first_element;
    type.element_count = type.is_tuple ? parameters.element_count : 1;
    type.needs_brackets = true;
    type.result = r->is_short ? "" : swift_text(r, "%s -> %s", effects, result.text);
    for (size_t i = 0; r->is_short && i < type.element_count; i++)
        type.text = swift_text(r, "%s_:", type.text);
    type.text = swift_text(r, r->is_short || !type.is_tuple ? "(%s)%s" : "%s%s",
                           r->is_short ? type.text : parameters.text, type.result);
    return type;
}

/* Only the innermost type may have arguments. */
static struct swift_node pop_bound_generic(struct swift_reader *r)
{
    struct swift_node arguments[2] = {0};
    const char *text = "";
    size_t count = 0;
    for (struct swift_node type; (type = swift_pop(r, SWIFT_ANY_TYPE)).kind; count++) {
        arguments[count > 0] = type;
        text = swift_text(r, "%s%s%s", type.text, count ? ", " : "", text);
    }
    while (swift_pop(r, SWIFT_FIRST_ELEMENT).kind)
        continue;
    swift_need(r, SWIFT_EMPTY_LIST);
    const char *base = swift_need(r, SWIFT_NOMINAL).text;
    const char *standard = r->is_short                        ? base
                           : text_starts_with(base, "Swift.") ? base + strlen("Swift.")
                                                              : "";
    if (count == 1 && text_equal(standard, "Optional"))
        return with_suffix(r, arguments[0], "?");
    return other_type(count == 0                                    ? swift_refuse(r).text
                      : count == 1 && text_equal(standard, "Array") ? swift_text(r, "[%s]", text)
                      : count == 2 && text_equal(standard, "Dictionary")
                          ? swift_text(r, "[%s : %s]", arguments[1].text, arguments[0].text)
                          : swift_text(r, "%s<%s>", base, text));
}

static const char *parameter_name(struct swift_reader *r, unsigned depth, unsigned index)
{
    return index >= LETTERS ? swift_refuse(r).text : swift_text(r, "%c%.0u", 'A' + index, depth);
}

static const char *read_parameter(struct swift_reader *r)
{
    if (!swift_accept(r, "d"))
        return parameter_name(r, 0, swift_accept(r, "z") ? 0 : swift_index(r) + 1);
    unsigned depth = swift_index(r) + 1;
    return parameter_name(r, depth, swift_index(r));
}

static struct swift_node pop_associated(struct swift_reader *r, const char *parameter)
{
    const char *protocol = swift_pop(r, SWIFT_NOMINAL).text, *name = swift_need(r, SWIFT_IDENTIFIER).text;
    return swift_remember(
        r, other_type(swift_text(r, "%s.%s%s%s", parameter, protocol, *protocol ? "." : "", name)));
}

static struct swift_node read_requirement(struct swift_reader *r)
{
    bool is_same = *r->at == 's' || *r->at == 't', is_class = *r->at == 'b' || *r->at == 'c';
    bool is_associated = swift_accept(r, "p") || swift_accept(r, "t") || swift_accept(r, "c");
    r->at += !is_associated && (is_same || is_class);
    const char *subject = read_parameter(r);
    subject = is_associated ? pop_associated(r, subject).text : subject;
    struct swift_node other = is_same || is_class ? swift_need(r, SWIFT_ANY_TYPE) : swift_need_protocol(r);
    return swift_leaf(SWIFT_REQUIREMENT,
                      swift_text(r, "%s%s%s", subject, is_same ? " == " : ": ", other.text));
}

static struct swift_node read_signature(struct swift_reader *r, bool has_counts)
{
    const char *parameters = has_counts ? "" : "A", *requirements = "";
    for (unsigned depth = 0; has_counts && !r->failed && !swift_accept(r, "l"); depth++) {
        unsigned count = swift_accept(r, "z") ? 0 : swift_index(r) + 1;
        parameters = swift_text(r, "%s%s", parameters, depth ? "><" : "");
        for (unsigned i = 0; i < count && !r->failed; i++)
            parameters = swift_text(r, "%s%s%s", parameters, i ? ", " : "", parameter_name(r, depth, i));
    }
    for (struct swift_node next; (next = swift_pop(r, SWIFT_REQUIREMENT)).kind;)
        if (!r->is_short)
            requirements = swift_text(r, "%s%s%s", next.text, *requirements ? ", " : "", requirements);
    return swift_leaf(SWIFT_SIGNATURE,
                      swift_text(r, "<%s%s%s>", parameters, *requirements ? " where " : "", requirements));
}

static struct swift_node pop_protocols(struct swift_reader *r)
{
    size_t count;
    const char *text = swift_pop_types(r, " & ", &count);
    return count > 1 ? loose_type(text) : other_type(count ? text : "Any");
}

static struct swift_node pop_generic_function_type(struct swift_reader *r)
{
    const char *signature = swift_need(r, SWIFT_SIGNATURE).text;
    struct swift_node type = swift_need(r, SWIFT_FUNCTION_TYPE);
    type.signature = signature;
    return type;
}

struct swift_node swift_read_type(struct swift_reader *r, char code)
{
    switch (code) {
    case 'C':
    case 'O':
    case 'P':
    case 'V':
    case 'a':
        return swift_remember(r, pop_nominal(r, code == 'C'));
    case 'G':
        return swift_remember(r, pop_bound_generic(r));
    case 'S':
        return swift_accept(r, "g") ? swift_remember(r, with_suffix(r, swift_need(r, SWIFT_ANY_TYPE), "?"))
                                    : swift_read_standard(r);
    case 'X':
        return swift_accept(r, "E") ? swift_pop_function_type(r) : swift_refuse(r);
    case 'c':
        return swift_pop_function_type(r);
    case 't':
        return pop_tuple(r);
    case 'p':
        return pop_protocols(r);
    case 'h':
    case 'n':
    case 'z':
        return loose_type(swift_text(r, "%s %s",
                                     code == 'z'   ? "inout"
                                     : code == 'n' ? "__owned"
                                                   : "__shared",
                                     swift_need(r, SWIFT_ANY_TYPE).text));
    case 'x':
    case 'q':
        return other_type(code == 'x' ? "A" : read_parameter(r));
    case 'Q':
        return swift_accept(r, "z")   ? pop_associated(r, "A")
               : swift_accept(r, "y") ? pop_associated(r, read_parameter(r))
                                      : swift_refuse(r);
    case 'R':
        return read_requirement(r);
    case 'l':
    case 'r':
        return read_signature(r, code == 'r');
    case 'u':
        return pop_generic_function_type(r);
    default:
        return swift_refuse(r);
    }
}
