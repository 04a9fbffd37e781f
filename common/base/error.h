/* The one way to fail: describe the cause, return false, and let the command's entry point print it. */
#pragma once

#include <stdbool.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, (format_at), (format_at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Exit statuses of every command but `run`, which ends as its command did. */
enum { STATUS_DONE = 0, STATUS_FAILED = 1, STATUS_USAGE = 2, STATUS_EXCEEDED = 3 };

struct error {
    char message[1024];
};

/* Sets the message and keeps errno. The arguments may include the current message, to add context. */
PRINTF_LIKE(2) void error_set(struct error *err, const char *format, ...);

static inline bool error_false(void)
{
    return false;
}

/* Sets the message and yields false. A macro, so that static analysis sees the result. */
#define fail(err, ...) (error_set((err), __VA_ARGS__), error_false())

/* For entry points: prints "assay: MESSAGE" on stderr, safe for a terminal, and returns `status`. */
int error_report(const struct error *err, int status);

/* Prints "assay: MESSAGE" on stderr, for a problem that does not stop the command. */
PRINTF_LIKE(1) void warn_user(const char *format, ...);
