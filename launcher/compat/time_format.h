/* GNU time's format language. */
#pragma once

#include "common/base/buffer.h"

#include <stdint.h>
#include <sys/resource.h>

struct timed_command {
    char *const *words; /* a NULL follows the last */
    int status;         /* as from wait */
    uint64_t elapsed_ns;
    struct rusage usage;
};

extern const char time_default_format[], time_portable_format[], time_verbose_format[];

/* Appends `format` with its letters and escapes replaced, and a newline. */
void time_format(struct buffer *out, const char *format, const struct timed_command *timed);
