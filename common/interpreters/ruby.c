/* Reads Ruby's frames: an array that grows down from the end of each thread's or fiber's own stack.
 * They are named as Ruby 3.4's backtraces name them: `block in Registry#sort`, `JSON.parse`. */
#include "common/interpreters/ruby_layouts.h"
#include "common/interpreters/ruby_values.h"

#include <string.h>

/* In the flags of a frame's environment. */
enum {
    KIND_MASK = 0x7fff0001,
    KIND_METHOD = 0x11110001,
    KIND_BLOCK = 0x22220001,
    KIND_CLASS = 0x33330001,
    KIND_TOP = 0x44440001,
    KIND_C_METHOD = 0x55550001,
    KIND_C_BLOCK = 0x66660001,
    KIND_EVAL = 0x77770001,
    KIND_RESCUE = 0x78880001,
    KIND_DUMMY = 0x79990001,
    IS_OUTERMOST_SCOPE = 2,
};

/* Of an object of the type RUBY_INTERNAL. */
enum internal_type { INTERNAL_SPECIAL_VARIABLES = 2, INTERNAL_METHOD = 6, INTERNAL_CODE = 7 };
enum definition_type { DEFINED_IN_RUBY, DEFINED_IN_C, DEFINITION_TYPE_MASK = 15 };
enum {
    WORD_BYTES = 8,
    BODY_HEAD_BYTES = 96,
    MAX_SCOPES = 64,
    MAX_STEPS = 3 * INTERPRETER_MAX_FRAMES,
    MAX_STACK_WORDS = 1 << 28
};

static bool attach(struct interpreter *interpreter, struct memory *memory,
                   const struct interpreter_image *image)
{
    (void)memory;
    interpreter->data_start = image->data_start;
    interpreter->data_end = image->data_end;
    for (size_t i = 0; i < sizeof ruby_layouts / sizeof *ruby_layouts; i++)
        if (image->major == ruby_layouts[i].major && image->minor == ruby_layouts[i].minor)
            interpreter->layout = &ruby_layouts[i];
    return interpreter->layout != NULL;
}

/* A thread and its context point to each other, and only the context has its frame within its stack. */
static bool is_thread(const struct interpreter *interpreter, struct memory *memory, uint64_t context)
{
    const struct ruby_layout *layout = interpreter->layout;
    uint64_t thread = context ? memory_word(memory, context + RUBY_CONTEXT_THREAD) : 0;
    if (!thread || memory_word(memory, thread + layout->thread_context) != context)
        return false;
    uint64_t depth =
        memory_word(memory, context + RUBY_CONTEXT_FRAME) - memory_word(memory, context + RUBY_CONTEXT_STACK);
    uint64_t words = memory_word(memory, context + RUBY_CONTEXT_STACK_WORDS);
    return words <= MAX_STACK_WORDS && depth < words * WORD_BYTES;
}

static bool is_internal(struct memory *memory, uint64_t value, enum internal_type type)
{
    uint64_t flags = ruby_flags(memory, value);
    return (flags & RUBY_TYPE_MASK) == RUBY_INTERNAL && (flags >> RUBY_USER_FLAGS_SHIFT & 15) == type;
}

/* The method that a scope is written in, or 0. Below an environment's flags lie the scope around it, and
 * then its method, which the special variables take over once one of them is set. */
static uint64_t method_of(struct memory *memory, uint64_t environment)
{
    enum { AROUND_TAG_MASK = 3, SPECIAL_VARIABLES_METHOD = 8 };
    struct {
        uint64_t method, around, flags;
    } scope = {.around = environment};
    for (size_t i = 0; i < MAX_SCOPES && !(scope.flags & IS_OUTERMOST_SCOPE); i++) {
        uint64_t flags_address = scope.around & ~(uint64_t)AROUND_TAG_MASK;
        if (!memory->read(memory, flags_address + WORD_BYTES - sizeof scope, &scope, sizeof scope))
            return 0;
        if (is_internal(memory, scope.method, INTERNAL_SPECIAL_VARIABLES))
            scope.method = memory_word(memory, scope.method + SPECIAL_VARIABLES_METHOD);
        /* A block that define_method has made a method of is still named after where it is written. */
        if (scope.flags & IS_OUTERMOST_SCOPE && is_internal(memory, scope.method, INTERNAL_METHOD))
            return scope.method;
    }
    return 0;
}

