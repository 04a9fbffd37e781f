/* Stands in for the calls by which a program changes the ground under the shim: seccomp filters, tracing and
 * network namespaces. Each ends in a jump to the C library, so a child of `clone` finds the stack as it would
 * be. */
#include "preload/connection.h"
#include "preload/exec.h"
#include "preload/libc.h"
#include "preload/memory_lock.h"
#include "preload/seccomp.h"
#include "preload/timer.h"
#include "preload/timer_signal.h"

#include <linux/seccomp.h>

/* These are variadic in the C library, which on both machines passes arguments no differently. */
EXPORTED int prctl_stand_in(int option, long a, long b, long c, long d) __asm__("prctl");
EXPORTED long ptrace_stand_in(int request, long a, long b, long c) __asm__("ptrace");
EXPORTED long syscall_stand_in(long number, long a, long b, long c, long d, long e,
                               long f) __asm__("syscall");
EXPORTED int clone_stand_in(int (*function)(void *), void *stack, int flags, void *argument, long a, long b,
                            long c) __asm__("clone");

static void before_prctl(int option, long a, long b, const void *caller)
{
    if (option == PR_SET_NO_NEW_PRIVS)
        seccomp_before_no_new_privileges(caller);
    else if (option == PR_SET_SECCOMP && a == SECCOMP_MODE_STRICT)
        seccomp_before_strict_mode();
    else if (option == PR_SET_SECCOMP)
        seccomp_before_filter((const void *)b);
}

static void before_new_namespaces(long flags)
{
    if (flags & CLONE_NEWNET)
        connection_leaving_network();
}

int prctl_stand_in(int option, long a, long b, long c, long d)
{
    libc_resolve();
    before_prctl(option, a, b, __builtin_return_address(0));
    return libc.prctl(option, a, b, c, d);
}

long ptrace_stand_in(int request, long a, long b, long c)
{
    libc_resolve();
    if (request == PTRACE_TRACEME)
        timer_stop(TRACED_REASON);
    return libc.ptrace(request, a, b, c);
}

long syscall_stand_in(long number, long a, long b, long c, long d, long e, long f)
{
    libc_resolve();
    switch ((int)number) {
    case SYS_prctl:
        before_prctl((int)a, b, c, __builtin_return_address(0));
        break;
    case SYS_seccomp:
        if ((int)a == SECCOMP_SET_MODE_FILTER)
            seccomp_before_filter((const void *)c);
        else if ((int)a == SECCOMP_SET_MODE_STRICT && (int)b == 0)
            seccomp_before_strict_mode();
        break;
    case SYS_clone:
    case SYS_unshare:
        before_new_namespaces(a);
        break;
    case SYS_setns:
        connection_leaving_network();
        break;
    case SYS_rt_sigaction:
        if ((int)a == TIMER_SIGNAL && b)
            timer_stop("the program took over signal 33, which the timer sampler needs");
        break;
    case SYS_rt_sigprocmask:
        return timer_signal_set_mask((int)a, (const void *)b, (void *)c, (size_t)d);
    case SYS_execve:
        return exec_program((const char *)a, (char **)b, (char **)c);
    case SYS_mlockall:
        return memory_lock_all((int)a);
    default:
        break;
    }
    return libc.syscall(number, a, b, c, d, e, f);
}

int clone_stand_in(int (*function)(void *), void *stack, int flags, void *argument, long a, long b, long c)
{
    libc_resolve();
    before_new_namespaces(flags);
    return libc.clone(function, stack, flags, argument, a, b, c);
}

EXPORTED int unshare(int flags)
{
    libc_resolve();
    before_new_namespaces(flags);
    return libc.unshare(flags);
}

EXPORTED int setns(int fd, int nstype)
{
    libc_resolve();
    connection_leaving_network();
    return libc.setns(fd, nstype);
}
