/* Where Ruby's structures keep what the reader needs, in bytes, on 64-bit machines. Ruby installs no
 * headers for them, so the tests hold each row to the backtraces that the version itself gives. */
#pragma once

#include <stdint.h>

/* Where a class keeps its name, and a singleton class its object. */
enum ruby_class_form {
    IN_VARIABLE_TABLE, /* among its instance variables, by their names */
    IN_FIRST_VARIABLE,
    IN_CLASS,
};

struct ruby_layout {
    uint8_t major, minor;
    uint8_t thread_context;  /* rb_thread_t's `ec` */
    uint8_t frame_bytes;     /* of an rb_control_frame_t */
    uint8_t line_table;      /* rb_iseq_constant_body's `insns_info` */
    uint8_t first_line_tag;  /* how far a function's first line is shifted: it was once a Ruby integer */
    uint8_t embedded_text;   /* where a short string keeps its bytes. At 16, its length is in its flags. */
    uint8_t singleton_shift; /* of the flag that marks a singleton class */
    enum ruby_class_form class_form;
    uint8_t class_name, class_attached; /* in the class, or the pointers to where `class_form` says */
};

static const struct ruby_layout ruby_layouts[] = {
    {3, 1, 40, 64, 120, 1, 16, 12, IN_VARIABLE_TABLE, 24, 24},
    {3, 2, 48, 64, 112, 0, 24, 12, IN_FIRST_VARIABLE, 32, 32},
    {3, 3, 48, 56, 112, 0, 24, 12, IN_CLASS, 152, 128},
    {3, 4, 48, 56, 112, 0, 24, 13, IN_CLASS, 152, 128},
    {4, 0, 48, 56, 112, 0, 24, 13, IN_CLASS, 152, 136},
};

/* The same in every version. */
enum {
    RUBY_CONTEXT_STACK = 0, /* rb_execution_context_t */
    RUBY_CONTEXT_STACK_WORDS = 8,
    RUBY_CONTEXT_FRAME = 16,
    RUBY_CONTEXT_THREAD = 48,
    RUBY_FRAME_PC = 0, /* rb_control_frame_t */
    RUBY_FRAME_CODE = 16,
    RUBY_FRAME_ENVIRONMENT = 32,
    RUBY_CODE_BODY = 16, /* rb_iseq_t */
    RUBY_BODY_WORDS = 4, /* rb_iseq_constant_body */
    RUBY_BODY_INSTRUCTIONS = 8,
    RUBY_BODY_PATH = 64,
    RUBY_BODY_BASE_LABEL = 72,
    RUBY_BODY_LABEL = 80,
    RUBY_BODY_FIRST_LINE = 88,
    RUBY_LINES_ENTRIES = 0, /* iseq_insn_info */
    RUBY_LINES_COUNT = 16,
    RUBY_LINES_INDEX = 24,
    RUBY_LINE_ENTRY_BYTES = 12,
    RUBY_METHOD_DEFINITION = 16, /* rb_callable_method_entry_t */
    RUBY_METHOD_OWNER = 32,
    RUBY_DEFINITION_BODY = 8, /* rb_method_definition_t: an rb_iseq_t, or a C function */
    RUBY_DEFINITION_NAME = 32,
    RUBY_SYMBOLS_NAMES = 16, /* rb_symbols_t's `ids` */
};
