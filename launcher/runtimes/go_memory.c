/* Copies a Go process's runtime variables, and reads them as runtime.ReadMemStats would. */
#include "launcher/runtimes/go_memory.h"

#include "common/wire/gc.h"

#include <string.h>
#include <sys/param.h>
#include <sys/uio.h>

/* About the most that a processor allocates before it adds to the total. */
enum { CACHED_BYTES = 1 << 20 };

/* For the caller to free, or NULL. */
static uint64_t *copy_range(struct go_range range, pid_t tid, uint64_t bias)
{
    struct iovec here = {xcalloc(range.size_bytes + sizeof(struct go_settings), 1), range.size_bytes};
    struct iovec there = {(void *)(range.link_address + bias), range.size_bytes};
    if (range.size_bytes && process_vm_readv(tid, &here, 1, &there, 1, 0) == (ssize_t)range.size_bytes)
        return here.iov_base;
    free(here.iov_base);
    return NULL;
}

static void note_pauses(struct go_memory *memory, const struct go_pauses *pauses)
{
    memory->missed_pauses |= pauses->collections - memory->collections > GO_RECENT_PAUSES;
    memory->collections = pauses->collections;
    memory->forced_collections = pauses->forced_collections;
    memory->pause_total_ns = pauses->total_ns;
    memory->cpu_fraction = pauses->cpu_fraction;
    for (size_t i = 0; i < GO_RECENT_PAUSES; i++)
        memory->pause_max_ns = MAX(memory->pause_max_ns, pauses->recent_ns[i]);
}

bool go_memory_follow(struct go_memory *memory, const struct go_file *file, pid_t tid, uint64_t bias)
{
    bool known = memory->pauses.size_bytes, none_yet = false;
    struct go_range range = known ? memory->pauses : file->variables[GO_MEMSTATS];
    uint64_t *words = copy_range(range, tid, bias);
    const struct go_pauses *pauses = (const void *)words;
    if (words && !known)
        pauses = go_search_pauses(words, range.size_bytes / sizeof *words, &none_yet);
    if (pauses) {
        note_pauses(memory, pauses);
        memory->pauses = (struct go_range){
            range.link_address + (size_t)((const char *)pauses - (char *)words), sizeof *pauses};
    }
    bool followed = pauses || none_yet;
    free(words);
    return followed;
}

const char *go_memory_read(struct go_memory *memory, const struct go_file *file, pid_t tid, uint64_t bias)
{
    struct go_range range = file->variables[GO_CONTROLLER];
    uint64_t *words = copy_range(range, tid, bias);
    if (!words)
        return "the process's memory cannot be read";
    const struct go_heap *heap = go_search_heap(words, range.size_bytes / sizeof *words);
    bool found = heap && go_memory_follow(memory, file, tid, bias);
    if (found) {
        memory->heap = *heap;
        memcpy(&memory->settings, words, sizeof memory->settings);
    }
    free(words);
    words = found && file->has_symbols ? copy_range(file->variables[GO_MAX_PROCS], tid, bias) : NULL;
    memory->has_settings = words != NULL;
    if (words)
        memcpy(&memory->max_procs, words, sizeof memory->max_procs);
    free(words);
    return found ? NULL : "this version of Go does not keep its figures as 1.19 and later do";
}

void go_memory_pack_gc(const struct go_memory *memory, struct packer *p)
{
    uint64_t heap_bytes = memory->heap.in_use + memory->heap.free + memory->heap.released;
    uint64_t allocated = memory->heap.total_allocated;
    struct gc_figures figures = {
        .collections = MEASURED(memory->collections),
        .pause_total_ns = MEASURED(memory->pause_total_ns),
        .pause_max_ns =
            MEASURED_IF(!memory->missed_pauses, memory->pause_max_ns,
                        "Go keeps its last 256 pauses, and more than that passed between two readings"),
        .allocated_bytes = MEASURED_IF(allocated >= CACHED_BYTES, allocated,
                                       "under 1 MiB, most of which Go had yet to count"),
        .peak_heap_bytes = MEASURED(heap_bytes), /* Go never unmaps its heap */
    };
    pack_gc_figures(p, &figures);
    pack_map(p, "native");
    pack_u64(p, "NumGC", memory->collections);
    pack_u64(p, "NumForcedGC", memory->forced_collections);
    pack_u64(p, "PauseTotalNs", memory->pause_total_ns);
    pack_u64(p, "TotalAlloc", allocated);
    pack_u64(p, "HeapSys", heap_bytes);
    pack_double(p, "GCCPUFraction", memory->cpu_fraction);
    pack_close(p);
}

void go_memory_pack_settings(const struct go_memory *memory, struct packer *p)
{
    if (!memory->has_settings)
        return;
    pack_i64(p, "GOMAXPROCS", memory->max_procs);
    pack_i64(p, "GOGC", memory->settings.percent);
    if (memory->settings.memory_limit != INT64_MAX)
        pack_u64(p, "heap_limit_bytes", memory->settings.memory_limit);
}
