/* Traces one thread of a Go process for its exit alone. */
#include "launcher/runtimes/go_thread.h"

#include "common/base/file.h"

#include <dirent.h>
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

pid_t go_thread_seize(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *threads = opendir(path);
    if (!threads)
        return -1;
    pid_t tid = 0;
    for (const struct dirent *entry; (tid == 0 || tid == pid) && (entry = readdir(threads));)
        tid = (pid_t)strtol(entry->d_name, NULL, 10);
    closedir(threads);
    if (tid == 0 || tid == pid)
        return 0;
    return ptrace(PTRACE_SEIZE, tid, NULL, (long)PTRACE_O_TRACEEXIT) == 0 ? tid : -1;
}

uint64_t go_thread_entry_address(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/auxv", pid);
    FILE *vector = fopen(path, "re");
    Elf64_auxv_t entry = {0};
    while (vector && entry.a_type != AT_ENTRY && fread(&entry, sizeof entry, 1, vector) == 1)
        continue;
    if (vector)
        fclose(vector);
    return entry.a_type == AT_ENTRY ? entry.a_un.a_val : 0;
}

static bool is_ending_alone(pid_t tid)
{
    char path[32], call[32];
    snprintf(path, sizeof path, "/proc/%d/syscall", tid);
    return file_read_short(path, call, sizeof call) && strtol(call, NULL, 10) == SYS_exit;
}

static long pending_signal(int status)
{
    return status >> 16 == 0 ? WSTOPSIG(status) : 0;
}

enum go_thread_event go_thread_event(pid_t tid, int status)
{
    if (!WIFSTOPPED(status))
        return GO_THREAD_GONE;
    if (status >> 16 == PTRACE_EVENT_EXIT)
        return is_ending_alone(tid) ? GO_THREAD_ENDS : GO_THREAD_PROCESS_ENDS;
    bool job_control = status >> 16 == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
    ptrace(job_control ? PTRACE_LISTEN : PTRACE_CONT, tid, NULL, pending_signal(status));
    return GO_THREAD_RUNS;
}

int go_thread_exit_status(pid_t tid)
{
    unsigned long status;
    return ptrace(PTRACE_GETEVENTMSG, tid, NULL, &status) == 0 ? (int)status : -1;
}

void go_thread_release(pid_t tid)
{
    /* Only a stopped thread can be let go. If it is stopped already, the wait has nothing to collect. */
    int status = 0;
    bool waited = waitpid(tid, &status, WNOHANG | __WALL) == tid;
    if (ptrace(PTRACE_DETACH, tid, NULL, waited ? pending_signal(status) : 0) == 0)
        return;
    if (ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0 && waitpid(tid, &status, __WALL) == tid)
        ptrace(PTRACE_DETACH, tid, NULL, pending_signal(status));
}
