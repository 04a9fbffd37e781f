/* Reads CPython's frames: a list, linked from the innermost, in which each points to a code object. */
#include "common/interpreters/interpreter.h"
#include "common/interpreters/python_layouts.h"

enum {
    FIRST_WITH_ENTRY_FRAMES = 12,
    FRAME_BYTES = 80,
    CALLERS_BYTES = 1024,
    LONGEST_CODE_HEAD_BYTES = 208,
    USUAL_OBJECT_BYTES = 128,
    INSTRUCTION_BYTES = 2,
    REFERENCE_TAG_MASK = 3,
    /* Some frames are not shown, so a loop among them would never fill the stack. */
    MAX_STEPS = 3 * INTERPRETER_MAX_FRAMES,
    MAX_LINE_TABLE_BYTES = 256 << 10,
};

/* A build without the GIL, or one that traces references, has a longer head on every object. */
static bool attach(struct interpreter *interpreter, struct memory *memory,
                   const struct interpreter_image *image)
{
    uint64_t code_type = interpreter->landmark = image->symbol("PyCode_Type");
    for (size_t i = 0; i < sizeof python_layouts / sizeof *python_layouts; i++)
        if (image->major == 3 && image->minor == python_layouts[i].minor &&
            memory_word(memory, code_type + PYTHON_TYPE_BASIC_SIZE) == python_layouts[i].code.bytecode)
            interpreter->layout = &python_layouts[i];
    return interpreter->layout != NULL;
}

/* Appends the frame, unless it has yet to start, as Python's own tracebacks do. False if it is no frame. */
static bool add_frame(const struct interpreter *interpreter, struct memory *memory, const char *frame,
                      struct interpreted_stack *stack)
{
    const struct python_layout *layout = interpreter->layout;
    uint64_t address = word_in(frame, layout->frame.code) & ~(uint64_t)REFERENCE_TAG_MASK;
    char code[LONGEST_CODE_HEAD_BYTES];
    if (!memory->read(memory, address, code, layout->code.bytecode) ||
        word_in(code, PYTHON_OBJECT_TYPE) != interpreter->landmark)
        return false;
    uint64_t length = word_in(code, PYTHON_OBJECT_LENGTH);
    int64_t position =
        (int64_t)(word_in(frame, layout->frame.instruction) - address - layout->code.bytecode) /
        INSTRUCTION_BYTES;
    if (position < -1 || position > (int64_t)length)
        return false;
    if (position < int_in(code, layout->code.first_traceable) &&
        frame[layout->frame.owner] != PYTHON_OWNED_BY_GENERATOR)
        return true;

    uint64_t fingerprint = fingerprint_add(fingerprint_add(0, address), length);
    fingerprint = fingerprint_add(fingerprint, (uint32_t)int_in(code, layout->code.first_line));
    for (size_t member = PYTHON_CODE_FILE; member <= PYTHON_CODE_LINE_TABLE; member += sizeof(uint64_t))
        fingerprint = fingerprint_add(fingerprint, word_in(code, member));
    /* Code that is compiled in a loop gets the same addresses each time. It differs in its version, or in the
     * hash of its name, which is always set. */
    fingerprint = fingerprint_add(
        fingerprint, layout->code.version
                         ? (uint32_t)int_in(code, layout->code.version)
                         : memory_word(memory, word_in(code, PYTHON_CODE_NAME) + PYTHON_TEXT_HASH));
    stack->frames[stack->count++] = (struct interpreted_frame){
        .fingerprint = fingerprint, .code = address, .position = position < 0 ? 0 : (uint64_t)position};
    return true;
}

/* The frames since the last such place were all run by one call of the interpreter. */
static void mark_native_call(struct interpreted_stack *stack, uint64_t stack_address)
{
    if (stack->count && !stack->frames[stack->count - 1].stack_address)
        stack->frames[stack->count - 1].stack_address = stack_address;
}

