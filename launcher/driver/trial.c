/* One run. Its recording goes to a file in memory, so that a run cut short never reaches the output. */
#include "launcher/driver/trial.h"

#include "common/base/install.h"
#include "common/base/text.h"
#include "common/wire/reader.h"
#include "launcher/driver/child.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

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
    VEC_PUSH(&words, NULL);
    return words;
}

static char *last_line_of(int fd)
{
    char tail[400];
    off_t size = lseek(fd, 0, SEEK_END);
    ssize_t length = pread(fd, tail, sizeof tail, size > (off_t)sizeof tail ? size - (off_t)sizeof tail : 0);
    while (length > 0 && tail[length - 1] == '\n')
        length--;
    if (length <= 0)
        return NULL;
    const char *line = memrchr(tail, '\n', (size_t)length);
    line = line ? line + 1 : tail;
    if (tail + length - line > 7 && memcmp(line, "assay: ", 7) == 0)
        line += 7;
    return xmemdup(line, (size_t)(tail + length - line));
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

static bool record_to(int fd, int errors_fd, const struct trial_request *request, struct trial *trial,
                      struct error *err)
{
    bool shown = request->output == OUTPUT_SHOW;
    string_list words = launcher_words(request, fd);
    struct child child = {
        .words = words.items,
        .directory = request->directory,
        .streams = {STREAM_NULL, shown ? STDOUT_FILENO : STREAM_NULL, shown ? STDERR_FILENO : errors_fd},
        .passed_fd = fd,
    };
    bool started = child_run(&child, &trial->status, err);
    string_list_free(&words);
    if (!started)
        return false;
    if (errors_fd != STREAM_NULL)
        trial->last_error = last_line_of(errors_fd);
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
    int errors_fd =
        request->output == OUTPUT_KEEP_ERRORS ? memfd_create("assay-errors", MFD_CLOEXEC) : STREAM_NULL;
    bool recorded = record_to(fd, errors_fd, request, trial, err);
    close(fd);
    if (errors_fd != STREAM_NULL)
        close(errors_fd);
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
