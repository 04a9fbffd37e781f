/* Looks at every thread of the run up to 2,000 times a second, through /proc, and finds it running or in a
 * wait. No thread is stopped or signalled, and a switch costs the program nothing. */
#include "launcher/sampler/wait_observer.h"

#include "common/base/clock.h"
#include "common/base/file.h"
#include "launcher/sampler/perf_source.h"
#include "launcher/sampler/remote_memory.h"
#include "launcher/sampler/wait_goroutines.h"
#include "launcher/sampler/wait_idle.h"
#include "launcher/sampler/wait_sites.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define SHORTEST_PERIOD_NS (500 * NS_PER_US)
#define LONGEST_PERIOD_NS (100 * NS_PER_MS)
#define WAKING_NS (15 * NS_PER_US)         /* what a look costs besides itself */
#define LONGEST_WAKING_NS (40 * NS_PER_US) /* a later look has been waiting its turn */
#define SHORTEST_SLICE_NS (100 * NS_PER_US)
#define SMOOTHING 0.05
enum {
    /* The period is this many times what a look costs: while the whole run is blocked, while it runs beside a
     * free CPU, and while each look takes the CPU from it. */
    REST_WHEN_BLOCKED = 8,
    REST_BESIDE_FREE_CPU = 20,
    REST_WHEN_CROWDED = 64,
    YOUNG_WAIT_LOOKS = 64,
    MOST_HELD_WAITS = 1 << 14, /* of one thread */
};

struct waits {
    struct session *session;
    struct collector *waiting, *idling;
    struct watched_tasks tasks;
    struct wait_sites *sites;
    int timer_fd, cpus;
    uint64_t look, look_t, period_ns;
    uint64_t woken_t;            /* when the timer is due; during a look, when the recorder took the CPU */
    double cost_ns, rest_factor; /* of recent looks */
    unsigned short random[3];
    uint64_t unfound_ns;
    bool was_denied, has_stopped;
};

static enum wait_class class_of(const struct waits *waits, uint32_t site)
{
    size_t count;
    return wait_sites_at(waits->sites, site, &count)->class;
}

static bool is_foreground(const struct waits *waits, const struct watched_thread *thread, uint64_t t)
{
    const struct watched_process *process = thread->process;
    bool is_in_front =
        process->pid == waits->session->child || process->awaited_ns >= (t - process->born_t) / 2;
    return is_in_front && (thread->tid == process->pid || thread->awaited_ns >= (t - process->born_t) / 2);
}

static void store(struct waits *waits, struct collector *collector, const struct watched_thread *thread,
                  const struct found_wait *wait, uint64_t weight)
{
    size_t count;
    const struct wait_site *site = wait_sites_at(waits->sites, wait->site, &count);
    if (weight)
        collector_store(collector, site->frames, count,
                        (struct stored_sample){wait->t, weight, (uint32_t)thread->process->pid,
                                               (uint32_t)thread->tid, .flags = site->flags});
}

static void write_goroutine_waits(struct waits *waits, const struct watched_thread *main)
{
    found_wait_list *found = &main->process->goroutines.waits;
    VEC_EACH (wait, found)
        store(waits, waits->waiting, main, wait, wait->ns);
    found->count = 0;
}

static void write_waits(struct waits *waits, struct watched_thread *thread, struct thread_story story)
{
    struct wait_ledger *ledger = &thread->ledger;
    uint32_t first_places[WAIT_CLASSES] = {0}, last_places[WAIT_CLASSES] = {0}, last_place = 0;
    story.is_command = thread->tid == waits->session->child;
    story.is_foreground = is_foreground(waits, thread, ledger->look_t);
    story.is_in_background_process = !story.is_foreground && thread->tid == thread->process->pid;
    story.life_ns = ledger->look_t - MAX(ledger->born_t, thread->written_t);
    waits->unfound_ns += wait_ledger_settle(ledger);
    VEC_EACH (wait, &ledger->waits) {
        enum wait_class class = class_of(waits, wait->site);
        first_places[class] = story.blocked_ns[class] ? first_places[class] : wait->site;
        last_places[class] = last_place = wait->site;
        story.blocked_ns[class] += wait->ns;
    }
    /* Goroutines that can be read have waits of their own for that time. */
    story.busy_share =
        thread->process->goroutines.list_addr
            ? 1
            : fmin((double)thread->beside_work_ns / (double)(story.blocked_ns[WAIT_SCHEDULER] + 1), 1);
    VEC_EACH (wait, &ledger->waits) {
        enum wait_class class = class_of(waits, wait->site);
        bool is_resting_place = first_places[class] == wait->site || last_places[class] == wait->site;
        double share = wait_idle_share(&story, class, is_resting_place, last_place == wait->site);
        uint64_t idle_ns = (uint64_t)((double)wait->ns * share);
        store(waits, waits->idling, thread, wait, idle_ns);
        store(waits, waits->waiting, thread, wait, wait->ns - idle_ns);
    }
    thread->written_t = ledger->look_t;
    thread->beside_work_ns = 0;
    wait_ledger_clear(ledger);
}

