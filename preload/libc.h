/* The C library's definitions of the functions that the shim stands in front of. */
#pragma once

#include <link.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

// clang-format off
#define INTERPOSED(X)                                                                                        \
    X(_exit) X(execve) X(execvpe) X(fexecve) X(posix_spawn) X(posix_spawnp) X(system) X(popen)               \
    X(waitpid) X(wait4) X(waitid)                                                                            \
    X(prctl) X(syscall) X(clone) X(unshare) X(setns) X(mlockall) X(ptrace)                                   \
    X(sigaction) X(sigaltstack) X(dl_iterate_phdr)
// clang-format on

struct libc_functions {
#define DECLARE(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    INTERPOSED(DECLARE)
#undef DECLARE
};

extern struct libc_functions libc;

/* Fills in `libc`. The constructor does, because a signal handler or a vfork child must not; every
 * stand-in calls it too, because another library's constructor may come first. */
void libc_resolve(void);

bool libc_is_present(void);

/* NULL under musl. */
const char *libc_glibc_version(void);
