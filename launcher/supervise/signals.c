/* Masks are set by system call, because glibc hides two signals from its own functions. */
#include "launcher/supervise/signals.h"

#include "common/base/clock.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WITNESS_STACK_BYTES = 16 << 10, WAKER_PERIOD_US = 20000 };

static const uint64_t every_signal = UINT64_MAX;

static uint64_t bit_of(int number)
{
    return UINT64_C(1) << (number - 1);
}

static void change_mask(int how, uint64_t mask, uint64_t *old)
{
    syscall(SYS_rt_sigprocmask, how, &mask, old, sizeof mask);
}

void signals_take_over(struct signals *signals)
{
    *signals = (struct signals){0};
    change_mask(SIG_SETMASK, every_signal, &signals->callers_mask);
    /* While SIGCHLD is ignored, the kernel throws exit statuses away. */
    signals->caller_ignored_sigchld = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
    signals->fd =
        (int)syscall(SYS_signalfd4, -1, &every_signal, sizeof every_signal, SFD_CLOEXEC | SFD_NONBLOCK);
}

void signals_restore(const struct signals *signals)
{
    if (signals->caller_ignored_sigchld)
        signal(SIGCHLD, SIG_IGN);
    change_mask(SIG_SETMASK, signals->callers_mask, NULL);
}

__attribute__((no_sanitize("address"))) static void die_with_launcher(pid_t launcher)
{
    syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    if (syscall(SYS_getppid) != launcher)
        syscall(SYS_exit, 0);
}

__attribute__((no_sanitize("address"))) static int be_witness(void *launcher)
{
    die_with_launcher((pid_t)(intptr_t)launcher);
    /* It takes another name and command line: `pkill assay` must not look like a signal to the group.
     * The kernel puts the arguments, the environment and then the program's path one after another. */
    char *end = (char *)getauxval(AT_EXECFN);
    if (end > program_invocation_name)
        explicit_bzero(program_invocation_name, (size_t)(end - program_invocation_name));
    syscall(SYS_prctl, PR_SET_NAME, "signal-witness");
    for (;;)
        syscall(SYS_rt_sigsuspend, &every_signal, sizeof every_signal);
    return 0;
}

void signals_start_witness(struct signals *signals)
{
    static _Alignas(16) char stack[WITNESS_STACK_BYTES];
    if (!signals->witness)
        signals->witness =
            clone(be_witness, stack + sizeof stack, CLONE_FILES | CLONE_FS, (void *)(intptr_t)getpid());
}

static void dismiss(pid_t helper)
{
    if (helper > 0 && kill(helper, SIGKILL) == 0)
        waitpid(helper, NULL, __WALL);
}

void signals_stop_witness(struct signals *signals)
{
    dismiss(signals->witness);
    signals->witness = 0;
}

static bool witness_saw(struct signals *signals, int number)
{
    uint64_t pending =
        signals->witness > 0 ? process_status_field(signals->witness, "ShdPnd", 16) : UNMEASURED;
    if (pending != UNMEASURED && pending != 0) {
        /* It never takes its signals, so only a new one can see the next. */
        signals->seen_by_witness |= pending;
        signals_stop_witness(signals);
        signals_start_witness(signals);
    }
    bool saw = signals->seen_by_witness & bit_of(number);
    signals->seen_by_witness &= ~bit_of(number);
    return saw;
}

static bool was_sent_to_group(struct signals *signals, const siginfo_t *info, pid_t command)
{
    if (witness_saw(signals, info->si_signo))
        return true;
    if (info->si_code != SI_KERNEL)
        return signals->witness <= 0 && info->si_pid == command;
    /* A terminal signals the group, but for a hang-up, which goes to the session's leader alone. */
    bool hang_up = (info->si_signo == SIGHUP || info->si_signo == SIGCONT) && getsid(0) == getpid();
    return !hang_up && info->si_signo != SIGALRM;
}

static void relay(struct signals *signals, const siginfo_t *info, pid_t command)
{
    int number = info->si_signo;
    bool from_ourselves = info->si_code == SI_USER && info->si_pid &&
                          (info->si_pid == getpid() || info->si_pid == signals->waker);
    if (!command || number == SIGCHLD || from_ourselves || (number == SIGXCPU && info->si_code == SI_KERNEL))
        return;
    if (was_sent_to_group(signals, info, command)) {
        /* A command that made a group of its own would, run bare, have been leading this one. */
        if (getpgrp() == getpid() && getpgid(command) == command)
            kill(-command, number);
    } else if (info->si_code == SI_QUEUE) {
        sigqueue(command, number, info->si_value);
    } else {
        kill(command, number);
    }
}

void signals_relay(struct signals *signals, pid_t command)
{
    siginfo_t info;
    while (syscall(SYS_rt_sigtimedwait, &every_signal, &info, &(struct timespec){0}, sizeof every_signal) >
           0) {
        signals->taken |= bit_of(info.si_signo);
        relay(signals, &info, command);
    }
}

void signals_give_back(struct signals *signals)
{
    static const int asking_to_end[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    signals_relay(signals, 0);
    close(signals->fd);
    signals_restore(signals);
    for (size_t i = 0; i < COUNT_OF(asking_to_end); i++)
        if (signals->taken & bit_of(asking_to_end[i]))
            raise(asking_to_end[i]);
}

static void take_default_action(int number)
{
    signal(number, SIG_DFL);
    kill(getpid(), number);
    change_mask(SIG_UNBLOCK, bit_of(number), NULL);
    change_mask(SIG_SETMASK, every_signal, NULL);
}

/* Someone may continue the command alone, and a stopped launcher would never learn of it. */
static _Noreturn void be_waker(pid_t launcher, pid_t command, uint64_t deadline_t)
{
    die_with_launcher(launcher);
    for (;;) {
        usleep(WAKER_PERIOD_US);
        struct process_stat stat;
        if ((process_stat_read(command, &stat) && stat.state != 'T') || monotonic_ns() >= deadline_t)
            kill(launcher, SIGCONT);
    }
}

void signals_stop_like(struct signals *signals, pid_t command, int number, uint64_t deadline_t)
{
    signals_start_witness(signals);
    pid_t launcher = getpid();
    if ((signals->waker = fork()) == 0)
        be_waker(launcher, command, deadline_t);
    take_default_action(number);
    dismiss(signals->waker);
}

void signals_die_of(int number)
{
    /* A core of the launcher would overwrite the command's. */
    prctl(PR_SET_DUMPABLE, 0);
    take_default_action(number);
    _exit(128 + number);
}
