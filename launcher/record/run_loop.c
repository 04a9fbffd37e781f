/* Follows the command. The loop sleeps on the observers' descriptors and on signals, with a slow tick. */
#include "launcher/record/run_loop.h"

#include "common/base/clock.h"
#include "launcher/session/records.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define FLUSH_PERIOD_NS (400 * NS_PER_MS)
/* From SIGTERM to SIGKILL, and from that to giving up on a process that cannot be killed. */
#define GRACE_NS NS_PER_SECOND
/* The shortest commands end before this, and are spared the cost of a witness. */
#define WITNESS_AFTER_NS (2 * NS_PER_MS)

static uint64_t deadline_t(const struct run_loop *loop)
{
    double seconds = loop->session->options->timeout_seconds;
    return seconds > 0 ? loop->start_t + (uint64_t)(seconds * 1e9) : UINT64_MAX;
}

static void note_end(struct run_loop *loop, pid_t pid, int status, const struct rusage *rusage, uint64_t now)
{
    struct session *session = loop->session;
    struct outcome *outcome = loop->outcome;
    if (pid == session->child && !loop->ended) {
        loop->ended = true;
        outcome->status = status;
        outcome->rusage = *rusage;
        outcome->wall_ns = now - loop->start_t;
    }
    struct usage usage = usage_from_rusage(rusage);
    usage_add(&outcome->usage, &usage);
    if (loop->recording)
        records_reaped(&session->writer, now, pid, status, &usage);
}

static bool an_observer_claims(const struct session *session, pid_t pid, int status)
{
    VEC_EACH (attached, &session->observers)
        if (attached->observer->stopped && attached->observer->stopped(attached->state, pid, status))
            return true;
    return false;
}

/* Reaping takes a child out of /proc. Returns the one to reap: -1 for any, or 0 if there is none yet. */
static pid_t let_observers_look(const struct run_loop *loop, uint64_t *t)
{
    const struct session *session = loop->session;
    siginfo_t info = {0};
    if (!session->observers.count ||
        (monotonic_ns() - loop->start_t < WITNESS_AFTER_NS && !session->options->profile_wait) ||
        waitid(P_ALL, 0, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) != 0)
        return -1;
    *t = monotonic_ns();
    bool has_ended = info.si_code == CLD_EXITED || info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED;
    VEC_EACH (attached, &session->observers)
        if (has_ended && attached->observer->ended && !process_tree_is_stranger(&session->tree, info.si_pid))
            attached->observer->ended(attached->state, info.si_pid, *t);
    return info.si_pid;
}

/* Takes every change of state that is waiting. Returns false if there are no children left. */
static bool reap(struct run_loop *loop)
{
    struct session *session = loop->session;
    for (;;) {
        int status;
        struct rusage rusage;
        uint64_t t = 0;
        pid_t pid = let_observers_look(loop, &t);
        pid = pid ? wait4(pid, &status, WNOHANG | WUNTRACED, &rusage) : 0;
        if (pid <= 0)
            return pid == 0;
        if (an_observer_claims(session, pid, status) || process_tree_is_stranger(&session->tree, pid))
            continue;
        if (!WIFSTOPPED(status)) {
            note_end(loop, pid, status, &rusage, t ? t : monotonic_ns());
        } else if (!loop->recording && ptrace(PTRACE_DETACH, pid, NULL, NULL) == 0) {
            continue; /* A thread that an observer had traced must not wait for it. */
        } else if (pid == session->child && !loop->outcome->timed_out) {
            wire_flush(&session->writer);
            signals_stop_like(loop->signals, pid, WSTOPSIG(status), deadline_t(loop));
        }
    }
}

static void sleep_for_work(struct run_loop *loop, uint64_t ns)
{
    struct session *session = loop->session;
    struct pollfd only_signals = {.fd = loop->signals->fd, .events = POLLIN};
    /* Without a descriptor for signals, only looking often keeps the wall time right. */
    ns = loop->signals->fd < 0 ? MIN(ns, NS_PER_MS / 4) : ns;
    ppoll(loop->recording ? session->watched.items : &only_signals,
          loop->recording ? session->watched.count : 1, &(struct timespec){.tv_nsec = (long)ns}, NULL);
}