static enum definition_type definition_of(struct memory *memory, uint64_t method, uint64_t *body)
{
    uint64_t definition = memory_word(memory, method + RUBY_METHOD_DEFINITION);
    *body = memory_word(memory, definition + RUBY_DEFINITION_BODY);
    return memory_u32(memory, definition) & DEFINITION_TYPE_MASK;
}

static bool read_c_method(struct memory *memory, struct interpreted_frame *frame)
{
    if (!frame->method)
        return false;
    if (definition_of(memory, frame->method, &frame->native_function) != DEFINED_IN_C)
        frame->native_function = 0;
    uint64_t definition = memory_word(memory, frame->method + RUBY_METHOD_DEFINITION);
    frame->fingerprint =
        fingerprint_add(frame->fingerprint, memory_word(memory, definition + RUBY_DEFINITION_NAME));
    return true;
}

static bool read_code(struct memory *memory, const char *raw, struct interpreted_frame *frame)
{
    uint64_t code = word_in(raw, RUBY_FRAME_CODE);
    char body[BODY_HEAD_BYTES];
    if (!is_internal(memory, code, INTERNAL_CODE) ||
        !memory->read(memory, frame->code = memory_word(memory, code + RUBY_CODE_BODY), body, sizeof body))
        return false;
    /* The pc is past the instruction in hand. A JIT leaves it stale until its code makes a call. */
    uint64_t words = (word_in(raw, RUBY_FRAME_PC) - word_in(body, RUBY_BODY_INSTRUCTIONS)) / WORD_BYTES;
    frame->position = words && words <= (uint32_t)int_in(body, RUBY_BODY_WORDS) ? words - 1 : 0;
    frame->fingerprint = fingerprint_add(frame->fingerprint, frame->code);
    for (size_t member = RUBY_BODY_PATH; member <= RUBY_BODY_FIRST_LINE; member += WORD_BYTES)
        frame->fingerprint = fingerprint_add(frame->fingerprint, word_in(body, member));
    return true;
}

/* Appends the frame, if it is one that a backtrace shows. False if it is no frame. */
static bool add_frame(struct memory *memory, const char *raw, bool is_innermost,
                      struct interpreted_stack *stack)
{
    uint64_t environment = word_in(raw, RUBY_FRAME_ENVIRONMENT);
    uint64_t kind = memory_word(memory, environment) & KIND_MASK;
    if (kind == KIND_DUMMY || kind == KIND_C_BLOCK)
        return true;
    struct interpreted_frame frame = {.method = method_of(memory, environment)};
    if (frame.method)
        frame.fingerprint = fingerprint_add(0, memory_word(memory, frame.method + RUBY_METHOD_OWNER));
    uint64_t code;
    if (is_innermost && kind == KIND_METHOD &&
        definition_of(memory, frame.method, &code) == DEFINED_IN_RUBY &&
        code != word_in(raw, RUBY_FRAME_CODE))
        return false;
    bool has_code = kind == KIND_METHOD || kind == KIND_BLOCK || kind == KIND_CLASS || kind == KIND_TOP ||
                    kind == KIND_EVAL || kind == KIND_RESCUE;
    if (has_code ? !read_code(memory, raw, &frame) : kind != KIND_C_METHOD || !read_c_method(memory, &frame))
        return false;
    stack->frames[stack->count++] = frame;
    return true;
}

