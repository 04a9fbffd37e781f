/* The layouts of perf_event_open(2), for the events that describe processes. */
#include "launcher/session/kernel_records.h"

#include "common/base/text.h"
#include "common/wire/preloading.h"
#include "launcher/perf/open.h"
#include "launcher/session/records.h"

struct task_event {
    uint32_t pid, ppid, tid, ptid;
};

struct comm_event {
    uint32_t pid, tid;
    char name[];
};

struct lost_event {
    uint64_t id, count;
};

struct mmap_event {
    uint32_t pid, tid;
    uint64_t address, size, offset;
    uint8_t build_id_size, reserved[3], build_id[20];
    uint32_t protection, flags;
    char path[];
};

/* sample_id_all ends every event with its time. */
static uint64_t time_of(const struct perf_event_header *event)
{
    return perf_time_to_own(*(const uint64_t *)((const char *)event + event->size - sizeof(uint64_t)));
}

static struct packer *begin(struct wire_writer *writer, const char *type,
                            const struct perf_event_header *event, uint32_t pid)
{
    struct packer *p = wire_begin(writer, type);
    pack_u64(p, "t", time_of(event));
    pack_u64(p, "pid", pid);
    return p;
}

static struct kernel_mapping record_mapping(struct wire_writer *writer, struct object_table *objects,
                                            const struct perf_event_header *event)
{
    const struct mmap_event *map = (const void *)(event + 1);
    /* Generated code has no file, or one in memory that is mapped over and over. */
    if (*map->path != '/' || map->path[1] == '/' || text_starts_with(map->path, "/memfd:doublemapper"))
        return (struct kernel_mapping){0};
    /* Runtimes also map their assemblies and their jitdump, which are no libraries of the program's.
     * Nor is the shim. */
    if (text_ends_with(map->path, ".dll") || text_ends_with(map->path, ".dump") ||
        text_ends_with(map->path, "/" SHIM_FILE))
        return (struct kernel_mapping){0};
    size_t id_size = event->misc & PERF_RECORD_MISC_MMAP_BUILD_ID ? map->build_id_size : 0;
    uint64_t object = object_table_id_of_mapped(objects, map->path, map->build_id, id_size);
    pack_u64(begin(writer, "map", event, map->pid), "object", object);
    wire_end(writer);
    return (struct kernel_mapping){map->pid, time_of(event), object, map->path};
}

uint64_t kernel_record_losses(const struct perf_event_header *event)
{
    return event->type == PERF_RECORD_LOST ? ((const struct lost_event *)(event + 1))->count : 0;
}

struct kernel_mapping kernel_record_write(struct wire_writer *writer, struct object_table *objects,
                                          const struct perf_event_header *event)
{
    const struct task_event *task = (const void *)(event + 1);
    const struct comm_event *comm = (const void *)(event + 1);
    if (event->type == PERF_RECORD_MMAP2)
        return record_mapping(writer, objects, event);
    if (event->type == PERF_RECORD_LOST) {
        records_lost(writer, "kernel", kernel_record_losses(event));
    } else if (event->type == PERF_RECORD_COMM && (event->misc & PERF_RECORD_MISC_COMM_EXEC)) {
        pack_string(begin(writer, "exec", event, comm->pid), "name", comm->name);
        wire_end(writer);
    } else if ((event->type == PERF_RECORD_FORK || event->type == PERF_RECORD_EXIT) &&
               task->pid == task->tid) {
        struct packer *p = begin(writer, event->type == PERF_RECORD_FORK ? "fork" : "gone", event, task->pid);
        if (event->type == PERF_RECORD_FORK)
            pack_u64(p, "ppid", task->ppid);
        wire_end(writer);
    }
    return (struct kernel_mapping){0};
}
