/* What the kernel's perf records say of processes and threads, decoded. */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

enum task_news_kind { TASK_NO_NEWS, TASK_FORKED, TASK_EXECUTED, TASK_RENAMED, TASK_MAPPED, TASK_EXITED };

/* It borrows from the record. */
struct task_news {
    enum task_news_kind kind;
    uint64_t t;
    uint32_t pid, tid;
    uint32_t parent_pid, parent_tid; /* of a fork */
    const char *name;                /* the task's new name, or the mapped path */

    /* Of a mapping. It has an inode or a build ID, as the event asked. */
    uint64_t start, end, file_offset, inode;
    const uint8_t *build_id;
    size_t build_id_size;
};

/* The event must have `sample_id_all`, with the time as its last field. */
struct task_news task_news_of(const struct perf_event_header *record);

/* A sample must open with its ids and its time. */
uint64_t perf_record_time(const struct perf_event_header *record);

/* How many records this one says that the ring had no room for. */
uint64_t perf_record_losses(const struct perf_event_header *record);