/* The second round, for versions that need it, expects the names in the code that the first did. */
static void expect_code(const struct python_layout *layout, struct memory *memory, uint64_t innermost)
{
    /* Unless it is a generator's, the frames of its callers lie just below it. */
    memory_expect(memory, innermost - CALLERS_BYTES, CALLERS_BYTES + FRAME_BYTES);
    for (int round = 0; memory->expect && round < (layout->code.version ? 1 : 2); round++) {
        uint64_t frame = innermost;
        for (size_t i = 0; frame && i < FRAMES_EXPECTED; i++) {
            uint64_t code = memory_word(memory, frame + layout->frame.code);
            if (round > 0)
                memory_expect(memory, memory_word(memory, code + PYTHON_CODE_NAME) + PYTHON_TEXT_HASH,
                              sizeof code);
            else if ((int8_t)memory_u32(memory, frame + layout->frame.owner) < PYTHON_OWNED_BY_NATIVE_STACK)
                memory_expect(memory, code, layout->code.bytecode);
            frame = memory_word(memory, frame + layout->frame.previous);
        }
    }
}

/* A list that is sound passes through the current frame of every _PyCFrame, and ends with the entry frame
 * that the outermost call of the interpreter has put on the native stack. Not every version has both. */
static enum stack_state walk(const struct interpreter *interpreter, struct memory *memory, uint64_t thread,
                             struct interpreted_stack *stack)
{
    const struct python_layout *layout = interpreter->layout;
    bool has_cframes = layout->cframe.previous != 0;
    uint64_t address = memory_word(memory, thread + layout->thread_frame);
    uint64_t cframe = has_cframes ? address : 0;
    if (has_cframes)
        address = memory_word(memory, cframe + layout->cframe.frame);
    uint64_t outer = cframe ? memory_word(memory, cframe + layout->cframe.previous) : 0;
    uint64_t outer_frame = outer ? memory_word(memory, outer + layout->cframe.frame) : 0;
    expect_code(layout, memory, address);

    bool at_native_call = true;
    uint64_t passed = 0; /* moved on at each power of two, so any loop comes back to it */
    for (size_t steps = 0; address; steps++) {
        char frame[FRAME_BYTES];
        if (stack->count == INTERPRETER_MAX_FRAMES)
            return STACK_CUT;
        if (address == passed || steps == MAX_STEPS || !memory->read(memory, address, frame, sizeof frame))
            return STACK_TORN;
        passed = steps & (steps - 1) ? passed : address;
        at_native_call = frame[layout->frame.owner] >= PYTHON_OWNED_BY_NATIVE_STACK;
        if (at_native_call)
            mark_native_call(stack, address);
        else if (!add_frame(interpreter, memory, frame, stack))
            return STACK_TORN;
        address = word_in(frame, layout->frame.previous);
        if (has_cframes && address == outer_frame) {
            mark_native_call(stack, cframe);
            cframe = outer;
            outer = memory_word(memory, cframe + layout->cframe.previous);
            outer_frame = outer ? memory_word(memory, outer + layout->cframe.frame) : 0;
        }
    }
    bool has_entry_frames = layout->minor >= FIRST_WITH_ENTRY_FRAMES;
    return outer_frame == 0 && (at_native_call || !has_entry_frames) ? STACK_WHOLE : STACK_TORN;
}

/* Python keeps a byte of a file's name that is not UTF-8 as a surrogate from U+DC80 on. */
static char *append_character(char *at, uint32_t character)
{
    if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
        *at++ = (char)character;
        return at;
    }
    unsigned more = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    *at++ = (char)(0xff80U >> more | character >> 6 * more);
    while (more--)
        *at++ = (char)(0x80 | (character >> 6 * more & 0x3f));
    return at;
}

static bool read_text(const struct python_layout *layout, struct memory *memory, uint64_t object, char *text,
                      size_t capacity)
{
    enum { WIDTH_SHIFT = 2, WIDTH_MASK = 7, COMPACT = 1 << 5, ASCII = 1 << 6, LONGEST_CHARACTER_BYTES = 4 };
    uint32_t state = memory_u32(memory, object + PYTHON_TEXT_STATE);
    uint64_t length = memory_word(memory, object + PYTHON_OBJECT_LENGTH);
    size_t width = state >> WIDTH_SHIFT & WIDTH_MASK;
    if (width != 1 && width != 2 && width != 4)
        return false;
    /* A subclass of str keeps its characters apart. */
    uint64_t data = !(state & COMPACT) ? memory_word(memory, object + layout->text.other)
                    : state & ASCII    ? object + layout->text.ascii
                                       : object + layout->text.other;
    char *at = text;
    for (uint64_t i = 0; i < length && at + LONGEST_CHARACTER_BYTES < text + capacity; i++) {
        uint32_t character = 0;
        if (!memory->read(memory, data + i * width, &character, width))
            return false;
        at = append_character(at, character);
    }
    *at = '\0';
    return true;
}

