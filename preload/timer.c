/* Keeps one timer for each thread, on that thread's own CPU clock, so a sleeping thread is never woken.
 * Ticks arrive on a signal stack of the shim's, unless the thread has one of its own. */
#include "preload/timer.h"

#include "preload/libc.h"
#include "preload/timer_sample.h"
#include "preload/timer_signal.h"
#include "preload/workspace.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <threads.h>

/* Before glibc 2.34 these are in libpthread, and a program without it has one thread. */
#pragma weak pthread_key_create
#pragma weak pthread_setspecific

enum {
    KERNEL_SIGEVENT_BYTES = 64,
    GUARD_BYTES = 64 << 10,
    /* The program's handlers that ask for a signal stack run here too, if it has set none. */
    SIGNAL_STACK_BYTES = 256 << 10,
    /* The kernel's frame for a signal, and the handler's until it has moved. */
    LEAST_SIGNAL_STACK_BYTES = 6 << 10,
    /* Of a limit on address space, the threads' samplers take no more than one part in so many. */
    ADDRESS_SPACE_PARTS = 32,
};

/* They form a list that only grows. A thread that ends leaves its own to the next that starts. */
struct timed_thread {
    char guard[GUARD_BYTES], signal_stack[SIGNAL_STACK_BYTES];
    struct timed_thread *next;
    _Atomic bool taken;
    _Atomic int timer; /* its id plus one, or 0 */
    void *(*start)(void *);
    void *argument;
    struct sampling_state sampling;
};

static _Atomic bool armed, stopped;
static struct timed_thread *_Atomic threads;
static __thread __attribute__((tls_model("initial-exec"))) struct timed_thread *this_thread;
static pthread_key_t thread_key; /* for its destructor */
static bool has_key;

static void take_sample(void *context)
{
    timer_sample_take(&this_thread->sampling, context);
}

static void on_tick(ucontext_t *context, bool by_fast_clock)
{
    struct timed_thread *thread = this_thread;
    if (!thread || !shim.shared)
        return;
    thread->sampling.by_fast_clock = by_fast_clock;
    if ((uintptr_t)context - (uintptr_t)thread->signal_stack < SIGNAL_STACK_BYTES)
        take_sample(context);
    else
        system_call_on_stack(take_sample, context, thread->signal_stack + SIGNAL_STACK_BYTES);
}

static void report(void *reason)
{
    shim_send_unavailable("profile", reason);
}

static bool has_room_for(size_t thread_count)
{
    static _Atomic bool reported;
    struct rlimit limit = {RLIM_INFINITY};
    SYSTEM_CALL(SYS_getrlimit, RLIMIT_AS, &limit);
    bool fits = thread_count * sizeof(struct timed_thread) <= limit.rlim_cur / ADDRESS_SPACE_PARTS;
    if (!fits && !atomic_exchange(&reported, true))
        run_aside(report, "timers left out some threads, to spare a process's limit on address space");
    return fits;
}

static struct timed_thread *take_thread(void)
{
    size_t count = 0;
    for (struct timed_thread *thread = threads; thread; thread = thread->next, count++)
        if (!atomic_exchange(&thread->taken, true))
            return thread;
    struct timed_thread *fresh = !count || has_room_for(count + 1) ? system_map(sizeof *fresh) : NULL;
    if (!fresh)
        return NULL;
    SYSTEM_CALL(SYS_mprotect, fresh->guard, GUARD_BYTES, PROT_NONE);
    /* Little of it is ever touched, and a huge page would count toward the program's memory. */
    SYSTEM_CALL(SYS_madvise, fresh, sizeof *fresh, MADV_NOHUGEPAGE);
    fresh->taken = true;
    fresh->next = threads;
    while (!atomic_compare_exchange_weak(&threads, &fresh->next, fresh))
        continue;
    return fresh;
}

struct address_range timer_next_range(uintptr_t address)
{
    struct address_range next = {0};
    for (const struct timed_thread *thread = threads; thread; thread = thread->next)
        if ((uintptr_t)(thread + 1) > address && (!next.end || (uintptr_t)thread < next.start))
            next = (struct address_range){(uintptr_t)thread, (uintptr_t)(thread + 1)};
    return next;
}

static void delete_timer(struct timed_thread *thread)
{
    fast_clock_stop(&thread->sampling.clock);
    int timer = atomic_exchange(&thread->timer, 0);
    if (timer)
        SYSTEM_CALL(SYS_timer_delete, timer - 1);
}

static void offer_signal_stack(struct timed_thread *thread)
{
    stack_t stack;
    if (SYSTEM_CALL(SYS_sigaltstack, NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE))
        return;
    stack = (stack_t){.ss_sp = thread->signal_stack, .ss_size = SIGNAL_STACK_BYTES};
    SYSTEM_CALL(SYS_sigaltstack, &stack, NULL);
}

