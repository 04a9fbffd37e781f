/* Takes the fault signals over for a moment. */
#include "preload/runtimes/guard.h"

#include "preload/libc.h"
#include "preload/system.h"

#include <setjmp.h>
#include <time.h>

enum { FAULT_COUNT = 3, PATIENCE_SECONDS = 1 };
static const int faults[FAULT_COUNT] = {SIGSEGV, SIGBUS, SIGABRT};

static struct sigaction programs_actions[FAULT_COUNT];
static sigjmp_buf way_out;
static long guarded_thread;

static void restore_actions(void)
{
    for (int i = 0; i < FAULT_COUNT; i++)
        libc.sigaction(faults[i], &programs_actions[i], NULL);
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)context;
    long thread = SYSTEM_CALL(SYS_gettid);
    if (thread == guarded_thread)
        siglongjmp(way_out, 1);
    /* Another thread's is the program's. A fault recurs on return, and a signal that was sent is sent again.
     */
    restore_actions();
    if (info->si_code <= 0)
        SYSTEM_CALL(SYS_tkill, thread, number);
}

/* Returns the timer, or -1. */
static int start_deadline(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGABRT};
    event._sigev_un._tid = (pid_t)guarded_thread;
    int timer = -1;
    if (SYSTEM_CALL(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0)
        SYSTEM_CALL(SYS_timer_settime, timer, 0, &(struct itimerspec){.it_value.tv_sec = PATIENCE_SECONDS},
                    NULL);
    return timer;
}

static bool attempt(void (*body)(void *), void *context)
{
    static const uint64_t fault_set = 1U << (SIGSEGV - 1) | 1U << (SIGBUS - 1) | 1U << (SIGABRT - 1);
    if (sigsetjmp(way_out, false) != 0)
        return false;
    SYSTEM_CALL(SYS_rt_sigprocmask, SIG_UNBLOCK, &fault_set, NULL, sizeof fault_set);
    body(context);
    return true;
}

bool guard_run(void (*body)(void *), void *context)
{
    guarded_thread = SYSTEM_CALL(SYS_gettid);
    /* A handler that called `exit` may have frames on the signal stack, which a fault would overwrite. */
    stack_t programs_stack;
    bool had_stack = SYSTEM_CALL(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, &programs_stack) == 0;
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (int i = 0; i < FAULT_COUNT; i++)
        libc.sigaction(faults[i], &action, &programs_actions[i]);
    uint64_t earlier_mask = 0;
    SYSTEM_CALL(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &earlier_mask, sizeof earlier_mask);
    int timer = start_deadline();
    bool finished = attempt(body, context);
    SYSTEM_CALL(SYS_timer_delete, timer);
    SYSTEM_CALL(SYS_rt_sigprocmask, SIG_SETMASK, &earlier_mask, NULL, sizeof earlier_mask);
    restore_actions();
    if (had_stack)
        SYSTEM_CALL(SYS_sigaltstack, &programs_stack, NULL);
    return finished;
}
