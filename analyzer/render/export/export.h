/* The formats of `assay export`. To add one, write its function and give it a row in formats.def. */
#pragma once

#include "analyzer/profile/profile.h"

#include <stdio.h>

struct export_request {
    VEC(const struct run *) runs; /* of every file, in order; at least one */
    struct symbols *symbols;
    const struct profile *profile; /* of those runs, if the format's flags ask for it; or NULL */
    bool inlined;                  /* inlined calls are frames of their own */
    struct profile_query query;
    string_list *warnings; /* gets what the format has no place for; may be NULL */
};

enum export_flags {
    EXPORT_PROFILE = 1,     /* it needs samples */
    EXPORT_STREAM = 4,      /* it takes each run's samples, if there are any */
    EXPORT_ANY_PROFILE = 8, /* it takes the runs' merged samples, if there are any */
    EXPORT_BINARY = 2,      /* it is not for a terminal */
};

/* The caller checks `out` for write errors. */
#define FORMAT(name, function, flags, summary)                                                               \
    MUST_CHECK bool function(const struct export_request *request, FILE *out, struct error *err);
#include "analyzer/render/export/formats.def"
#undef FORMAT
