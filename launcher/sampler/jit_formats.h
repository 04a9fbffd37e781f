/* Reads the two files in which runtimes list the code that they compile. Neither is trusted. */
#pragma once

#include "common/base/vec.h"
#include "common/wire/jitdump.h"

/* The pointers borrow from the file's bytes. */
struct jit_method {
    uint64_t t; /* 0 if unknown */
    uint64_t address, size_bytes;
    const char *name;
    size_t name_size;
    const char *code; /* `size_bytes` of them, or NULL */
    /* If it has calls: which of the functions it is, and where its calls are, in order of `end`. */
    uint32_t function;
    size_t first_call, call_count;
};

struct jit_function {
    const char *name;
    size_t name_size;
    const char *file; /* or "" */
    uint32_t line;    /* or 0 */
};

/* What one file lists. A zeroed one is empty. */
struct jit_code {
    VEC(struct jit_method) methods;
    VEC(struct jit_function) functions;
    VEC(struct dump_call) calls;
    const char *working_folder, *class_path; /* of a JVM, or NULL */
};

void jit_code_free(struct jit_code *code);

/* Lines of "ADDRESS SIZE NAME", in hex. Other lines are skipped, as is a last one that has no end. */
void jit_read_map(const char *text, size_t size, struct jit_code *code);

/* perf's jitdump, up to the first record that is cut or malformed. */
void jit_read_dump(const char *bytes, size_t size, struct jit_code *code);
