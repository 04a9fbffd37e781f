/* Reads the metadata and the IL of an assembly, as ECMA-335 describes them (II.22 to II.25, and III). An edit
 * renumbers the rows of the tables, so a digest takes the name that a token refers to. */
#include "analyzer/outline/assembly.h"

#include "common/base/cursor.h"
#include "common/base/text.h"

enum table {
    MODULE,
    TYPE_REF,
    TYPE_DEF,
    FIELD_POINTER,
    FIELD,
    METHOD_POINTER,
    METHOD,
    PARAMETER_POINTER,
    PARAMETER,
    INTERFACE,
    MEMBER_REF,
    TABLES_READ,
    MODULE_REF = 0x1a,
    TYPE_SPEC,
    ASSEMBLY_REF = 0x23,
    TABLES = 64,
    USER_STRING = 0x70
};

enum { LONGEST_NAME = 300 };

struct assembly {
    struct cursor file, sections, strings, user_strings;
    uint32_t rows[TABLES];
    unsigned string_bytes; /* of an index into `strings` */
    struct layout {
        unsigned row_bytes, name_offset; /* the second is 0 if the rows have no name that is needed */
        struct cursor rows;
    } tables[TABLES_READ];
};

static uint32_t u32_at(struct cursor c, uint64_t offset)
{
    cursor_skip(&c, offset);
    return (uint32_t)cursor_number(&c, 4);
}

static struct cursor at_address(const struct assembly *a, uint32_t address)
{
    for (struct cursor rest = a->sections; cursor_left(&rest);) {
        struct cursor section = cursor_take(&rest, 40);
        if (address - u32_at(section, 12) < u32_at(section, 16))
            return cursor_from(a->file, (uint64_t)u32_at(section, 20) + (address - u32_at(section, 12)));
    }
    return (struct cursor){0};
}

/* Returns the stream of tables. */
static struct cursor open_metadata(struct assembly *a)
{
    enum { MOST_SECTIONS = 96, RUNTIME_DIRECTORY = 14 };
    struct cursor header = cursor_from(a->file, u32_at(a->file, 0x3c)), tables = {0};
    uint32_t sections = u32_at(header, 6) & 0xffff, optional_bytes = u32_at(header, 20) & 0xffff;
    if (u32_at(header, 0) != 0x4550 || sections > MOST_SECTIONS)
        return tables;
    cursor_skip(&header, 24);
    struct cursor optional = cursor_take(&header, optional_bytes);
    a->sections = cursor_take(&header, UINT64_C(40) * sections);
    uint32_t directories = (u32_at(optional, 0) & 0xffff) == 0x20b ? 112 : 96;
    struct cursor root =
        at_address(a, u32_at(at_address(a, u32_at(optional, directories + 8 * RUNTIME_DIRECTORY)), 8));
    struct cursor c = cursor_from(root, UINT64_C(18) + u32_at(root, 12));
    for (uint64_t count = u32_at(root, 0) == 0x424a5342 ? cursor_number(&c, 2) : 0; count && !c.failed;
         count--) {
        struct cursor from = cursor_from(root, cursor_number(&c, 4)),
                      stream = cursor_take(&from, cursor_number(&c, 4));
        const char *name = cursor_string(&c);
        cursor_skip(&c, 3 - strlen(name) % 4);
        tables = text_equal(name, "#~") ? stream : tables;
        a->strings = text_equal(name, "#Strings") ? stream : a->strings;
        a->user_strings = text_equal(name, "#US") ? stream : a->user_strings;
    }
    return tables;
}

/* The size of an index into one of some tables, of which the lowest `tag_bits` say which. */
static unsigned index_bytes(const struct assembly *a, unsigned tag_bits, uint64_t tables)
{
    for (unsigned table = 0; table < TABLES; table++)
        if (tables >> table & 1 && a->rows[table] >> (16 - tag_bits))
            return 4;
    return 2;
}

#define OF(table) (UINT64_C(1) << (table))

