/* The layouts of perf_event_open(2), for the one `sample_type` that the sampler uses. */
#include "launcher/sampler/perf_records.h"

#include "launcher/perf/open.h"

#include <time.h>

enum { PREFETCH_BYTES = 2048, CACHE_LINE_BYTES = 64 };

struct sample_start {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t t;
};

void perf_records_request(struct perf_event_attr *attr, uint32_t stack_bytes, bool with_callers)
{
    /* Asking a software event for its period makes it sample every occurrence, unless it has a rate. */
    attr->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | (attr->freq ? PERF_SAMPLE_PERIOD : 0) |
                        PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
                        (stack_bytes ? PERF_SAMPLE_STACK_USER : 0);
    attr->sample_regs_user = this_machine.perf_mask;
    attr->sample_stack_user = stack_bytes;
    attr->exclude_callchain_user = !with_callers;
    attr->sample_id_all = attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
    attr->use_clockid = 1;
    attr->clockid = CLOCK_MONOTONIC;
}

/* The chain is runs of addresses, each opened by a marker of its context. Returns how many there are. */
static size_t split_chain(const uint64_t *chain, size_t count, struct raw_sample *sample,
                          struct snapshot *user)
{
    size_t addresses = 0;
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start + 1; end < count && chain[end] < PERF_CONTEXT_MAX;)
            end++;
        addresses += end - start - 1;
        if (chain[start] == PERF_CONTEXT_KERNEL) {
            sample->kernel_frames = chain + start + 1;
            sample->kernel_count = end - start - 1;
        } else if (chain[start] == PERF_CONTEXT_USER) {
            user->chain = chain + start + 1;
            user->chain_count = end - start - 1;
        }
    }
    return addresses;
}

static void deliver_sample(const struct perf_event_attr *attr, uint64_t longest_chain,
                           const struct sample_start *start, uint32_t cpu, struct collector *collector)
{
    const uint64_t *at = (const uint64_t *)(start + 1);
    struct raw_sample sample = {
        .t = perf_time_to_own(start->t), .pid = start->pid, .tid = start->tid, .cpu = cpu};
    struct snapshot user = {0};
    sample.weight = attr->freq ? *at++ : attr->sample_period;
    user.chain_is_cut = split_chain(at + 1, *at, &sample, &user) >= longest_chain;
    at += 1 + *at;
    uint64_t abi = *at++;
    if (abi != PERF_SAMPLE_REGS_ABI_NONE) {
        sample.user = &user;
        for (size_t i = 0; i < this_machine.register_count; i++)
            user.registers.of[this_machine.perf_order[i]] = *at++;
    }
    /* The room is always the same; the word after it says how much the kernel could copy. */
    if (attr->sample_stack_user && *at) {
        user.stack = (const char *)(at + 1);
        /* Another CPU wrote it, and the unwinder would wait for its lines one by one. */
        for (size_t offset = 0; offset < PREFETCH_BYTES && offset < *at; offset += CACHE_LINE_BYTES)
            __builtin_prefetch(user.stack + offset);
        user.stack_bytes = at[1 + *at / sizeof *at];
    }
    sample.callers = attr->exclude_callchain_user     ? CALLERS_UNWANTED
                     : abi != PERF_SAMPLE_REGS_ABI_64 ? CALLERS_UNREADABLE
                     : attr->sample_stack_user        ? CALLERS_UNWOUND
                                                      : CALLERS_CHAINED;
    collector_add(collector, &sample);
}

static void deliver_task_news(const struct perf_event_header *record, struct tasks *tasks)
{
    struct task_news news = task_news_of(record);
    if (news.kind == TASK_FORKED)
        tasks_fork(tasks, news.pid, news.tid, news.parent_pid, news.parent_tid);
    if (news.kind == TASK_EXITED)
        tasks_exit(tasks, news.pid, news.tid);
    if (news.kind == TASK_EXECUTED)
        tasks_exec(tasks, news.pid);
    if (news.kind == TASK_EXECUTED || news.kind == TASK_RENAMED)
        tasks_rename(tasks, news.pid, news.tid, news.name);
    if (news.kind == TASK_MAPPED)
        tasks_map(tasks, &(struct mapping){news.pid, news.t, news.start, news.end, news.file_offset,
                                           news.inode, news.name});
}

uint64_t perf_record_deliver(const struct perf_event_attr *attr, uint64_t longest_chain,
                             const struct perf_event_header *record, uint32_t cpu,
                             struct collector *collector)
{
    if (record->type == PERF_RECORD_SAMPLE)
        deliver_sample(attr, longest_chain, (const struct sample_start *)record, cpu, collector);
    else if (record->type == PERF_RECORD_LOST_SAMPLES)
        collector_count_lost(collector, *(const uint64_t *)(record + 1));
    else if (record->type == PERF_RECORD_THROTTLE)
        collector_count_throttled(collector);
    else
        deliver_task_news(record, collector_tasks(collector));
    return perf_record_losses(record);
}