/* Once one thread has called exit, the main one has SIGKILL pending, then the kernel's flag for it, and then
 * is gone. */
static bool is_ending(const struct watched_process *process, uint64_t t)
{
    enum { PF_EXITING = 4, DYING_MS = 100 };
    struct process_stat stat;
    if (process->main_end_t)
        return t - process->main_end_t < DYING_MS * NS_PER_MS;
    return !process_stat_read(process->pid, &stat) || stat.flags & PF_EXITING ||
           stat.pending & 1U << (SIGKILL - 1);
}

static void write_times(struct waits *waits, const struct watched_thread *thread, uint64_t life_ns)
{
    struct packer *p = wire_begin(&waits->session->writer, "thread_time");
    pack_u64(p, "t", thread->ledger.look_t);
    pack_u64(p, "pid", (uint64_t)thread->process->pid);
    pack_u64(p, "tid", (uint64_t)thread->tid);
    pack_u64(p, "life_ns", life_ns);
    pack_u64(p, "running_ns", thread->ledger.times.running_ns);
    pack_u64(p, "ready_ns", thread->ledger.times.ready_ns);
    wire_end(&waits->session->writer);
}

static void end_thread(struct waits *waits, struct watched_thread *thread, uint64_t t,
                       const struct thread_times *times)
{
    enum { RECENT_LOOKS = 3 };
    static const bool may_be_ended_by_thread[WAIT_CLASSES] = {[WAIT_THREAD] = true,
                                                              [WAIT_EVENT] = true,
                                                              [WAIT_LOCK] = true,
                                                              [WAIT_SEMAPHORE] = true,
                                                              [WAIT_PIPE] = true};
    const struct watched_process *process = thread->process;
    const struct watched_thread *main = process->main;
    uint64_t seen_t = thread->ledger.look_t;
    struct thread_story story = {
        .was_killed = waits->has_stopped || (thread != main && is_ending(process, t)),
        .may_have_ended_process = main && thread != main && may_be_ended_by_thread[main->class] &&
                                  process->asleep_look + RECENT_LOOKS >= waits->look &&
                                  main->blocked_look >= process->asleep_look,
    };
    wait_ledger_end(&thread->ledger, t, times, waits->period_ns);
    if (is_foreground(waits, thread, thread->ledger.look_t) && seen_t > thread->ledger.born_t) {
        thread->ledger.look_t = times ? t : seen_t;
        write_times(waits, thread, thread->ledger.look_t - thread->ledger.born_t);
    }
    write_waits(waits, thread, story);
    if (thread == main)
        write_goroutine_waits(waits, thread);
    tasks_exit(collector_tasks(waits->waiting), (uint32_t)process->pid, (uint32_t)thread->tid);
    thread->has_ended = true;
    if (thread == main)
        thread->process->main_end_t = t;
}

static bool read_times(struct waits *waits, struct watched_thread *thread, struct thread_times *times)
{
    char text[80];
    return watched_thread_read(&waits->tasks, thread, THREAD_TIMES, text, sizeof text) &&
           thread_times_parse(text, times);
}

