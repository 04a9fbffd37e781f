/* A stack is copied as the timer sampler's are, and the launcher unwinds it. */
#include "preload/heap/report.h"

#include "preload/connection.h"
#include "preload/heap/allocator.h"
#include "preload/heap/blocks.h"
#include "preload/heap/heap.h"
#include "preload/heap/registers.h"
#include "preload/libc.h"
#include "preload/loader.h"
#include "preload/timer_sample.h"
#include "preload/workspace.h"

#include <errno.h>
#include <fcntl.h>

enum { CROWDED_STACK_BYTES = 1024, PATH_BYTES = 1024 };

/* They form a list that only grows: there are as many as were ever in use at once. */
static struct copier {
    _Atomic bool taken;
    struct copier *_Atomic next;
    struct sampling_state state;
} first_copier;

static struct files_sent files_sent;
static _Atomic uint64_t unplaced_bytes;
static _Atomic bool connecting, connected, paused;

static struct copier *take_copier(void)
{
    for (struct copier *copier = &first_copier; copier; copier = copier->next)
        if (!atomic_exchange(&copier->taken, true))
            return copier;
    struct copier *fresh = system_map(sizeof *fresh), *second = first_copier.next;
    if (!fresh)
        return NULL;
    fresh->taken = true;
    do {
        fresh->next = second;
    } while (!atomic_compare_exchange_weak(&first_copier.next, &second, fresh));
    return fresh;
}

static void send_start(const char *path, const char *blind_spot)
{
    struct shim_record record;
    struct packer *p = shim_begin(&record, path ? "heap_program" : "heap_start");
    pack_string(p, "path", path);
    pack_string(p, "blind_spot", blind_spot);
    shim_send(&record);
}

static void connect_aside(void *unused)
{
    (void)unused;
    if (!connection_open())
        return;
    loader_start();
    if (shim.settings.alloc_period_bytes)
        blocks_expect_many();
    send_start(NULL, NULL);
    connected = true;
}

/* Other libraries' constructors run before the shim's, and a large C++ library's allocate megabytes. */
struct channel_memory *report_channel(void)
{
    if (!connecting && environ && !shim.confined && !atomic_exchange(&connecting, true))
        run_aside(connect_aside, NULL);
    return connected && !paused && (shim.selected || !shim.settings.must_ask) ? shim.shared : NULL;
}

void heap_pause(void)
{
    paused = true;
}

void heap_start(void)
{
    allocator_function(HEAP_malloc);
    if (shim.settings.alloc_interpreters && shim.selected)
        interpreter_start();
    paused = false;
    report_channel();
    char path[PATH_BYTES] = "";
    SYSTEM_CALL(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path - 1);
    send_start(path, allocator_blind_spot());
}

void report_forked(void)
{
    /* A thread that is gone may have been naming functions that it never sent. */
    for (struct copier *copier = &first_copier; copier; copier = copier->next)
        if (copier->taken) {
            interpreter_sample_lost(&copier->state.interpreter);
            copier->taken = false;
        }
    files_sent.last = NULL;
    unplaced_bytes = 0;
    if (shim.shared)
        send_start(NULL, NULL);
}

static void pack_event(struct packer *p, const struct heap_event *event, uint64_t unplaced)
{
    const struct {
        const char *key;
        uint64_t value;
    } members[] = {
        {"live", event->live},
        {"grain", event->grain},
        {"freed", (uintptr_t)event->freed},
        {"freed_bytes", event->freed_bytes},
        {"address", (uintptr_t)event->address},
        {"size", event->size},
        {"mapped", event->mapped},
        {"unplaced", unplaced},
    };
    for (size_t i = 0; i < sizeof members / sizeof *members; i++)
        if (members[i].value)
            pack_u64(p, members[i].key, members[i].value);
}

struct report {
    struct heap_event *event;
    struct live_registers registers;
};

static bool send_with_stack(const struct report *report, size_t stack_bytes)
{
    struct copier *copier = take_copier();
    if (!copier)
        return false;
    struct sampling_state *state = &copier->state;
    ucontext_t context;
    registers_to_context(&report->registers, &context.uc_mcontext);
    state->tid = (int)SYSTEM_CALL(SYS_gettid);
    sample_send_files(state, &files_sent, "heap_files");
    pack_event(sample_begin(state, "heap"), report->event, 0);
    bool sent = sample_send(state, &context, report->event->weight, stack_bytes);
    copier->taken = false;
    return sent;
}

/* The last quarter of the ring is left to what says how processes ended. */
static bool ring_is_nearly_full(const struct channel_memory *shared)
{
    uint64_t tail = shared->tail;
    return shared->head - tail > shim.settings.ring_bytes / 4 * UINT64_C(3);
}

static void report_aside(void *context)
{
    const struct report *report = context;
    struct heap_event *event = report->event, size_alone = {event->live, .grain = event->grain};
    struct channel_memory *shared = shim.shared;
    /* The child of a vfork or a bare clone has no heap of its own in the launcher's eyes. */
    if (!shared || SYSTEM_CALL(SYS_getpid) != shim.pid)
        return;
    /* Who names a period wants every sample, and so the program waits for the launcher. */
    if (shim.settings.alloc_period_bytes && !shim_has_room())
        connection_ask();
    event->crowded = !shim_has_room();
    if (ring_is_nearly_full(shared)) {
        unplaced_bytes += event->weight;
        shared->heap_events_lost += event->freed || event->address;
        return;
    }
    if (event->weight &&
        send_with_stack(report, event->crowded ? CROWDED_STACK_BYTES : shim.settings.timer_stack_bytes)) {
        if (!unplaced_bytes)
            return;
        event = &size_alone;
    }
    struct shim_record record;
    pack_event(shim_begin(&record, "heap"), event, atomic_exchange(&unplaced_bytes, 0) + event->weight);
    shim_send(&record);
}

void report_event(struct heap_event *event)
{
    struct report report = {event};
    registers_read(&report.registers);
    run_aside(report_aside, &report);
}
