/* Keeps one timer for each thread, on that thread's own CPU clock, so a sleeping thread is never woken.
 *
 * The signal is SIGURG. Few programs want it, it leaves SIGPROF to their own profilers, and its default
 * is to be ignored, so a program that resets its signals loses only its samples. */
#include "preload/timer.h"

#include "preload/libc.h"
#include "preload/timer_sample.h"

#include <errno.h>
#include <pthread.h>

/* Before glibc 2.34 these are in libpthread, and a program without it has one thread. */
#pragma weak pthread_key_create
#pragma weak pthread_getspecific
#pragma weak pthread_setspecific

enum { TIMER_SIGNAL = SIGURG, MAX_TIMERS = 1 << 16, KERNEL_SIGEVENT_BYTES = 64 };

struct timed_thread {
    void *(*start)(void *);
    void *argument;
    _Atomic int *timer; /* its slot in `timers` */
    struct sampling_state sampling;
};

static _Atomic bool armed;
static _Atomic int *timers; /* each is a timer's id plus one, or 0 */
static pthread_key_t thread_key;
static bool has_key;
static struct timed_thread *only_thread; /* where there is no key */

/* POSIX does not promise that a handler may call pthread_getspecific, but in glibc and musl it is a load. */
static struct timed_thread *this_thread(void)
{
    return has_key ? pthread_getspecific(thread_key) : only_thread;
}

static void on_tick(int number, siginfo_t *info, void *context)
{
    (void)number;
    struct timed_thread *thread = this_thread();
    if (thread && shim.shared && info->si_code == SI_TIMER)
        timer_sample_take(&thread->sampling, context);
}

static void delete_timer(_Atomic int *slot)
{
    int timer = slot && *slot ? atomic_exchange(slot, 0) : 0;
    if (timer)
        SYSTEM_CALL(SYS_timer_delete, timer - 1);
}

static void end_thread(void *state)
{
    struct timed_thread *thread = state;
    delete_timer(thread->timer);
    system_unmap(thread, sizeof *thread);
}

static void arm_thread(struct timed_thread *thread)
{
    only_thread = thread;
    if (has_key)
        pthread_setspecific(thread_key, thread);
    timer_sample_start_thread(&thread->sampling);
    thread->timer = NULL;
    struct {
        union sigval value;
        int number, notify, tid;
        char padding[KERNEL_SIGEVENT_BYTES];
    } event = {.number = TIMER_SIGNAL, .notify = SIGEV_THREAD_ID, .tid = thread->sampling.tid};
    int timer;
    if (SYSTEM_CALL(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) < 0)
        return;
    for (size_t i = 0; !thread->timer && i < MAX_TIMERS; i++)
        if (!timers[i] && atomic_compare_exchange_strong(&timers[i], &(int){0}, timer + 1))
            thread->timer = &timers[i];
    uint32_t period_ns = shim.settings.timer_period_ns ?: shim.settings.interpreter_period_ns;
    struct timespec period = {period_ns / 1000000000, period_ns % 1000000000};
    if (thread->timer && armed)
        SYSTEM_CALL(SYS_timer_settime, timer, 0, (&(struct itimerspec){period, period}), NULL);
    else if (!thread->timer)
        SYSTEM_CALL(SYS_timer_delete, timer);
}

static bool is_programs_handler(void (*handler)(int))
{
    return handler != SIG_DFL && handler != SIG_IGN && (void *)handler != (void *)on_tick;
}

static bool take_signal(void)
{
    struct sigaction action = {.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    struct sigaction old;
    /* No other handler may interrupt a sample, and leave it unfinished by a longjmp. */
    memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
    return libc.sigaction(TIMER_SIGNAL, NULL, &old) == 0 && !is_programs_handler(old.sa_handler) &&
           libc.sigaction(TIMER_SIGNAL, &action, NULL) == 0;
}

void timer_start_process(void)
{
    if (!shim.shared || !(interpreter_start() || shim.settings.timer_period_ns))
        return;
    if (timers)
        system_unmap(timers, MAX_TIMERS * sizeof *timers);
    else
        has_key = pthread_key_create && pthread_key_create(&thread_key, end_thread) == 0;
    timers = system_map(MAX_TIMERS * sizeof *timers);
    struct timed_thread *thread = this_thread();
    if (thread)
        thread->timer = NULL;
    else
        thread = system_map(sizeof *thread);
    timer_sample_start_process();
    armed = timers && thread && take_signal();
    if (armed)
        arm_thread(thread);
}

/* The call at the end is a jump, so the thread's stacks show nothing of the shim. */
static void *start_thread(void *state)
{
    struct timed_thread *thread = state;
    arm_thread(thread);
    return thread->start(thread->argument);
}

EXPORTED int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*start)(void *),
                            void *argument)
{
    /* Looked up late, as an old glibc may load libpthread after the shim. */
    static __typeof__(pthread_create) *_Atomic found;
    __typeof__(pthread_create) *create = found;
    if (!create)
        found = create = shim_next("pthread_create");
    if (!create)
        return ENOSYS;
    struct timed_thread *thread = armed && has_key ? system_map(sizeof *thread) : NULL;
    if (!thread)
        return create(id, attributes, start, argument);
    thread->start = start;
    thread->argument = argument;
    int failure = create(id, attributes, start_thread, thread);
    if (failure)
        system_unmap(thread, sizeof *thread);
    return failure;
}

/* A program that handles the signal itself must never see a tick. A vfork child has no timers to stop. */
static void yield_signal(int number, void (*handler)(int))
{
    if (number != TIMER_SIGNAL || !armed || !is_programs_handler(handler) ||
        SYSTEM_CALL(SYS_getpid) != shim.pid)
        return;
    armed = false;
    for (size_t i = 0; i < MAX_TIMERS; i++)
        delete_timer(&timers[i]);
    struct shim_record record;
    struct packer *p = shim_begin(&record, "unavailable");
    pack_string(p, "key", "profile");
    pack_string(p, "reason", "the program handles SIGURG, which the timer sampler needs");
    shim_send(&record);
}

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    libc_resolve();
    if (action && number == TIMER_SIGNAL)
        yield_signal(number, action->sa_handler);
    return libc.sigaction(number, action, old);
}

EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
    libc_resolve();
    yield_signal(number, handler);
    return libc.signal(number, handler);
}

/* What glibc's header makes of signal() in a program compiled as strict ISO C or POSIX. */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    libc_resolve();
    yield_signal(number, handler);
    return libc.__sysv_signal(number, handler);
}
