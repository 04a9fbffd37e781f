/* Has the kernel report every fork, exec, executable mapping and exit, which needs no help from the
 * program. An inherited event can have a ring only if it is bound to a CPU, so there is one for each. */
#include "launcher/perf/open.h"
#include "launcher/perf/ring.h"
#include "launcher/session/kernel_records.h"
#include "launcher/session/records.h"
#include "launcher/session/session.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

/* Each CPU's event is copied at every fork: with 64, a loop of execs is about 1.5 times slower. */
enum { MOST_CPUS_UNASKED = 32, RING_BYTES = 128 << 10, LEAST_RING_BYTES = 8 << 10 };

struct kernel_tree {
    struct session *session;
    VEC(struct cpu_ring {
        int fd;
        struct perf_ring ring;
    })
    rings;
    uint64_t losses_told; /* by the rings themselves */
};

static void close_rings(struct kernel_tree *tree)
{
    VEC_EACH (cpu, &tree->rings) {
        session_unwatch(tree->session, cpu->fd);
        perf_ring_unmap(&cpu->ring);
        close(cpu->fd);
    }
    VEC_FREE(&tree->rings);
    free(tree);
}

static bool open_ring(struct kernel_tree *tree, struct perf_event_attr *attr, int cpu, struct error *err)
{
    int fd = perf_open(attr, 0, cpu, -1, 0);
    if (fd < 0 && errno == EINVAL && attr->read_format) {
        attr->read_format = 0;
        fd = perf_open(attr, 0, cpu, -1, 0);
    }
    /* Build IDs in mappings came with Linux 5.12. */
    if (fd < 0 && errno == EINVAL && attr->build_id) {
        attr->build_id = 0;
        fd = perf_open(attr, 0, cpu, -1, 0);
    }
    if (fd < 0)
        return fail(err, "%s", perf_open_failure(attr, 0, errno).message);
    VEC_PUSH(&tree->rings, {.fd = fd});
    session_watch(tree->session, fd);
    /* A profile needs most of the locked-memory allowance for its samples. */
    size_t bytes = tree->session->options->profile ? RING_BYTES / 2 : RING_BYTES;
    return perf_ring_map(&tree->rings.items[tree->rings.count - 1].ring, fd, bytes, LEAST_RING_BYTES) ||
           fail(err, "this user's locked memory is used up; raise 'ulimit -l'");
}

static void *prepare(struct session *session)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TIME,
        .read_format = PERF_READ_LOST,
        .disabled = 1,
        .inherit = 1,
        .enable_on_exec = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .task = 1,
        .comm = 1,
        .comm_exec = 1,
        .mmap = 1,
        .mmap2 = 1,
        .build_id = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    struct kernel_tree *tree = xcalloc(1, sizeof *tree);
    tree->session = session;
    cpu_list cpus = {0};
    cpu_list_online(&cpus);
    struct error err;
    bool ok = cpus.count <= MOST_CPUS_UNASKED || session->options->kernel_tree || session->options->no_shim ||
              fail(&err, "with %zu CPUs it would slow every fork; --kernel-tree asks for it all the same",
                   cpus.count);
    VEC_EACH (cpu, &cpus)
        ok = ok && open_ring(tree, &attr, *cpu, &err);
    VEC_FREE(&cpus);
    if (ok) {
        session->has_kernel_tree = true;
        return tree;
    }
    session_unavailable(session, "kernel_tree", "%s", err.message);
    close_rings(tree);
    return NULL;
}

static void drain(void *state)
{
    struct kernel_tree *tree = state;
    VEC_EACH (cpu, &tree->rings) {
        /* One ring's worth at a time, so that a busy CPU cannot keep the others waiting. */
        uint64_t limit = cpu->ring.tail + cpu->ring.data_bytes;
        for (const struct perf_event_header *event;
             cpu->ring.tail <= limit && (event = perf_ring_next(&cpu->ring));) {
            struct session *session = tree->session;
            struct task_news news = task_news_of(event);
            uint64_t object = kernel_record_write(&session->writer, session->objects, &news);
            session->programs += news.kind == TASK_EXECUTED;
            if (object != UNMEASURED)
                session_tell_loading(session, (pid_t)news.pid, news.t, object, news.name);
            tree->losses_told += perf_record_losses(event);
            records_lost(&session->writer, "kernel", perf_record_losses(event));
        }
    }
}

static void finish(void *state)
{
    struct kernel_tree *tree = state;
    drain(tree);
    uint64_t losses = 0;
    VEC_EACH (cpu, &tree->rings)
        losses += perf_read_lost(cpu->fd);
    if (losses > tree->losses_told)
        records_lost(&tree->session->writer, "kernel", losses - tree->losses_told);
    close_rings(tree);
}

const struct observer kernel_tree_observer = {.prepare = prepare, .poll = drain, .finish = finish};
