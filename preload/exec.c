/* Stands in for the functions that start a program. They often run in a vfork child, on a small stack. */
#include "preload/exec.h"

#include "preload/environment.h"
#include "preload/launch.h"
#include "preload/libc.h"

#include <alloca.h>
#include <fcntl.h>
#include <stdarg.h>

/* The arguments of any of them. */
struct call {
    enum { EXECVE, EXECVPE, FEXECVE, EXECVEAT, SPAWN, SPAWNP } function;
    int fd, flags;
    pid_t *child;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
    struct launch launch;
};

static int call_library(const struct call *call, char *const *envp)
{
    const char *file = call->launch.file;
    char *const *argv = call->launch.argv;
    switch (call->function) {
    case EXECVE:
        return libc.execve(file, argv, envp);
    case EXECVPE:
        return libc.execvpe(file, argv, envp);
    case FEXECVE:
        return libc.fexecve(call->fd, argv, envp);
    case EXECVEAT: /* which few C libraries have */
        return (int)libc.syscall(SYS_execveat, call->fd, file, argv, envp, call->flags);
    case SPAWN:
        return libc.posix_spawn(call->child, file, call->actions, call->attributes, argv, envp);
    case SPAWNP:
        return libc.posix_spawnp(call->child, file, call->actions, call->attributes, argv, envp);
    }
    __builtin_unreachable();
}

/* A workspace takes system calls, so this is the one case where the environment lies on the caller's stack.
 */
__attribute__((noinline)) static int call_while_confined(const struct call *call)
{
    char *const *envp = call->launch.envp;
    return call_library(
        call, environment_adjust(envp, shim.selected, PRELOAD_REMOVE, alloca(environment_room(envp))));
}

static int start_program(struct call *call)
{
    libc_resolve();
    if (shim.confined)
        return call_while_confined(call);
    struct launch *launch = &call->launch;
    launch->search = call->function == EXECVPE || call->function == SPAWNP;
    launch->by_descriptor = call->function == FEXECVE || (call->function == EXECVEAT && call->fd != AT_FDCWD);
    launch->in_new_process = call->function == SPAWN || call->function == SPAWNP;
    launch->may_change_folder = call->actions != NULL;
    if (!(launch->workspace = workspace_take()))
        return call_library(call, launch->envp);
    workspace_run(launch->workspace, launch_prepare, launch);
    int result = call_library(call, launch->envp);
    if (launch->in_new_process && result == 0)
        launch->pid = *call->child;
    if (launch->path && launch->pid)
        workspace_run(launch->workspace, launch_conclude, launch);
    workspace_release(launch->workspace);
    return result;
}

#define START(kind, path, arguments, environment, ...)                                                       \
    start_program(&(struct call){kind, .launch = {path, arguments, environment}, __VA_ARGS__})

int exec_program(const char *path, char *const argv[], char *const envp[])
{
    return START(EXECVE, path, argv, envp);
}

EXPORTED int execve(const char *path, char *const argv[], char *const envp[])
{
    return START(EXECVE, path, argv, envp);
}

EXPORTED int execv(const char *path, char *const argv[])
{
    return START(EXECVE, path, argv, environ);
}

EXPORTED int execvpe(const char *file, char *const argv[], char *const envp[])
{
    return START(EXECVPE, file, argv, envp);
}

EXPORTED int execvp(const char *file, char *const argv[])
{
    return START(EXECVPE, file, argv, environ);
}

EXPORTED int fexecve(int fd, char *const argv[], char *const envp[])
{
    return START(FEXECVE, "", argv, envp, .fd = fd);
}

EXPORTED int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
    return START(EXECVEAT, path, argv, envp, .fd = fd, .flags = flags);
}

EXPORTED int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                         const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
    return START(SPAWN, path, argv, envp, .child = pid ? pid : &(pid_t){0}, .actions = actions,
                 .attributes = attributes);
}

EXPORTED int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
    return START(SPAWNP, file, argv, envp, .child = pid ? pid : &(pid_t){0}, .actions = actions,
                 .attributes = attributes);
}

/* The C library gathers the arguments on the stack too. */
static int start_with_list(int function, const char *path, const char *first, va_list rest,
                           bool environment_follows)
{
    size_t count = 1;
    va_list counted;
    va_copy(counted, rest);
    while (va_arg(counted, char *))
        count++;
    va_end(counted);
    char *argv[count + 1];
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(rest, char *);
    char *const *envp = environment_follows ? va_arg(rest, char *const *) : environ;
    return START(function, path, argv, envp);
}

#define LIST_STAND_IN(name, kind, environment_follows)                                                       \
    EXPORTED int name(const char *path, const char *arg, ...)                                                \
    {                                                                                                        \
        va_list rest;                                                                                        \
        va_start(rest, arg);                                                                                 \
        int result = start_with_list(kind, path, arg, rest, environment_follows);                            \
        va_end(rest);                                                                                        \
        return result;                                                                                       \
    }

LIST_STAND_IN(execl, EXECVE, false)
LIST_STAND_IN(execle, EXECVE, true)
LIST_STAND_IN(execlp, EXECVPE, false)

/* These two hand on the process's own environment. */
static void prepare_for_shell(void)
{
    libc_resolve();
    if (preload_entry_obstacle())
        environment_remove_own_preload();
}

EXPORTED int system(const char *command)
{
    prepare_for_shell();
    return libc.system(command);
}

EXPORTED FILE *popen(const char *command, const char *modes)
{
    prepare_for_shell();
    return libc.popen(command, modes);
}
