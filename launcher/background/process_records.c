/* Describes processes from /proc, and passes on what the kernel says of new ones. */
#include "launcher/background/process_records.h"

#include "common/base/clock.h"
#include "launcher/session/kernel_records.h"
#include "launcher/session/records.h"
#include "launcher/supervise/spawn.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

void process_records_free(struct process_records *processes)
{
    int_map_free(&processes->known_pids);
    VEC_FREE(&processes->attached);
}

static bool is_new(struct process_records *processes, pid_t pid)
{
    return (*int_map_slot(&processes->known_pids, (uint64_t)pid))++ == 0;
}

/* A kernel thread has no executable, and a process that has ended has nothing at all. */
static void describe(struct process_records *processes, pid_t pid, uint64_t t)
{
    char link[32], exe[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    bool has_exe = readlink(link, exe, sizeof exe - 1) > 0;
    uint64_t object = has_exe ? object_table_id(processes->objects, exe, NULL, 0) : 0;
    struct process_stat stat = {0};
    string_list argv = {0};
    process_stat_read(pid, &stat);
    process_argv(pid, &argv);
    struct packer *p = records_begin_process(processes->writer, "image", t, pid);
    pack_u64(p, "ppid", (uint64_t)stat.ppid);
    pack_strings(p, "argv", argv.items);
    pack_array(p, "objects");
    if (has_exe)
        pack_u64(p, NULL, object);
    wire_end(processes->writer);
    string_list_free(&argv);
}

static uint64_t exact_cpu_ns(pid_t pid)
{
    clockid_t clock;
    return clock_getcpuclockid(pid, &clock) == 0 ? clock_read_ns(clock) : 0;
}

/* /proc counts in ticks, which can only say how the exact time divides. */
static void refine_times(const struct attached *process, struct usage *used)
{
    uint64_t now_ns = exact_cpu_ns(process->pid), *user_ns = &used->of[USAGE_USER_NS],
             *sys_ns = &used->of[USAGE_SYS_NS];
    if (!process->cpu_before_ns || now_ns < process->cpu_before_ns || *user_ns == UNMEASURED ||
        *sys_ns == UNMEASURED)
        return;
    uint64_t exact_ns = now_ns - process->cpu_before_ns;
    *sys_ns = *sys_ns ? (uint64_t)((double)*sys_ns / (double)(*user_ns + *sys_ns) * (double)exact_ns) : 0;
    *user_ns = exact_ns - *sys_ns;
}

void process_records_attach(struct process_records *processes, pid_t pid, uint64_t t)
{
    struct process_stat stat;
    if (!is_new(processes, pid))
        return;
    describe(processes, pid, t);
    VEC_PUSH(&processes->attached,
             {pid, process_stat_read(pid, &stat) ? stat.own : usage_unmeasured(), exact_cpu_ns(pid)});
}

void process_records_expect(struct process_records *processes, pid_t pid, char *const *command, uint64_t t)
{
    is_new(processes, pid);
    char *program = spawn_find(command[0], getenv("PATH"));
    if (!program)
        return;
    uint64_t object = object_table_id(processes->objects, program, NULL, 0);
    struct packer *p = records_begin_process(processes->writer, "spawn", t, pid);
    pack_u64(p, "object", object);
    pack_strings(p, "argv", command);
    wire_end(processes->writer);
    free(program);
}

static void meet(struct process_records *processes, pid_t pid, const struct perf_event_header *record)
{
    if (pid > 0 && is_new(processes, pid))
        describe(processes, pid, perf_record_time(record) - 1);
}

void process_records_take(struct process_records *processes, const struct perf_event_header *record,
                          bool follows_tree)
{
    struct task_news news = task_news_of(record);
    pid_t pid = record->type == PERF_RECORD_SAMPLE ? *(const pid_t *)(record + 1) : (pid_t)news.pid;
    if (record->type == PERF_RECORD_SAMPLE || news.kind == TASK_MAPPED || news.kind == TASK_FORKED)
        meet(processes, news.kind == TASK_FORKED ? (pid_t)news.parent_pid : pid, record);
    if (news.kind == TASK_FORKED || news.kind == TASK_EXECUTED)
        is_new(processes, pid);
    if (follows_tree && news.kind && int_map_find(&processes->known_pids, (uint64_t)pid))
        kernel_record_write(processes->writer, processes->objects, &news);
}

struct usage process_records_settle(struct process_records *processes, uint64_t t)
{
    struct usage total = usage_unmeasured();
    bool whole = true;
    VEC_EACH (process, &processes->attached) {
        struct process_stat stat;
        if (!process_stat_read(process->pid, &stat)) {
            whole = false;
            continue;
        }
        for (size_t i = 0; i < USAGE_FIELDS; i++) {
            uint64_t *figure = &stat.own.of[i], before = process->before.of[i];
            *figure = *figure == UNMEASURED || before > *figure ? UNMEASURED : *figure - before;
        }
        refine_times(process, &stat.own);
        if (processes->descendants && processes->descendants->peaks_reset)
            stat.own.of[USAGE_MAX_RSS_BYTES] = process_peak_rss_bytes(process->pid);
        usage_add(&total, &stat.own);
        if (stat.ended)
            continue;
        pack_usage(records_begin_process(processes->writer, "survivor", t, process->pid), "usage", &stat.own);
        wire_end(processes->writer);
    }
    if (processes->descendants)
        descendants_add_others(processes->descendants, &total);
    return whole || processes->descendants ? total : usage_unmeasured();
}