static void end_thread(void *state)
{
    struct timed_thread *thread = state;
    if (shim.confined)
        return;
    delete_timer(thread);
    this_thread = NULL;
    stack_t stack;
    thread->taken = SYSTEM_CALL(SYS_sigaltstack, NULL, &stack) != 0 ||
                    (stack.ss_sp == thread->signal_stack &&
                     SYSTEM_CALL(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL) != 0);
}

static void arm_thread(struct timed_thread *thread)
{
    this_thread = thread;
    if (has_key)
        pthread_setspecific(thread_key, thread);
    if (!armed)
        return;
    timer_sample_start_thread(&thread->sampling);
    offer_signal_stack(thread);
    struct {
        union sigval value;
        int number, notify, tid;
        char padding[KERNEL_SIGEVENT_BYTES];
    } event = {.number = TIMER_SIGNAL, .notify = SIGEV_THREAD_ID, .tid = thread->sampling.tid};
    int timer;
    if (SYSTEM_CALL(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) < 0)
        return;
    thread->timer = timer + 1;
    uint32_t period_ns = shim.settings.timer_period_ns ?: shim.settings.interpreter_period_ns;
    struct timespec period = {period_ns / 1000000000, period_ns % 1000000000};
    if (armed)
        SYSTEM_CALL(SYS_timer_settime, timer, 0, (&(struct itimerspec){period, period}), NULL);
    if (armed && shim.settings.interpreter_fast_clock)
        fast_clock_start(&thread->sampling.clock, thread->sampling.tid, TIMER_SIGNAL, period_ns);
}

static bool is_traced(void)
{
    char status[256];
    system_read_file("/proc/thread-self/status", status, sizeof status);
    for (const char *at = status; *at; at++) {
        const char *tracer = after_prefix(at, "\nTracerPid:\t");
        if (tracer)
            return *tracer != '0';
    }
    return false;
}

void timer_start_process(void)
{
    if (!shim.shared || stopped ||
        !((shim.settings.interpreter_period_ns && interpreter_start()) || shim.settings.timer_period_ns))
        return;
    if (is_traced()) {
        armed = false;
        run_aside(report, TRACED_REASON);
        return;
    }
    if (!threads)
        has_key = pthread_key_create && pthread_key_create(&thread_key, end_thread) == 0;
    for (struct timed_thread *thread = threads; thread; thread = thread->next) {
        thread->timer = 0;
        thread->sampling.clock.page = NULL;
        thread->taken = thread == this_thread;
    }
    struct timed_thread *thread = this_thread ? this_thread : take_thread();
    timer_sample_start_process();
    armed = thread && timer_signal_take(on_tick);
    if (thread && armed)
        arm_thread(thread);
}

void timer_stop(const char *reason)
{
    /* A vfork child has no timers to stop. */
    if (!armed || SYSTEM_CALL(SYS_getpid) != shim.pid)
        return;
    armed = false;
    stopped = true;
    for (struct timed_thread *thread = threads; thread; thread = thread->next)
        delete_timer(thread);
    run_aside(report, (void *)reason);
}

/* The fast clock's signal, were one on its way, would kill the next program. */
void timer_before_exec(void)
{
    if (!armed || !this_thread || SYSTEM_CALL(SYS_getpid) != shim.pid)
        return;
    fast_clock_stop(&this_thread->sampling.clock);
    interpreter_leaving();
}

void timer_end_process(void)
{
    if (armed && !timer_signal_is_taken())
        timer_stop("the C library took signal 33 back from the timer sampler, so later samples are missing");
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
    struct timed_thread *thread = armed && has_key ? take_thread() : NULL;
    if (!armed && !thread)
        return create(id, attributes, start, argument);
    if (thread) {
        thread->start = start;
        thread->argument = argument;
    }
    int failure = create(id, attributes, thread ? start_thread : start, thread ? thread : argument);
    if (failure && thread)
        thread->taken = false;
    /* glibc sets its own action as it makes the first thread. */
    if (armed)
        timer_signal_take(on_tick);
    return failure;
}

/* Such a thread is not sampled, but it too may be the first. */
EXPORTED int thrd_create(thrd_t *id, thrd_start_t start, void *argument)
{
    static __typeof__(thrd_create) *_Atomic found;
    if (!found)
        found = shim_next("thrd_create");
    int result = found ? found(id, start, argument) : thrd_error;
    if (armed)
        timer_signal_take(on_tick);
    return result;
}

/* To the program, a thread that has the shim's signal stack has none. */
EXPORTED int sigaltstack(const stack_t *restrict stack, stack_t *restrict old)
{
    libc_resolve();
    int result = libc.sigaltstack(stack, old);
    struct timed_thread *thread = this_thread;
    if (!thread || result != 0)
        return result;
    bool too_small = stack && !(stack->ss_flags & SS_DISABLE) && stack->ss_size < LEAST_SIGNAL_STACK_BYTES;
    if (old && old->ss_sp == thread->signal_stack)
        *old = (stack_t){.ss_flags = SS_DISABLE};
    if (armed && too_small)
        timer_stop("the program has a signal stack that is too small for the timer sampler");
    else if (armed && stack)
        offer_signal_stack(thread);
    return 0;
}
