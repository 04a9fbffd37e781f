/* HotSpot publishes the layout of its structures in tables, for debuggers. An interpreted frame has its
 * Method three words below its frame pointer, and a little further down the address of its present bytecode.
 */
#include "launcher/sampler/hotspot_frames.h"

#include "common/base/text.h"
#include "launcher/sampler/module_symbols.h"

#include <sys/param.h>

enum {
    WORD = 8,
    METHOD_SLOT = 3,
    LAST_SLOT = 10,
    NAME_BYTES = 256,
    MOST_ENTRIES = 1 << 13,
    MOST_LINES = 1 << 14
};

enum fact {
    INTERPRETER_CODE,
    STUBS_START,
    STUBS_BYTES,
    METHOD_BODY,
    BODY_CONSTANTS,
    BODY_NAME,
    BODY_CODE_BYTES,
    BODY_FLAGS,
    BODY_BYTES,
    CONSTANTS_CLASS,
    CONSTANTS_FILE,
    CONSTANTS_BYTES,
    CLASS_NAME,
    SYMBOL_LENGTH,
    SYMBOL_TEXT,
    FACTS
};

/* A field's offset, or its address if it is static; and without a field, the type's size. A field's name may
 * go on. */
static const struct {
    const char *type, *field;
} facts[FACTS] = {
    [INTERPRETER_CODE] = {"AbstractInterpreter", "_code"},
    [STUBS_START] = {"StubQueue", "_stub_buffer"},
    [STUBS_BYTES] = {"StubQueue", "_buffer_limit"},
    [METHOD_BODY] = {"Method", "_constMethod"},
    [BODY_CONSTANTS] = {"ConstMethod", "_constants"},
    [BODY_NAME] = {"ConstMethod", "_name_index"},
    [BODY_CODE_BYTES] = {"ConstMethod", "_code_size"},
    [BODY_FLAGS] = {"ConstMethod", "_flags"},
    [BODY_BYTES] = {"ConstMethod"},
    [CONSTANTS_CLASS] = {"ConstantPool", "_pool_holder"},
    [CONSTANTS_FILE] = {"ConstantPool", "_source_file_name_index"},
    [CONSTANTS_BYTES] = {"ConstantPool"},
    [CLASS_NAME] = {"Klass", "_name"},
    [SYMBOL_LENGTH] = {"Symbol", "_length"},
    [SYMBOL_TEXT] = {"Symbol", "_body"},
};

struct hotspot {
    uint64_t of[FACTS];
    bool is_known[FACTS];
    struct int_map frame_by_place; /* by method and bytecode: a function's id, and in the upper half a line */
};

static uint64_t exported_word(const struct code_range *range, struct memory *memory, const char *table,
                              const char *part)
{
    char name[64];
    snprintf(name, sizeof name, "gHotSpotVM%s%s", table, part);
    return memory_word(memory, range->bias + module_symbol_address(range->module, name));
}

static bool text_is_at(struct memory *memory, uint64_t address, const char *text, bool whole)
{
    char found[32];
    size_t size = strlen(text) + whole;
    return memory->read(memory, address, found, size) && memcmp(found, text, size) == 0;
}

static void read_table(struct hotspot *hotspot, const struct code_range *range, struct memory *memory,
                       bool of_fields)
{
    const char *table = of_fields ? "Struct" : "Type";
    uint64_t entry = exported_word(range, memory, table, "s"),
             stride = exported_word(range, memory, table, "EntryArrayStride");
    uint64_t type_at = exported_word(range, memory, table, "EntryTypeNameOffset");
    uint64_t field_at = exported_word(range, memory, "Struct", "EntryFieldNameOffset");
    uint64_t value_at =
        exported_word(range, memory, table, of_fields ? "EntryOffsetOffset" : "EntrySizeOffset");
    uint64_t address_at = exported_word(range, memory, "Struct", "EntryAddressOffset");
    for (uint64_t i = 0, type; i < MOST_ENTRIES && (type = memory_word(memory, entry + type_at));
         i++, entry += stride) {
        for (size_t fact = 0; fact < FACTS; fact++) {
            if (hotspot->is_known[fact] || of_fields != (facts[fact].field != NULL) ||
                !text_is_at(memory, type, facts[fact].type, true) ||
                (of_fields &&
                 !text_is_at(memory, memory_word(memory, entry + field_at), facts[fact].field, false)))
                continue;
            hotspot->of[fact] =
                memory_word(memory, entry + (fact == INTERPRETER_CODE ? address_at : value_at));
            hotspot->is_known[fact] = true;
        }
    }
}

