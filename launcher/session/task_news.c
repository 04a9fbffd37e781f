/* The layouts of perf_event_open(2), for the records that are not samples. */
#include "launcher/session/task_news.h"

#include "launcher/perf/open.h"

struct task_record {
    uint32_t pid, parent_pid, tid, parent_tid;
};

struct comm_record {
    uint32_t pid, tid;
    char name[];
};

struct map_record {
    uint32_t pid, tid;
    uint64_t start, size_bytes, file_offset;
    union {
        struct {
            uint64_t device, inode, generation;
        };
        struct {
            uint8_t build_id_size, reserved[3], build_id[20];
        };
    };
    uint32_t protection, flags;
    char path[];
};

uint64_t perf_record_time(const struct perf_event_header *record)
{
    const uint64_t *words = (const uint64_t *)record;
    return perf_time_to_own(words[record->type == PERF_RECORD_SAMPLE ? 2 : record->size / sizeof *words - 1]);
}

uint64_t perf_record_losses(const struct perf_event_header *record)
{
    /* The count follows the event's id. */
    return record->type == PERF_RECORD_LOST ? ((const uint64_t *)(record + 1))[1] : 0;
}

struct task_news task_news_of(const struct perf_event_header *record)
{
    const struct task_record *task = (const void *)(record + 1);
    const struct comm_record *comm = (const void *)(record + 1);
    const struct map_record *map = (const void *)(record + 1);
    uint64_t t = perf_record_time(record);
    switch (record->type) {
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return (struct task_news){record->type == PERF_RECORD_FORK ? TASK_FORKED : TASK_EXITED,
                                  t,
                                  task->pid,
                                  task->tid,
                                  task->parent_pid,
                                  task->parent_tid};
    case PERF_RECORD_COMM:
        return (struct task_news){record->misc & PERF_RECORD_MISC_COMM_EXEC ? TASK_EXECUTED : TASK_RENAMED, t,
                                  comm->pid, comm->tid, .name = comm->name};
    case PERF_RECORD_MMAP2: {
        bool has_id = record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID;
        return (struct task_news){TASK_MAPPED,
                                  t,
                                  map->pid,
                                  map->tid,
                                  .name = map->path,
                                  .start = map->start,
                                  .end = map->start + map->size_bytes,
                                  .file_offset = map->file_offset,
                                  .inode = has_id ? 0 : map->inode,
                                  .build_id = map->build_id,
                                  .build_id_size = has_id ? map->build_id_size : 0};
    }
    default:
        return (struct task_news){TASK_NO_NEWS};
    }
}
