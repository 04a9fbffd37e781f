/* Holds a Go process at its very end, by tracing one thread: `sysmon`, the first that the runtime starts.
 * It runs no goroutine and is sent no signal, so the program runs at full speed until it exits. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Returns the thread, 0 if the process has only its main thread so far, or -1 with the cause in errno. */
pid_t go_thread_seize(pid_t pid);

/* Where the kernel loaded the program: its run-time entry point, or 0. */
uint64_t go_thread_entry_address(pid_t pid);

enum go_thread_event {
    GO_THREAD_RUNS,         /* it stopped for a signal, which has been passed on */
    GO_THREAD_PROCESS_ENDS, /* the memory is readable until go_thread_release */
    GO_THREAD_ENDS,         /* it was some library's thread, not sysmon; release it */
    GO_THREAD_GONE,
};

/* `status` is as from wait. */
enum go_thread_event go_thread_event(pid_t tid, int status);

/* After GO_THREAD_PROCESS_ENDS: the status that wait will give, or -1. */
int go_thread_exit_status(pid_t tid);

/* Lets the thread go, whether it is running or stopped. */
void go_thread_release(pid_t tid);
