/* posix_spawn and wait4, with the clock round both, so that times compare with hyperfine's own. */
#include "launcher/hyperfine/executor.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "launcher/bench/shell_words.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define ITERATION_VARIABLE "HYPERFINE_ITERATION"
#define OFFSET_VARIABLE "HYPERFINE_RANDOMIZED_ENVIRONMENT_OFFSET"
enum { CALIBRATION_RUNS = 50, MOST_OFFSET_BYTES = 4096, PIPE_BYTES = 64 << 10 };

/* The offset moves the stack in each run, so that no one alignment decides the result. */
static string_list environment_for(const char *iteration)
{
    string_list pairs = {0};
    for (char **pair = environ; *pair; pair++)
        if (!text_starts_with(*pair, OFFSET_VARIABLE "=") &&
            !(iteration && text_starts_with(*pair, ITERATION_VARIABLE "=")))
            VEC_PUSH(&pairs, xstrdup(*pair));
    char offset[MOST_OFFSET_BYTES];
    memset(offset, 'X', sizeof offset);
    string_list_add(&pairs, OFFSET_VARIABLE "=%.*s", (int)(monotonic_ns() % sizeof offset), offset);
    if (iteration)
        string_list_add(&pairs, ITERATION_VARIABLE "=%s", iteration);
    return pairs;
}

/* A descriptor of -1 is inherited. */
struct streams {
    int fds[3], pipe_fd;
};

static bool open_stream(int *fd, const char *path, int flags, struct error *err)
{
    return (*fd = open(path, flags | O_CLOEXEC, 0666)) >= 0 || fail(err, "%s: %s", path, strerror(errno));
}

static bool open_streams(struct streams *streams, const char *input, const char *output, struct error *err)
{
    if (!open_stream(&streams->fds[STDIN_FILENO], input, O_RDONLY, err))
        return false;
    if (text_equal(output, "inherit"))
        return true;
    if (!open_stream(&streams->fds[STDERR_FILENO], "/dev/null", O_WRONLY, err))
        return false;
    if (!text_equal(output, "pipe"))
        return open_stream(&streams->fds[STDOUT_FILENO], text_equal(output, "null") ? "/dev/null" : output,
                           O_WRONLY | O_CREAT | O_TRUNC, err);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail(err, "cannot make a pipe: %s", strerror(errno));
    streams->pipe_fd = ends[0];
    streams->fds[STDOUT_FILENO] = ends[1];
    return true;
}

static void close_stream(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static void drain(struct streams *streams)
{
    close_stream(&streams->fds[STDOUT_FILENO]);
    while (splice(streams->pipe_fd, NULL, streams->fds[STDERR_FILENO], NULL, PIPE_BYTES, 0) > 0)
        continue;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static bool spawn_and_wait(char *const *words, char *const *environment, struct streams *streams,
                           struct timing *timing, bool *signalled, struct error *err)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream < 3; stream++)
        if (streams->fds[stream] >= 0)
            posix_spawn_file_actions_adddup2(&actions, streams->fds[stream], stream);
    pid_t pid;
    int status = 0;
    struct rusage usage = {0};
    uint64_t start_t = monotonic_ns();
    int cause = posix_spawnp(&pid, words[0], &actions, NULL, words, environment);
    if (!cause && streams->pipe_fd >= 0)
        drain(streams);
    if (!cause && wait4(pid, &status, 0, &usage) < 0)
        cause = errno;
    uint64_t wall_ns = monotonic_ns() - start_t;
    posix_spawn_file_actions_destroy(&actions);
    *signalled = WIFSIGNALED(status);
    *timing = (struct timing){(double)wall_ns / 1e9, seconds_of(usage.ru_utime), seconds_of(usage.ru_stime),
                              (uint64_t)usage.ru_maxrss * 1024,
                              *signalled ? 128 + WTERMSIG(status) : WEXITSTATUS(status)};
    return !cause || fail(err, "%s", strerror(cause));
}

static bool pretend(const char *command, struct timing *timing, struct error *err)
{
    *timing = (struct timing){0};
    return (text_starts_with(command, "sleep ") && text_to_double(strchr(command, ' ') + 1, &timing->wall)) ||
           fail(err, "--debug-mode takes only 'sleep SECONDS', not '%s'", command);
}

bool executor_run(const struct executor *executor, const char *command, const char *output,
                  const char *iteration, struct timing *timing, bool *signalled, struct error *err)
{
    *signalled = false;
    if (executor->pretends)
        return pretend(command, timing, err);
    struct command_line line;
    struct streams streams = {{-1, -1, -1}, -1};
    string_list environment = environment_for(iteration);
    bool ran = (executor->shell ? command_line_for_shell(&line, executor->shell, command, err)
                                : command_line_split(&line, command, err)) &&
               (!line.assignments.count || fail(err, "only a shell can set %s", line.assignments.items[0])) &&
               open_streams(&streams, executor->input, output, err) &&
               spawn_and_wait(line.words.items, environment.items, &streams, timing, signalled, err);
    for (int stream = 0; stream < 3; stream++)
        close_stream(&streams.fds[stream]);
    close_stream(&streams.pipe_fd);
    command_line_free(&line);
    string_list_free(&environment);
    if (!ran)
        return fail(err, "Failed to run command '%s': %s", command, err->message);
    timing->wall = fmax(timing->wall - executor->shell_cost.wall, 0);
    timing->user = fmax(timing->user - executor->shell_cost.user, 0);
    timing->system = fmax(timing->system - executor->shell_cost.system, 0);
    return true;
}

bool executor_calibrate(struct executor *executor, struct error *err)
{
    if (!executor->shell)
        return true;
    if (executor->pretends)
        return pretend(executor->shell, &executor->shell_cost, err);
    struct timing mean = {0}, one;
    for (int i = 0; i < CALIBRATION_RUNS; i++) {
        bool signalled;
        if (!executor_run(executor, "", "null", NULL, &one, &signalled, err) || one.exit_code)
            return fail(err, "Could not measure shell execution time: %s -c \"\" fails", executor->shell);
        mean.wall += one.wall / CALIBRATION_RUNS;
        mean.user += one.user / CALIBRATION_RUNS;
        mean.system += one.system / CALIBRATION_RUNS;
    }
    executor->shell_cost = mean;
    return true;
}