struct hotspot *hotspot_attach(const struct process *process, struct memory *memory)
{
    struct hotspot hotspot = {0};
    VEC_EACH (range, &process->space.ranges) {
        if (range->kind == FRAME_FILE && module_symbol_address(range->module, "gHotSpotVMStructs")) {
            read_table(&hotspot, range, memory, true);
            read_table(&hotspot, range, memory, false);
        }
    }
    for (size_t fact = 0; fact < FACTS; fact++)
        if (!hotspot.is_known[fact] && fact != CONSTANTS_FILE)
            return NULL;
    return (void *)xmemdup(&hotspot, sizeof hotspot);
}

void hotspot_free(struct hotspot *hotspot)
{
    if (hotspot)
        int_map_free(&hotspot->frame_by_place);
    free(hotspot);
}

static uint16_t u16_at(struct memory *memory, uint64_t address)
{
    return (uint16_t)memory_u32(memory, address);
}

static void read_symbol(const struct hotspot *hotspot, struct memory *memory, uint64_t symbol,
                        char text[NAME_BYTES])
{
    size_t size = MIN(u16_at(memory, symbol + hotspot->of[SYMBOL_LENGTH]), NAME_BYTES - 1);
    text[memory->read(memory, symbol + hotspot->of[SYMBOL_TEXT], text, size) ? size : 0] = '\0';
}

static void read_constant(const struct hotspot *hotspot, struct memory *memory, uint64_t constants,
                          uint64_t index_addr, char text[NAME_BYTES])
{
    uint64_t slot = constants + hotspot->of[CONSTANTS_BYTES] + (uint64_t)u16_at(memory, index_addr) * WORD;
    read_symbol(hotspot, memory, memory_word(memory, slot), text);
}

/* Each step is a byte of two differences, or an escape and two numbers. Those take the form of Pack200, with
 * the sign in the lowest bit; since Java 20, which wants no zeros, each of their bytes is one higher. */
static int32_t next_number(struct memory *memory, uint64_t *at, unsigned excess)
{
    enum { FIRST_HIGH_BYTE = 192, DIGIT_BITS = 6, MOST_BYTES = 5 };
    uint32_t sum = 0, byte = FIRST_HIGH_BYTE;
    for (unsigned i = 0; i < MOST_BYTES && byte >= FIRST_HIGH_BYTE; i++)
        sum += ((byte = (uint8_t)memory_u32(memory, (*at)++)) - excess) << DIGIT_BITS * i;
    return (int32_t)(sum >> 1 ^ -(sum & 1));
}

/* The first step is to the first bytecode, and so tells which form the numbers have. */
static uint32_t line_at(struct memory *memory, uint64_t at, uint64_t bytecode, uint32_t *first_line)
{
    enum { ESCAPE = 0xff, LINE_BITS = 3 };
    bool has_excess = u16_at(memory, at) == (1 << 8 | ESCAPE);
    uint32_t line = 0, position = 0, best_line = 0, best_position = 0;
    for (unsigned i = 0, step; i < MOST_LINES && (step = (uint8_t)memory_u32(memory, at++)); i++) {
        position += step == ESCAPE ? (uint32_t)next_number(memory, &at, has_excess) : step >> LINE_BITS;
        line += step == ESCAPE ? (uint32_t)next_number(memory, &at, has_excess) : step % (1 << LINE_BITS);
        *first_line = i ? *first_line : line;
        if (position <= bytecode && position >= best_position)
            best_line = line, best_position = position;
    }
    return best_line;
}

