/* Adds up the time that the run's threads were ready but had no CPU. The kernel keeps that for each thread
 * and forgets it with the thread, so they are read now and then, and the command's own once more when it has
 * ended. A command that is over in a moment costs nothing here. */
#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/map.h"
#include "launcher/host/thread_times.h"
#include "launcher/session/session.h"

#include <sched.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define SHORTEST_PERIOD_NS (10 * NS_PER_MS)
/* The wait after a look is this many times what the look cost. While no thread comes, few can be missed. */
enum { REST_FACTOR = 200, STEADY_REST_FACTOR = 3000, MOST_STAT_BYTES = 1 << 20 };

struct runqueue {
    struct session *session;
    uint64_t due_t;
    struct int_map running_by_thread, ready_by_thread; /* as last read */
    uint64_t running_ns, ready_ns;
    /* From the first look on: the CPUs of the busiest thread, and how things stood then. */
    uint64_t busiest_ns, first_t, first_running_ns;
    cpu_set_t cpus;
    struct buffer first_stat;
};

static void *prepare(struct session *session)
{
    struct runqueue *runqueue = xcalloc(1, sizeof *runqueue);
    runqueue->session = session;
    return runqueue;
}

static void started(void *state, pid_t pid)
{
    (void)pid;
    ((struct runqueue *)state)->due_t = monotonic_ns() + SHORTEST_PERIOD_NS;
}

/* A figure that has fallen is that of a new thread with an old id. */
static uint64_t growth(struct int_map *last, pid_t tid, uint64_t now_ns)
{
    uint64_t *slot = int_map_slot(last, (uint64_t)tid), grown_ns = now_ns - (now_ns < *slot ? 0 : *slot);
    *slot = now_ns;
    return grown_ns;
}

static void read_thread(struct runqueue *runqueue, pid_t pid, pid_t tid, bool is_selected)
{
    struct thread_times times;
    if (!thread_times_read(pid, tid, &times))
        return;
    runqueue->running_ns += growth(&runqueue->running_by_thread, tid, times.running_ns);
    uint64_t ready_ns = growth(&runqueue->ready_by_thread, tid, times.ready_ns);
    runqueue->ready_ns += is_selected ? ready_ns : 0;
    if (times.running_ns > runqueue->busiest_ns &&
        sched_getaffinity(tid, sizeof runqueue->cpus, &runqueue->cpus) == 0)
        runqueue->busiest_ns = times.running_ns;
}

static void read_stat(struct buffer *stat)
{
    struct error ignored;
    (void)!file_read("/proc/stat", MOST_STAT_BYTES, stat, &ignored);
}

static void look(void *state)
{
    struct runqueue *runqueue = state;
    struct session *session = runqueue->session;
    uint64_t now = monotonic_ns();
    if (now < runqueue->due_t || session->outcome->wall_ns)
        return;
    uint64_t cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    size_t known_threads = runqueue->running_by_thread.count;
    pid_list pids = {0}, tids = {0};
    process_tree_list(&session->tree, &pids);
    VEC_EACH (pid, &pids) {
        bool is_selected = session_selects(session, *pid);
        tids.count = 0;
        process_threads(*pid, &tids);
        VEC_EACH (tid, &tids)
            read_thread(runqueue, *pid, *tid, is_selected);
    }
    VEC_FREE(&pids);
    VEC_FREE(&tids);
    /* Early on, looks come often whatever they cost, or a short run's threads would mostly be missed. */
    bool is_steady = runqueue->running_by_thread.count == known_threads;
    uint64_t rest_ns =
        (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns) * (is_steady ? STEADY_REST_FACTOR : REST_FACTOR);
    if (!runqueue->first_t) {
        runqueue->first_t = now;
        runqueue->first_running_ns = runqueue->running_ns;
        read_stat(&runqueue->first_stat);
    }
    runqueue->due_t = now + MAX(SHORTEST_PERIOD_NS, MIN(rest_ns, (now - runqueue->first_t) / 4));
}

