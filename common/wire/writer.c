/* Frames records and writes them in blocks. */
#include "common/wire/writer.h"

#include "common/base/file.h"
#include "common/base/vec.h"
#include "common/wire/frame.h"

#include <endian.h>
#include <errno.h>
#include <string.h>

enum { BLOCK_BYTES = 64 << 10 };

static bool grow(struct packer *p, size_t needed)
{
    if (needed > WIRE_MAX_RECORD_BYTES)
        return false;
    p->data = vec_reserve(p->data, &p->capacity, needed, 1);
    return true;
}

void wire_writer_init(struct wire_writer *writer, int fd)
{
    *writer = (struct wire_writer){.fd = fd, .packer.grow = grow};
}

void wire_writer_free(struct wire_writer *writer)
{
    buffer_free(&writer->pending);
    free(writer->packer.data);
    wire_writer_init(writer, -1);
}

struct packer *wire_begin(struct wire_writer *writer, const char *type)
{
    pack_begin(&writer->packer, type);
    return &writer->packer;
}

void wire_end(struct wire_writer *writer)
{
    struct packer *p = &writer->packer;
    while (p->depth > 1)
        pack_close(p);
    pack_u64(p, "crc", UINT32_MAX);
    if (!pack_finish(p)) {
        wire_flush(writer);
        writer->failure = writer->failure ? writer->failure : EMSGSIZE;
        return;
    }
    uint32_t checksum = htobe32(frame_checksum(p->data, p->size));
    memcpy(p->data + p->size - FRAME_CRC_BYTES, &checksum, FRAME_CRC_BYTES);
    wire_copy(writer, p->data, p->size, 1);
}

static void write_out(struct wire_writer *writer, const void *bytes, size_t size)
{
    if (!writer->failure && !file_write_all(writer->fd, bytes, size))
        writer->failure = errno;
}

void wire_copy(struct wire_writer *writer, const void *bytes, size_t size, uint64_t count)
{
    writer->records += count;
    writer->offset += size;
    if (writer->pending.size + size > BLOCK_BYTES)
        wire_flush(writer);
    if (size > BLOCK_BYTES)
        write_out(writer, bytes, size);
    else
        buffer_append(&writer->pending, bytes, size);
}

bool wire_flush(struct wire_writer *writer)
{
    write_out(writer, writer->pending.data, writer->pending.size);
    buffer_truncate(&writer->pending, 0);
    return !writer->failure;
}