static void read_layout(struct assembly *a, struct cursor c)
{
    uint32_t wide_heaps = u32_at(c, 6);
    cursor_skip(&c, 8);
    uint64_t present = cursor_number(&c, 8);
    cursor_skip(&c, 8);
    for (unsigned table = 0; table < TABLES; table++)
        a->rows[table] = present >> table & 1 ? (uint32_t)cursor_number(&c, 4) : 0;
    unsigned string = a->string_bytes = wide_heaps & 1 ? 4 : 2, guid = wide_heaps & 2 ? 4 : 2,
             blob = wide_heaps & 4 ? 4 : 2;
    unsigned field = index_bytes(a, 0, OF(FIELD)), method = index_bytes(a, 0, OF(METHOD));
    unsigned parameter = index_bytes(a, 0, OF(PARAMETER));
    unsigned type = index_bytes(a, 2, OF(TYPE_DEF) | OF(TYPE_REF) | OF(TYPE_SPEC));
    unsigned scope = index_bytes(a, 2, OF(MODULE) | OF(MODULE_REF) | OF(ASSEMBLY_REF) | OF(TYPE_REF));
    unsigned parent =
        index_bytes(a, 3, OF(TYPE_DEF) | OF(TYPE_REF) | OF(MODULE_REF) | OF(METHOD) | OF(TYPE_SPEC));
    const struct layout layouts[TABLES_READ] = {
        [MODULE] = {2 + string + 3 * guid},
        [TYPE_REF] = {scope + 2 * string, scope},
        [TYPE_DEF] = {4 + 2 * string + type + field + method, 4},
        [FIELD_POINTER] = {field},
        [FIELD] = {2 + string + blob, 2},
        [METHOD_POINTER] = {method},
        [METHOD] = {8 + string + blob + parameter, 8},
        [PARAMETER_POINTER] = {parameter},
        [PARAMETER] = {4 + string},
        [INTERFACE] = {index_bytes(a, 0, OF(TYPE_DEF)) + type},
        [MEMBER_REF] = {parent + string + blob, parent},
    };
    for (unsigned table = 0; table < TABLES_READ; table++) {
        a->tables[table] = layouts[table];
        a->tables[table].rows = cursor_take(&c, (uint64_t)a->rows[table] * layouts[table].row_bytes);
        a->rows[table] = c.failed ? 0 : a->rows[table];
    }
}

/* Rows count from 1. */
static uint32_t cell(const struct assembly *a, enum table table, uint32_t row, unsigned offset, unsigned size)
{
    struct cursor c =
        cursor_from(a->tables[table].rows, (uint64_t)(row - 1) * a->tables[table].row_bytes + offset);
    return (uint32_t)cursor_number(&c, size);
}

/* The compiler names what it makes after its holder, with a number: "<Main>b__0_1" gives "Main". */
static const char *name_of(const struct assembly *a, enum table table, uint32_t row, size_t *length,
                           bool *is_made)
{
    struct cursor c =
        cursor_from(a->strings, cell(a, table, row, a->tables[table].name_offset, a->string_bytes));
    *is_made = cursor_left(&c) && *c.at == '<';
    while (cursor_left(&c) && *c.at == '<')
        c.at++;
    for (*length = 0; *length < cursor_left(&c) && *length < LONGEST_NAME && c.at[*length] > ' ' &&
                      !strchr(">`", c.at[*length]);)
        ++*length;
    return *length ? (const char *)c.at : "";
}

static void digest_token(const struct assembly *a, struct digest *digest, uint32_t token)
{
    enum table table = token >> 24;
    uint32_t row = token & 0xffffff;
    size_t length;
    bool is_made;
    if (table == USER_STRING) {
        /* A longer text has a longer length, and is taken by its start. */
        struct cursor c = cursor_from(a->user_strings, row),
                      text = cursor_take(&c, cursor_number(&c, 1) & 0x7f);
        digest_bytes(digest, text.at, cursor_left(&text));
    } else if (table < TABLES_READ && a->tables[table].name_offset) {
        const char *name = name_of(a, table, row, &length, &is_made);
        if (length)
            digest_word(digest, name, length);
    }
}

enum { SWITCH = 0x45, PREFIX = 0xfe, TOKEN = 9 };

