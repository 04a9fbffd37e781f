/* Rust names, in both manglings: "_ZN...17hHASHE", and "_R...". */
#include "analyzer/names/languages.h"
#include "common/base/text.h"

#include "analyzer/names/iberty.h"

static bool has_legacy_hash(const char *symbol)
{
    for (const char *hash = symbol; (hash = strstr(hash, "17h")); hash++)
        if (strspn(hash + 3, "0123456789abcdef") == 16 && hash[19] == 'E')
            return true;
    return false;
}

bool rust_is_mangled(const char *symbol)
{
    return text_starts_with(symbol, "_R") || (text_starts_with(symbol, "_ZN") && has_legacy_hash(symbol));
}

bool rust_demangle_name(struct buffer *out, const char *symbol, unsigned style)
{
    if (!rust_is_mangled(symbol))
        return false;
    bool legacy = symbol[1] == 'Z';
    if (!legacy && (style & NAME_SHORT) && rust_shorten(out, symbol))
        return true;
    /* The hash is all that tells the instances of a generic function apart in a legacy name. */
    bool with_hash = legacy && !(style & NAME_STABLE);
    return demangle_bounded(out, rust_demangle_callback, symbol, with_hash ? DMGL_VERBOSE : 0);
}
