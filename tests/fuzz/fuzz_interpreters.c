/* The readers of Python's and Ruby's stacks, on memory that is a header and then lines, each with its
 * address. The seeds are the lines that reading a real interpreter touched. Seeds:
 * interpreters/seeds/[pr]*.memory */
#include "common/base/map.h"
#include "common/interpreters/interpreter.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum { LINE_BYTES = 64, DATA_BYTES = 8 << 10, MOST_DESCRIBED = 64 };

struct header {
    uint32_t is_ruby, major, minor, unused;
    uint64_t thread, symbol, data_end;
};

struct line {
    uint64_t address;
    char bytes[LINE_BYTES];
};

static struct header header;
static struct int_map lines; /* from an address to the bytes in the input */

static bool read_lines(struct memory *memory, uint64_t address, void *to, size_t size)
{
    (void)memory;
    for (size_t i = 0; i < size; i++, address++) {
        const uint64_t *bytes = int_map_find(&lines, address / LINE_BYTES);
        if (!bytes)
            return false;
        ((char *)to)[i] = ((const char *)(uintptr_t)*bytes)[address % LINE_BYTES];
    }
    return true;
}

static uint64_t only_symbol(const char *name)
{
    (void)name;
    return header.symbol;
}

static void read_stack(const struct interpreter_reader *reader)
{
    static struct interpreted_stack stack;
    struct memory memory = {read_lines};
    struct interpreter interpreter = {reader};
    struct interpreter_image image = {header.major, header.minor, only_symbol, header.data_end - DATA_BYTES,
                                      header.data_end};
    if (!reader->attach(&interpreter, &memory, &image))
        return;
    if (reader->is_thread)
        reader->is_thread(&interpreter, &memory, header.thread);
    stack.count = 0;
    reader->walk(&interpreter, &memory, header.thread, &stack);
    for (size_t i = 0; i < stack.count && i < MOST_DESCRIBED; i++) {
        struct function_description description;
        reader->line(&interpreter, &memory, &stack.frames[i]);
        memset(&description, 'x', sizeof description);
        if (reader->describe(&interpreter, &memory, &stack.frames[i], &description) &&
            (!memchr(description.name, '\0', sizeof description.name) ||
             !memchr(description.file, '\0', sizeof description.file)))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < sizeof header)
        return 0;
    memcpy(&header, data, sizeof header);
    for (size_t at = sizeof header; at + sizeof(struct line) <= size; at += sizeof(struct line))
        *int_map_slot(&lines, word_in((const char *)data, at) / LINE_BYTES) =
            (uintptr_t)data + at + offsetof(struct line, bytes);
    read_stack(header.is_ruby ? &ruby_reader : &python_reader);
    int_map_free(&lines);
    return 0;
}
