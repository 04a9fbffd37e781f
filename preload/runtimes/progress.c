/* Claims one of the channel's slots, tells the launcher once what its numbers mean, and then only stores
 * them. It sets no handler, so the process dies of any signal exactly as it would have. */
#include "preload/runtimes/progress.h"

#include "preload/runtimes/records.h"
#include "preload/shim.h"
#include "preload/workspace.h"

static struct channel_gc_slot *_Atomic slot;
static _Atomic bool sought;

static void store(struct channel_gc_slot *to, const struct gc_report *report)
{
    const struct gc_figures *figures = &report->figures;
    const uint64_t common[CHANNEL_GC_FIGURES] = {figures->collections.value, figures->pause_total_ns.value,
                                                 figures->pause_max_ns.value, figures->allocated_bytes.value,
                                                 figures->peak_heap_bytes.value};
    for (size_t i = 0; i < CHANNEL_GC_FIGURES; i++)
        atomic_store_explicit(&to->figures[i], common[i], memory_order_relaxed);
    for (size_t i = 0; i < report->native.count && i < CHANNEL_GC_FACTS; i++)
        atomic_store_explicit(&to->facts[i], report->native.items[i].count, memory_order_relaxed);
}

static void claim_slot(void *report)
{
    struct channel_memory *shared = shim.shared;
    for (size_t probe = 0; shared && probe < CHANNEL_GC_SLOTS; probe++) {
        size_t index = ((size_t)shim.global_pid + probe) % CHANNEL_GC_SLOTS;
        if (!atomic_compare_exchange_strong(&shared->gc_slots[index].pid, &(int32_t){0}, shim.global_pid))
            continue;
        store(&shared->gc_slots[index], report);
        slot = &shared->gc_slots[index];
        struct shim_record record;
        struct packer *p = shim_begin(&record, "gc_slot");
        pack_u64(p, "slot", index);
        pack_gc_report(p, report);
        shim_send(&record);
        return;
    }
}

void progress_publish(const struct gc_report *report)
{
    struct channel_gc_slot *own = slot;
    if (report->missing)
        return;
    if (own)
        store(own, report);
    else if (shim.shared && !atomic_exchange(&sought, true))
        run_aside(claim_slot, (void *)report);
}

void progress_forked(void)
{
    slot = NULL;
    sought = false;
}

void progress_end(void)
{
    sought = true;
    struct channel_gc_slot *own = atomic_exchange(&slot, NULL);
    if (own)
        own->pid = 0;
}
