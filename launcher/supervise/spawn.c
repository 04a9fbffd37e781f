/* vfork and exec by hand: glibc's posix_spawn leaves two signals ignored in the child. */
#include "launcher/supervise/spawn.h"

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool can_execute(const char *path)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return false;
    errno = EACCES;
    return S_ISREG(info.st_mode) && faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) == 0;
}

char *spawn_find(const char *name, const char *path)
{
    if (!*name || strchr(name, '/'))
        return can_execute(name) ? xstrdup(name) : NULL;
    int problem = ENOENT;
    for (const char *folder = path ? path : "/bin:/usr/bin";; folder++) {
        int length = (int)strcspn(folder, ":");
        char *candidate = xformat("%.*s%s%s", length, folder, length ? "/" : "", name);
        if (can_execute(candidate))
            return candidate;
        /* A folder that cannot be searched is no sign that the command is in it. */
        if (errno == EACCES && access(candidate, F_OK) == 0)
            problem = EACCES;
        free(candidate);
        if (!*(folder += length))
            break;
    }
    errno = problem;
    return NULL;
}

enum preloading spawn_preloading(const char *program, char *const *argv, char *const *environment)
{
    struct elf_head head = {0};
    char *text = (char *)&head;
    file_read_short(program, text, sizeof head);
    enum preloading own = preloading_of(program, &head, argv, environment);
    if (own != PRELOADING_HARMLESS || !text_starts_with(text, "#!"))
        return own;
    /* A board with a 64-bit kernel may have a 32-bit shell. */
    text += strspn(text, "#! \t");
    char *interpreter = xmemdup(text, strcspn(text, " \t\n"));
    file_read_short(interpreter, (char *)&head, sizeof head);
    bool foreign = preloading_of(interpreter, &head, NULL, environment) == PRELOADING_FOREIGN;
    free(interpreter);
    return foreign ? PRELOADING_FOREIGN : own;
}

/* Runs in the child, perhaps on the launcher's own memory: it allocates nothing. */
__attribute__((no_sanitize("address"))) static _Noreturn void become_command(const struct spawn *spawn,
                                                                             char *const *by_shell)
{
    for (int stream = 0; stream < 3; stream++)
        if (spawn->streams[stream] != stream)
            dup2(spawn->streams[stream], stream);
    signals_restore(spawn->signals);
    if (spawn->exec_t)
        *spawn->exec_t = monotonic_ns();
    execve(spawn->program, spawn->argv, spawn->environment);
    if (errno == ENOEXEC)
        execve(by_shell[0], by_shell, spawn->environment);
    int problem = errno;
    if (spawn->failure_fd > 0)
        (void)!write(spawn->failure_fd, "", 1);
    warn_user("cannot run '%s': %s", spawn->argv[0],
              problem == ENOENT ? "its interpreter was not found" : strerror(problem));
    _exit(problem == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE);
}

/* fork() also runs handlers, on pages that both processes then have to copy. */
static pid_t fork_plainly(int flags)
{
    return (pid_t)syscall(SYS_clone, flags | SIGCHLD, 0, 0, 0, 0);
}

/* Only the child knows when it came to exec: on a busy machine it may first wait long for a CPU. */
static pid_t fork_and_await_exec(struct spawn *spawn, char *const *by_shell)
{
    static uint64_t *shared = MAP_FAILED;
    if (shared == MAP_FAILED)
        shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return -1;
    *shared = monotonic_ns();
    spawn->exec_t = shared;
    pid_t child = fork_plainly(CLONE_VFORK);
    if (child == 0)
        become_command(spawn, by_shell);
    return child;
}

static pid_t fork_at_gate(struct spawn *spawn, const int gate[2], char *const *by_shell)
{
    pid_t child = fork_plainly(0);
    close(gate[child == 0]);
    if (child == 0) {
        char ignored;
        (void)!read(gate[0], &ignored, 1);
        become_command(spawn, by_shell);
    }
    spawn->held = true;
    spawn->gate_fd = gate[1];
    return child;
}

static pid_t fork_at_once(const struct spawn *spawn, char *const *by_shell)
{
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    pid_t child = vfork();
    if (child == 0)
        become_command(spawn, by_shell);
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    return child;
}

pid_t spawn_start(struct spawn *spawn, enum spawn_method method)
{
    /* A file with no #! line is a shell script, as it is to execvp. */
    string_list by_shell = {0};
    string_list_add_all(&by_shell, (char *[]){"/bin/sh", (char *)spawn->program, NULL});
    string_list_add_all(&by_shell, spawn->argv + 1);
    int gate[2];
    pid_t child = method == SPAWN_COPYING ? fork_and_await_exec(spawn, by_shell.items)
                  : method == SPAWN_HELD && pipe2(gate, O_CLOEXEC) == 0
                      ? fork_at_gate(spawn, gate, by_shell.items)
                      : fork_at_once(spawn, by_shell.items);
    string_list_free(&by_shell);
    return child;
}

void spawn_release(struct spawn *spawn)
{
    if (spawn->held)
        close(spawn->gate_fd);
    spawn->held = false;
}
