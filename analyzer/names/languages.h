/* One demangler for each language. Each appends to `out`, or leaves it alone and returns false. */
#pragma once

#include "common/base/buffer.h"

enum name_style {
    NAME_SHORT = 1,  /* no parameters, no template arguments */
    NAME_STABLE = 2, /* nothing that differs between two builds of the same code */
    NAME_BARE = 4,   /* of C++: no parameters, but template arguments */
};

bool cxx_demangle(struct buffer *out, const char *symbol, unsigned style);
bool rust_demangle_name(struct buffer *out, const char *symbol, unsigned style);
bool ocaml_demangle(struct buffer *out, const char *symbol, unsigned style);
bool swift_demangle(struct buffer *out, const char *symbol, unsigned style);
bool microsoft_demangle(struct buffer *out, const char *symbol, unsigned style);

/* `out` has the symbol from `start` on, as libiberty demangled it with these options. */
void cxx_respell_expressions(struct buffer *out, size_t start, const char *symbol, int options);

bool rust_is_mangled(const char *symbol);

/* The short form of a "_R" symbol. False also for one with a name outside ASCII. */
bool rust_shorten(struct buffer *out, const char *symbol);

/* A demangled name may be exponentially longer than its symbol. Past this, the symbol is kept. */
enum { NAME_LIMIT_BYTES = 1 << 16 };

/* Runs one of libiberty's demanglers, and stops it at the limit. */
typedef int libiberty_demangler(const char *symbol, int options, void (*emit)(const char *, size_t, void *),
                                void *context);
bool demangle_bounded(struct buffer *out, libiberty_demangler *demangler, const char *symbol, int options);