static void note_denial(struct waits *waits)
{
    if (waits->was_denied)
        return;
    waits->was_denied = true;
    char scope[8];
    bool by_yama =
        file_read_short("/proc/sys/kernel/yama/ptrace_scope", scope, sizeof scope) && *scope >= '2';
    const char *why =
        by_yama ? "Yama forbids reading other processes' stacks; 'sysctl kernel.yama.ptrace_scope=1', or run "
                  "as root"
                : "some stacks may not be read, as those of a setuid or non-dumpable program may not, or any "
                  "where a sandbox forbids process_vm_readv; run as root, or with CAP_SYS_PTRACE";
    session_unavailable(waits->session, "profile_wait", "%s", why);
    interpreters_note(collector_interpreters(waits->waiting), xstrdup(why));
}

enum thread_state { STATE_RUNNING, STATE_BLOCKED, STATE_UNREADABLE, STATE_ENDED, STATE_GONE };

static enum thread_state read_state(struct waits *waits, struct watched_thread *thread,
                                    struct blocked_call *call)
{
    char text[192];
    struct process_stat stat;
    if (watched_thread_read(&waits->tasks, thread, THREAD_CALL, text, sizeof text))
        return !blocked_call_parse(text, call) ? STATE_RUNNING : call->sp ? STATE_BLOCKED : STATE_ENDED;
    if (!process_stat_read(thread->tid, &stat))
        return STATE_GONE;
    /* A process that is ending has no memory, and so its files are root's. */
    if (stat.state == 'Z' || stat.state == 'X')
        return STATE_ENDED;
    return stat.state == 'R' || !stat.rss_bytes ? STATE_RUNNING : STATE_UNREADABLE;
}

static uint32_t number_site(struct waits *waits, struct watched_thread *thread, struct wait_reason reason,
                            bool has_run)
{
    /* A child that is not measured has no waits of its own to stand for its parent's. */
    if (reason.class == WAIT_PROCESS && reason.awaited && !session_selects(waits->session, reason.awaited))
        reason.class = WAIT_DEVICE;
    thread->class = reason.class;
    thread->awaited = reason.awaited;
    return wait_sites_number(waits->sites, &reason, has_run);
}

/* The kernel lets a sleep overrun by its slack, but ends it at any interrupt in that time, such as the one
 * that wakes the recorder on the same CPU. Returns that unseen end as a part of the rest, or 0. */
static double unseen_end_of_sleep(const struct watched_thread *thread, const struct blocked_call *call)
{
    enum { USUAL_SLACK_NS = 50000, LONGEST_NS = 2000000 };
    bool by_clock = call->number == SYS_clock_nanosleep && !(call->arguments[1] & TIMER_ABSTIME);
    struct timespec asked = {0};
    struct process_stat stat;
    if (by_clock || call->number == SYS_nanosleep)
        remote_memory_copy(thread->tid, call->arguments[by_clock ? 2 : 0], &asked, sizeof asked);
    if (asked.tv_sec || asked.tv_nsec <= 0 || asked.tv_nsec > LONGEST_NS ||
        !process_stat_read(thread->tid, &stat) || stat.cpu != sched_getcpu())
        return 0;
    return (double)USUAL_SLACK_NS / (double)asked.tv_nsec;
}

static void find_new_wait(struct waits *waits, struct watched_thread *thread, const struct blocked_call *call,
                          struct thread_times before)
{
    struct thread_times after = before;
    struct blocked_call again;
    uint64_t found_t = monotonic_ns();
    bool is_read = call && wait_sites_read(waits->sites, thread, call, waits->look_t);
    if (!is_read && call && errno == ESRCH)
        return;
    bool has_woken = is_read && read_state(waits, thread, &again) == STATE_RUNNING;
    uint64_t asked_again_t = monotonic_ns();
    bool has_run = !read_times(waits, thread, &after) || after.turns != before.turns;
    uint64_t t = monotonic_ns();
    uint32_t site = is_read ? number_site(waits, thread, wait_sites_reason(waits->sites), has_run)
                            : wait_sites_unreadable(waits->sites);
    if (!is_read)
        note_denial(waits);
    if (thread->ledger.waits.count >= MOST_HELD_WAITS)
        write_waits(waits, thread, (struct thread_story){0});
    /* What was known to be blocked when the look began counts from then, however long the reading took. */
    wait_ledger_new_wait(&thread->ledger, has_run ? waits->look_t : t, has_run ? NULL : &after,
                         waits->period_ns, site);
    /* While the recorder has a thread's CPU, its waits end but none begins, so short ones are found too
     * seldom. They end at the same rate just before the look as just after it, where they can be counted. */
    uint64_t blind_ns = found_t - MIN(waits->woken_t, found_t);
    double unseen_end = is_read && !has_run ? unseen_end_of_sleep(thread, call) : 0;
    if (unseen_end)
        wait_ledger_add_missed(&thread->ledger, unseen_end);
    else if (has_woken && !has_run)
        wait_ledger_add_missed(&thread->ledger, (double)blind_ns / (double)(asked_again_t - found_t + 1));
    thread->ledger.times.turns = before.turns;
    thread->looks_in_wait = 1;
}

