/* The sealed records, in both directions. docs/format.md describes them. */
#pragma once

#include "analyzer/symbols/facts.h"
#include "common/wire/writer.h"

/* What the data of one record may expand to: this much, and this many times its own size. */
enum { SEALED_MAX_BYTES = 256 << 20, SEALED_MAX_EXPANSION = 4096 };

/* FACTS_PARTS if the type is not a sealed one. */
enum facts_part sealed_part(const char *type);

/* Appends text that is equal for two objects exactly when they share their sealed records. */
void sealed_key(const struct object *object, struct buffer *key);

/* The object that a record describes. The caller frees its `path` and `build_id`; either may be NULL. */
struct object sealed_object(const wire_value *record);

/* How many bytes a record's data claims to expand to; 0 if that cannot be believed. */
size_t sealed_expanded_bytes(const wire_value *record);

/* Adds what an untrusted record holds to `facts`; a summary or function table replaces the one there.
 * Returns false, having added nothing, if its data is malformed. */
MUST_CHECK bool sealed_read(const wire_value *record, enum facts_part part, struct string_pool *strings,
                            struct facts *facts);

/* Writes one record: the summary, the function table, or the places or listings from `first` on. */
void sealed_write(struct wire_writer *out, const struct object *object, enum facts_part part,
                  const struct facts *facts, size_t first);
