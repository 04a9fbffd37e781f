/* Runs code that reads the program's own structures, with the fault signals briefly taken over. */
#include "preload/runtimes/guard.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

enum { LEFT = 1, FAULTED = 2 };
enum { FAULT_COUNT = 3 };
static const int faults[FAULT_COUNT] = {SIGSEGV, SIGBUS, SIGABRT};

static struct sigaction programs_actions[FAULT_COUNT];
static sigjmp_buf way_out;
static pthread_t guarded_thread;

static void restore_actions(void)
{
    for (int i = 0; i < FAULT_COUNT; i++)
        sigaction(faults[i], &programs_actions[i], NULL);
}

static void on_fault(int signal_number)
{
    (void)signal_number;
    if (pthread_equal(pthread_self(), guarded_thread))
        siglongjmp(way_out, FAULTED);
    /* Another thread's fault is the program's: it recurs on return, under the program's action. */
    restore_actions();
}

bool guard_run(void (*body)(void *), void *context)
{
    guarded_thread = pthread_self();
    struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_ONSTACK};
    for (int i = 0; i < FAULT_COUNT; i++)
        sigaction(faults[i], &action, &programs_actions[i]);
    int outcome = sigsetjmp(way_out, true);
    if (outcome == 0)
        body(context);
    restore_actions();
    return outcome != FAULTED;
}

void guard_leave(void)
{
    siglongjmp(way_out, LEFT);
}
