/* Lists the threads or CPUs to open events on, and finds out first whether that is allowed. */
#include "launcher/background/scope.h"

#include "common/base/text.h"
#include "launcher/host/process_tree.h"
#include "launcher/perf/open.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <unistd.h>

static const struct perf_event_attr probe = {.type = PERF_TYPE_SOFTWARE,
                                             .config = PERF_COUNT_SW_DUMMY,
                                             .disabled = 1,
                                             .exclude_kernel = 1,
                                             .exclude_hv = 1};

/* Returns 0 or an errno. */
static int try_target(struct counter_target target)
{
    int fd = perf_open(&probe, target.pid, target.cpu, -1, target.is_cgroup ? PERF_FLAG_PID_CGROUP : 0);
    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}

bool scope_target_ended(struct counter_target target)
{
    return try_target(target) == ESRCH;
}

bool scope_is_system_wide(const struct scope_options *options)
{
    return options->all_cpus || options->cpus || options->cgroup;
}

bool scope_options_check(const struct scope_options *options, struct error *err)
{
    if (options->pids && scope_is_system_wide(options))
        return fail(err, "-p measures processes, and cannot go with -a, --cpu or --cgroup");
    if (options->pids && (!*options->pids || options->pids[strspn(options->pids, "0123456789,")]))
        return fail(err, "-p needs process ids with commas between, not '%s'", options->pids);
    cpu_list cpus = {0};
    bool parsed = !options->cpus || cpu_list_parse(options->cpus, &cpus);
    VEC_FREE(&cpus);
    return parsed || fail(err, "--cpu needs a list such as 0-3,8, not '%s'", options->cpus);
}

/* Nothing is counted twice, however often it was named. */
static void add_target(struct scope *scope, struct counter_target target)
{
    VEC_EACH (known, &scope->targets)
        if (known->pid == target.pid && known->cpu == target.cpu)
            return;
    VEC_PUSH(&scope->targets, target);
}

static bool refuse_process(pid_t pid, int cause, struct error *err)
{
    if (cause == ESRCH)
        return fail(err, "there is no running process %d", pid);
    bool may_measure_itself = try_target((struct counter_target){.cpu = -1}) == 0;
    if (cause == EACCES && may_measure_itself)
        return fail(err,
                    "process %d is another user's, or is privileged; measuring it needs root or CAP_PERFMON",
                    pid);
    return fail(err, "cannot measure process %d: %s", pid, perf_open_failure(&probe, pid, cause).message);
}

static bool add_process(struct scope *scope, pid_t pid, struct counter_target target, struct error *err)
{
    pid_list threads = {0};
    process_threads(pid, &threads);
    int cause = ESRCH;
    for (size_t i = 0; i < threads.count && (cause == 0 || cause == ESRCH); i++) {
        target.pid = threads.items[i];
        int problem = try_target(target);
        cause = problem == ESRCH ? cause : problem;
        if (!problem)
            add_target(scope, target);
    }
    VEC_FREE(&threads);
    /* /proc answers to a thread's id as well, and lists the whole of its process. */
    uint64_t leader = process_status_field(pid, "Tgid", 10);
    VEC_PUSH(&scope->pids, leader == UNMEASURED ? pid : (pid_t)leader);
    return cause == 0 || refuse_process(pid, cause, err);
}

static bool add_processes(struct scope *scope, const char *list, struct counter_target target,
                          struct error *err)
{
    for (char *end;; list = end + 1) {
        long pid = strtol(list, &end, 10);
        if (pid <= 0 || pid > INT_MAX)
            return fail(err, "'%.*s' is not a process id", (int)(end - list), list);
        if (!add_process(scope, (pid_t)pid, target, err))
            return false;
        if (*end != ',')
            return true;
    }
}

/* perf events follow the unified hierarchy, unless an old one has claimed their controller. */
static char *cgroup_root(void)
{
    char *root = NULL;
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    for (struct mntent *mount; mounts && (mount = getmntent(mounts));) {
        bool claimed = text_equal(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event");
        if (claimed || (!root && text_equal(mount->mnt_type, "cgroup2"))) {
            free(root);
            root = xstrdup(mount->mnt_dir);
        }
    }
    if (mounts)
        endmntent(mounts);
    return root;
}

static bool open_cgroup(struct scope *scope, const char *name, struct error *err)
{
    char *root = cgroup_root();
    if (!root)
        return fail(err, "--cgroup needs a mounted cgroup hierarchy, and there is none");
    char *path = text_starts_with(name, root) ? xstrdup(name) : xformat("%s/%s", root, name + (*name == '/'));
    scope->cgroup_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool opened = scope->cgroup_fd >= 0 || fail(err, "cgroup %s: %s", path, strerror(errno));
    free(path);
    free(root);
    return opened;
}

static bool add_cpu(struct scope *scope, int cpu, struct error *err)
{
    struct counter_target target = {scope->cgroup_fd, cpu, .is_cgroup = scope->cgroup_fd >= 0};
    int cause = try_target(target);
    if (cause == ENODEV || cause == EINVAL)
        return fail(err, "CPU %d is not online", cpu);
    if (cause)
        return fail(err, "%s", perf_open_failure(&probe, -1, cause).message);
    add_target(scope, target);
    return true;
}

static bool add_cpus(struct scope *scope, const struct scope_options *options, struct error *err)
{
    cpu_list cpus = {0};
    if (!options->cpus || !cpu_list_parse(options->cpus, &cpus))
        cpu_list_online(&cpus);
    bool added = !options->cgroup || open_cgroup(scope, options->cgroup, err);
    VEC_EACH (cpu, &cpus)
        added = added && add_cpu(scope, *cpu, err);
    VEC_FREE(&cpus);
    return added;
}

bool scope_open(struct scope *scope, const struct scope_options *options, pid_t command, struct error *err)
{
    *scope = (struct scope){.cgroup_fd = -1};
    struct counter_target thread = {.cpu = -1, .inherit = options->no_inherit ? INHERIT_NONE : INHERIT_ALL};
    if (scope_is_system_wide(options))
        return add_cpus(scope, options, err);
    if (options->pids)
        return add_processes(scope, options->pids, thread, err);
    thread.from_exec = true;
    return add_process(scope, command, thread, err);
}

bool scope_add_running(struct scope *scope, const pid_list *pids, struct error *err)
{
    VEC_EACH (pid, pids) {
        struct process_stat stat;
        struct error cause;
        if (!add_process(scope, *pid, (struct counter_target){.cpu = -1, .inherit = INHERIT_ALL}, &cause) &&
            process_stat_read(*pid, &stat) && !stat.ended)
            return fail(err, "%s", cause.message);
    }
    return true;
}

void scope_close(struct scope *scope)
{
    if (scope->cgroup_fd >= 0)
        close(scope->cgroup_fd);
    VEC_FREE(&scope->targets);
    VEC_FREE(&scope->pids);
}