/* Each round reads what the last expected, and expects what that points to. */
static void expect_frames(const struct ruby_layout *layout, struct memory *memory, uint64_t start,
                          uint64_t end)
{
    enum { ROUNDS = 3, SCOPE_BYTES = 3 * WORD_BYTES, OBJECT_BYTES = 5 * WORD_BYTES };
    if ((end - start) / layout->frame_bytes > FRAMES_EXPECTED)
        end = start + (uint64_t)FRAMES_EXPECTED * layout->frame_bytes;
    memory_expect(memory, start, end - start);
    for (int round = 0; round < ROUNDS && memory->expect; round++) {
        for (uint64_t frame = start; frame < end; frame += layout->frame_bytes) {
            uint64_t code = memory_word(memory, frame + RUBY_FRAME_CODE);
            uint64_t scope = memory_word(memory, frame + RUBY_FRAME_ENVIRONMENT) + WORD_BYTES - SCOPE_BYTES;
            if (round == 0) {
                memory_expect(memory, code, OBJECT_BYTES);
                memory_expect(memory, scope, SCOPE_BYTES);
            } else if (round == 1) {
                memory_expect(memory, code ? memory_word(memory, code + RUBY_CODE_BODY) : 0, BODY_HEAD_BYTES);
                memory_expect(memory, memory_word(memory, scope), OBJECT_BYTES);
            } else if (!code || frame == start) {
                uint64_t method = memory_word(memory, scope);
                memory_expect(memory, memory_word(memory, method + RUBY_METHOD_DEFINITION), OBJECT_BYTES);
            }
        }
    }
}

static enum stack_state walk(const struct interpreter *interpreter, struct memory *memory, uint64_t context,
                             struct interpreted_stack *stack)
{
    const struct ruby_layout *layout = interpreter->layout;
    uint64_t start = memory_word(memory, context + RUBY_CONTEXT_STACK);
    uint64_t end = start + memory_word(memory, context + RUBY_CONTEXT_STACK_WORDS) * WORD_BYTES;
    uint64_t address = memory_word(memory, context + RUBY_CONTEXT_FRAME);
    if (!start || !address)
        return STACK_WHOLE; /* the thread is starting or ending */
    if (address < start || address > end || (end - address) % layout->frame_bytes)
        return STACK_TORN;
    expect_frames(layout, memory, address, end);
    for (size_t steps = 0; address < end; address += layout->frame_bytes, steps++) {
        char raw[RUBY_FRAME_ENVIRONMENT + WORD_BYTES];
        if (stack->count == INTERPRETER_MAX_FRAMES || steps == MAX_STEPS)
            return STACK_CUT;
        if (!memory->read(memory, address, raw, sizeof raw))
            return STACK_TORN;
        /* The innermost may be half written. Its callers are whole, and the time is theirs. */
        if (!add_frame(memory, raw, steps == 0, stack) && steps > 0)
            return STACK_TORN;
    }
    return STACK_WHOLE;
}

static unsigned count_bits(uint64_t bits)
{
    unsigned count = 0;
    for (; bits; bits &= bits - 1)
        count++;
    return count;
}

/* How many entries of the line table start at or before a position. The index is a bit for each position,
 * in blocks that also hold the count so far; for the first few positions it holds the answer itself. */
static uint64_t entries_up_to(struct memory *memory, uint64_t index, uint64_t position)
{
    enum { DIRECT = 54, DIRECT_IN_WORD = 9, DIRECT_BITS = 7, BLOCK = 512, WORD_BITS = 64, PART_BITS = 9 };
    if (position < DIRECT)
        return memory_word(memory, index + position / DIRECT_IN_WORD * WORD_BYTES) >>
                   position % DIRECT_IN_WORD * DIRECT_BITS &
               ((1 << DIRECT_BITS) - 1);
    struct {
        uint32_t before;
        uint64_t before_each_word, bits[BLOCK / WORD_BITS];
    } block;
    position -= DIRECT;
    uint64_t blocks = index + (uint64_t)DIRECT / DIRECT_IN_WORD * WORD_BYTES;
    if (!memory->read(memory, blocks + position / BLOCK * sizeof block, &block, sizeof block))
        return 0;
    uint64_t word = position % BLOCK / WORD_BITS;
    uint64_t before = word ? block.before_each_word >> (word - 1) * PART_BITS & ((1 << PART_BITS) - 1) : 0;
    return block.before + before + count_bits(block.bits[word] << (WORD_BITS - 1 - position % WORD_BITS));
}

static uint32_t line_of(const struct interpreter *interpreter, struct memory *memory,
                        const struct interpreted_frame *frame)
{
    const struct ruby_layout *layout = interpreter->layout;
    uint64_t table = frame->code + layout->line_table, position = frame->position;
    if (!frame->code)
        return 0;
    memory_expect(memory, memory_word(memory, table + RUBY_LINES_ENTRIES), BODY_HEAD_BYTES);
    uint32_t count = memory_u32(memory, table + RUBY_LINES_COUNT);
    uint64_t entry =
        count > 1 ? entries_up_to(memory, memory_word(memory, table + RUBY_LINES_INDEX), position) : count;
    uint64_t entries = memory_word(memory, table + RUBY_LINES_ENTRIES);
    return entry && entry <= count ? memory_u32(memory, entries + (entry - 1) * RUBY_LINE_ENTRY_BYTES) : 0;
}