/* A parent waits before its child has executed the command, or even been seen. */
static void ask_again(struct waits *waits, struct watched_thread *thread, const struct blocked_call *call)
{
    struct thread_times after;
    bool is_due = !(thread->looks_in_wait & (thread->looks_in_wait - 1));
    if (!is_due || call->number == SYS_futex ||
        (thread->class != WAIT_PROCESS && thread->class != WAIT_PIPE && thread->class != WAIT_EVENT) ||
        !wait_sites_read(waits->sites, thread, call, waits->look_t))
        return;
    struct wait_reason reason = wait_sites_reason(waits->sites);
    if (strchr(reason.text, ':') && read_times(waits, thread, &after) &&
        after.turns == thread->ledger.times.turns)
        thread->ledger.waits.items[thread->ledger.waits.count - 1].site =
            number_site(waits, thread, reason, false);
}

/* Returns whether the thread is running or ready. */
static bool look_at(struct waits *waits, struct watched_thread *thread)
{
    struct wait_ledger *ledger = &thread->ledger;
    struct thread_times times;
    struct blocked_call call;
    enum thread_state state = STATE_GONE;
    bool is_same = false;
    if (read_times(waits, thread, &times)) {
        is_same = ledger->is_blocked && times.turns == ledger->times.turns;
        /* A thread that has been woken has had no turn yet, but beside a long wait that matters little. */
        state = is_same && thread->looks_in_wait > YOUNG_WAIT_LOOKS ? STATE_UNREADABLE
                                                                    : read_state(waits, thread, &call);
    }
    if (state == STATE_ENDED && thread->tid == waits->session->child && thread->process->thread_count == 1)
        return false; /* the run loop is about to tell */
    if (state == STATE_ENDED || state == STATE_GONE) {
        thread->is_due_to_end = true;
        ledger->times = state == STATE_ENDED ? times : ledger->times;
    } else if (state == STATE_RUNNING) {
        wait_ledger_running(ledger, monotonic_ns(), times);
    } else if (is_same) {
        wait_ledger_same_wait(ledger, MAX(waits->look_t, ledger->look_t));
        thread->looks_in_wait++;
        if (state == STATE_BLOCKED)
            ask_again(waits, thread, &call);
    } else {
        find_new_wait(waits, thread, state == STATE_BLOCKED ? &call : NULL, times);
    }
    return state == STATE_RUNNING;
}

/* Reading many stacks takes long, so they have a slower pace than threads. */
static void look_at_goroutines(struct waits *waits, struct watched_thread *main)
{
    enum { REST = 16, HELD_MS = 20 };
    struct watched_process *process = main->process;
    struct goroutines *goroutines = &process->goroutines;
    uint64_t t = monotonic_ns(), cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    if (t < goroutines->due_t)
        return;
    if (is_foreground(waits, main, t))
        wait_goroutines_look(waits->sites, process, process->working_look != waits->look, t,
                             t - goroutines->look_t, waits->random);
    goroutines->look_t = t;
    goroutines->due_t = t + REST * (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);
    if (goroutines->waits.count && t - goroutines->waits.items[0].t > HELD_MS * NS_PER_MS)
        write_goroutine_waits(waits, main);
}

