/* Gives each executable and library an id, and writes its `object` record when it is first seen. */
#pragma once

#include "common/wire/writer.h"

struct object_table;

/* The table borrows `writer`. */
struct object_table *object_table_new(struct wire_writer *writer);
void object_table_free(struct object_table *table);

/* `build_id` is what the process had in memory, if known: the file may have been replaced since.
 * It may write a record, so it must not be called between wire_begin and wire_end. */
uint64_t object_table_id(struct object_table *table, const char *path, const void *build_id,
                         size_t build_id_size);

/* The same for a file that the caller has open, whatever is now at its resolved `path`. */
uint64_t object_table_id_of_open(struct object_table *table, const char *path, int fd);

/* The same for a path that the kernel reported, which needs no resolving. */
uint64_t object_table_id_of_mapped(struct object_table *table, const char *path, const void *build_id,
                                   size_t build_id_size);
