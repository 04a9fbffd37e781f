/* A layer over msgpack-c's packer that counts each container's members for the caller. */
#include "common/wire/pack.h"

#include "common/base/utf8.h"

#include <msgpack.h>
#include <string.h>

enum { MAP16 = 0xde, ARRAY32 = 0xdd, MAP32 = 0xdf, FIXMAP = 0x80, FIXARRAY = 0x90, HEADER32_BYTES = 5 };

static int append(void *packer, const char *bytes, size_t size)
{
    struct packer *p = packer;
    if (p->overflowed || (size > p->capacity - p->size && !(p->grow && p->grow(p, p->size + size)))) {
        p->overflowed = true;
        return -1;
    }
    if (size)
        memcpy(p->data + p->size, bytes, size);
    p->size += size;
    return 0;
}

#define MSGPACK(p) (&(msgpack_packer){(p), append})

static void append_text(struct packer *p, const char *text, size_t size)
{
    if (utf8_valid(text, size))
        msgpack_pack_str(MSGPACK(p), size);
    else
        msgpack_pack_bin(MSGPACK(p), size);
    append(p, text, size);
}

static void add_member(struct packer *p, const char *key)
{
    if (p->depth)
        p->open[p->depth - 1].count++;
    if (key)
        append_text(p, key, strlen(key));
}

static void open_container(struct packer *p, const char *key, unsigned char tag)
{
    add_member(p, key);
    if (p->depth == WIRE_MAX_DEPTH) {
        p->overflowed = true;
        return;
    }
    p->open[p->depth++] = (struct pack_container){p->size, 0};
    const char header[HEADER32_BYTES] = {(char)tag};
    append(p, header, tag == MAP16 ? 3 : sizeof header);
}

void pack_begin(struct packer *p, const char *type)
{
    p->size = p->depth = 0;
    p->overflowed = false;
    open_container(p, NULL, MAP16);
    pack_string(p, "type", type);
}

void pack_map(struct packer *p, const char *key)
{
    open_container(p, key, MAP32);
}

void pack_array(struct packer *p, const char *key)
{
    open_container(p, key, ARRAY32);
}

void pack_close(struct packer *p)
{
    if (p->depth == 0)
        return;
    struct pack_container closed = p->open[--p->depth];
    if (p->overflowed)
        return;
    unsigned char *header = (unsigned char *)p->data + closed.offset;
    if (header[0] != MAP16 && closed.count < 16) {
        header[0] = (unsigned char)((header[0] == MAP32 ? FIXMAP : FIXARRAY) | closed.count);
        memmove(header + 1, header + HEADER32_BYTES, p->size - closed.offset - HEADER32_BYTES);
        p->size -= HEADER32_BYTES - 1;
        return;
    }
    for (int at = header[0] == MAP16 ? 2 : 4; at > 0; at--, closed.count >>= 8)
        header[at] = (unsigned char)closed.count;
}

bool pack_finish(struct packer *p)
{
    while (p->depth)
        pack_close(p);
    return !p->overflowed;
}

void pack_null(struct packer *p, const char *key)
{
    add_member(p, key);
    msgpack_pack_nil(MSGPACK(p));
}

void pack_bool(struct packer *p, const char *key, bool value)
{
    add_member(p, key);
    if (value)
        msgpack_pack_true(MSGPACK(p));
    else
        msgpack_pack_false(MSGPACK(p));
}

void pack_u64(struct packer *p, const char *key, uint64_t value)
{
    add_member(p, key);
    msgpack_pack_uint64(MSGPACK(p), value);
}

void pack_i64(struct packer *p, const char *key, int64_t value)
{
    add_member(p, key);
    msgpack_pack_int64(MSGPACK(p), value);
}

void pack_double(struct packer *p, const char *key, double value)
{
    add_member(p, key);
    msgpack_pack_double(MSGPACK(p), value);
}

void pack_bytes(struct packer *p, const char *key, const void *bytes, size_t size)
{
    add_member(p, key);
    msgpack_pack_bin(MSGPACK(p), size);
    append(p, bytes, size);
}

void pack_text(struct packer *p, const char *key, const char *text, size_t size)
{
    add_member(p, key);
    append_text(p, text, size);
}

void pack_string(struct packer *p, const char *key, const char *text)
{
    if (text)
        pack_text(p, key, text, strlen(text));
    else
        pack_null(p, key);
}

void pack_strings(struct packer *p, const char *key, char *const *texts)
{
    pack_array(p, key);
    for (; texts && *texts; texts++)
        pack_string(p, NULL, *texts);
    pack_close(p);
}

void pack_encoded(struct packer *p, const char *key, const void *bytes, size_t size)
{
    add_member(p, key);
    append(p, bytes, size);
}
