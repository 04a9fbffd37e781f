/* Samples the summed resident size of the live processes. The kernel keeps no such peak for a tree. */
#include "common/base/clock.h"
#include "launcher/session/session.h"

#include <sys/param.h>

#define SHORTEST_PERIOD_NS (10 * NS_PER_MS)
/* The wait after a sample is this many times what the sample cost: less at first, for the sake of short runs.
 */
enum { FIRST_REST_FACTOR = 200, REST_FACTOR = 1500 };
#define FIRST_SAMPLES_CPU_NS (2 * NS_PER_MS)

struct memory {
    struct session *session;
    uint64_t due_t, peak_bytes, spent_ns;
};

static void *prepare(struct session *session)
{
    struct memory *memory = xcalloc(1, sizeof *memory);
    memory->session = session;
    return memory;
}

static void started(void *state, pid_t pid)
{
    (void)pid;
    ((struct memory *)state)->due_t = monotonic_ns() + SHORTEST_PERIOD_NS;
}

static void sample(void *state)
{
    struct memory *memory = state;
    struct session *session = memory->session;
    uint64_t now = monotonic_ns();
    if (now < memory->due_t || session->outcome->wall_ns)
        return;
    uint64_t cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    pid_list pids = {0};
    process_tree_list(&session->tree, &pids);
    uint64_t bytes = 0;
    uint64_t processes = 0;
    VEC_EACH (pid, &pids) {
        struct process_stat stat;
        if (session_selects(session, *pid) && process_stat_read(*pid, &stat) && stat.rss_bytes) {
            bytes += stat.rss_bytes;
            processes++;
        }
    }
    VEC_FREE(&pids);
    cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
    memory->spent_ns += cpu_ns;
    bool is_early = memory->spent_ns < FIRST_SAMPLES_CPU_NS && !session->options->profile;
    uint64_t rest_ns = cpu_ns * (is_early ? FIRST_REST_FACTOR : REST_FACTOR);
    memory->due_t = now + MAX(SHORTEST_PERIOD_NS, rest_ns);
    if (bytes <= memory->peak_bytes)
        return;
    memory->peak_bytes = bytes;
    struct packer *p = wire_begin(&session->writer, "memory");
    pack_u64(p, "t", now);
    pack_u64(p, "tree_rss_bytes", bytes);
    pack_u64(p, "processes", processes);
    wire_end(&session->writer);
}

const struct observer memory_observer = {
    .prepare = prepare, .started = started, .poll = sample, .finish = free};
