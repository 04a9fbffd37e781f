/* Reads class files, as chapter 4 of the JVM specification describes them. An edit renumbers the constant
 * pool and moves every jump, so a digest takes what an operand refers to, and no offsets. */
#include "analyzer/outline/class_file.h"

#include "common/base/cursor.h"
#include "common/base/text.h"

#include <sys/param.h>

enum tag {
    TAG_TEXT = 1,
    TAG_LONG = 5,
    TAG_DOUBLE = 6,
    TAG_CLASS = 7,
    TAG_STRING = 8,
    TAG_FIELD = 9,
    TAG_INTERFACE_METHOD = 11,
    TAG_NAME_AND_TYPE = 12,
    TAGS = 21
};

enum opcode { LDC = 18, LDC_W = 19, IINC = 132, TABLESWITCH = 170, LOOKUPSWITCH = 171, WIDE = 196 };

struct constant {
    enum tag tag;
    struct cursor body;
};

struct class_reader {
    VEC(struct constant) pool;
    struct method_set methods;
    struct buffer text;
};

static uint32_t next_u16(struct cursor *c)
{
    return (uint32_t)cursor_number(c, 2);
}

static struct constant constant_at(const struct class_reader *r, uint32_t index)
{
    return index < r->pool.count ? r->pool.items[index] : (struct constant){0};
}

/* Valid until the next call. Slashes become dots, and what would break an outline's line becomes '?'. */
static const char *text_at(struct class_reader *r, uint32_t index)
{
    enum { LONGEST = 300 };
    struct constant constant = constant_at(r, index);
    buffer_truncate(&r->text, 0);
    for (const uint8_t *at = constant.body.at;
         constant.tag == TAG_TEXT && at < constant.body.end && r->text.size < LONGEST; at++)
        buffer_putc(&r->text, (char)(*at == '/' ? '.' : *at <= ' ' ? '?' : *at));
    return buffer_text(&r->text);
}

/* The text that the first member of a constant refers to. */
static const char *name_at(struct class_reader *r, uint32_t index)
{
    struct constant constant = constant_at(r, index);
    return text_at(r, next_u16(&constant.body));
}

static void read_pool(struct class_reader *r, struct cursor *c)
{
    static const uint8_t sizes[TAGS] = {0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};
    uint32_t count = next_u16(c);
    VEC_PUSH(&r->pool, {0});
    while (r->pool.count < count && !c->failed) {
        enum tag tag = (enum tag)cursor_number(c, 1);
        if (tag >= TAGS || (tag != TAG_TEXT && !sizes[tag])) {
            cursor_fail(c);
            return;
        }
        uint32_t size = tag == TAG_TEXT ? next_u16(c) : sizes[tag];
        VEC_PUSH(&r->pool, {tag, cursor_take(c, size)});
        if (tag == TAG_LONG || tag == TAG_DOUBLE)
            VEC_PUSH(&r->pool, {0});
    }
}

static void digest_name(struct digest *digest, const char *name)
{
    digest_word(digest, name, strlen(name));
}

static void digest_constant(struct class_reader *r, struct digest *digest, uint32_t index)
{
    struct constant constant = constant_at(r, index);
    if (constant.tag == TAG_CLASS) {
        digest_name(digest, name_at(r, index));
    } else if (constant.tag == TAG_STRING) {
        const char *text = name_at(r, index);
        digest_bytes(digest, text, strlen(text));
    } else if (constant.tag >= TAG_FIELD && constant.tag <= TAG_INTERFACE_METHOD) {
        digest_name(digest, name_at(r, next_u16(&constant.body)));
        struct constant member = constant_at(r, next_u16(&constant.body));
        digest_name(digest, text_at(r, next_u16(&member.body)));
        const char *type = text_at(r, next_u16(&member.body));
        digest_bytes(digest, type, strlen(type));
    } else if (constant.tag > TAG_TEXT && constant.tag <= TAG_DOUBLE) {
        digest_bytes(digest, constant.body.at, cursor_left(&constant.body));
    }
}

enum operand_kind { OPERAND_VALUE, OPERAND_CONSTANT, OPERAND_JUMP };

static const struct operands {
    uint8_t first, last, bytes; /* a range of opcodes */
    enum operand_kind kind;
} operand_table[] = {
    {16, 16, 1},
    {17, 17, 2},
    {LDC, LDC, 1, OPERAND_CONSTANT},
    {LDC_W, 20, 2, OPERAND_CONSTANT},
    {21, 25, 1},
    {54, 58, 1},
    {IINC, IINC, 2},
    {153, 168, 2, OPERAND_JUMP},
    {169, 169, 1},
    {178, 184, 2, OPERAND_CONSTANT},
    {185, 186, 4, OPERAND_CONSTANT},
    {187, 187, 2, OPERAND_CONSTANT},
    {188, 188, 1},
    {189, 189, 2, OPERAND_CONSTANT},
    {192, 193, 2, OPERAND_CONSTANT},
    {197, 197, 3, OPERAND_CONSTANT},
    {198, 199, 2, OPERAND_JUMP},
    {200, 201, 4, OPERAND_JUMP},
};