static uint64_t describe(const struct hotspot *hotspot, struct memory *memory, uint64_t body,
                         uint64_t bytecode, struct named_functions *functions)
{
    const uint64_t *of = hotspot->of;
    char class[NAME_BYTES], method[NAME_BYTES], source[NAME_BYTES] = "";
    uint64_t constants = memory_word(memory, body + of[BODY_CONSTANTS]);
    read_symbol(hotspot, memory,
                memory_word(memory, memory_word(memory, constants + of[CONSTANTS_CLASS]) + of[CLASS_NAME]),
                class);
    read_constant(hotspot, memory, constants, body + of[BODY_NAME], method);
    if (hotspot->is_known[CONSTANTS_FILE])
        read_constant(hotspot, memory, constants, constants + of[CONSTANTS_FILE], source);
    if (!*class || !*method)
        return 0;
    uint32_t first_line = 0, line = 0;
    if (u16_at(memory, body + of[BODY_FLAGS]) & 1)
        line = line_at(memory, body + of[BODY_BYTES] + u16_at(memory, body + of[BODY_CODE_BYTES]), bytecode,
                       &first_line);
    char *file = *source ? xformat("%.*s%s", (int)(path_base_name(class) - class), class, source) : NULL;
    /* A hidden class's name ends with its address. */
    char *name = xformat("%.*s.%s", (int)strcspn(class, "+"), class, method);
    for (char *at = name; (at = strchr(at, '/'));)
        *at = '.';
    uint64_t id = named_functions_add(functions, hash_bytes(name, strlen(name)) + first_line,
                                      &(struct named_function){"java", name, file, first_line});
    free(name);
    free(file);
    return id | (uint64_t)line << 32;
}

void hotspot_name_frames(struct hotspot *hotspot, const struct snapshot *snapshot,
                         const struct unwound *native, struct memory *memory,
                         struct named_functions *functions, struct stored_frame *stored)
{
    const uint64_t *of = hotspot->of;
    uint64_t stubs = memory_word(memory, of[INTERPRETER_CODE]),
             start = memory_word(memory, stubs + of[STUBS_START]);
    uint64_t size_bytes = memory_u32(memory, stubs + of[STUBS_BYTES]),
             sp = snapshot->registers.of[this_machine.sp];
    for (size_t i = 0; i + 1 < native->count; i++) {
        /* The caller's frame begins just above this one's record. */
        uint64_t fp_at = native->frames[i + 1].sp - 2 * (uint64_t)WORD - sp;
        if (native->frames[i].address - start >= size_bytes || fp_at > snapshot->stack_bytes ||
            fp_at < (uint64_t)LAST_SLOT * WORD)
            continue;
        uint64_t body = memory_word(memory, word_in(snapshot->stack, fp_at - (uint64_t)METHOD_SLOT * WORD) +
                                                of[METHOD_BODY]);
        uint64_t place[] = {body, 0};
        for (uint64_t slot = METHOD_SLOT + 1; slot <= LAST_SLOT; slot++) {
            uint64_t bytecode = word_in(snapshot->stack, fp_at - slot * WORD) - body - of[BODY_BYTES];
            place[1] =
                bytecode < u16_at(memory, body + of[BODY_CODE_BYTES]) && !place[1] ? bytecode : place[1];
        }
        uint64_t *known = int_map_slot(&hotspot->frame_by_place, hash_bytes(place, sizeof place));
        if (*known || (*known = describe(hotspot, memory, body, place[1], functions)))
            stored[native->count - 1 - i] =
                (struct stored_frame){FRAME_NAMED, (uint32_t)*known, *known >> 32};
    }
}
