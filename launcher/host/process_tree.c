/* Reads /proc, as proc(5) describes it. */
#include "launcher/host/process_tree.h"

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/text.h"

#include <dirent.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATH_BYTES = 64, LIST_LIMIT_BYTES = 64 << 20, DEEPEST_TREE = 1 << 16 };

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_PPID = 4,
    STAT_FLAGS = 9,
    STAT_MINFLT = 10,
    STAT_MAJFLT = 12,
    STAT_UTIME = 14,
    STAT_STIME,
    STAT_CUTIME,
    STAT_CSTIME,
    STAT_THREADS = 20,
    STAT_RSS = 24,
    STAT_SIGNAL = 31,
    STAT_PROCESSOR = 39,
    STAT_FIELDS
};

static struct usage stat_usage(uint64_t user_ticks, uint64_t sys_ticks, uint64_t minor_faults,
                               uint64_t major_faults)
{
    uint64_t tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    struct usage usage = usage_unmeasured();
    usage.of[USAGE_USER_NS] = user_ticks * tick_ns;
    usage.of[USAGE_SYS_NS] = sys_ticks * tick_ns;
    usage.of[USAGE_MINOR_FAULTS] = minor_faults;
    usage.of[USAGE_MAJOR_FAULTS] = major_faults;
    return usage;
}

bool process_stat_read(pid_t pid, struct process_stat *stat)
{
    char path[PATH_BYTES];
    char text[1024];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    /* The name before the fields may hold anything, even a parenthesis. */
    char *at = file_read_short(path, text, sizeof text) ? strrchr(text, ')') : NULL;
    if (!at || strlen(at) < 4)
        return false;
    stat->state = at[2];
    at += 3;
    uint64_t field[STAT_FIELDS];
    for (int i = STAT_PPID; i < STAT_FIELDS; i++)
        field[i] = strtoull(at, &at, 10);
    stat->ppid = (pid_t)field[STAT_PPID];
    stat->flags = (uint32_t)field[STAT_FLAGS];
    stat->pending = (uint32_t)field[STAT_SIGNAL];
    stat->cpu = (int)field[STAT_PROCESSOR];
    stat->threads = field[STAT_THREADS];
    /* A process whose first thread has ended looks like a zombie too, but has more threads. */
    stat->ended = stat->state == 'Z' && stat->threads <= 1;
    stat->rss_bytes = field[STAT_RSS] * (uint64_t)getpagesize();
    stat->own = stat_usage(field[STAT_UTIME], field[STAT_STIME], field[STAT_MINFLT], field[STAT_MAJFLT]);
    stat->children =
        stat_usage(field[STAT_CUTIME], field[STAT_CSTIME], field[STAT_MINFLT + 1], field[STAT_MAJFLT + 1]);
    return true;
}

uint64_t process_status_field(pid_t pid, const char *name, int base)
{
    char path[PATH_BYTES];
    char text[4096];
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    file_read_short(path, text, sizeof text);
    for (const char *line = text; (line = strchr(line, '\n'));)
        if (text_starts_with(++line, name) && line[strlen(name)] == ':')
            return strtoull(line + strlen(name) + 1, NULL, base);
    return UNMEASURED;
}

uint64_t process_peak_rss_bytes(pid_t pid)
{
    uint64_t kib = process_status_field(pid, "VmHWM", 10);
    return kib == UNMEASURED ? UNMEASURED : kib * 1024;
}

void process_argv(pid_t pid, string_list *argv)
{
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "/proc/%d/cmdline", pid);
    struct buffer text = {0};
    struct error ignored;
    size_t size = file_read(path, LIST_LIMIT_BYTES, &text, &ignored) ? text.size : 0, used = size;
    while (used && !text.data[used - 1])
        used--;
    /* A server that sets its title pads it with zeros, which are no empty arguments. */
    for (size_t at = 0; at < (size - used > 2 ? used : size); at += strlen(text.data + at) + 1)
        VEC_PUSH(argv, xstrdup(text.data + at));
    string_list_terminate(argv);
    buffer_free(&text);
}