static struct operands operands_of(uint8_t opcode)
{
    for (size_t i = 0; i < COUNT_OF(operand_table); i++)
        if (opcode >= operand_table[i].first && opcode <= operand_table[i].last)
            return operand_table[i];
    return (struct operands){0};
}

static void skip_switch(struct cursor *code, const uint8_t *start, uint8_t opcode)
{
    cursor_skip(code, (size_t)(start - code->at) % 4 + 4);
    uint32_t first = (uint32_t)cursor_number(code, 4);
    uint64_t entries =
        opcode == TABLESWITCH ? (uint32_t)cursor_number(code, 4) - first + 1 : UINT64_C(2) * first;
    cursor_skip(code, 4 * entries);
}

static void digest_code(struct class_reader *r, struct digest *digest, struct cursor code)
{
    for (const uint8_t *start = code.at; cursor_left(&code);) {
        uint8_t opcode = (uint8_t)cursor_number(&code, 1);
        digest_bytes(digest, &(uint8_t){opcode == LDC_W ? LDC : opcode}, 1);
        if (opcode == TABLESWITCH || opcode == LOOKUPSWITCH)
            skip_switch(&code, start, opcode);
        struct operands operands = operands_of(opcode);
        if (opcode == WIDE)
            operands.bytes = cursor_number(&code, 1) == IINC ? 4 : 2;
        struct cursor bytes = cursor_take(&code, operands.bytes);
        if (operands.kind == OPERAND_CONSTANT)
            digest_constant(r, digest, (uint32_t)cursor_number(&bytes, MIN(operands.bytes, 2)));
        else if (operands.kind == OPERAND_VALUE)
            digest_bytes(digest, bytes.at, cursor_left(&bytes));
    }
}

/* Passes over a list of attributes, and returns the body of the named one, or an empty cursor. */
static struct cursor find_attribute(struct class_reader *r, struct cursor *c, const char *name)
{
    struct cursor found = {0};
    for (uint32_t count = next_u16(c); count && !c->failed; count--) {
        bool wanted = text_equal(text_at(r, next_u16(c)), name);
        struct cursor body = cursor_take(c, cursor_number(c, 4));
        found = wanted ? body : found;
    }
    return found;
}

/* "lambda$parse$0" is a part of "parse". */
static struct method *method_named(struct class_reader *r, const char *name)
{
    if (!text_starts_with(name, "lambda$"))
        return method_set_add(&r->methods, name, strlen(name));
    const char *holder = name + strlen("lambda$");
    return method_set_add(&r->methods, holder, strcspn(holder, "$"));
}

static void read_method(struct class_reader *r, struct cursor *c)
{
    uint32_t flags = next_u16(c), name = next_u16(c);
    cursor_skip(c, 2);
    struct cursor code = find_attribute(r, c, "Code");
    if (!cursor_left(&code))
        return;
    struct method *method = method_named(r, text_at(r, name));
    digest_bytes(&method->digest, &(uint8_t){(uint8_t)flags}, 1);
    cursor_skip(&code, 4);
    digest_code(r, &method->digest, cursor_take(&code, cursor_number(&code, 4)));
    cursor_skip(&code, UINT64_C(8) * next_u16(&code));
    struct cursor lines = cursor_from(find_attribute(r, &code, "LineNumberTable"), 2);
    while (cursor_left(&lines)) {
        cursor_skip(&lines, 2);
        uint32_t line = next_u16(&lines);
        method->first_line = method->first_line ? MIN(method->first_line, line) : line;
        method->last_line = MAX(method->last_line, line);
    }
}

/* The source's path from the root package, for the caller to free. */
static char *source_path(const char *class_name, const char *file)
{
    const char *dot = strrchr(class_name, '.');
    int package = *file && dot ? (int)(dot + 1 - class_name) : 0;
    char *path = xformat("%.*s%s", package, class_name, file);
    for (int i = 0; i < package; i++)
        path[i] = (char)(path[i] == '.' ? '/' : path[i]);
    return path;
}

void outline_class(struct outline *outline, const void *bytes, size_t size)
{
    struct class_reader r = {0};
    struct cursor c = cursor_over(bytes, size);
    c.big_endian = true;
    if (cursor_number(&c, 4) != 0xcafebabe)
        return;
    cursor_skip(&c, 4);
    read_pool(&r, &c);
    cursor_skip(&c, 2);
    char *class_name = xstrdup(name_at(&r, next_u16(&c)));
    cursor_skip(&c, 2);
    cursor_skip(&c, UINT64_C(2) * next_u16(&c));
    for (uint32_t fields = next_u16(&c); fields && !c.failed; fields--) {
        cursor_skip(&c, 6);
        find_attribute(&r, &c, "");
    }
    for (uint32_t methods = next_u16(&c); methods && !c.failed; methods--)
        read_method(&r, &c);
    struct cursor source = find_attribute(&r, &c, "SourceFile");
    char *file = source_path(class_name, text_at(&r, next_u16(&source)));
    char *prefix = xformat("%s.", class_name);
    outline_add_methods(c.failed ? NULL : outline, &r.methods, prefix, file);
    free(prefix);
    free(file);
    free(class_name);
    VEC_FREE(&r.pool);
    buffer_free(&r.text);
}
