/* Where CPython's structures keep what the reader needs, in bytes, on 64-bit machines with the GIL.
 * tests/fixtures/interpreters/python_layout.c holds each row to that version's headers. */
#pragma once

#include <stdint.h>

struct python_layout {
    uint8_t minor;
    /* PyThreadState. Before 3.13 it points to a _PyCFrame, of which each call of the interpreter has one
     * on the native stack; from then on, to the innermost frame. */
    uint8_t thread_frame;
    struct {
        uint8_t frame, previous; /* `previous` is 0 where there are none */
    } cframe;
    struct { /* _PyInterpreterFrame */
        uint8_t code, previous, instruction, owner;
    } frame;
    struct {                                                    /* PyCodeObject */
        uint8_t first_line, first_traceable, bytecode, version; /* the last is 0 where there is none */
    } code;
    struct { /* where the characters start, in a string that is ASCII and in one that is not */
        uint8_t ascii, other;
    } text;
};

static const struct python_layout python_layouts[] = {
    {11, 56, .cframe = {8, 16}, .frame = {32, 48, 56, 69}, .code = {72, 168, 184, 0}, .text = {48, 72}},
    {12, 56, .cframe = {0, 8}, .frame = {0, 8, 56, 70}, .code = {68, 176, 192, 92}, .text = {40, 56}},
    {13, 72, .frame = {0, 8, 56, 70}, .code = {68, 184, 200, 92}, .text = {40, 56}},
    {14, 72, .frame = {0, 8, 56, 74}, .code = {68, 192, 208, 92}, .text = {40, 56}},
};

/* The same in every version. */
enum {
    PYTHON_OBJECT_TYPE = 8,
    PYTHON_OBJECT_LENGTH = 16, /* of bytecode, bytes and strings */
    PYTHON_TYPE_BASIC_SIZE = 32,
    PYTHON_BYTES_DATA = 32,
    PYTHON_TEXT_HASH = 24,
    PYTHON_TEXT_STATE = 32,
    PYTHON_CODE_FILE = 112,
    PYTHON_CODE_NAME = 120,
    PYTHON_CODE_QUALIFIED_NAME = 128,
    PYTHON_CODE_LINE_TABLE = 136,
    PYTHON_OWNED_BY_GENERATOR = 1,
    PYTHON_OWNED_BY_NATIVE_STACK = 3, /* and above */
};
