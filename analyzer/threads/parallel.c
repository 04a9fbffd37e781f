/* Threads that take tasks from a shared counter. */
#include "analyzer/threads/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/param.h>

/* The demanglers recurse, and a thread's default stack may be as small as 128 KiB. */
enum { THREAD_LIMIT = 64, STACK_BYTES = 8 << 20 };

struct work {
    parallel_task *task;
    void *context;
    size_t count;
    atomic_size_t next;
    cpu_set_t allowed; /* empty if unknown */
};

static void take_tasks(struct work *work)
{
    for (size_t index; (index = atomic_fetch_add(&work->next, 1)) < work->count;)
        work->task(work->context, index);
}

/* The scheduler may queue a new thread behind its creator for longer than the work lasts. So it starts
 * on another processor, and is then free to move. */
static void start_elsewhere(struct work *work, pthread_attr_t *attributes)
{
    int here = sched_getcpu();
    if (here < 0 || sched_getaffinity(0, sizeof work->allowed, &work->allowed) != 0)
        return;
    cpu_set_t others = work->allowed;
    CPU_CLR(here, &others);
    pthread_attr_setaffinity_np(attributes, sizeof others, &others);
}

static void *help(void *shared)
{
    struct work *work = shared;
    if (CPU_COUNT(&work->allowed))
        sched_setaffinity(0, sizeof work->allowed, &work->allowed);
    take_tasks(work);
    return NULL;
}

size_t parallel_width(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? MIN(CPU_COUNT(&allowed), THREAD_LIMIT)
                                                               : THREAD_LIMIT;
}

void parallel_for(size_t count, parallel_task *task, void *context)
{
    struct work work = {task, context, count};
    size_t wanted = count > 1 ? MIN(count, parallel_width()) - 1 : 0;
    pthread_t threads[THREAD_LIMIT];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (wanted)
        start_elsewhere(&work, &attributes);
    size_t started = 0;
    while (started < wanted && pthread_create(&threads[started], &attributes, help, &work) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    take_tasks(&work);
    while (started)
        pthread_join(threads[--started], NULL);
}
