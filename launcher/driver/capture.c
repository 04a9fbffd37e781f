/* The pipe is read by a thread: a process would count as one that the command left running. */
#include "launcher/driver/capture.h"

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/text.h"
#include "launcher/supervise/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/wait.h>

enum { BLOCK_BYTES = 64 << 10, READER_STACK_BYTES = 256 << 10 };

static void keep_block(struct capture *c, const char *block, size_t size)
{
    size_t kept = MIN(size, CAPTURE_MOST_BYTES - c->text.size);
    if (!c->keeps || !kept)
        return;
    buffer_append(&c->text, block, kept);
    uint64_t now = monotonic_ns();
    if (!c->arrivals.count || now - c->arrivals.items[c->arrivals.count - 1].t > NS_PER_MS)
        VEC_PUSH(&c->arrivals, {0, now});
    c->arrivals.items[c->arrivals.count - 1].size = c->text.size;
}

/* Returns how much came, which is 0 once the pipe has no writer. */
static size_t pass_block(struct capture *c)
{
    char block[BLOCK_BYTES];
    ssize_t size = TEMP_FAILURE_RETRY(read(c->read_fd, block, sizeof block));
    if (size <= 0)
        return 0;
    c->total_bytes += (size_t)size;
    keep_block(c, block, (size_t)size);
    if (c->destination_fd != STREAM_NULL)
        (void)!file_write_all(c->destination_fd, block, (size_t)size);
    return (size_t)size;
}

static void *read_until_stopped(void *context)
{
    struct capture *c = context;
    struct pollfd waits[] = {{c->read_fd, POLLIN}, {c->stop_fd, POLLIN}};
    while (TEMP_FAILURE_RETRY(poll(waits, COUNT_OF(waits), -1)) > 0 && !waits[1].revents && pass_block(c))
        continue;
    int waiting = 0;
    ioctl(c->read_fd, FIONREAD, &waiting);
    for (uint64_t end = c->total_bytes + (uint64_t)waiting; c->total_bytes < end && pass_block(c);)
        continue;
    return NULL;
}

/* The recorder takes its signals from a descriptor, which works only if every thread blocks them. */
static int start_reader(struct capture *c)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, READER_STACK_BYTES);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int cause = pthread_create(&c->reader, &attributes, read_until_stopped, c);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    c->has_reader = cause == 0;
    return cause;
}

static void close_all(struct capture *c)
{
    int fds[] = {c->read_fd, c->stop_fd, c->owns_destination ? c->destination_fd : -1};
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
}

static bool open_pipe(struct capture *c, struct error *err)
{
    int ends[2] = {-1, -1};
    bool opened = (c->stop_fd = eventfd(0, EFD_CLOEXEC)) >= 0 && pipe2(ends, O_CLOEXEC) == 0;
    c->read_fd = ends[0];
    c->fd = ends[1];
    int cause = opened ? start_reader(c) : errno;
    if (!cause)
        return true;
    if (opened)
        close(c->fd);
    close_all(c);
    return fail(err, "cannot read the command's output: %s", strerror(cause));
}

bool capture_names_file(const char *destination)
{
    return !words_hold("null pipe inherit", destination, strlen(destination));
}

bool capture_begin(struct capture *c, const char *destination, bool keep, struct error *err)
{
    *c = (struct capture){.destination_fd = STREAM_NULL, .read_fd = -1, .stop_fd = -1, .keeps = keep};
    bool is_pipe = text_equal(destination, "pipe");
    if (text_equal(destination, "inherit")) {
        c->destination_fd = STDOUT_FILENO;
    } else if (capture_names_file(destination)) {
        c->destination_fd = open(destination, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
        if (c->destination_fd < 0)
            return fail(err, "cannot write %s: %s", destination, strerror(errno));
        c->owns_destination = true;
    }
    c->fd = c->destination_fd;
    return !(keep || is_pipe) || open_pipe(c, err);
}

/* A server that the command left must not die of SIGPIPE, even after assay has ended. So an orphan reads on
 * for as long as the pipe has a writer. */
static void leave_a_reader(struct capture *c)
{
    pid_t parent = fork();
    if (parent == 0 && fork() == 0) {
        setsid();
        signal(SIGPIPE, SIG_IGN);
        signal(SIGTERM, SIG_DFL);
        dup2(c->read_fd, STDIN_FILENO);
        if (c->destination_fd != STREAM_NULL)
            c->destination_fd = dup2(c->destination_fd, STDOUT_FILENO);
        closefrom(c->destination_fd == STREAM_NULL ? STDOUT_FILENO : STDERR_FILENO);
        c->read_fd = STDIN_FILENO;
        c->keeps = false;
        while (pass_block(c))
            continue;
    }
    if (parent == 0)
        _exit(0);
    if (parent > 0)
        TEMP_FAILURE_RETRY(waitpid(parent, NULL, 0));
}

void capture_end(struct capture *c)
{
    if (c->has_reader) {
        close(c->fd);
        eventfd_write(c->stop_fd, 1);
        pthread_join(c->reader, NULL);
        struct pollfd pipe = {c->read_fd, POLLIN};
        if (poll(&pipe, 1, 0) >= 0 && !(pipe.revents & POLLHUP))
            leave_a_reader(c);
    }
    close_all(c);
}

void capture_free(struct capture *c)
{
    buffer_free(&c->text);
    VEC_FREE(&c->arrivals);
}

uint64_t capture_arrival_t(const struct capture *c, size_t offset)
{
    size_t earlier = VEC_COUNT_UP_TO(&c->arrivals, size, offset);
    return c->arrivals.count ? c->arrivals.items[MIN(earlier, c->arrivals.count - 1)].t : 0;
}
