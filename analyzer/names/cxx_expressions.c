/* libiberty puts every operand in brackets: "(a)&&(b<(2))". This respells the expressions of template
 * arguments as "a && b < 2", where precedence makes that the same.
 *
 * Only libiberty can print an operand, since that takes the template arguments in scope. So an operation is
 * turned into the qualified name LEFT::OPERATOR::RIGHT, and the colons are taken out of the result. */
#include "analyzer/names/iberty.h"
#include "analyzer/names/languages.h"
#include "common/base/text.h"

#define MARK "\1"
#define INFIX(text, precedence)                                                                              \
    {                                                                                                        \
        "operator" text, MARK " " text " " MARK, precedence                                                  \
    }

enum { STEP_LIMIT = 4096, DEPTH_LIMIT = 128 };

typedef struct demangle_component component;

/* Those that start with ">" keep their brackets, which a template argument needs. */
static const struct infix {
    const char *name, *marked;
    int precedence;
} infixes[] = {
    INFIX("||", 1), INFIX("&&", 2), INFIX("|", 3), INFIX("^", 4),  INFIX("&", 5),
    INFIX("==", 6), INFIX("!=", 6), INFIX("<", 7), INFIX("<=", 7), INFIX("+", 8),
    INFIX("-", 8),  INFIX("*", 9),  INFIX("/", 9), INFIX("%", 9),
};

static void emit(const char *text, size_t size, void *out)
{
    buffer_append(out, text, size);
}

static const struct infix *infix_of(const component *c)
{
    if (c->type != DEMANGLE_COMPONENT_BINARY || c->u.s_binary.left->type != DEMANGLE_COMPONENT_OPERATOR ||
        c->u.s_binary.right->type != DEMANGLE_COMPONENT_BINARY_ARGS)
        return NULL;
    struct buffer name = {0};
    cplus_demangle_print_callback(0, c->u.s_binary.left, emit, &name);
    const struct infix *found = NULL;
    for (size_t i = 0; i < COUNT_OF(infixes); i++)
        found = text_equal(buffer_text(&name), infixes[i].name) ? &infixes[i] : found;
    buffer_free(&name);
    return found;
}

static bool needs_no_brackets(const component *c, int least_precedence, unsigned depth)
{
    const struct infix *infix = infix_of(c);
    if (!infix)
        return c->type == DEMANGLE_COMPONENT_NAME || c->type == DEMANGLE_COMPONENT_QUAL_NAME ||
               c->type == DEMANGLE_COMPONENT_TEMPLATE || c->type == DEMANGLE_COMPONENT_TEMPLATE_PARAM ||
               c->type == DEMANGLE_COMPONENT_LITERAL;
    const component *operands = c->u.s_binary.right;
    return depth < DEPTH_LIMIT && infix->precedence >= least_precedence &&
           needs_no_brackets(operands->u.s_binary.left, infix->precedence, depth + 1) &&
           needs_no_brackets(operands->u.s_binary.right, infix->precedence + 1, depth + 1);
}

static void turn_into_name(component *c)
{
    const struct infix *infix = infix_of(c);
    if (!infix)
        return;
    component *sign = c->u.s_binary.left, *operands = c->u.s_binary.right, *left = operands->u.s_binary.left;
    turn_into_name(left);
    turn_into_name(operands->u.s_binary.right);
    cplus_demangle_fill_name(sign, infix->marked, (int)strlen(infix->marked));
    c->type = operands->type = DEMANGLE_COMPONENT_QUAL_NAME;
    c->u.s_binary.left = left;
    operands->u.s_binary.left = sign;
}

static void visit(component *c, unsigned depth, unsigned *steps_left)
{
    if (!c || depth == DEPTH_LIMIT || !*steps_left)
        return;
    --*steps_left;
    switch (c->type) {
    case DEMANGLE_COMPONENT_TEMPLATE_ARGLIST:
        if (c->u.s_binary.left && needs_no_brackets(c->u.s_binary.left, 0, 0))
            turn_into_name(c->u.s_binary.left);
        __attribute__((fallthrough));
    case DEMANGLE_COMPONENT_QUAL_NAME:
    case DEMANGLE_COMPONENT_LOCAL_NAME:
    case DEMANGLE_COMPONENT_TYPED_NAME:
    case DEMANGLE_COMPONENT_TEMPLATE:
    case DEMANGLE_COMPONENT_ARGLIST:
    case DEMANGLE_COMPONENT_FUNCTION_TYPE:
    case DEMANGLE_COMPONENT_POINTER:
    case DEMANGLE_COMPONENT_REFERENCE:
    case DEMANGLE_COMPONENT_RVALUE_REFERENCE:
    case DEMANGLE_COMPONENT_CONST:
    case DEMANGLE_COMPONENT_CONST_THIS:
        visit(c->u.s_binary.left, depth + 1, steps_left);
        visit(c->u.s_binary.right, depth + 1, steps_left);
        break;
    default:
        break;
    }
}

static void remove_marks(struct buffer *out, size_t start)
{
    size_t kept = start;
    for (const char *at = out->data + start; *at;) {
        if (text_starts_with(at, "::" MARK) || text_starts_with(at, MARK "::"))
            at += strlen("::" MARK);
        else
            out->data[kept++] = *at++;
    }
    buffer_truncate(out, kept);
}

void cxx_respell_expressions(struct buffer *out, size_t start, const char *symbol, int options)
{
    /* "X" opens an expression, and the text in hand shows whether any has brackets. */
    if (!strchr(symbol, 'X') || strchr(symbol, *MARK) ||
        !(strstr(out->data + start, "<(") || strstr(out->data + start, ", (") ||
          strstr(out->data + start, ")>") || strstr(out->data + start, "), ")))
        return;
    void *memory = NULL;
    component *tree = cplus_demangle_v3_components(symbol, options, &memory);
    if (!tree)
        return;
    visit(tree, 0, &(unsigned){STEP_LIMIT});
    struct buffer text = {0};
    if (cplus_demangle_print_callback(options, tree, emit, &text) && text.size) {
        buffer_truncate(out, start);
        buffer_puts(out, text.data);
        remove_marks(out, start);
    }
    buffer_free(&text);
    free(memory);
}
