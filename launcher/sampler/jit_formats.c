/* After Linux's tools/perf/Documentation/jit-interface.txt and common/wire/jitdump.h. */
#include "launcher/sampler/jit_formats.h"

#include "common/base/cursor.h"
#include "common/base/map.h"
#include "common/base/text.h"

enum { MAX_NAME_BYTES = 16 << 10, MAX_METHOD_BYTES = 64 << 20 };

static bool add(struct jit_code *code, struct jit_method method)
{
    if (method.name_size > MAX_NAME_BYTES)
        method.name_size = MAX_NAME_BYTES;
    if (method.size_bytes > MAX_METHOD_BYTES)
        method.code = NULL;
    if (method.size_bytes == 0 || method.size_bytes > UINT64_MAX - method.address)
        return false;
    VEC_PUSH(&code->methods, method);
    return true;
}

/* A number and the space after it. The line's newline keeps strtoull within it. */
static bool take_hex(const char **at, uint64_t *value)
{
    if (!**at || !strchr("0123456789abcdefABCDEF", **at))
        return false;
    char *end;
    *value = strtoull(*at, &end, 16);
    *at = end + strspn(end, " ");
    return *at > end;
}

void jit_read_map(const char *text, size_t size, struct jit_code *code)
{
    for (const char *at = text, *end; size && (end = memchr(at, '\n', size - (size_t)(at - text)));
         at = end + 1) {
        struct jit_method method = {0};
        if (!take_hex(&at, &method.address) || !take_hex(&at, &method.size_bytes))
            continue;
        method.name = at;
        method.name_size = (size_t)(end - at) - (end[-1] == '\r');
        add(code, method);
    }
}

/* V8 has this for padding, and adds the size of an ELF header to the addresses of its lines, for perf. */
#define V8_PADDING 0xdeadbeef
enum { V8_LINE_OFFSET = 64 };

struct dump_reader {
    struct jit_code *code;
    struct int_map loaded; /* from the runtime's index of a method to ours */
    uint64_t line_offset;
    struct cursor lines, calls; /* of the method that is loaded next */
    struct int_map owners;      /* by a hash of a position in the source: its function, plus 1 */
    struct int_map lone_owners; /* the same by line and column alone; or SEVERAL */
    struct int_map unoptimised; /* by a hash of its name: whether a function has baseline code */
};

#define SEVERAL UINT64_MAX

/* What V8 tells in a name such as "JS:*parse /a/app.js:6:30". A zeroed one is another runtime's. */
struct v8_name {
    bool baseline, optimised; /* by the sign */
    bool all_known;           /* its baseline code has told the function's own positions */
    const char *script;
    size_t script_size;
};

static struct v8_name read_v8_name(struct dump_reader *reader, const struct jit_method *method)
{
    const char *end = method->name + method->name_size, *colon = memchr(method->name, ':', method->name_size);
    if (!reader->line_offset || !colon || end - colon < 2)
        return (struct v8_name){0};
    struct v8_name name = {colon[1] == '^', colon[1] == '*' || colon[1] == '+'};
    uint64_t *seen = int_map_slot(&reader->unoptimised, hash_bytes(colon + 2, (size_t)(end - colon - 2)));
    name.all_known = name.optimised && *seen;
    *seen |= name.baseline;
    const char *space = memmem(colon, (size_t)(end - colon), " /", 2);
    space = space ? space : memrchr(colon, ' ', (size_t)(end - colon));
    for (int numbers = 0; space && end && numbers < 2; numbers++)
        end = memrchr(space, ':', (size_t)(end - space));
    if (space && end) {
        name.script = space + 1;
        name.script_size = (size_t)(end - name.script);
    }
    return name;
}

/* Optimised code has the lines of what was inlined in it, with no name. But a function runs unoptimised
 * before it is inlined, so a position belongs to the first method that has it.
 *
 * Node 20 gives what was inlined from another file the name of the outer one. Line and column alone can agree
 * by chance, so they are believed where two positions in a row lead to one function. It may also write that
 * name from freed memory, in its full length but with zeros in it. */
static void add_lines(struct dump_reader *reader, struct jit_method *method)
{
    enum { ENTRY_BYTES = 16, ALIGNMENT = 8 };
    struct jit_code *code = reader->code;
    struct cursor *c = &reader->lines;
    if (cursor_number(c, sizeof(uint64_t)) != method->address)
        return;
    method->function = (uint32_t)code->functions.count;
    VEC_PUSH(&code->functions, {method->name, method->name_size, ""});
    struct jit_function *own = &code->functions.items[method->function];
    struct v8_name v8 = read_v8_name(reader, method);
    uint64_t count = cursor_number(c, sizeof(uint64_t)), last_guess = 0;
    bool all_as_long = v8.script && cursor_left(c) - count * (ENTRY_BYTES + v8.script_size + 1) < ALIGNMENT;
    uint64_t own_file = v8.script ? hash_bytes(v8.script, v8.script_size) : 0, file = 0;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t start = cursor_number(c, sizeof(uint64_t)) - reader->line_offset - method->address;
        uint64_t line = cursor_number(c, sizeof(uint32_t)), column = cursor_number(c, sizeof(uint32_t));
        const char *name = cursor_string(c);
        if (c->failed || start >= method->size_bytes)
            break;
        size_t size = strnlen(name, MAX_NAME_BYTES);
        if (all_as_long && size < v8.script_size) {
            cursor_skip(c, v8.script_size - size);
            file = own_file;
        } else if (!text_equal(name, "\xff")) {
            file = hash_bytes(name, size);
            own_file = own_file ? own_file : file;
            own->file = file == own_file ? name : own->file;
        }
        uint64_t position[] = {file, line, column};
        uint64_t *owner = int_map_slot(&reader->owners, hash_bytes(position, sizeof position));
        uint64_t *lone = int_map_slot(&reader->lone_owners, line << 32 | column);
        uint64_t guess = !*owner && v8.optimised && *lone != SEVERAL ? *lone : 0;
        bool agreed = guess && guess == last_guess;
        last_guess = guess ? guess : last_guess;
        /* The first position is where the function begins, which baseline code does not have. */
        bool is_own = !(v8.all_known && i) && !agreed && file == own_file;
        if (!*owner && is_own) {
            *owner = method->function + 1;
            *lone = *lone ? SEVERAL : *owner;
        }
        /* Its addresses are offsets in the bytecode, which would put nearly all of it on the last line. */
        if (v8.baseline)
            continue;
        struct dump_call *last =
            code->calls.count > method->first_call ? &code->calls.items[code->calls.count - 1] : NULL;
        if (last)
            last->end = (uint32_t)start;
        /* Of several lines at one address, the last holds. */
        code->calls.count -=
            last && (last > code->calls.items + method->first_call ? last[-1].end : 0) >= start;
        uint64_t known = agreed ? guess : reader->line_offset ? *owner : 0;
        VEC_PUSH(&code->calls, {(uint32_t)method->size_bytes, known ? (uint32_t)known - 1 : method->function,
                                known || is_own ? (uint32_t)line : 0});
    }
}