static void ended(void *state, pid_t pid, uint64_t t)
{
    (void)t;
    struct runqueue *runqueue = state;
    read_thread(runqueue, pid, pid, runqueue->session->selection.patterns.count == 0);
}

/* The ticks in which these CPUs had nothing to run: the fourth and fifth numbers of their lines. */
static uint64_t idle_ticks(const char *stat, const cpu_set_t *cpus, uint64_t *cpu_count)
{
    enum { IDLE = 3, IOWAIT = 4 };
    uint64_t ticks = *cpu_count = 0;
    for (char *at = (char *)stat; (at = strstr(at, "\ncpu"));) {
        unsigned long cpu = strtoul(at + strlen("\ncpu"), &at, 10);
        if (!CPU_ISSET(cpu, cpus))
            continue;
        ++*cpu_count;
        for (int column = 0; column <= IOWAIT; column++) {
            uint64_t number = strtoull(at, &at, 10);
            ticks += column >= IDLE ? number : 0;
        }
    }
    return ticks;
}

/* A thread that is ready waits for the run's own threads, or for other programs. Those can have kept it
 * waiting no longer than they ran on its CPUs. /proc/stat counts in ticks, and the doubt is the program's. */
static uint64_t most_taken_by_others(const struct runqueue *runqueue, uint64_t cpu_ns)
{
    bool is_alone = runqueue->running_by_thread.count == 1 && runqueue->running_ns >= cpu_ns - cpu_ns / 10;
    if (!runqueue->first_t)
        return is_alone ? UINT64_MAX : 0;
    struct buffer stat = {0};
    read_stat(&stat);
    uint64_t cpus, tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    uint64_t first_ticks = idle_ticks(buffer_text(&runqueue->first_stat), &runqueue->cpus, &cpus);
    uint64_t idle_ns = (idle_ticks(buffer_text(&stat), &runqueue->cpus, &cpus) - first_ticks) * tick_ns;
    uint64_t all_ns = cpus * (monotonic_ns() - runqueue->first_t) + (is_alone ? 2 * tick_ns : 0);
    uint64_t accounted_ns =
        idle_ns + cpu_ns - MIN(cpu_ns, runqueue->first_running_ns) + (is_alone ? 0 : tick_ns);
    buffer_free(&stat);
    return all_ns - MIN(all_ns, accounted_ns);
}

/* What was missed at the ends of threads is taken to be like what was read, if that is most of it. */
static void write_total(struct runqueue *runqueue)
{
    struct session *session = runqueue->session;
    const uint64_t *usage = session->outcome->usage.of;
    uint64_t cpu_ns = usage[USAGE_USER_NS] + usage[USAGE_SYS_NS];
    if (runqueue->running_ns <= cpu_ns / 2) {
        const char *missing = thread_times_missing();
        session_unavailable(session, "runqueue_ns", "%s",
                            missing ? missing
                                    : "most of its work was in threads that ended too soon to be read");
        return;
    }
    double missed = (double)MAX(cpu_ns, runqueue->running_ns) / (double)runqueue->running_ns;
    uint64_t ready_ns = (uint64_t)((double)runqueue->ready_ns * missed);
    struct packer *p = wire_begin(&session->writer, "runqueue");
    pack_u64(p, "ready_ns", ready_ns);
    pack_u64(p, "behind_others_ns", MIN(ready_ns, most_taken_by_others(runqueue, cpu_ns)));
    pack_u64(p, "read_running_ns", runqueue->running_ns);
    wire_end(&session->writer);
}

static void finish(void *state)
{
    struct runqueue *runqueue = state;
    if (runqueue->running_by_thread.count || runqueue->first_t)
        write_total(runqueue);
    int_map_free(&runqueue->running_by_thread);
    int_map_free(&runqueue->ready_by_thread);
    buffer_free(&runqueue->first_stat);
    free(runqueue);
}

const struct observer runqueue_observer = {
    .prepare = prepare, .started = started, .poll = look, .ended = ended, .finish = finish};
