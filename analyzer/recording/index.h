/* The index that ends a merged recording: where each run is. docs/format.md describes it. */
#pragma once

#include "common/base/file.h"
#include "common/wire/writer.h"

/* The texts are borrowed, and have no closing NUL. */
struct index_row {
    const char *id, *name;
    size_t id_size, name_size;
    size_t offset, size;
};

/* For a run that takes the bytes from `offset` up to `end`. */
struct index_row index_row_of(const char *id, const char *name, size_t offset, size_t end);

/* `out` must have written the file from its first byte. */
void index_write(struct wire_writer *out, const struct index_row *rows, size_t count);

/* Visits every row; each lies within the file. Returns false, perhaps after some rows, if the file does not
 * end with an intact index of its own: it was never merged, or something was added before or after. */
MUST_CHECK bool index_read(const struct file_view *file,
                           void (*visit)(void *context, const struct index_row *row), void *context);
