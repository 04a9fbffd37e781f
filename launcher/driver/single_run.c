/* One run. Its recording goes to a file in memory, so that a run cut short never reaches the output. */
#include "launcher/driver/single_run.h"

#include "common/base/install.h"
#include "common/base/text.h"
#include "common/wire/reader.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define OWN_PREFIX "assay: "
enum { TAIL_BYTES = 400 };

static string_list launcher_words(const struct trial_request *request, int output_fd)
{
    struct run_options options = *request->options;
    options.output = NULL;
    options.force = false;
    options.output_fd = (uint64_t)output_fd;
    string_list words = {0};
    VEC_PUSH(&words, install_path(LAUNCHER_PROGRAM));
    VEC_PUSH(&words, xstrdup("run"));
    options_to_words(run_option_specs, &options, &words);
    VEC_PUSH(&words, xstrdup("--"));
    for (char *const *word = request->command; *word; word++)
        VEC_PUSH(&words, xstrdup(*word));
    string_list_terminate(&words);
    return words;
}

void trial_options_drop_profile(struct run_options *options)
{
    options->profile = options->profile_event = NULL;
    options->profile_stack_bytes = 0;
}

static void keep_last_line(int fd, struct trial *trial)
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
    trial->own_error = text_starts_with(line, OWN_PREFIX);
    trial->last_error = xstrdup(trial->own_error ? line + strlen(OWN_PREFIX) : line);
}

bool trial_start(struct child *child, enum trial_output output, struct trial *trial, struct error *err)
{
    int kept_fd = output == OUTPUT_KEEP_ERRORS ? memfd_create("assay-errors", MFD_CLOEXEC) : STREAM_NULL;
    child->streams[STDIN_FILENO] = STREAM_NULL;
    child->streams[STDOUT_FILENO] = output == OUTPUT_SHOW ? STDOUT_FILENO : STREAM_NULL;
    child->streams[STDERR_FILENO] = output == OUTPUT_SHOW ? STDERR_FILENO : kept_fd;
    bool started = child_run(child, &trial->status, err);
    if (kept_fd != STREAM_NULL) {
        keep_last_line(kept_fd, trial);
        close(kept_fd);
    }
    return started;
}

static void read_outcome(struct trial *trial)
{
    struct wire_reader reader;
    struct wire_record record;
    wire_reader_init(&reader, trial->recording.data, trial->recording.size);
    if (wire_next_of_type(&reader, "start", &record)) {
        uint64_t start_t = wire_u64(record.body, "t", 0);
        trial->complete = wire_next_of_type(&reader, "end", &record);
        if (trial->complete) {
            trial->wall_ns = wire_u64(record.body, "t", start_t) - start_t;
            trial->status = (int)wire_u64(record.body, "status", 0);
            trial->timed_out = wire_bool(record.body, "timed_out");
        }
    }
    wire_reader_free(&reader);
}

static bool record_to(int fd, const struct trial_request *request, struct trial *trial, struct error *err)
{
    string_list words = launcher_words(request, fd);
    struct child child = {.words = words.items, .directory = request->directory, .passed_fd = fd};
    bool started = trial_start(&child, request->output, trial, err);
    string_list_free(&words);
    if (!started)
        return false;
    off_t size = lseek(fd, 0, SEEK_END);
    if (size <= 0 && trial->last_error)
        return fail(err, "%s", trial->last_error);
    if (size <= 0)
        return fail(err, "%s could not be recorded", request->command[0]);
    void *bytes = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return fail(err, "cannot read a run back: %s", strerror(errno));
    trial->recording = (struct file_view){bytes, (size_t)size, true};
    read_outcome(trial);
    return true;
}

bool trial_run(const struct trial_request *request, struct trial *trial, struct error *err)
{
    *trial = (struct trial){0};
    int fd = memfd_create("assay-run", MFD_CLOEXEC);
    if (fd < 0)
        return fail(err, "cannot make room for a run: %s", strerror(errno));
    bool recorded = record_to(fd, request, trial, err);
    close(fd);
    return recorded;
}

void trial_free(struct trial *trial)
{
    file_view_close(&trial->recording);
    free(trial->last_error);
    *trial = (struct trial){0};
}

bool trial_succeeded(const struct trial *trial)
{
    return trial->complete && !trial->timed_out && trial->status == 0;
}

char *trial_describe_failure(const struct trial *trial)
{
    char *what = trial->timed_out                   ? xstrdup("timed out")
                 : trial->complete || trial->status ? child_describe_status(trial->status)
                                                    : xstrdup("was not recorded to its end");
    if (!trial->last_error)
        return what;
    char *with_error = xformat("%s: %s", what, trial->last_error);
    free(what);
    return with_error;
}
