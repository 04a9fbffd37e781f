/* Reads one dump of Valgrind's callgrind, made with --dump-instr=yes --dump-line=no. */
#pragma once

#include "common/base/error.h"
#include "common/base/map.h"

struct callgrind_function {
    uint32_t object; /* an index into the dump's `objects` */
    uint64_t self;   /* instructions */
};

/* Addresses are link-time, but in the object "???", which is code outside any file's text. */
struct callgrind_cost {
    uint32_t function;
    uint64_t address, count;
};

struct callgrind_call {
    uint32_t caller, callee;
    uint64_t address; /* of the call */
    uint64_t count;   /* of instructions, in the callee and below */
};

/* Why a count may differ from run to run; the later, the further. */
enum wandering { WANDERS_NOT, WANDERS_BY_CHANCE, WANDERS_BY_THREADS, WANDERS_BY_RUNTIME };

/* A zeroed one is empty. */
struct callgrind_dump {
    struct string_pool objects;
    VEC(struct callgrind_function) functions;
    VEC(struct callgrind_cost) costs;
    VEC(struct callgrind_call) calls;
    uint64_t total;
    uint64_t sleeps;        /* calls of nanosleep, fsync and their like, whose time no count shows */
    bool is_last;           /* the program ended here */
    enum wandering wanders; /* as far as the names of its functions tell */
};

#define CALLGRIND_NO_OBJECT "???"

/* The text is untrusted. Fails unless it is a whole dump. Free the dump either way. */
MUST_CHECK bool callgrind_read(struct callgrind_dump *dump, const char *text, size_t size, struct error *err);
void callgrind_dump_free(struct callgrind_dump *dump);
