/* Callgrind names its files by process, and empties them when a program starts, so each exec would lose what
 * came before it. Standing between the two programs gives each its own files, and the same conditions. */
#include "launcher/simulate/start.h"

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/install.h"
#include "common/base/text.h"
#include "launcher/simulate/pins.h"
#include "launcher/simulate/plain_copy.h"
#include "launcher/simulate/process_calls.h"
#include "launcher/supervise/spawn.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#define TOOL_OPTION "--tool=callgrind"
#define LOG_OPTION "--log-file="
#define PADDING "ASSAY_PADDING"
#define BLANKS " \t"

enum { PAGE_BYTES = 4096, LARGEST_STACK_BYTES = 1 << 30 };

static char *const options[] = {
    TOOL_OPTION,
    "--command-line-only=yes",
    "--trace-children=yes",
    "--vgdb=no",
    "--vex-guest-chase=no",
    /* Without it, a thread that spins can starve the one that it waits for. */
    "--fair-sched=try",
    "--max-threads=2000",
    "--demangle=no",
    "--dump-instr=yes",
    "--dump-line=no",
    "--separate-recs=1",
    /* A child inherits the counts that are not yet written, and an exec drops them. */
    "--dump-before=_Fork",
    "--dump-before=fork",
    "--dump-before=fork@*",
    "--dump-before=vfork",
    "--dump-before=execve",
    "--dump-before=execveat",
    "--dump-before=fexecve",
    "--dump-before=__spawnix",
    "--dump-before=posix_spawn*",
    "--dump-before=syscall.forkExec",
    "--dump-before=syscall.Exec",
    NULL,
};

string_list simulation_words(const char *folder, char *const *command)
{
    string_list words = {0};
    VEC_PUSH(&words, install_path(SAMPLER_PROGRAM));
    string_list_add(&words, TOOL_OPTION);
    string_list_add(&words, LOG_OPTION "%s/", folder);
    string_list_add(&words, "--");
    string_list_add_all(&words, command);
    return words;
}

bool simulation_is_asked(int argc, char **argv)
{
    return argc > 3 && text_equal(argv[1], TOOL_OPTION);
}

/* Valgrind passes on the path that was executed, not argv[0]. Most programs are called by the name that PATH
 * finds them by, and some print it. */
static char *name_as_called(char *path)
{
    char *found = *path == '/' && getenv("PATH") ? spawn_find(path_base_name(path), getenv("PATH")) : NULL;
    bool is_on_path = found && text_equal(found, path);
    free(found);
    return is_on_path ? (char *)path_base_name(path) : path;
}

static bool note_program(const char *stem, const char *program, char *const *command)
{
    char *path = xformat("%s.%d." SIMULATION_EXEC, stem, getpid());
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool written = fd >= 0 && file_write_all(fd, program, strlen(program) + 1);
    for (; written && *command; command++)
        written = file_write_all(fd, *command, strlen(*command) + 1);
    free(path);
    return written;
}

/* The stack starts below the arguments and the environment, so their size decides how all on it is aligned.
 */
static void pad_environment(char *const *command)
{
    unsetenv(PADDING);
    size_t bytes = strlen(command[0]);
    char *const *lists[] = {command, environ};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (char *const *text = lists[i]; *text; text++)
            bytes += strlen(*text) + 1 + sizeof *text;
    char padding[PAGE_BYTES] = {0};
    memset(padding, '.', PAGE_BYTES - 1 - bytes % PAGE_BYTES);
    setenv(PADDING, padding, true);
}

/* Valgrind leaves its logs open across an exec, so they would add up from each program to the next. */
static void close_logs(const char *folder)
{
    DIR *listing = opendir("/proc/self/fd");
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char target[PATH_MAX] = {0};
        uint64_t fd;
        if (readlinkat(dirfd(listing), entry->d_name, target, sizeof target - 1) > 0 &&
            text_starts_with(target, folder) && text_to_u64(entry->d_name, &fd))
            close((int)fd);
    }
    if (listing)
        closedir(listing);
}

