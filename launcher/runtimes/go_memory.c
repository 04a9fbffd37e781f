/* Copies a Go process's runtime variables, and reads them as runtime.ReadMemStats would. */
#include "launcher/runtimes/go_memory.h"

#include "common/wire/gc.h"

#include <string.h>
#include <sys/uio.h>

/* About the most that a processor allocates before it adds to the total. */
enum { CACHED_BYTES = 1 << 20 };

static void note_changes(struct go_memory *memory, const char *before, const char *after, size_t size)
{
    if (!memory->highest) {
        memory->highest = xcalloc(size, 1);
        memory->largest_step = xcalloc(size, 1);
    }
    for (size_t i = 0; i < size / sizeof(uint64_t); i++) {
        uint64_t word = ((const uint64_t *)after)[i];
        memory->highest[i] = word > memory->highest[i] ? word : memory->highest[i];
    }
    for (size_t i = 0; i < size / sizeof(uint32_t); i++) {
        uint32_t step = ((const uint32_t *)after)[i] - (before ? ((const uint32_t *)before)[i] : 0);
        memory->largest_step[i] = step > memory->largest_step[i] ? step : memory->largest_step[i];
    }
}

bool go_memory_copy(struct go_memory *memory, const struct go_file *file, pid_t tid, uint64_t bias)
{
    struct iovec here[GO_VARIABLES], there[GO_VARIABLES];
    size_t total = 0;
    for (size_t i = 0; i < GO_VARIABLES; i++) {
        size_t size = file->variables[i].size_bytes;
        here[i] = (struct iovec){xcalloc(size + sizeof(uint64_t), 1), size};
        there[i] = (struct iovec){(void *)(file->variables[i].link_address + bias), size};
        total += size;
    }
    bool copied = process_vm_readv(tid, here, GO_VARIABLES, there, GO_VARIABLES, 0) == (ssize_t)total;
    if (copied)
        note_changes(memory, memory->copies[GO_MEMSTATS], here[GO_MEMSTATS].iov_base,
                     here[GO_MEMSTATS].iov_len);
    for (size_t i = 0; i < GO_VARIABLES; i++) {
        free(copied ? memory->copies[i] : here[i].iov_base);
        if (copied)
            memory->copies[i] = here[i].iov_base;
    }
    return copied;
}

void go_memory_free(struct go_memory *memory)
{
    for (size_t i = 0; i < GO_VARIABLES; i++)
        free(memory->copies[i]);
    free(memory->highest);
    free(memory->largest_step);
    *memory = (struct go_memory){0};
}

static uint64_t read_field(const struct go_memory *memory, const struct go_layout *layout,
                           enum go_field field)
{
    struct go_place place = layout->fields[field];
    uint64_t value = 0;
    memcpy(&value, memory->copies[place.variable] + place.offset, place.size_bytes);
    return value;
}

static struct gc_figure longest_pause(const struct go_memory *memory, const struct go_layout *layout)
{
    if (memory->largest_step[layout->fields[GO_NUM_GC].offset / sizeof(uint32_t)] > GO_RECENT_PAUSES)
        return MISSING("Go keeps its last 256 pauses, and more than that passed between two readings");
    const uint64_t *pauses = memory->highest + layout->fields[GO_RECENT_PAUSES_NS].offset / sizeof(uint64_t);
    uint64_t longest = 0;
    for (size_t i = 0; i < GO_RECENT_PAUSES; i++)
        longest = pauses[i] > longest ? pauses[i] : longest;
    return MEASURED(longest);
}

void go_memory_pack_gc(const struct go_memory *memory, const struct go_layout *layout, struct packer *p)
{
    uint64_t heap_bytes = read_field(memory, layout, GO_HEAP_IN_USE) +
                          read_field(memory, layout, GO_HEAP_FREE) +
                          read_field(memory, layout, GO_HEAP_RELEASED);
    uint64_t allocated = read_field(memory, layout, GO_TOTAL_ALLOC);
    struct gc_figures figures = {
        .collections = MEASURED(read_field(memory, layout, GO_NUM_GC)),
        .pause_total_ns = MEASURED(read_field(memory, layout, GO_PAUSE_TOTAL_NS)),
        .pause_max_ns = longest_pause(memory, layout),
        .allocated_bytes = MEASURED_IF(allocated >= CACHED_BYTES, allocated,
                                       "under 1 MiB, most of which Go had yet to count"),
        .peak_heap_bytes = MEASURED(heap_bytes), /* Go never unmaps its heap */
    };
    pack_gc_figures(p, &figures);
    uint64_t bits = read_field(memory, layout, GO_CPU_FRACTION);
    double cpu_fraction;
    memcpy(&cpu_fraction, &bits, sizeof cpu_fraction);
    pack_map(p, "native");
    pack_u64(p, "NumGC", figures.collections.value);
    pack_u64(p, "NumForcedGC", read_field(memory, layout, GO_NUM_FORCED_GC));
    pack_u64(p, "PauseTotalNs", figures.pause_total_ns.value);
    pack_u64(p, "TotalAlloc", allocated);
    pack_u64(p, "HeapSys", heap_bytes);
    pack_double(p, "GCCPUFraction", cpu_fraction);
    pack_close(p);
}

void go_memory_pack_settings(const struct go_memory *memory, const struct go_layout *layout, struct packer *p)
{
    int32_t max_procs;
    memcpy(&max_procs, memory->copies[GO_MAX_PROCS], sizeof max_procs);
    pack_i64(p, "GOMAXPROCS", max_procs);
    pack_i64(p, "GOGC", (int32_t)read_field(memory, layout, GO_PERCENT));
    uint64_t limit = read_field(memory, layout, GO_MEMORY_LIMIT);
    if (limit != INT64_MAX)
        pack_u64(p, "heap_limit_bytes", limit);
}
