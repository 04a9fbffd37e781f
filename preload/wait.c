/* Reports each child that the program waits for. Only its parent learns how a process ended if that
 * was by a signal, or if it loaded no shim. */
#include "common/wire/usage.h"
#include "preload/connection.h"
#include "preload/libc.h"
#include "preload/workspace.h"

struct ending {
    pid_t child;
    int status;
    const struct rusage *rusage;
};

static void report_aside(void *context)
{
    const struct ending *ending = context;
    struct shim_record record;
    struct packer *p = shim_begin_for(&record, "reaped", ending->child, system_now_ns());
    pack_u64(p, "by", (uint64_t)shim.global_pid);
    pack_u64(p, "status", (uint64_t)ending->status);
    if (ending->rusage) {
        struct usage usage = usage_from_rusage(ending->rusage);
        pack_usage(p, "usage", &usage);
    }
    shim_send(&record);
}

static void report(pid_t child, int status, const struct rusage *rusage)
{
    if (shim.shared && child > 0 && (WIFEXITED(status) || WIFSIGNALED(status)) && !connection_is_foreign())
        run_aside(report_aside, &(struct ending){child, status, rusage});
}

static pid_t wait_and_report(pid_t pid, int *status, int options, struct rusage *rusage)
{
    int own_status = 0;
    struct rusage own_rusage;
    status = status ? status : &own_status;
    rusage = rusage ? rusage : &own_rusage;
    pid_t child = libc.wait4(pid, status, options, rusage);
    if (child > 0)
        report(child, *status, rusage);
    return child;
}

EXPORTED pid_t wait4(pid_t pid, int *status, int options, struct rusage *rusage)
{
    libc_resolve();
    return wait_and_report(pid, status, options, rusage);
}

EXPORTED pid_t wait3(int *status, int options, struct rusage *rusage)
{
    libc_resolve();
    return wait_and_report(-1, status, options, rusage);
}

static pid_t wait_for(pid_t pid, int *status, int options)
{
    libc_resolve();
    if (libc_glibc_version())
        return wait_and_report(pid, status, options, NULL);
    /* musl's wait4 is no cancellation point, so it cannot stand in for waitpid. */
    int own_status = 0;
    status = status ? status : &own_status;
    pid_t child = libc.waitpid(pid, status, options);
    if (child > 0)
        report(child, *status, NULL);
    return child;
}

EXPORTED pid_t waitpid(pid_t pid, int *status, int options)
{
    return wait_for(pid, status, options);
}

EXPORTED pid_t wait(int *status)
{
    return wait_for(-1, status, 0);
}

EXPORTED int waitid(idtype_t type, id_t id, siginfo_t *info, int options)
{
    libc_resolve();
    int result = libc.waitid(type, id, info, options);
    if (result != 0 || !info || (options & WNOWAIT))
        return result;
    if (info->si_code == CLD_EXITED)
        report(info->si_pid, W_EXITCODE(info->si_status, 0), NULL);
    else if (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)
        report(info->si_pid, W_EXITCODE(0, info->si_status), NULL);
    return result;
}
