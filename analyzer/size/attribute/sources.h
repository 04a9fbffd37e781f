/* The sources of labels that `-d` chooses among: the built-in ones, and those of a configuration. */
#pragma once

#include "common/base/pattern.h"
#include "common/base/vec.h"

/* How bytes find their owners. Sources with the same basis share one pass over the input. */
enum size_basis {
    BASIS_SEGMENTS,
    BASIS_SECTIONS,
    BASIS_SYMBOLS,
    BASIS_COMPILE_UNITS,
    BASIS_LINES,
    BASIS_MEMBERS,
    BASIS_INPUTS,
    BASIS_REGIONS,
    BASIS_COUNT
};

enum symbol_naming {
    NAMING_RAW,
    NAMING_SHORT,
    NAMING_FULL,
    NAMING_STABLE_SHORT,
    NAMING_STABLE,
    NAMING_COUNT
};

struct size_rewrite {
    struct pattern *pattern;
    char *replacement; /* \0 to \9 are the pattern's groups, and \\ is a backslash */
};

struct size_source {
    const char *name;
    enum size_basis basis;
    enum symbol_naming naming;
    const char *about;
    /* The first that matches a label replaces it. They belong to the configuration. */
    const struct size_rewrite *rewrites;
    size_t rewrite_count;
};

/* The built-in sources. The table ends with a zeroed row. */
extern const struct size_source size_sources[];

/* A built-in source, or NULL. */
const struct size_source *size_source_find(const char *name);

/* Appends what the source makes of a label. */
void size_source_rewrite(const struct size_source *source, const char *label, struct buffer *out);

void symbol_name(struct buffer *out, const char *symbol, enum symbol_naming naming);
