/* The live threads of a run, followed through /proc alone, and what is known of their waits. */
#pragma once

#include "launcher/host/process_tree.h"
#include "launcher/sampler/hotspot_frames.h"
#include "launcher/sampler/remote_interpreter.h"
#include "launcher/sampler/wait_ledger.h"

/* What a wait is for, as far as that tells whether it held the run up. wait_idle.c has the rules. */
enum wait_class {
    WAIT_DEVICE, /* a file, a sync, a page, or anything not known */
    WAIT_LOCK,
    WAIT_SEMAPHORE, /* which may be a lock, or count a pool's tasks */
    WAIT_SLEEP,
    WAIT_SOCKET,
    WAIT_PIPE,
    WAIT_EVENT,     /* a condition variable, a signal, or an event loop */
    WAIT_REQUEST,   /* a server's for a client, or a runtime's own thread's for work */
    WAIT_SCHEDULER, /* a runtime's, for any of its own threads to have work */
    WAIT_THREAD,
    WAIT_PROCESS, /* a child or a neighbour in a pipeline, which is measured too */
    WAIT_CLASSES
};

enum thread_file { THREAD_TIMES, THREAD_CALL, THREAD_FILES };

struct watched_thread {
    pid_t tid;
    struct watched_process *process;
    int fds[THREAD_FILES]; /* -1 unless held */
    struct wait_ledger ledger;
    struct remote_thread_state interpreter_state;
    enum wait_class class; /* of its last wait */
    pid_t awaited;         /* the thread or process that this was for, or 0 */
    uint64_t looks_in_wait, blocked_look;
    uint64_t awaited_ns;     /* how long the main thread has waited for it */
    uint64_t written_t;      /* its waits until then are in the recording */
    uint64_t beside_work_ns; /* since then: in WAIT_SCHEDULER while its process was at work */
    bool is_due_to_end, has_ended;
};

struct watched_process {
    pid_t pid, ppid;
    uint64_t born_t, main_end_t;
    size_t thread_count;
    struct watched_thread *main; /* NULL once that has ended */
    uint64_t awaited_ns;         /* how long its parent has waited for children */
    /* The last looks that found a thread of it unblocked, none so, one at work, and one waiting for a child.
     */
    uint64_t awake_look, asleep_look, working_look, child_wait_look;

    /* Of the program that it runs. The kernel gives each one random bytes, at an address in its auxv. */
    uint64_t exec_t, random_addr, random_word;
    struct remote_interpreter interpreter;
    struct hotspot *hotspot; /* or NULL */
    bool has_run_jit_code;   /* and so has been searched for that */
    struct int_map known_fps, site_by_place;
    struct goroutines {
        bool were_sought;
        uint64_t list_addr;              /* 0 unless they can be read */
        uint64_t park_start, park_bytes; /* the function in which each of them waits */
        uint64_t look_t, due_t;
        char socket[80];       /* "socket: ADDRESS" while the scheduler polls just one; else empty */
        found_wait_list waits; /* not yet written */
    } goroutines;
};

struct watched_tasks {
    const struct process_tree *tree;
    VEC(struct watched_thread *) threads; /* oldest first */
    struct int_map thread_by_id, process_by_id;
    int last_pid_fd, most_fd;
    int runnable; /* threads on the whole machine at the last search, with the recorder */
    pid_t last_pid, missing_id;
    uint64_t began_t, searched_t, listed_t;
};

void watched_tasks_init(struct watched_tasks *tasks, const struct process_tree *tree);
void watched_tasks_free(struct watched_tasks *tasks);

/* Adds the threads that have begun since the last call. */
void watched_tasks_search(struct watched_tasks *tasks, uint64_t t);

/* Forgets the threads that are marked as ended, and each process with its last. */
void watched_tasks_sweep(struct watched_tasks *tasks);

/* NULL if there is none. */
struct watched_thread *watched_thread_find(const struct watched_tasks *tasks, pid_t tid);
struct watched_process *watched_process_find(const struct watched_tasks *tasks, pid_t pid);

/* False, with errno set, if the thread has gone or the file is denied. */
bool watched_thread_read(const struct watched_tasks *tasks, struct watched_thread *thread,
                         enum thread_file file, char *text, size_t capacity);

void watched_process_forget_program(struct watched_process *process);