void list_numbers_in(const char *path, pid_list *numbers)
{
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        uint64_t number;
        if (text_to_u64(entry->d_name, &number))
            VEC_PUSH(numbers, (pid_t)number);
    }
    if (folder)
        closedir(folder);
}

void process_threads(pid_t pid, pid_list *threads)
{
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    list_numbers_in(path, threads);
}

/* Each thread has its own children. */
static void list_children(pid_t pid, pid_list *children)
{
    char path[PATH_BYTES];
    pid_list threads = {0};
    struct buffer text = {0};
    process_threads(pid, &threads);
    VEC_EACH (thread, &threads) {
        struct error ignored;
        snprintf(path, sizeof path, "/proc/%d/task/%d/children", pid, *thread);
        (void)!file_read(path, LIST_LIMIT_BYTES, &text, &ignored);
    }
    char *at = text.data;
    for (pid_t child; at && (child = (pid_t)strtol(at, &at, 10)) > 0;)
        VEC_PUSH(children, child);
    buffer_free(&text);
    VEC_FREE(&threads);
}

/* For kernels built without CONFIG_PROC_CHILDREN. */
static void list_by_scanning(const struct process_tree *tree, pid_list *pids)
{
    pid_list all = {0};
    list_numbers_in("/proc", &all);
    VEC_EACH (pid, &all)
        if (process_tree_contains(tree, *pid))
            VEC_PUSH(pids, *pid);
    VEC_FREE(&all);
}

void process_tree_list(const struct process_tree *tree, pid_list *pids)
{
    if (access("/proc/thread-self/children", R_OK) != 0) {
        list_by_scanning(tree, pids);
        return;
    }
    pid_list own = {0};
    size_t next = pids->count;
    list_children(tree->root ? tree->root : getpid(), &own);
    VEC_EACH (child, &own)
        if (!process_tree_is_stranger(tree, *child))
            VEC_PUSH(pids, *child);
    VEC_FREE(&own);
    for (; next < pids->count; next++)
        list_children(pids->items[next], pids);
}

void process_tree_init(struct process_tree *tree)
{
    *tree = (struct process_tree){0};
    siginfo_t info;
    pid_list strangers = {0};
    if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0)
        process_tree_list(tree, &strangers);
    tree->strangers = strangers;
}

void process_tree_free(struct process_tree *tree)
{
    VEC_FREE(&tree->strangers);
}

bool process_tree_is_stranger(const struct process_tree *tree, pid_t child)
{
    VEC_EACH (stranger, &tree->strangers)
        if (*stranger == child)
            return true;
    return tree->witness && *tree->witness == child;
}

bool process_tree_contains(const struct process_tree *tree, pid_t pid)
{
    pid_t launcher = tree->root ? tree->root : getpid();
    struct process_stat stat;
    for (int depth = 0; depth < DEEPEST_TREE && process_stat_read(pid, &stat); depth++, pid = stat.ppid)
        if (stat.ppid == launcher)
            return !process_tree_is_stranger(tree, pid);
    return false;
}

void process_refine_times(pid_t pid, struct usage *usage)
{
    clockid_t clock;
    uint64_t exact_ns = clock_getcpuclockid(pid, &clock) == 0 ? clock_read_ns(clock) : 0;
    uint64_t ticked_ns = usage->of[USAGE_USER_NS] + usage->of[USAGE_SYS_NS];
    if (exact_ns == 0)
        return;
    double system_share = ticked_ns ? (double)usage->of[USAGE_SYS_NS] / (double)ticked_ns : 0;
    usage->of[USAGE_SYS_NS] = (uint64_t)(system_share * (double)exact_ns);
    usage->of[USAGE_USER_NS] = exact_ns - usage->of[USAGE_SYS_NS];
}
