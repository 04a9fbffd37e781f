/* Describes processes from /proc, and passes on what the kernel says of new ones. */
#include "launcher/background/census.h"

#include "launcher/run/kernel_records.h"
#include "launcher/run/spawn.h"
#include "launcher/sampler/perf_records.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

void census_free(struct census *census)
{
    int_map_free(&census->known_pids);
    VEC_FREE(&census->attached);
}

static bool is_new(struct census *census, pid_t pid)
{
    return (*int_map_slot(&census->known_pids, (uint64_t)pid))++ == 0;
}

static struct packer *begin(struct census *census, const char *type, pid_t pid, uint64_t t)
{
    struct packer *p = wire_begin(census->writer, type);
    pack_u64(p, "t", t);
    pack_u64(p, "pid", (uint64_t)pid);
    return p;
}

/* A kernel thread has no executable, and a process that has ended has nothing at all. */
static void describe(struct census *census, pid_t pid, uint64_t t)
{
    char link[32], exe[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    bool has_exe = readlink(link, exe, sizeof exe - 1) > 0;
    uint64_t object = has_exe ? object_table_id(census->objects, exe, NULL, 0) : 0;
    struct process_stat stat = {0};
    string_list argv = {0};
    process_stat_read(pid, &stat);
    process_argv(pid, &argv);
    struct packer *p = begin(census, "image", pid, t);
    pack_u64(p, "ppid", (uint64_t)stat.ppid);
    pack_strings(p, "argv", argv.items);
    pack_array(p, "objects");
    if (has_exe)
        pack_u64(p, NULL, object);
    wire_end(census->writer);
    string_list_free(&argv);
}

void census_attach(struct census *census, pid_t pid, uint64_t t)
{
    struct process_stat stat;
    if (!is_new(census, pid))
        return;
    describe(census, pid, t);
    VEC_PUSH(&census->attached, {pid, process_stat_read(pid, &stat) ? stat.own : usage_unmeasured()});
}

void census_expect(struct census *census, pid_t pid, char *const *command, uint64_t t)
{
    is_new(census, pid);
    char *program = spawn_find(command[0], getenv("PATH"));
    if (!program)
        return;
    uint64_t object = object_table_id(census->objects, program, NULL, 0);
    struct packer *p = begin(census, "spawn", pid, t);
    pack_u64(p, "object", object);
    pack_strings(p, "argv", command);
    wire_end(census->writer);
    free(program);
}

void census_take(struct census *census, const struct perf_event_header *record, bool follows_tree)
{
    bool opens_with_pid = record->type == PERF_RECORD_SAMPLE || record->type == PERF_RECORD_FORK ||
                          record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_MMAP2;
    if (opens_with_pid) {
        pid_t pid = *(const pid_t *)(record + 1);
        /* The kernel describes a new process, and a new program in an old one. */
        bool is_news = record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_COMM;
        if (pid > 0 && is_new(census, pid) && !is_news)
            describe(census, pid, perf_record_time(record) - 1);
    }
    if (follows_tree && record->type != PERF_RECORD_LOST)
        kernel_record_write(census->writer, census->objects, record);
}

struct usage census_settle(struct census *census, uint64_t t)
{
    struct usage total = usage_unmeasured();
    bool whole = true;
    VEC_EACH (process, &census->attached) {
        struct process_stat stat;
        if (!process_stat_read(process->pid, &stat)) {
            whole = false;
            continue;
        }
        for (size_t i = 0; i < USAGE_FIELDS; i++) {
            uint64_t *figure = &stat.own.of[i], before = process->before.of[i];
            *figure = *figure == UNMEASURED || before > *figure ? UNMEASURED : *figure - before;
        }
        usage_add(&total, &stat.own);
        pack_usage(begin(census, "survivor", process->pid, t), "usage", &stat.own);
        wire_end(census->writer);
    }
    return whole ? total : usage_unmeasured();
}
