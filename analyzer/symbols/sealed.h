/* The sealed records, in both directions. docs/format.md describes them. */
#pragma once

#include "analyzer/recording/recording.h"
#include "analyzer/symbols/code.h"
#include "common/wire/writer.h"

/* What the data of one record may expand to: this much, and this many times its own size. */
enum { SEALED_MAX_BYTES = 256 << 20, SEALED_MAX_EXPANSION = 4096 };

/* CODE_PARTS if the type is not a sealed one. */
enum code_part sealed_part(const char *type);

/* Appends text that is equal for two objects exactly when they share their sealed records. */
void sealed_key(const struct object *object, struct buffer *key);

/* The source of a run's interpreted and JIT functions is sealed as that of one more object, whose path is
 * this and the run's id. */
#define SCRIPT_OBJECT_PREFIX "run:"
bool is_script_object(const struct object *object);

/* How many bytes a record's data claims to expand to; 0 if that cannot be believed. */
size_t sealed_expanded_bytes(const struct sealed_record *record);

/* The record's data, with a spare byte after it, for the caller to free; NULL if it is malformed. */
char *sealed_expand(const struct sealed_record *record, size_t *size);

/* Adds what an untrusted record holds to `code`; a summary or function table replaces the one there.
 * Returns false, having added nothing, if its type is unknown or its data is malformed. */
MUST_CHECK bool sealed_read(const struct sealed_record *record, struct string_pool *strings,
                            struct object_code *code);

/* Writes one record: the summary, the function table, or the places or listings from `first` on. */
void sealed_write(struct wire_writer *out, const struct object *object, enum code_part part,
                  const struct object_code *code, size_t first);

/* Writes a record of any type about an object, with these bytes as its data. */
void sealed_write_data(struct wire_writer *out, const char *type, const struct object *object,
                       const char *bytes, size_t size);
