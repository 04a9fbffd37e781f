/* A seccomp filter may kill the process for any system call that the program does not make itself. */
#pragma once

#include <linux/filter.h>

/* Each is called just before the program confines itself, and silences the shim if it must. */
void seccomp_before_strict_mode(void);
void seccomp_before_filter(const struct sock_fprog *filter);

/* Without privileges, this comes before any filter. `caller` is an address in the code that asks for it. */
void seccomp_before_no_new_privileges(const void *caller);