static void add_calls(struct dump_reader *reader, struct jit_method *method)
{
    struct jit_code *code = reader->code;
    method->function = (uint32_t)cursor_number(&reader->calls, sizeof(uint32_t));
    struct dump_call call;
    for (; method->function < code->functions.count && cursor_left(&reader->calls) >= sizeof call;
         cursor_skip(&reader->calls, sizeof call)) {
        memcpy(&call, reader->calls.at, sizeof call);
        if (call.function < code->functions.count)
            VEC_PUSH(&code->calls, call);
    }
}

static void read_load(struct dump_reader *reader, const char *body, size_t size, uint64_t t)
{
    struct dump_load load;
    if (size <= sizeof load)
        return;
    memcpy(&load, body, sizeof load);
    const char *name = body + sizeof load;
    size_t rest = size - sizeof load, name_size = strnlen(name, rest);
    const char *bytes = load.size_bytes < rest - name_size ? name + name_size + 1 : NULL;
    struct jit_code *code = reader->code;
    if (add(code, (struct jit_method){t, load.address, load.size_bytes, name, name_size, bytes})) {
        struct jit_method *method = &code->methods.items[code->methods.count - 1];
        *int_map_slot(&reader->loaded, load.index) = code->methods.count - 1;
        method->first_call = code->calls.count;
        if (cursor_left(&reader->calls))
            add_calls(reader, method);
        else if (cursor_left(&reader->lines))
            add_lines(reader, method);
        method->call_count = code->calls.count - method->first_call;
    }
    reader->lines = reader->calls = (struct cursor){0};
}

static void read_move(struct dump_reader *reader, const char *body, size_t size, uint64_t t)
{
    struct dump_move move;
    if (size < sizeof move)
        return;
    memcpy(&move, body, sizeof move);
    const uint64_t *index = int_map_find(&reader->loaded, move.index);
    if (!index)
        return;
    /* Moving relocates the code, so the old bytes no longer describe it. */
    struct jit_method moved = reader->code->methods.items[*index];
    moved.t = t;
    moved.address = move.address;
    moved.code = NULL;
    add(reader->code, moved);
}

static void read_record(struct dump_reader *reader, uint32_t type, const char *body, size_t size, uint64_t t)
{
    struct cursor c = cursor_over(body, size);
    if (type == DUMP_CODE_LOAD) {
        read_load(reader, body, size, t);
    } else if (type == DUMP_CODE_MOVE) {
        read_move(reader, body, size, t);
    } else if (type == DUMP_CODE_LINES || type == DUMP_CALLS) {
        *(type == DUMP_CALLS ? &reader->calls : &reader->lines) = c;
    } else if (type == DUMP_FUNCTION) {
        uint32_t line = (uint32_t)cursor_number(&c, sizeof line);
        const char *name = cursor_string(&c);
        VEC_PUSH(&reader->code->functions, {name, strnlen(name, MAX_NAME_BYTES), cursor_string(&c), line});
    } else if (type == DUMP_CLASS_PATH) {
        reader->code->working_folder = cursor_string(&c);
        reader->code->class_path = cursor_string(&c);
    }
}

void jit_read_dump(const char *bytes, size_t size, struct jit_code *code)
{
    struct dump_header header;
    if (size < sizeof header)
        return;
    memcpy(&header, bytes, sizeof header);
    if (header.magic != DUMP_MAGIC || header.size < sizeof header)
        return;
    struct dump_reader reader = {code, .line_offset = header.padding == V8_PADDING ? V8_LINE_OFFSET : 0};
    struct dump_record record;
    for (size_t at = header.size; at < size && size - at >= sizeof record; at += record.size) {
        memcpy(&record, bytes + at, sizeof record);
        if (record.size < sizeof record || record.size > size - at)
            break;
        uint64_t t = header.flags & DUMP_FLAG_CPU_TIMESTAMPS ? 0 : record.t;
        read_record(&reader, record.id, bytes + at + sizeof record, record.size - sizeof record, t);
    }
    int_map_free(&reader.loaded);
    int_map_free(&reader.owners);
    int_map_free(&reader.lone_owners);
    int_map_free(&reader.unoptimised);
}

void jit_code_free(struct jit_code *code)
{
    VEC_FREE(&code->methods);
    VEC_FREE(&code->functions);
    VEC_FREE(&code->calls);
}