/* Appends the interpreter that a script names, and its one argument if it has one. */
static void read_interpreter(const char *program, string_list *words)
{
    char head[256], *interpreter = head + 2;
    if (!file_read_short(program, head, sizeof head) || !text_starts_with(head, "#!"))
        return;
    head[strcspn(head, "\n")] = '\0';
    for (size_t end = strlen(head); strchr(BLANKS, head[end - 1]); end--)
        head[end - 1] = '\0';
    interpreter += strspn(interpreter, BLANKS);
    size_t length = strcspn(interpreter, BLANKS);
    const char *argument = interpreter + length + strspn(interpreter + length, BLANKS);
    if (length)
        string_list_add(words, "%.*s", (int)length, interpreter);
    if (*argument)
        string_list_add(words, "%s", argument);
}

static struct elf_view view_of(const char *path)
{
    struct elf_view view = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        elf_view_map(&view, fd);
        close(fd);
    }
    return view;
}

static _Noreturn void execute(const char *program, char *const *words)
{
    execv(program, words);
    warn_user("cannot run '%s': %s", program, strerror(errno));
    _exit(errno == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE);
}

static string_list valgrind_words(const char *folder, const char *stem, const struct elf_view *executable)
{
    string_list words = {0};
    string_list_add(&words, "%s" SIMULATION_VALGRIND, folder);
    string_list_add_all(&words, options);
    address_list unnamed = unnamed_process_calls(executable);
    VEC_EACH (address, &unnamed)
        string_list_add(&words, "--dump-before=0x%016" PRIx64, *address);
    VEC_FREE(&unnamed);
    string_list_add(&words, LOG_OPTION "%s.%%p." SIMULATION_LOG, stem);
    string_list_add(&words, "--callgrind-out-file=%s.%%p." SIMULATION_COUNTS, stem);
    struct rlimit stack;
    if (getrlimit(RLIMIT_STACK, &stack) == 0)
        string_list_add(&words, "--main-stacksize=%" PRIu64,
                        (uint64_t)MIN(stack.rlim_cur, LARGEST_STACK_BYTES));
    return words;
}

void simulation_start(char **argv)
{
    char **command = argv + 1;
    const char *log = "/";
    for (; command[1] && text_starts_with(*command, "--") && !text_equal(*command, "--"); command++)
        log = text_starts_with(*command, LOG_OPTION) ? *command + strlen(LOG_OPTION) : log;
    bool is_first = command[1] && text_equal(*command, "--");
    command += is_first;
    *command = (char *)plain_copy_original(*command);
    char *folder = xmemdup(log, (size_t)(path_base_name(log) - log));
    char *stem = xformat("%s%" PRIu64, folder, monotonic_ns());
    char *program = (is_first ? spawn_find(*command, getenv("PATH")) : NULL) ?: *command;
    string_list line = {0};
    read_interpreter(program, &line);
    char *executable_path = path_absolute(line.count ? line.items[0] : program);
    /* An interpreter is given its script's path. */
    if (line.count)
        *command = program;
    else if (**command == '-' || (is_first && !getenv("PATH")))
        *command = executable_path;
    else if (!is_first)
        *command = strchr(*command, '/') ? name_as_called(*command) : xformat("./%s", *command);
    string_list_add_all(&line, command);
    /* After a change of user, or with the folder gone, the program still runs; the count is then withheld. */
    if (access(executable_path, X_OK) != 0 || !note_program(stem, executable_path, line.items))
        execute(program, command);
    close_logs(folder);

    struct elf_view executable = view_of(executable_path);
    string_list words = valgrind_words(folder, stem, &executable);
    size_t first = words.count;
    string_list_add(&words, "%s", plain_copy_make(&executable, executable_path, stem) ?: line.items[0]);
    pins_apply(&executable, &words);
    string_list_add_all(&words, line.items + 1);
    /* Valgrind takes the first of this name, and hides it from the program. */
    setenv("VALGRIND_LAUNCHER", install_path(SAMPLER_PROGRAM), true);
    pad_environment(words.items + first);
    execute(words.items[0], words.items);
}
