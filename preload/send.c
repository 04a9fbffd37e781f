/* Writes records into the shared ring. Any number of processes and threads do so at once, with no lock:
 * each reserves its span by moving `head`, fills it, and stamps it. */
#include "preload/connection.h"

#include <sys/mman.h>

/* The launcher's tick is too slow for a burst, so whoever fills another quarter of the ring wakes it. */
enum { WAKE_FRACTION = 4, LONGEST_FRACTION = 4 };
enum { PAGE_BYTES = 4096, LARGEST_PAGE_BYTES = 64 << 10 };
/* Of the ring. One sample of a deep stack is more than the usual limit, and letting go is not free. */
#ifdef SHIM_WITH_HEAP
enum { MOST_PAGES_HELD = 64 };
#else
enum { MOST_PAGES_HELD = 8 };
#endif

static bool is_mapped(const struct packer *p)
{
    return p->data != ((const struct shim_record *)p)->storage;
}

static bool grow(struct packer *p, size_t needed)
{
    size_t longest = shim.settings.ring_bytes / LONGEST_FRACTION;
    char *larger = is_mapped(p) || needed > longest ? NULL : system_map(longest);
    if (!larger)
        return false;
    memcpy(larger, p->data, p->size);
    p->data = larger;
    p->capacity = longest;
    return true;
}

struct packer *shim_begin_for(struct shim_record *record, const char *type, int pid, uint64_t t)
{
    struct packer *p = &record->packer;
    p->data = record->storage;
    p->capacity = sizeof record->storage;
    p->grow = grow;
    pack_begin(p, type);
    pack_u64(p, "t", t);
    pack_u64(p, "pid", (uint64_t)pid);
    return p;
}

struct packer *shim_begin(struct shim_record *record, const char *type)
{
    return shim_begin_for(record, type, shim.global_pid, system_now_ns());
}

static _Atomic uint64_t last_page, pages_held;

void shim_let_go_of_ring(void)
{
    struct channel_memory *shared = shim.shared;
    size_t slack = offsetof(struct channel_memory, ring) % LARGEST_PAGE_BYTES;
    pages_held = 0;
    if (shared)
        SYSTEM_CALL(SYS_madvise, (uintptr_t)shared->ring - slack, slack + shim.settings.ring_bytes,
                    MADV_DONTNEED);
}

static void note_pages_written(uint64_t position, uint64_t span)
{
    uint64_t first = position / PAGE_BYTES;
    uint64_t last = (position + span - 1) / PAGE_BYTES;
    uint64_t added = last - first + (atomic_exchange(&last_page, last) != first);
    if (atomic_fetch_add(&pages_held, added) + added > MOST_PAGES_HELD)
        shim_let_go_of_ring();
}

static bool put(struct channel_memory *shared, const char *bytes, size_t size)
{
    uint64_t ring_bytes = shim.settings.ring_bytes;
    uint64_t span = channel_span(size);
    uint64_t position;
    uint64_t used;
    do {
        /* In this order, so that the tail cannot have passed the position. */
        uint64_t tail = atomic_load(&shared->tail);
        position = atomic_load(&shared->head);
        used = position - tail;
        if (used > ring_bytes - span || position % CHANNEL_ALIGNMENT)
            return false;
    } while (!atomic_compare_exchange_weak(&shared->head, &position, position + span));

    struct channel_message *message = (void *)(shared->ring + position % ring_bytes);
    size_t at = (position + sizeof *message) % ring_bytes;
    size_t before_end = size < ring_bytes - at ? size : ring_bytes - at;
    /* A fault on reading maps the page's neighbours too, and one on writing does not. */
    for (size_t ahead = 0; before_end > PAGE_BYTES && ahead < before_end; ahead += PAGE_BYTES)
        (void)*(volatile char *)(shared->ring + at + ahead);
    memcpy(shared->ring + at, bytes, before_end);
    memcpy(shared->ring, bytes + before_end, size - before_end);
    message->size = (uint32_t)size;
    message->checksum = (uint32_t)channel_hash(bytes, size);
    atomic_store_explicit(&message->stamp, position + 1, memory_order_release);
    note_pages_written(position, span);

    if (used * WAKE_FRACTION / ring_bytes != (used + span) * WAKE_FRACTION / ring_bytes)
        connection_wake();
    return true;
}

bool shim_send_packed(struct packer *p)
{
    struct channel_memory *shared = shim.shared;
    return shared && pack_finish(p) && put(shared, p->data, p->size);
}

void shim_send(struct shim_record *record)
{
    struct packer *p = &record->packer;
    struct channel_memory *shared = shim.shared;
    if (shared && !shim_send_packed(p))
        atomic_fetch_add(&shared->lost, 1);
    if (is_mapped(p))
        system_unmap(p->data, p->capacity);
}

void shim_send_unavailable(const char *key, const char *reason)
{
    struct shim_record record;
    struct packer *p = shim_begin(&record, "unavailable");
    pack_string(p, "key", key);
    pack_string(p, "reason", reason);
    shim_send(&record);
}

bool shim_has_room(void)
{
    struct channel_memory *shared = shim.shared;
    if (!shared)
        return false;
    uint64_t tail = atomic_load(&shared->tail);
    return atomic_load(&shared->head) - tail < shim.settings.ring_bytes / 2;
}
