/* Reads the two files in which runtimes list the code that they compile. Neither is trusted. */
#pragma once

#include "common/base/vec.h"

#include <stdint.h>

/* The pointers borrow from the file's bytes. */
struct jit_method {
    uint64_t t; /* 0 if unknown */
    uint64_t address, size_bytes;
    const char *name;
    size_t name_size;
    const char *code; /* `size_bytes` of them, or NULL */
};

typedef VEC(struct jit_method) jit_method_list;

/* Lines of "ADDRESS SIZE NAME", in hex. Other lines are skipped, as is a last one that has no end. */
void jit_read_map(const char *text, size_t size, jit_method_list *methods);

/* perf's jitdump, up to the first record that is cut or malformed. */
void jit_read_dump(const char *bytes, size_t size, jit_method_list *methods);
