/* After Linux's tools/perf/Documentation/jit-interface.txt and jitdump-specification.txt. */
#include "launcher/sampler/jit_formats.h"

#include "common/base/map.h"

#include <string.h>

enum { MAX_NAME_BYTES = 16 << 10, MAX_METHOD_BYTES = 64 << 20 };

static void add(jit_method_list *methods, struct jit_method method)
{
    if (method.name_size > MAX_NAME_BYTES)
        method.name_size = MAX_NAME_BYTES;
    if (method.size_bytes > MAX_METHOD_BYTES)
        method.code = NULL;
    if (method.size_bytes > 0 && method.size_bytes <= UINT64_MAX - method.address)
        VEC_PUSH(methods, method);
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

void jit_read_map(const char *text, size_t size, jit_method_list *methods)
{
    for (const char *at = text, *end; size && (end = memchr(at, '\n', size - (size_t)(at - text)));
         at = end + 1) {
        struct jit_method method = {0};
        if (!take_hex(&at, &method.address) || !take_hex(&at, &method.size_bytes))
            continue;
        method.name = at;
        method.name_size = (size_t)(end - at) - (end[-1] == '\r');
        add(methods, method);
    }
}

enum { DUMP_MAGIC = 0x4a695444, DUMP_FLAG_CPU_TIMESTAMPS = 1, DUMP_CODE_LOAD = 0, DUMP_CODE_MOVE = 1 };

struct dump_header {
    uint32_t magic, version, size, machine, padding, pid;
    uint64_t t, flags;
};

struct dump_record {
    uint32_t id, size;
    uint64_t t;
};

struct dump_load { /* then the name, a NUL, and the code */
    uint32_t pid, tid;
    uint64_t vma, address, size_bytes, index;
};

struct dump_move {
    uint32_t pid, tid;
    uint64_t vma, old_address, address, size_bytes, index;
};

struct dump_reader {
    jit_method_list *methods;
    struct int_map loaded; /* from the runtime's index of a method to ours */
};

static void read_load(struct dump_reader *reader, const char *body, size_t size, uint64_t t)
{
    struct dump_load load;
    if (size <= sizeof load)
        return;
    memcpy(&load, body, sizeof load);
    const char *name = body + sizeof load;
    size_t rest = size - sizeof load, name_size = strnlen(name, rest), before = reader->methods->count;
    const char *code = load.size_bytes < rest - name_size ? name + name_size + 1 : NULL;
    add(reader->methods, (struct jit_method){t, load.address, load.size_bytes, name, name_size, code});
    if (reader->methods->count > before)
        *int_map_slot(&reader->loaded, load.index) = before;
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
    const struct jit_method *old = &reader->methods->items[*index];
    add(reader->methods,
        (struct jit_method){t, move.address, old->size_bytes, old->name, old->name_size, NULL});
}

void jit_read_dump(const char *bytes, size_t size, jit_method_list *methods)
{
    struct dump_header header;
    if (size < sizeof header)
        return;
    memcpy(&header, bytes, sizeof header);
    if (header.magic != DUMP_MAGIC || header.size < sizeof header)
        return;
    struct dump_reader reader = {.methods = methods};
    struct dump_record record;
    for (size_t at = header.size; at < size && size - at >= sizeof record; at += record.size) {
        memcpy(&record, bytes + at, sizeof record);
        if (record.size < sizeof record || record.size > size - at)
            break;
        uint64_t t = header.flags & DUMP_FLAG_CPU_TIMESTAMPS ? 0 : record.t;
        if (record.id == DUMP_CODE_LOAD)
            read_load(&reader, bytes + at + sizeof record, record.size - sizeof record, t);
        if (record.id == DUMP_CODE_MOVE)
            read_move(&reader, bytes + at + sizeof record, record.size - sizeof record, t);
    }
    int_map_free(&reader.loaded);
}
