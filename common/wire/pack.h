/* Builds one record. It calls no library, so the shim uses it too. docs/format.md lists the records.
 *
 *     pack_begin(&p, "fork");
 *     pack_u64(&p, "pid", pid);
 *     pack_array(&p, "threads"), pack_u64(&p, NULL, 7), pack_close(&p);
 *
 * `key` names the value inside a map, and is NULL inside an array. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The newest format, and the one for a run without samples, which any release reads. */
enum { WIRE_VERSION = 2, WIRE_VERSION_UNSAMPLED = 1 };
enum { WIRE_MAX_DEPTH = 16 };
#define WIRE_MAX_RECORD_BYTES ((size_t)256 << 20)

/* Either give it fixed storage in `data` and `capacity`, or a `grow` function. */
struct packer {
    char *data;
    size_t size, capacity;
    bool (*grow)(struct packer *packer, size_t needed);
    bool overflowed; /* something did not fit: the record must not be used */
    unsigned depth;
    struct pack_container {
        size_t offset;
        uint32_t count;
    } open[WIRE_MAX_DEPTH];
};

/* Discards what the packer held and starts a record. */
void pack_begin(struct packer *p, const char *type);
/* Closes everything that is open. Returns false if the record did not fit. */
bool pack_finish(struct packer *p);

void pack_map(struct packer *p, const char *key);
void pack_array(struct packer *p, const char *key);
void pack_close(struct packer *p);

void pack_null(struct packer *p, const char *key);
void pack_bool(struct packer *p, const char *key, bool value);
void pack_u64(struct packer *p, const char *key, uint64_t value);
void pack_i64(struct packer *p, const char *key, int64_t value);
void pack_double(struct packer *p, const char *key, double value);
void pack_bytes(struct packer *p, const char *key, const void *bytes, size_t size);
/* Text that is not UTF-8 is stored as bytes, and NULL as null. */
void pack_string(struct packer *p, const char *key, const char *text);
void pack_text(struct packer *p, const char *key, const char *text, size_t size);
/* An array from a list that ends with NULL. */
void pack_strings(struct packer *p, const char *key, char *const *texts);
/* One value that is already msgpack. */
void pack_encoded(struct packer *p, const char *key, const void *bytes, size_t size);
