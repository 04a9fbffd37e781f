/* One run. Its recording goes to a file in memory, so that a run cut short never reaches the output. */
#include "launcher/driver/single_run.h"

#include "common/base/install.h"
#include "common/base/text.h"
#include "common/records/scan.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define OWN_PREFIX "assay: "
enum { TAIL_BYTES = 400 };

static string_list launcher_words(const struct single_run_request *request, int output_fd)
{
    struct run_options options = *request->options;
    options.output = NULL;
    options.force = false;
    options.output_fd = (uint64_t)output_fd;
    string_list words = {0};
    VEC_PUSH(&words, install_path(LAUNCHER_PROGRAM));
    VEC_PUSH(&words, xstrdup("run"));
    options_to_words(run_option_specs, &options, &words);
    string_list_add(&words, "--");
    string_list_add_all(&words, request->command);
    return words;
}

void single_run_options_drop_profile(struct run_options *options)
{
    options->profile = options->profile_event = NULL;
    options->profile_stack_bytes = 0;
    options->profile_native = false;
}

static void keep_last_line(int fd, struct single_run *run)
{
    char tail[TAIL_BYTES + 1];
    off_t size = lseek(fd, 0, SEEK_END);
    ssize_t length = pread(fd, tail, TAIL_BYTES, size > TAIL_BYTES ? size - TAIL_BYTES : 0);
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

bool single_run_start(struct child *child, enum single_run_output output, struct single_run *run,
                      struct error *err)
{
    int kept_fd = output == OUTPUT_KEEP_ERRORS ? memfd_create("assay-errors", MFD_CLOEXEC) : STREAM_NULL;
    child->streams[STDIN_FILENO] = STREAM_NULL;
    child->streams[STDOUT_FILENO] = output == OUTPUT_SHOW ? STDOUT_FILENO : STREAM_NULL;
    child->streams[STDERR_FILENO] = output == OUTPUT_SHOW ? STDERR_FILENO : kept_fd;
    bool started = child_run(child, &run->status, err);
    if (kept_fd != STREAM_NULL) {
        keep_last_line(kept_fd, run);
        close(kept_fd);
    }
    return started;
}

static void read_outcome(struct single_run *run)
{
    struct run_outline outline = scan_last_run(&run->recording);
    run->complete = outline.complete && outline.wall_ns != UNMEASURED;
    if (run->complete) {
        run->wall_ns = outline.wall_ns;
        run->status = (int)outline.status;
        run->timed_out = outline.timed_out;
    }
}

static bool record_to(int fd, const struct single_run_request *request, struct single_run *run,
                      struct error *err)
{
    string_list words = launcher_words(request, fd);
    struct child child = {.words = words.items, .directory = request->directory, .passed_fd = fd};
    bool started = single_run_start(&child, request->output, run, err);
    string_list_free(&words);
    if (!started)
        return false;
    off_t size = lseek(fd, 0, SEEK_END);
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
    bool recorded = record_to(fd, request, run, err);
    close(fd);
    return recorded;
}

void single_run_free(struct single_run *run)
{
    file_view_close(&run->recording);
    free(run->last_error);
    *run = (struct single_run){0};
}

bool single_run_succeeded(const struct single_run *run)
{
    return run->complete && !run->timed_out && run->status == 0;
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
