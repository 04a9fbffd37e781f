/* One run. Its recording goes to a file in memory, so that a run cut short never reaches the output. */
#include "launcher/driver/single_run.h"

#include "common/base/install.h"
#include "common/base/text.h"
#include "common/records/scan.h"
#include "launcher/record/run.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define OWN_PREFIX "assay: "
enum { TAIL_BYTES = 400 };

static string_list launcher_words(const struct run_options *options, char *const *command)
{
    string_list words = {0};
    VEC_PUSH(&words, install_path(LAUNCHER_PROGRAM));
    string_list_add(&words, "run");
    options_to_words(run_option_specs, options, &words);
    string_list_add(&words, "--");
    string_list_add_all(&words, command);
    return words;
}

void single_run_options_drop_profile(struct run_options *options)
{
    options->profile = options->profile_event = options->profile_alloc = NULL;
    options->profile_stack_bytes = 0;
    options->profile_native = options->profile_wait = false;
}

/* Keeps the last line of `fd`, which may be -1, and closes that. */
static void take_errors(int fd, struct single_run *run)
{
    if (fd < 0)
        return;
    char tail[TAIL_BYTES + 1];
    off_t size = lseek(fd, 0, SEEK_END);
    ssize_t length = pread(fd, tail, TAIL_BYTES, size > TAIL_BYTES ? size - TAIL_BYTES : 0);
    close(fd);
    while (length > 0 && tail[length - 1] == '\n')
        length--;
    if (length <= 0)
        return;
    const char *line = memrchr(tail, '\n', (size_t)length);
    line = line ? line + 1 : tail;
    tail[length] = '\0';
    run->own_error = text_starts_with(line, OWN_PREFIX);
    run->last_error = xstrdup(run->own_error ? line + strlen(OWN_PREFIX) : line);
}

/* Returns the descriptor that keeps standard error, or -1. */
static int choose_streams(enum single_run_output output, int null_fd, int stdout_fd, int streams[3])
{
    int kept_fd = output == OUTPUT_KEEP_ERRORS ? memfd_create("assay-errors", MFD_CLOEXEC) : -1;
    streams[STDIN_FILENO] = null_fd;
    streams[STDOUT_FILENO] = stdout_fd == STREAM_NULL ? null_fd : stdout_fd;
    streams[STDERR_FILENO] = output == OUTPUT_SHOW ? STDERR_FILENO : kept_fd >= 0 ? kept_fd : null_fd;
    return kept_fd;
}

static bool run_child(struct child *child, enum single_run_output output, int stdout_fd,
                      struct single_run *run, struct error *err)
{
    int kept_fd = choose_streams(output, STREAM_NULL, stdout_fd, child->streams);
    /* An earlier run may have left a server, and a script may wait for that to be gone. */
    child->reaps_others = true;
    bool started = child_run(child, &run->status, err);
    take_errors(kept_fd, run);
    return started;
}

bool single_run_start(struct child *child, enum single_run_output output, struct single_run *run,
                      struct error *err)
{
    return run_child(child, output, output == OUTPUT_SHOW ? STDOUT_FILENO : STREAM_NULL, run, err);
}

/* Orphans of what an earlier run left would count as this run's, and the sampler is in another program. */
static bool can_record_here(const struct single_run_request *request)
{
    pid_t ended;
    while ((ended = waitpid(-1, NULL, WNOHANG)) > 0)
        continue;
    return ended < 0 && request->cache && !run_options_need_sampler(request->options);
}

static bool record_here(const struct single_run_request *request, const struct run_options *options,
                        struct single_run *run, struct error *err)
{
    int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null_fd < 0)
        return fail(err, "cannot open /dev/null: %s", strerror(errno));
    struct buffer recording = {0};
    struct repeated_run repeated = {options, request->command, .cache = request->cache,
                                    .recording = &recording};
    int kept_fd = choose_streams(request->output, null_fd, run->output.fd, repeated.streams);
    struct outcome outcome = session_run_again(&repeated, err);
    take_errors(kept_fd, run);
    close(null_fd);
    run->status = outcome.failure ? W_EXITCODE(outcome.failure, 0) : outcome.status;
    run->recording = (struct file_view){recording.data, recording.size};
    run->complete = outcome.whole;
    run->timed_out = outcome.timed_out;
    run->wall_ns = outcome.wall_ns;
    return outcome.whole;
}

