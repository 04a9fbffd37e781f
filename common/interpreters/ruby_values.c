/* Reads Ruby's strings, arrays, symbols and class names. */
#include "common/interpreters/ruby_values.h"

#include "common/interpreters/ruby_layouts.h"

#include <string.h>

enum {
    LOWEST_ADDRESS = 1 << 12,
    IS_FROZEN = 1 << 11,
    OBJECT_BODY = 16, /* past the flags and the class */
    STRING_HEAP_TEXT = 24,
    STRING_IS_ON_HEAP = 2 << RUBY_USER_FLAGS_SHIFT,
    ARRAY_HEAP_ITEMS = 32,
    ARRAY_IS_EMBEDDED = 2 << RUBY_USER_FLAGS_SHIFT,
};

static bool is_address(uint64_t value)
{
    return value >= LOWEST_ADDRESS && value % sizeof value == 0;
}

uint64_t ruby_flags(struct memory *memory, uint64_t value)
{
    return is_address(value) ? memory_word(memory, value) : 0;
}

uint64_t ruby_array_item(struct memory *memory, uint64_t array, uint64_t index)
{
    enum { EMBEDDED_LENGTH_SHIFT = RUBY_USER_FLAGS_SHIFT + 3, EMBEDDED_LENGTH_MASK = 0x7f };
    uint64_t flags = ruby_flags(memory, array);
    if ((flags & RUBY_TYPE_MASK) != RUBY_ARRAY)
        return 0;
    bool embedded = flags & ARRAY_IS_EMBEDDED;
    uint64_t length = embedded ? flags >> EMBEDDED_LENGTH_SHIFT & EMBEDDED_LENGTH_MASK
                               : memory_word(memory, array + OBJECT_BODY);
    uint64_t items = embedded ? array + OBJECT_BODY : memory_word(memory, array + ARRAY_HEAP_ITEMS);
    return index < length ? memory_word(memory, items + index * sizeof items) : 0;
}

bool ruby_read_string(const struct interpreter *interpreter, struct memory *memory, uint64_t string,
                      char *text, size_t capacity)
{
    enum { EMBEDDED_LENGTH_SHIFT = RUBY_USER_FLAGS_SHIFT + 2, EMBEDDED_LENGTH_MASK = 0x1f };
    const struct ruby_layout *layout = interpreter->layout;
    uint64_t flags = ruby_flags(memory, string);
    *text = '\0';
    if ((flags & RUBY_TYPE_MASK) != RUBY_STRING)
        return false;
    bool embedded = !(flags & STRING_IS_ON_HEAP);
    uint64_t length = embedded && layout->embedded_text == OBJECT_BODY
                          ? flags >> EMBEDDED_LENGTH_SHIFT & EMBEDDED_LENGTH_MASK
                          : memory_word(memory, string + OBJECT_BODY);
    uint64_t bytes =
        embedded ? string + layout->embedded_text : memory_word(memory, string + STRING_HEAP_TEXT);
    length = length < capacity ? length : capacity - 1;
    bool read = memory->read(memory, bytes, text, length);
    text[read ? length : 0] = '\0';
    return read;
}

static bool string_equals(const struct interpreter *interpreter, struct memory *memory, uint64_t string,
                          const char *expected)
{
    char text[16];
    return ruby_read_string(interpreter, memory, string, text, sizeof text) && strcmp(text, expected) == 0;
}

/* The table is an array of arrays, with a string and a symbol for each serial number. */
static uint64_t name_in(struct memory *memory, uint64_t symbols, uint64_t serial)
{
    enum { CHUNK = 512 };
    uint64_t chunk =
        ruby_array_item(memory, memory_word(memory, symbols + RUBY_SYMBOLS_NAMES), serial / CHUNK);
    return ruby_array_item(memory, chunk, serial % CHUNK * 2);
}

/* The table is not exported. It is the variable that starts with a count and in which '+' names "+". */
static uint64_t find_symbols(const struct interpreter *interpreter, struct memory *memory)
{
    enum { FEWEST_SYMBOLS = 128, MOST_SYMBOLS = 1 << 28, MOST_BYTES_SEARCHED = 64 << 10 };
    uint64_t address = interpreter->data_end & -sizeof address;
    for (size_t searched = 0; searched < MOST_BYTES_SEARCHED && address > interpreter->data_start;
         searched += sizeof address) {
        uint64_t count = memory_word(memory, address -= sizeof address);
        if (count >= FEWEST_SYMBOLS && count < MOST_SYMBOLS &&
            string_equals(interpreter, memory, name_in(memory, address, '+'), "+"))
            return address;
    }
    return 0;
}

uint64_t ruby_id_name(struct interpreter *interpreter, struct memory *memory, uint64_t id)
{
    /* An operator's ID is its serial number. Any other has its scope in the low bits, which puts it far
     * above those. */
    enum { ABOVE_OPERATORS = 256, SCOPE_BITS = 4, NOT_FOUND = 1 };
    if (!interpreter->landmark)
        interpreter->landmark = find_symbols(interpreter, memory) ?: NOT_FOUND;
    return name_in(memory, interpreter->landmark, id < ABOVE_OPERATORS ? id : id >> SCOPE_BITS);
}

/* Searches the st_table of a class's instance variables. */
static uint64_t class_variable(struct interpreter *interpreter, struct memory *memory, uint64_t extension,
                               const char *name)
{
    enum { VARIABLES = 8, BOUND = 40, ENTRIES = 48 };
    enum { ENTRY_BYTES = 24, KEY = 8, VALUE = 16, MOST_ENTRIES = 64 };
    uint64_t table = memory_word(memory, extension + VARIABLES);
    uint64_t count = memory_word(memory, table + BOUND);
    uint64_t entry = memory_word(memory, table + ENTRIES);
    for (uint64_t i = 0; i < count && i < MOST_ENTRIES; i++, entry += ENTRY_BYTES) {
        uint64_t key = ruby_id_name(interpreter, memory, memory_word(memory, entry + KEY));
        if (string_equals(interpreter, memory, key, name))
            return memory_word(memory, entry + VALUE);
    }
    return 0;
}

static uint64_t class_member(struct interpreter *interpreter, struct memory *memory, uint64_t address,
                             const char *name)
{
    const struct ruby_layout *layout = interpreter->layout;
    uint64_t member = memory_word(memory, address);
    if (layout->class_form == IN_VARIABLE_TABLE)
        return class_variable(interpreter, memory, member, name);
    return layout->class_form == IN_FIRST_VARIABLE ? memory_word(memory, member) : member;
}

static bool is_class_or_module(uint64_t flags)
{
    return (flags & RUBY_TYPE_MASK) == RUBY_CLASS || (flags & RUBY_TYPE_MASK) == RUBY_MODULE;
}

uint64_t ruby_class_name(struct interpreter *interpreter, struct memory *memory, uint64_t class,
                         bool *is_singleton)
{
    const struct ruby_layout *layout = interpreter->layout;
    uint64_t flags = ruby_flags(memory, class);
    *is_singleton = (flags & RUBY_TYPE_MASK) == RUBY_CLASS && flags >> layout->singleton_shift & 1;
    if (*is_singleton)
        class = class_member(interpreter, memory, class + layout->class_attached, "__attached__");
    if (!is_class_or_module(ruby_flags(memory, class)))
        return 0;
    /* A class that was made without a name may have set another variable first. A name is frozen. */
    uint64_t name = class_member(interpreter, memory, class + layout->class_name, "__classpath__");
    return ruby_flags(memory, name) & IS_FROZEN ? name : 0;
}