/* The size of an opcode's operand, or TOKEN. */
static unsigned operand_of(unsigned opcode)
{
    static const uint16_t ranges[][3] = {
        {0x0e, 0x13, 1},         {0x1f, 0x1f, 1},        {0x20, 0x20, 4},     {0x21, 0x21, 8},
        {0x22, 0x22, 4},         {0x23, 0x23, 8},        {0x27, 0x29, TOKEN}, {0x2b, 0x37, 1},
        {0x38, 0x44, 4},         {0x6f, 0x75, TOKEN},    {0x79, 0x79, TOKEN}, {0x7b, 0x81, TOKEN},
        {0x8c, 0x8d, TOKEN},     {0x8f, 0x8f, TOKEN},    {0xa3, 0xa5, TOKEN}, {0xc2, 0xc2, TOKEN},
        {0xc6, 0xc6, TOKEN},     {0xd0, 0xd0, TOKEN},    {0xdd, 0xdd, 4},     {0xde, 0xde, 1},
        {0xfe06, 0xfe07, TOKEN}, {0xfe09, 0xfe0e, 2},    {0xfe12, 0xfe12, 1}, {0xfe15, 0xfe16, TOKEN},
        {0xfe19, 0xfe19, 1},     {0xfe1c, 0xfe1c, TOKEN}};
    for (size_t i = 0; i < COUNT_OF(ranges) && ranges[i][0] <= opcode; i++)
        if (opcode <= ranges[i][1])
            return ranges[i][2];
    return 0;
}

/* Returns how many bytes of code it read. */
static size_t digest_body(const struct assembly *a, struct digest *digest, struct cursor body)
{
    uint32_t header = (uint32_t)cursor_number(&body, 1), size = header >> 2;
    if ((header & 3) != 2) {
        size = u32_at(body, 3);
        cursor_skip(&body, 11);
    }
    struct cursor code = cursor_take(&body, size);
    for (size = (uint32_t)cursor_left(&code); cursor_left(&code);) {
        const uint8_t *start = code.at;
        unsigned opcode = (unsigned)cursor_number(&code, 1);
        unsigned operand =
            operand_of(opcode == PREFIX ? opcode << 8 | (unsigned)cursor_number(&code, 1) : opcode);
        cursor_skip(&code, opcode == SWITCH ? 4 * cursor_number(&code, 4) : operand == TOKEN ? 0 : operand);
        digest_bytes(digest, start, (size_t)(code.at - start));
        if (operand == TOKEN)
            digest_token(a, digest, (uint32_t)cursor_number(&code, 4));
    }
    return size;
}

/* A type's methods begin at the row in its last column. */
static uint32_t first_method(const struct assembly *a, uint32_t type)
{
    unsigned size = index_bytes(a, 0, OF(METHOD));
    return type > a->rows[TYPE_DEF] ? UINT32_MAX
                                    : cell(a, TYPE_DEF, type, a->tables[TYPE_DEF].row_bytes - size, size);
}

void outline_assembly(struct outline *outline, const char *file, const void *bytes, size_t size)
{
    struct assembly a = {cursor_over(bytes, size)};
    read_layout(&a, open_metadata(&a));
    struct method_set methods = {0};
    struct int_map by_own_name = {0}; /* a written method with each name, from 1 */
    size_t read_bytes = 0;            /* methods may share a body, but not without end */
    for (uint32_t row = 1, type = 1; row <= a.rows[METHOD] && read_bytes < 4 * size; row++) {
        while (first_method(&a, type + 1) <= row)
            type++;
        size_t type_length, length;
        bool made_type, made;
        const char *type_name = name_of(&a, TYPE_DEF, type, &type_length, &made_type);
        const char *name = name_of(&a, METHOD, row, &length, &made);
        /* Lambdas, iterators and async bodies are in types of their own, which follow those that were
         * written. */
        uint64_t *holder =
            int_map_slot(&by_own_name, made_type && type_length ? hash_bytes(type_name, type_length)
                                                                : hash_bytes(name, length));
        uint32_t address = cell(&a, METHOD, row, 0, 4);
        if (!address || (made_type && !*holder))
            continue;
        if (!made_type) {
            char *full = xformat("%.*s.%.*s", (int)type_length, type_name, (int)length, name);
            const struct method *method = method_set_add(&methods, full, strlen(full));
            *holder = 1 + (uint64_t)(method - methods.all.items);
            free(full);
        }
        read_bytes += digest_body(&a, &methods.all.items[*holder - 1].digest, at_address(&a, address));
    }
    int_map_free(&by_own_name);
    outline_add_methods(outline, &methods, "", file);
}