/* Returns how many processes were signalled. */
static size_t signal_tree(const struct run_loop *loop, int number)
{
    pid_list pids = {0};
    if (!loop->ended)
        kill(loop->session->child, number);
    if (loop->recording)
        process_tree_list(&loop->session->tree, &pids);
    size_t count = !loop->ended;
    VEC_EACH (pid, &pids)
        if (loop->ended || *pid != loop->session->child)
            count += kill(*pid, number) == 0;
    VEC_FREE(&pids);
    return count;
}

static void end_tree(struct run_loop *loop)
{
    loop->outcome->timed_out = true;
    session_log(loop->session, "the time limit has passed: ending every process");
    uint64_t began_t = monotonic_ns();
    signal_tree(loop, SIGTERM);
    signal_tree(loop, SIGCONT);
    for (;;) {
        sleep_for_work(loop, 10 * NS_PER_MS);
        signals_relay(loop->signals, loop->ended ? 0 : loop->session->child);
        reap(loop);
        session_poll(loop->session);
        uint64_t waited_ns = monotonic_ns() - began_t;
        if (signal_tree(loop, waited_ns > GRACE_NS ? SIGKILL : 0) == 0 ||
            (loop->ended && waited_ns > 5 * GRACE_NS))
            return;
    }
}

void run_loop_wait(struct run_loop *loop)
{
    struct session *session = loop->session;
    uint64_t flush_t = loop->start_t + 20 * NS_PER_MS;
    while (!loop->ended) {
        uint64_t now = monotonic_ns();
        uint64_t age_ns = now - loop->start_t;
        if (now >= deadline_t(loop)) {
            end_tree(loop);
            return;
        }
        if (age_ns >= WITNESS_AFTER_NS)
            signals_start_witness(loop->signals);
        if (now >= flush_t) {
            wire_flush(&session->writer);
            flush_t = now + FLUSH_PERIOD_NS;
        }
        uint64_t tick_ns =
            age_ns < WITNESS_AFTER_NS ? WITNESS_AFTER_NS : MIN(10 * NS_PER_MS + age_ns / 8, 100 * NS_PER_MS);
        sleep_for_work(loop, MIN(tick_ns, deadline_t(loop) - now));
        /* Reaping comes first: it stops the clock. */
        reap(loop);
        if (loop->ended)
            break;
        signals_relay(loop->signals, session->child);
        /* That took any SIGCHLD that came since. */
        reap(loop);
        session_poll(session);
    }
}

static void record_survivor(struct run_loop *loop, pid_t pid)
{
    struct session *session = loop->session;
    struct process_stat stat;
    if (!process_stat_read(pid, &stat))
        return;
    process_refine_times(pid, &stat.own);
    stat.own.of[USAGE_MAX_RSS_BYTES] = process_peak_rss_bytes(pid);
    usage_add(&loop->outcome->usage, &stat.own);
    usage_add(&loop->outcome->usage, &stat.children);
    if (stat.ended)
        return;
    string_list argv = {0};
    process_argv(pid, &argv);
    struct packer *p = records_begin_process(&session->writer, "survivor", monotonic_ns(), pid);
    pack_u64(p, "ppid", (uint64_t)stat.ppid);
    pack_strings(p, "argv", argv.items);
    pack_usage(p, "usage", &stat.own);
    wire_end(&session->writer);
    string_list_free(&argv);
}

void run_loop_collect_rest(struct run_loop *loop)
{
    signals_stop_witness(loop->signals);
    if (!reap(loop))
        return;
    pid_list pids = {0};
    process_tree_list(&loop->session->tree, &pids);
    VEC_EACH (pid, &pids)
        record_survivor(loop, *pid);
    VEC_FREE(&pids);
}