/* Notes who waits for whom, and which processes are at work. */
static void relate(struct waits *waits, uint64_t interval_ns)
{
    VEC_EACH (each, &waits->tasks.threads) {
        struct watched_thread *thread = *each, *joined = watched_thread_find(&waits->tasks, thread->awaited);
        struct watched_process *process = thread->process;
        bool is_blocked = thread->ledger.is_blocked;
        if (thread->is_due_to_end || !is_blocked)
            process->awake_look = waits->look;
        if (!is_blocked || thread->class == WAIT_DEVICE || thread->class == WAIT_PROCESS)
            process->working_look = waits->look;
        if (!is_blocked || thread->is_due_to_end)
            continue;
        thread->blocked_look = waits->look;
        if (thread->class == WAIT_PROCESS)
            process->child_wait_look = waits->look;
        if (thread->class == WAIT_THREAD && joined && thread == process->main)
            joined->awaited_ns += interval_ns;
    }
    VEC_EACH (each, &waits->tasks.threads) {
        struct watched_thread *thread = *each;
        struct watched_process *process = thread->process;
        if (thread != process->main)
            continue;
        const struct watched_process *parent = watched_process_find(&waits->tasks, process->ppid);
        if (process->awake_look != waits->look)
            process->asleep_look = waits->look;
        if (parent && parent->child_wait_look == waits->look)
            process->awaited_ns += interval_ns;
        if (thread->ledger.is_blocked && thread->class == WAIT_SCHEDULER &&
            process->working_look == waits->look)
            thread->beside_work_ns += interval_ns;
        if (process->goroutines.list_addr && !thread->is_due_to_end)
            look_at_goroutines(waits, thread);
    }
}

/* The intervals vary, or they could keep step with a loop in the program. */
static void set_timer(struct waits *waits, size_t running, uint64_t cost_ns)
{
    enum { OUTLIER = 4 }; /* such as the first look at a large program */
    waits->cost_ns +=
        SMOOTHING * (fmin((double)(cost_ns + WAKING_NS), OUTLIER * waits->cost_ns) - waits->cost_ns);
    double factor = !running                               ? REST_WHEN_BLOCKED
                    : waits->tasks.runnable <= waits->cpus ? REST_BESIDE_FREE_CPU
                                                           : REST_WHEN_CROWDED;
    waits->rest_factor += SMOOTHING * (factor - waits->rest_factor);
    double rest_ns = waits->cost_ns * waits->rest_factor;
    waits->period_ns = MIN(MAX((uint64_t)rest_ns, SHORTEST_PERIOD_NS), LONGEST_PERIOD_NS);
    long next_ns = (long)((double)waits->period_ns * (0.5 + erand48(waits->random)));
    waits->woken_t = monotonic_ns() + (uint64_t)next_ns;
    timerfd_settime(waits->timer_fd, 0, &(struct itimerspec){.it_value.tv_nsec = next_ns}, NULL);
}

/* In a crowd, a thread that has slept for a while is likely to go on, and its looks are better spent on the
 * others. */
static bool can_be_skipped(const struct waits *waits, const struct watched_thread *thread)
{
    enum { CROWD = 32, PARTS_OF_WAIT = 16 };
    const struct wait_ledger *ledger = &thread->ledger;
    if (waits->tasks.threads.count <= CROWD || !ledger->is_blocked || thread == thread->process->main)
        return false;
    uint64_t asleep_ns = ledger->waits.items[ledger->waits.count - 1].ns;
    return waits->look_t < ledger->look_t + MIN(asleep_ns / PARTS_OF_WAIT, LONGEST_PERIOD_NS);
}

static size_t look_from(struct waits *waits, size_t first)
{
    size_t running = 0;
    for (size_t i = first; i < waits->tasks.threads.count; i++) {
        waits->look_t = monotonic_ns();
        struct watched_thread *thread = waits->tasks.threads.items[i];
        running += !can_be_skipped(waits, thread) && look_at(waits, thread);
    }
    return running;
}

static void look(void *state)
{
    struct waits *waits = state;
    if (waits->has_stopped || !session_is_ready(waits->session, waits->timer_fd))
        return;
    uint64_t last_t = waits->look_t, cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    waits->look++;
    waits->woken_t = MAX(waits->woken_t, monotonic_ns() - LONGEST_WAKING_NS);
    /* The search comes between, since a short wait may end while the recorder has its thread's CPU. */
    size_t known = waits->tasks.threads.count, running = look_from(waits, 0);
    watched_tasks_search(&waits->tasks, monotonic_ns());
    running += look_from(waits, known);
    relate(waits, waits->look_t - last_t);
    VEC_EACH (thread, &waits->tasks.threads)
        if ((*thread)->is_due_to_end)
            end_thread(waits, *thread, waits->look_t, NULL);
    watched_tasks_sweep(&waits->tasks);
    collector_tick(waits->waiting);
    collector_tick(waits->idling);
    set_timer(waits, running, clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);
}

