/* The first row that any frame has holds, so a runtime's own words come before those of the C library that it
 * uses. */
#include "launcher/sampler/wait_hints.h"

#include "launcher/sampler/module_symbols.h"

#include <string.h>
#include <sys/param.h>

enum { HINTED_FRAMES = 24 };

/* These are parts of mangled names. */
static const struct wait_hint native_hints[] = {
    {WAIT_SCHEDULER, "goroutines",
     "runtime.notesleep runtime.notetsleep runtime.netpoll runtime.sysmon runtime.futexsleep runtime.futex "
     "runtime.epollwait runtime.usleep "},
    {WAIT_REQUEST, "work",
     "ConcurrentGCThread VMThread3run WatcherThread compiler_thread_loop service_thread_entry "
     "WorkerThread3run GangWorker signal_thread_entry notification_thread_entry "
     "monitor_deflation_thread_entry "},
    {WAIT_LOCK, "garbage collector",
     "VMThread7execute VMThread17wait_until_executed SafepointSynchronize5block "
     "caml_try_run_on_all_domains "},
    {WAIT_SLEEP, "sleep", "JVM_Sleep JavaThread5sleep "},
    {WAIT_LOCK, "lock",
     "ObjectMonitor5enter ObjectMonitor6EnterI lock_contended read_contended write_contended "
     "RawMutex9lock_slow AwareLock "},
    {WAIT_EVENT, "condition", "Condvar Parker gomp_ "},
    {WAIT_THREAD, "thread", "pthread_join pthread_clockjoin "},
    {WAIT_LOCK, "lock", "pthread_mutex_ pthread_rwlock_ "},
    {WAIT_EVENT, "condition", "pthread_cond_ pthread_barrier_ "},
    {WAIT_SEMAPHORE, "lock", "sem_wait sem_timedwait sem_clockwait "},
    {0},
};

static const struct wait_hint goroutine_hints[] = {
    {WAIT_REQUEST, "work",
     "runtime.gcBgMarkWorker runtime.bgsweep runtime.bgscavenge runtime.forcegchelper runtime.runfinq "
     "runtime.runFinalizers runtime.runCleanups runtime.ensureSigM runtime.updateMaxProcsGoroutine "
     "persistConn).readLoop persistConn).writeLoop connReader).backgroundRead "},
    {WAIT_SLEEP, "sleep", "time.Sleep "},
    {WAIT_LOCK, "lock", "Mutex).lockSlow runtime_SemacquireMutex runtime_SemacquireRWMutex "},
    {WAIT_SEMAPHORE, "client of socket", "(*FD).Accept "},
    {WAIT_SOCKET, "socket", "net.(*netFD). persistConn).roundTrip "},
    {WAIT_PIPE, "pipe", "runtime_pollWait "},
    {WAIT_EVENT, "channel", "runtime.chanrecv runtime.chansend runtime.selectgo "},
    {WAIT_EVENT, "condition", "notifyListWait "},
    {WAIT_THREAD, "goroutines"},
};

/* These are whole names. */
static const struct wait_hint interpreted_hints[] = {
    {WAIT_THREAD, "thread",
     "Thread.join Thread._wait_for_tstate_lock _shutdown Future.result Thread#join Thread#value "},
    {WAIT_LOCK, "lock",
     "Semaphore.acquire Thread::Mutex#lock Thread::Mutex#synchronize Monitor#enter Monitor#synchronize "},
    {WAIT_EVENT, "condition",
     "Condition.wait SimpleQueue.get Queue.get _worker Thread::Queue#pop Thread::SizedQueue#pop "
     "Thread::SizedQueue#push Thread::ConditionVariable#wait Thread::Mutex#sleep Thread.stop "},
    {WAIT_SLEEP, "sleep", "Kernel#sleep Kernel.sleep "},
    {WAIT_PROCESS, "child",
     "Process.wait Process.waitpid Process.wait2 Process::Status.wait Kernel#system Kernel#` "},
    {0},
};

/* The table's last row if none fits. */
static const struct wait_hint *find_hint(const struct wait_hint *hint, const char *name, bool whole)
{
    for (; hint->names; hint++)
        for (const char *word = hint->names, *end; name && (end = strchr(word, ' ')); word = end + 1)
            if ((!whole || strlen(name) == (size_t)(end - word)) &&
                memmem(name, strlen(name), word, (size_t)(end - word)))
                return hint;
    return hint;
}

/* In a stripped Go program, a wait that its system call does not explain is all but surely the scheduler's.
 */
static const char *name_at(const struct unwind_module *module, uint64_t link_addr)
{
    const char *name = module_function_name(module, link_addr);
    return !name && module_is_go(module) ? "runtime.futex" : name;
}

static const struct wait_hint *find_by_frames(const struct wait_hint *hints, size_t count,
                                              struct int_map *known, const struct unwound *native)
{
    uint64_t best = count;
    for (const struct unwound_frame *frame = native->frames;
         frame < native->frames + MIN(native->count, HINTED_FRAMES); frame++) {
        if (!frame->range || frame->range->kind != FRAME_FILE)
            continue;
        const uint64_t place[] = {frame->range->owner, frame->address - frame->range->bias, (uintptr_t)hints};
        uint64_t *row = int_map_slot(known, hash_bytes(place, sizeof place));
        if (!*row)
            *row = 1 + (uint64_t)(find_hint(hints, name_at(frame->range->module, place[1]), false) - hints);
        best = MIN(best, *row);
    }
    return &hints[best - 1];
}

const struct wait_hint *wait_hint_of_frames(struct int_map *known, const struct unwound *native)
{
    return find_by_frames(native_hints, COUNT_OF(native_hints), known, native);
}

const struct wait_hint *wait_hint_of_goroutine(struct int_map *known, const struct unwound *native)
{
    return find_by_frames(goroutine_hints, COUNT_OF(goroutine_hints), known, native);
}

const struct wait_hint *wait_hint_of_names(const char *innermost, const char *caller)
{
    const struct wait_hint *one = find_hint(interpreted_hints, innermost, true),
                           *other = find_hint(interpreted_hints, caller, true);
    return MIN(one, other);
}
