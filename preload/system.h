/* System calls and string functions for code that has no libc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h> /* memcpy, memmove, memset, memcmp, strlen and strcmp are in system.c */
#include <sys/syscall.h>
#include <sys/ucontext.h>

/* Returns the result, or the negated errno. errno itself is left alone. */
long system_call(long number, long a, long b, long c, long d, long e, long f);

#define SYSTEM_CALL_(number, a, b, c, d, e, f, ...)                                                          \
    system_call((number), (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
/* SYSTEM_CALL(SYS_close, fd) */
#define SYSTEM_CALL(...) SYSTEM_CALL_(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* Where the code was that a signal interrupted. */
const void *system_stack_pointer(const ucontext_t *context);
uint64_t system_frame_pointer(const ucontext_t *context);
uint64_t system_program_counter(const ucontext_t *context);

/* Calls `function` with the stack pointer at `stack_end`, a multiple of 16. */
void system_call_on_stack(void (*function)(void *), void *context, void *stack_end);

/* Where a signal handler returns to. */
void system_signal_return(void);

/* Whether machine code seems to make this system call by itself. */
bool system_code_makes_call(const unsigned char *code, size_t size, uint32_t number);

struct address_range {
    uintptr_t start, end;
};

/* CLOCK_MONOTONIC. */
uint64_t system_now_ns(void);

/* Zeroed private memory, or NULL. */
void *system_map(size_t size);
void system_unmap(void *memory, size_t size);

/* After mlockall(MCL_FUTURE): what system_map gives must not count against the program's limit. */
void system_avoid_future_locks(void);

/* Reads the start of a file and adds a NUL. Returns the length, or 0. */
size_t system_read_file(const char *path, char *text, size_t capacity);

/* Writes the absolute path of FOLDER/FILE, or of FILE if the folder is empty. False if it does not fit. */
bool system_absolute_path(char *path, size_t capacity, const char *folder, size_t folder_length,
                          const char *file);

/* What follows `prefix` in `text`, or NULL if it does not start so. */
const char *after_prefix(const char *text, const char *prefix);

/* Of 0 to 9, or a to f. */
static inline uint64_t hex_digit_value(char digit)
{
    return (uint64_t)(digit & 15) + (digit > '9' ? 9 : 0);
}

/* Each appends to the string that ends at `at`, and returns its new end. The caller sees to the room. */
char *append_text(char *at, const char *text, size_t size);
char *append_decimal(char *at, uint64_t number);
