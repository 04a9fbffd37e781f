/* perf's jitdump, after Linux's tools/perf/Documentation/jitdump-specification.txt, and three more types of
 * record in which the JVM's adapter tells what that format cannot. Every text ends with a NUL. */
#pragma once

#include <stdint.h>

enum { DUMP_MAGIC = 0x4a695444, DUMP_VERSION = 1, DUMP_FLAG_CPU_TIMESTAMPS = 1 };

struct dump_header {
    uint32_t magic, version, size, machine, padding, pid;
    uint64_t t, flags;
};

enum dump_type {
    DUMP_CODE_LOAD,
    DUMP_CODE_MOVE,
    DUMP_CODE_LINES,
    DUMP_FUNCTION = 0x61730000, /* a line, a name and a source file. They are numbered from 0. */
    DUMP_CALLS,                 /* the number of the function that is loaded next, then its dump_calls */
    DUMP_CLASS_PATH,            /* the working folder, then paths with colons between them */
};

struct dump_record {
    uint32_t id, size;
    uint64_t t;
};

struct dump_load { /* then the name, and the code */
    uint32_t pid, tid;
    uint64_t vma, address, size_bytes, index;
};

struct dump_move {
    uint32_t pid, tid;
    uint64_t vma, old_address, address, size_bytes, index;
};

/* One of the calls, outermost first, that the code is within up to the offset `end`. */
struct dump_call {
    uint32_t end, function, line;
};
