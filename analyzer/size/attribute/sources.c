/* The table of built-in sources, and the rewriting of their labels. */
#include "analyzer/size/attribute/sources.h"

#include "analyzer/names/names.h"
#include "common/base/text.h"

const struct size_source size_sources[] = {
    {"armembers", BASIS_MEMBERS, NAMING_RAW, "the objects in an archive"},
    {"compileunits", BASIS_COMPILE_UNITS, NAMING_RAW, "the source file that was compiled; needs DWARF"},
    {"inputfiles", BASIS_INPUTS, NAMING_RAW, "the files on the command line"},
    {"inlines", BASIS_LINES, NAMING_RAW, "the file and line where code was written; needs DWARF"},
    {"regions", BASIS_REGIONS, NAMING_RAW, "the memories of a linker script; needs --map"},
    {"sections", BASIS_SECTIONS, NAMING_RAW, "ELF sections"},
    {"segments", BASIS_SEGMENTS, NAMING_RAW, "what is loaded, and with which rights"},
    {"symbols", BASIS_SYMBOLS, NAMING_SHORT, "symbols, demangled as --demangle says"},
    {"rawsymbols", BASIS_SYMBOLS, NAMING_RAW, "symbols as the linker sees them"},
    {"fullsymbols", BASIS_SYMBOLS, NAMING_FULL, "demangled symbols, with their parameters"},
    {"shortsymbols", BASIS_SYMBOLS, NAMING_SHORT, "demangled symbols, with overloads and instances as one"},
    {0},
};

const struct size_source *size_source_find(const char *name)
{
    for (const struct size_source *source = size_sources; source->name; source++)
        if (text_equal(source->name, name))
            return source;
    return NULL;
}

static void substitute(const struct size_rewrite *rewrite, const char *label, struct buffer *out)
{
    for (const char *c = rewrite->replacement; *c; c++) {
        if (c[0] == '\\' && c[1] >= '0' && c[1] <= '9')
            pattern_append_group(rewrite->pattern, label, (unsigned)(*++c - '0'), out);
        else
            buffer_putc(out, c[0] == '\\' && c[1] == '\\' ? *++c : *c);
    }
}

void size_source_rewrite(const struct size_source *source, const char *label, struct buffer *out)
{
    for (size_t i = 0; i < source->rewrite_count; i++) {
        if (pattern_matches(source->rewrites[i].pattern, label)) {
            substitute(&source->rewrites[i], label, out);
            return;
        }
    }
    buffer_puts(out, label);
}

void symbol_name(struct buffer *out, const char *symbol, enum symbol_naming naming)
{
    static void (*const namers[NAMING_COUNT])(struct buffer *, const char *) = {
        [NAMING_RAW] = buffer_puts,    [NAMING_SHORT] = name_short,
        [NAMING_FULL] = name_full,     [NAMING_STABLE_SHORT] = name_stable_short,
        [NAMING_STABLE] = name_stable,
    };
    namers[naming](out, symbol);
}
