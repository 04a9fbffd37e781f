/* libiberty's demanglers. Its header also declares allocators that have the names of ours. */
#pragma once

#define xcalloc iberty_xcalloc
#define xrealloc iberty_xrealloc
#define xstrdup iberty_xstrdup
#define xmemdup iberty_xmemdup
#include <libiberty/demangle.h>
#undef xcalloc
#undef xrealloc
#undef xstrdup
#undef xmemdup