/* Writes `Class#name` or `Class.name` at `text`, or the name alone if the class has none. */
static bool write_method_name(struct interpreter *interpreter, struct memory *memory, uint64_t method,
                              uint64_t name, char *text, size_t capacity)
{
    bool is_singleton = false;
    uint64_t owner = method ? memory_word(memory, method + RUBY_METHOD_OWNER) : 0;
    uint64_t class = owner ? ruby_class_name(interpreter, memory, owner, &is_singleton) : 0;
    size_t length = 0;
    /* The name of a class within an anonymous one starts with `#<`, and that one's address. */
    if (ruby_read_string(interpreter, memory, class, text, capacity * 2 / 3) && *text != '#') {
        length = strlen(text);
        text[length++] = is_singleton ? '.' : '#';
    }
    return ruby_read_string(interpreter, memory, name, text + length, capacity - length);
}

/* A label is its method's name, or that after such words as "block (2 levels) in ". */
static bool write_label(struct interpreter *interpreter, struct memory *memory,
                        const struct interpreted_frame *frame, struct function_description *description)
{
    enum { LONGEST_PREFIX_BYTES = 64 };
    char *label = description->name, *base = description->file;
    uint64_t base_label = memory_word(memory, frame->code + RUBY_BODY_BASE_LABEL);
    if (!ruby_read_string(interpreter, memory, memory_word(memory, frame->code + RUBY_BODY_LABEL), label,
                          sizeof description->name) ||
        !ruby_read_string(interpreter, memory, base_label, base, sizeof description->name))
        return false;
    size_t prefix = strlen(label) - strlen(base);
    bool is_method = frame->method && !(base[0] == '<' && base[1] >= 'a'); /* `<=>` is, `<main>` is not */
    if (!is_method || prefix > LONGEST_PREFIX_BYTES)
        return true;
    return write_method_name(interpreter, memory, frame->method, base_label, label + prefix,
                             sizeof description->name - prefix);
}

static bool describe(struct interpreter *interpreter, struct memory *memory,
                     const struct interpreted_frame *frame, struct function_description *description)
{
    const struct ruby_layout *layout = interpreter->layout;
    if (!frame->code) {
        uint64_t definition = memory_word(memory, frame->method + RUBY_METHOD_DEFINITION);
        uint64_t name =
            ruby_id_name(interpreter, memory, memory_word(memory, definition + RUBY_DEFINITION_NAME));
        description->file[0] = '\0';
        description->line = 0;
        /* A few methods of the interpreter's own have an ID with no name. */
        static const char nameless[] = "<C function>";
        if (!write_method_name(interpreter, memory, frame->method, name, description->name,
                               sizeof description->name))
            memcpy(description->name, nameless, sizeof nameless);
        return true;
    }
    for (size_t member = RUBY_BODY_PATH; member <= RUBY_BODY_LABEL; member += WORD_BYTES)
        memory_expect(memory, memory_word(memory, frame->code + member), BODY_HEAD_BYTES / 2);
    description->line = memory_u32(memory, frame->code + RUBY_BODY_FIRST_LINE) >> layout->first_line_tag;
    /* The path is a string, or a pair of the path as given and the real one, if there is one. */
    uint64_t path = memory_word(memory, frame->code + RUBY_BODY_PATH);
    const uint64_t paths[] = {path, ruby_array_item(memory, path, 1), ruby_array_item(memory, path, 0)};
    if (!write_label(interpreter, memory, frame, description))
        return false;
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        if (ruby_read_string(interpreter, memory, paths[i], description->file, sizeof description->file))
            return true;
    return false;
}

const struct interpreter_reader ruby_reader = {
    .language = "ruby",
    .versions = "3.1 to 3.4 and 4.0",
    .attach = attach,
    .is_thread = is_thread,
    .walk = walk,
    .describe = describe,
    .line = line_of,
};