/* A look that had to wait for a thread to give up the CPU would always find it in the wait that follows its
 * work. Since Linux 6.12 a short slice is what lets a task go first; 0 restores the usual one. */
static void ask_for_slice(uint64_t slice_ns)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        uint32_t nice, priority;
        uint64_t slice_ns, deadline_ns, period_ns;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.slice_ns = slice_ns;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static void started(void *state, pid_t pid)
{
    (void)pid;
    struct waits *waits = state;
    ask_for_slice(SHORTEST_SLICE_NS);
    watched_tasks_search(&waits->tasks, waits->look_t = monotonic_ns());
    set_timer(waits, 0, 0);
}

static void ended(void *state, pid_t pid, uint64_t t)
{
    struct waits *waits = state;
    struct watched_thread *thread = watched_thread_find(&waits->tasks, pid);
    struct thread_times times;
    if (!thread || thread->has_ended || !read_times(waits, thread, &times))
        return;
    VEC_EACH (other, &waits->tasks.threads)
        if ((*other)->process == thread->process && *other != thread)
            end_thread(waits, *other, t, NULL);
    end_thread(waits, thread, t, &times);
    watched_tasks_sweep(&waits->tasks);
}

static void stop(void *state)
{
    struct waits *waits = state;
    uint64_t t = monotonic_ns();
    waits->has_stopped = true;
    VEC_EACH (thread, &waits->tasks.threads)
        end_thread(waits, *thread, t, NULL);
    watched_tasks_sweep(&waits->tasks);
}

static void finish(void *state)
{
    struct waits *waits = state;
    session_unwatch(waits->session, waits->timer_fd);
    close(waits->timer_fd);
    ask_for_slice(0);
    wait_sites_free(waits->sites);
    watched_tasks_free(&waits->tasks);
    collector_count_unsampled(waits->waiting, waits->unfound_ns);
    collector_count_unsampled(waits->idling, 0);
    collector_finish(waits->waiting, UNMEASURED);
    collector_finish(waits->idling, UNMEASURED);
    collector_hold_files(waits->waiting, waits->session);
    collector_free(waits->waiting);
    collector_free(waits->idling);
    free(waits);
}

static const struct observer wait_observer = {
    .started = started, .poll = look, .ended = ended, .stop = stop, .finish = finish};

static struct collector *begin_stream(struct collector *first, enum stream_kind kind, uint32_t stack_bytes)
{
    struct collector *collector = collector_beside(first);
    collector_begin(collector, &(struct profile_header){"blocked-time", "proc", kind, WEIGHT_NS,
                                                        .stack_bytes = stack_bytes});
    return collector;
}

void wait_observer_attach(struct session *session, struct collector *first)
{
    if (!session->options->profile_wait)
        return;
    const char *missing = thread_times_missing();
    int timer_fd = missing ? -1 : timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (timer_fd < 0) {
        session_unavailable(session, "profile_wait", "%s", missing ? missing : strerror(errno));
        return;
    }
    uint32_t stack_bytes = perf_settings_of(session->options).stack_bytes;
    struct waits *waits = xcalloc(1, sizeof *waits);
    *waits =
        (struct waits){session, .timer_fd = timer_fd, .cost_ns = WAKING_NS, .rest_factor = REST_WHEN_BLOCKED};
    waits->waiting = begin_stream(first, STREAM_WAIT, stack_bytes);
    waits->idling = begin_stream(first, STREAM_IDLE, stack_bytes);
    cpu_set_t allowed;
    waits->cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : INT32_MAX;
    watched_tasks_init(&waits->tasks, &session->tree);
    waits->sites =
        wait_sites_new(waits->waiting, &waits->tasks, stack_bytes, session->options->profile_native);
    session_watch(session, timer_fd);
    session_attach(session, &wait_observer, waits);
}
