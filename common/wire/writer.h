/* Appends checksummed records to a descriptor. After a failed write it drops the rest. */
#pragma once

#include "common/base/buffer.h"
#include "common/wire/pack.h"

struct wire_writer {
    int fd;
    int failure;      /* the errno of the first failed write, or 0 */
    uint64_t records; /* appended so far */
    uint64_t offset;  /* bytes appended so far */
    struct buffer pending;
    struct packer packer;
};

/* The writer borrows `fd`. */
void wire_writer_init(struct wire_writer *writer, int fd);
/* Frees the buffers without flushing them. */
void wire_writer_free(struct wire_writer *writer);

/* One record at a time: fill the packer that `begin` returns, then call `end`. */
struct packer *wire_begin(struct wire_writer *writer, const char *type);
void wire_end(struct wire_writer *writer);

/* Appends `count` whole records, as a reader gave them. */
void wire_copy(struct wire_writer *writer, const void *bytes, size_t size, uint64_t count);

/* Returns false if any write has failed. */
bool wire_flush(struct wire_writer *writer);
