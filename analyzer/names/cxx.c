/* C++ names, in the Itanium ABI's mangling. */
#include "analyzer/names/languages.h"
#include "common/base/text.h"

#include "analyzer/names/iberty.h"

bool cxx_demangle(struct buffer *out, const char *symbol, unsigned style)
{
    return text_starts_with(symbol, "_Z") &&
           demangle_bounded(out, cplus_demangle_v3_callback, symbol,
                            style & NAME_SHORT ? 0 : DMGL_PARAMS | DMGL_ANSI);
}