struct table_cursor {
    struct memory *memory;
    uint64_t address, left;
    size_t at, size;
    unsigned char bytes[64];
};

/* -1 at the end. */
static int next_byte(struct table_cursor *cursor)
{
    if (cursor->at == cursor->size) {
        size_t size = cursor->left < sizeof cursor->bytes ? cursor->left : sizeof cursor->bytes;
        if (!size || !cursor->memory->read(cursor->memory, cursor->address, cursor->bytes, size))
            return -1;
        cursor->address += size;
        cursor->left -= size;
        cursor->at = 0;
        cursor->size = size;
    }
    return cursor->bytes[cursor->at++];
}

/* Six bits a byte, the lowest first, and the sign in the lowest of all. */
static uint32_t next_signed(struct table_cursor *cursor)
{
    uint32_t number = 0;
    int byte = 0x40;
    for (unsigned shift = 0; shift < 32 && byte > 0 && byte & 0x40; shift += 6)
        number |= (uint32_t)((byte = next_byte(cursor)) & 0x3f) << shift;
    return number & 1 ? -(number >> 1) : number >> 1;
}

/* Only the first byte of an entry has its top bit set. It holds the entry's form, and how many instructions
 * it covers. An instruction that has no line is given that of the one before. */
static uint32_t line_at(struct memory *memory, uint64_t table, uint32_t line, uint64_t position)
{
    enum { SAME_LINE = 10, TWO_LINES_ON = 12, NO_LINE = 15 };
    uint64_t size = memory_word(memory, table + PYTHON_OBJECT_LENGTH);
    struct table_cursor cursor = {memory, table + PYTHON_BYTES_DATA,
                                  size < MAX_LINE_TABLE_BYTES ? size : MAX_LINE_TABLE_BYTES};
    uint64_t covered = 0;
    for (int byte; (byte = next_byte(&cursor)) >= 0;) {
        if (!(byte & 0x80))
            continue;
        unsigned form = byte >> 3 & 15;
        if (form > SAME_LINE && form != NO_LINE)
            line += form <= TWO_LINES_ON ? form - SAME_LINE : next_signed(&cursor);
        covered += (byte & 7) + 1;
        if (covered > position)
            return line;
    }
    return 0;
}

static uint32_t line_of(const struct interpreter *interpreter, struct memory *memory,
                        const struct interpreted_frame *frame)
{
    const struct python_layout *layout = interpreter->layout;
    return line_at(memory, memory_word(memory, frame->code + PYTHON_CODE_LINE_TABLE),
                   memory_u32(memory, frame->code + layout->code.first_line), frame->position);
}

static bool describe(struct interpreter *interpreter, struct memory *memory,
                     const struct interpreted_frame *frame, struct function_description *description)
{
    const struct python_layout *layout = interpreter->layout;
    static const uint8_t members[] = {PYTHON_CODE_FILE, PYTHON_CODE_QUALIFIED_NAME, PYTHON_CODE_LINE_TABLE};
    for (size_t i = 0; i < sizeof members; i++)
        memory_expect(memory, memory_word(memory, frame->code + members[i]), USUAL_OBJECT_BYTES);
    description->line = memory_u32(memory, frame->code + layout->code.first_line);
    return read_text(layout, memory, memory_word(memory, frame->code + PYTHON_CODE_QUALIFIED_NAME),
                     description->name, sizeof description->name) &&
           read_text(layout, memory, memory_word(memory, frame->code + PYTHON_CODE_FILE), description->file,
                     sizeof description->file);
}

const struct interpreter_reader python_reader = {
    .language = "python",
    .versions = "3.11 to 3.14, built with the GIL",
    .attach = attach,
    .walk = walk,
    .describe = describe,
    .line = line_of,
};
