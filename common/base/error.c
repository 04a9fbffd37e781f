/* Formats and prints failures. Nothing here allocates, so it works when memory has run out. */
#include "common/base/error.h"

#include "common/base/controls.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void error_set(struct error *err, const char *format, ...)
{
    int saved_errno = errno;
    struct error formatted;
    va_list args;
    va_start(args, format);
    vsnprintf(formatted.message, sizeof formatted.message, format, args);
    va_end(args);
    *err = formatted;
    errno = saved_errno;
}

void warn_user(const char *format, ...)
{
    struct error line;
    va_list args;
    va_start(args, format);
    vsnprintf(line.message, sizeof line.message, format, args);
    va_end(args);
    /* Messages quote names from files, which may hold escape sequences. */
    controls_blank(line.message, true);
    fprintf(stderr, "assay: %s\n", line.message);
}

int error_report(const struct error *err, int status)
{
    warn_user("%s", err->message);
    return status;
}
