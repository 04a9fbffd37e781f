/* The runtime lists every goroutine in runtime.allgs, and one that is not running has its stack pointer and
 * pc at the same place in every release. Its frames say what it waits for. */
#include "launcher/sampler/wait_goroutines.h"

#include "launcher/sampler/remote_memory.h"

#include <stdlib.h>
#include <sys/param.h>

enum { SAVED_REGISTERS_OFFSET = 56, MOST_READ = 24 /* of the others than the main one, in a look */ };

struct saved_registers {
    uint64_t sp, pc;
};

static struct saved_registers registers_of(pid_t tid, uint64_t goroutine)
{
    struct saved_registers saved = {0};
    remote_memory_copy(tid, goroutine + SAVED_REGISTERS_OFFSET, &saved, sizeof saved);
    return saved;
}

/* False unless it is parked in a wait that is not the runtime's own. */
static bool read_goroutine(struct wait_sites *sites, struct watched_thread *thread, uint64_t goroutine,
                           uint64_t t, enum wait_class *class, uint32_t *site)
{
    struct saved_registers saved = registers_of(thread->tid, goroutine);
    struct blocked_call call = {NO_CALL, .sp = saved.sp, .pc = saved.pc};
    if (!saved.sp ||
        saved.pc - thread->process->goroutines.park_start >= thread->process->goroutines.park_bytes ||
        !wait_sites_read(sites, thread, &call, t))
        return false;
    struct wait_reason reason = wait_sites_goroutine_reason(sites);
    if (reason.class == WAIT_REQUEST || registers_of(thread->tid, goroutine).sp != saved.sp)
        return false;
    *class = reason.class;
    *site = wait_sites_number(sites, &reason, false);
    return true;
}

/* A wait for the outside world comes before one for other goroutines, and the main one's before its like. */
static int rank_of(enum wait_class class, bool is_main)
{
    static const int ranks[WAIT_CLASSES] = {
        [WAIT_SLEEP] = 3, [WAIT_SOCKET] = 3, [WAIT_PIPE] = 3, [WAIT_EVENT] = 2, [WAIT_SEMAPHORE] = 1};
    return 2 * ranks[class] + is_main;
}

static void add_wait(found_wait_list *waits, uint32_t site, uint64_t t, uint64_t ns)
{
    VEC_EACH (wait, waits) {
        if (wait->site == site) {
            wait->ns += ns;
            return;
        }
    }
    VEC_PUSH(waits, {t, ns, .site = site});
}

void wait_goroutines_look(struct wait_sites *sites, struct watched_process *process, bool is_asleep,
                          uint64_t t, uint64_t ns, unsigned short random[3])
{
    found_wait_list *waits = &process->goroutines.waits;
    struct watched_thread *thread = process->main;
    struct {
        uint64_t items, count;
    } list = {0};
    remote_memory_copy(thread->tid, process->goroutines.list_addr, &list, sizeof list);
    if (!list.count || list.count > UINT32_MAX)
        return;
    uint64_t others = list.count - 1, read = MIN(others, MOST_READ), first = (uint64_t)nrand48(random);
    uint32_t best_site = 0, site;
    int best_rank = 0;
    long ties = 0;
    for (uint64_t i = 0; i <= read; i++) {
        uint64_t index = i ? 1 + (first + i) % others : 0, goroutine = 0;
        enum wait_class class;
        remote_memory_copy(thread->tid, list.items + index * sizeof goroutine, &goroutine, sizeof goroutine);
        if (!read_goroutine(sites, thread, goroutine, t, &class, &site))
            continue;
        if (class == WAIT_LOCK) {
            add_wait(waits, site, t - ns, i ? ns * others / read : ns);
            continue;
        }
        int rank = rank_of(class, !i);
        ties = rank > best_rank ? 1 : ties + (rank == best_rank);
        if (rank >= best_rank && nrand48(random) % ties == 0) {
            best_rank = rank;
            best_site = site;
        }
    }
    if (is_asleep && ties)
        add_wait(waits, best_site, t - ns, ns);
}
