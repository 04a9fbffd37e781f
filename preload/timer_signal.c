/* The C library refuses to set this signal's action, so the shim asks the kernel. */
#include "preload/timer_signal.h"

#include "preload/libc.h"
#include "preload/own_memory.h"
#include "preload/shim.h"

enum { KERNEL_SA_RESTORER = 0x04000000 };
#define SIGNAL_BIT(number) (1UL << ((number)-1))

typedef void signal_handler(int number, siginfo_t *info, void *context);

struct kernel_action {
    signal_handler *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static void (*_Atomic tick_handler)(ucontext_t *context, bool by_fast_clock);
static signal_handler *_Atomic earlier_handler;
/* The signals whose handlers block ticks without the program having asked for it. */
static _Atomic unsigned long shielded;

static long exchange_action(const struct kernel_action *action, struct kernel_action *old)
{
    return SYSTEM_CALL(SYS_rt_sigaction, TIMER_SIGNAL, action, old, sizeof old->mask);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    signal_handler *earlier = earlier_handler;
    bool by_fast_clock = info->si_code >= POLL_IN && info->si_code <= POLL_HUP;
    if (info->si_code == SI_TIMER || by_fast_clock) {
        tick_handler(context, by_fast_clock);
    } else if ((void *)earlier == (void *)SIG_DFL) {
        exchange_action(&(struct kernel_action){0}, NULL);
        SYSTEM_CALL(SYS_tkill, SYSTEM_CALL(SYS_gettid), number);
    } else if ((void *)earlier != (void *)SIG_IGN) {
        earlier(number, info, context);
    }
}

bool timer_signal_is_taken(void)
{
    struct kernel_action old = {0};
    return exchange_action(NULL, &old) == 0 && old.handler == on_signal;
}

bool timer_signal_take(void (*on_tick)(ucontext_t *context, bool by_fast_clock))
{
    /* No other handler may interrupt a sample, and leave it unfinished by a longjmp. */
    static const struct kernel_action action = {on_signal,
                                                SA_SIGINFO | SA_RESTART | SA_ONSTACK | KERNEL_SA_RESTORER,
                                                system_signal_return, UINT64_MAX};
    struct kernel_action old = {0};
    if (exchange_action(NULL, &old) != 0)
        return false;
    if (old.handler == on_signal)
        return true;
    tick_handler = on_tick;
    earlier_handler = old.handler;
    return exchange_action(&action, NULL) == 0;
}

long timer_signal_set_mask(int how, const uint64_t *set, uint64_t *old, size_t size)
{
    uint64_t changed;
    if (tick_handler && !shim.confined && how != SIG_UNBLOCK && own_memory_is_readable(set)) {
        memcpy(&changed, set, sizeof changed);
        changed &= ~SIGNAL_BIT(TIMER_SIGNAL);
        set = &changed;
    }
    return libc.syscall(SYS_rt_sigprocmask, how, set, old, size);
}

/* A signal stack may have room for one frame alone, so no tick may interrupt a handler there. One that asks
 * for SA_NODEFER is spared: it may mean to jump out and leave the mask as it is. */
EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    libc_resolve();
    if (!tick_handler || number < 1 || number >= NSIG)
        return libc.sigaction(number, action, old);
    struct sigaction changed;
    bool shields = action && (action->sa_flags & (SA_ONSTACK | SA_NODEFER)) == SA_ONSTACK &&
                   !(action->sa_mask.__val[0] & SIGNAL_BIT(TIMER_SIGNAL));
    if (shields) {
        changed = *action;
        changed.sa_mask.__val[0] |= SIGNAL_BIT(TIMER_SIGNAL);
    }
    int result = libc.sigaction(number, shields ? &changed : action, old);
    if (result != 0)
        return result;
    if (old && (shielded & SIGNAL_BIT(number)))
        old->sa_mask.__val[0] &= ~SIGNAL_BIT(TIMER_SIGNAL);
    if (shields)
        shielded |= SIGNAL_BIT(number);
    else if (action)
        shielded &= ~SIGNAL_BIT(number);
    return 0;
}