/* The command and its records take their directory from this process. */
static bool record_there(const struct single_run_request *request, const struct run_options *options,
                         struct single_run *run, struct error *err)
{
    int own_fd = open(".", O_PATH | O_CLOEXEC);
    bool entered = own_fd >= 0 && chdir(request->directory) == 0;
    bool recorded = entered
                        ? record_here(request, options, run, err)
                        : fail(err, "cannot enter the directory %s: %s", request->directory, strerror(errno));
    if (entered && fchdir(own_fd) != 0)
        recorded = fail(err, "cannot return to the current directory: %s", strerror(errno));
    if (own_fd >= 0)
        close(own_fd);
    return recorded;
}

static bool record_by_launcher(const struct single_run_request *request, const struct run_options *options,
                               struct single_run *run, struct error *err)
{
    string_list words = launcher_words(options, request->command);
    struct child child = {
        .words = words.items, .directory = request->directory, .passed_fd = (int)options->output_fd};
    bool started = run_child(&child, request->output, run->output.fd, run, err);
    string_list_free(&words);
    return started;
}

static void read_outcome(struct single_run *run)
{
    struct run_outline outline = scan_last_run(&run->recording);
    if ((run->complete = outline.complete)) {
        run->wall_ns = outline.wall_ns;
        run->status = (int)outline.status;
        run->timed_out = outline.timed_out;
    }
}

static bool record_to(int fd, const struct single_run_request *request, struct single_run *run,
                      struct error *err)
{
    struct run_options options = *request->options;
    options.output = NULL;
    options.force = false;
    options.output_fd = (uint64_t)fd;
    /* Make, for one, believes this variable. */
    options.env = (string_list){0};
    if (request->directory && *request->directory == '/')
        string_list_add(&options.env, "PWD=%s", request->directory);
    string_list_extend(&options.env, &request->options->env);
    bool recorded = (!can_record_here(request) ? record_by_launcher
                     : request->directory      ? record_there
                                               : record_here)(request, &options, run, err);
    string_list_free(&options.env);
    if (!recorded)
        return false;
    if (run->recording.size)
        return true;
    off_t size = lseek(fd, 0, SEEK_END);
    /* A file in memory is held to the limit too. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)size >= limit.rlim_cur)
        return fail(err, "cannot write a run of %s: %s", request->command[0], strerror(EFBIG));
    if (size <= 0 && run->last_error)
        return fail(err, "%s", run->last_error);
    if (size <= 0)
        return fail(err, "%s could not be recorded", request->command[0]);
    void *bytes = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return fail(err, "cannot read a run back: %s", strerror(errno));
    run->recording = (struct file_view){bytes, (size_t)size, true};
    read_outcome(run);
    return true;
}

bool single_run_make(const struct single_run_request *request, struct single_run *run, struct error *err)
{
    *run = (struct single_run){0};
    int fd = memfd_create("assay-run", MFD_CLOEXEC);
    if (fd < 0)
        return fail(err, "cannot make room for a run: %s", strerror(errno));
    const char *destination = request->options->stdout_to
                                  ?: request->output == OUTPUT_SHOW ? "inherit"
                                                                    : "null";
    bool is_read = request->watch && harness_watch_begin(request->watch, request->options);
    bool recorded = capture_begin(&run->output, destination, is_read, err);
    if (recorded) {
        recorded = record_to(fd, request, run, err);
        capture_end(&run->output);
    }
    if (recorded && is_read)
        harness_watch_end(request->watch, request, run);
    close(fd);
    return recorded;
}

void single_run_free(struct single_run *run)
{
    file_view_close(&run->recording);
    free(run->last_error);
    capture_free(&run->output);
    *run = (struct single_run){0};
}

char *single_run_describe_failure(const struct single_run *run)
{
    char *what = run->timed_out                 ? xstrdup("timed out")
                 : run->complete || run->status ? child_describe_status(run->status)
                                                : xstrdup("was not recorded to its end");
    if (!run->last_error)
        return what;
    char *with_error = xformat("%s: %s", what, run->last_error);
    free(what);
    return with_error;
}
