/* Brings back what a job left. Nothing that the target says is used as a name on this machine. */
#include "launcher/remote/job.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct collector {
    struct link link;
    const struct job_destination *destination;
    struct job_result *result;
    size_t binary_count;
};

/* It is held in memory until it is whole, so that a lost connection leaves no half of one. */
static bool receive_recording(struct collector *c, struct error *err)
{
    int fd = memfd_create("assay-recording", MFD_CLOEXEC);
    if (fd < 0)
        return fail(err, "cannot make room for the recording: %s", strerror(errno));
    char *path = xformat("/proc/self/fd/%d", fd);
    struct file_view recording = {0};
    c->result->recorded = link_receive_file(&c->link, fd, "the recording", err) &&
                          file_view_open(&recording, path, err) &&
                          c->destination->keep(c->destination->context, &recording, err);
    file_view_close(&recording);
    free(path);
    close(fd);
    return c->result->recorded;
}

static bool receive_log(struct collector *c, struct error *err)
{
    const char *path = c->destination->log_path ? c->destination->log_path : "/dev/null";
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0)
        return fail(err, "cannot write %s: %s", path, strerror(errno));
    bool ok = link_receive_file(&c->link, fd, path, err);
    close(fd);
    return ok;
}

/* A file with no build ID is known by its size and time. */
static bool receive_binary(struct collector *c, uint64_t mtime_ns, struct error *err)
{
    if (!c->result->binaries && !(c->result->binaries = file_private_folder(err)))
        return false;
    char *path = xformat("%s/%zu", c->result->binaries, c->binary_count++);
    struct timespec modified = {(time_t)(mtime_ns / NS_PER_SECOND), (long)(mtime_ns % NS_PER_SECOND)};
    bool ok = link_receive_path(&c->link, path, 0600, err);
    utimensat(AT_FDCWD, path, (struct timespec[]){modified, modified}, 0);
    free(path);
    return ok;
}

static bool receive_all(struct collector *c, struct error *err)
{
    pack_bool(wire_begin(&c->link.output, "collect"), "binaries", c->destination->with_binaries);
    wire_end(&c->link.output);
    const wire_value *message = link_expect(&c->link, "result", err);
    if (!message)
        return false;
    c->result->status = (uint16_t)wire_u64(message, "status", 0);
    c->result->seal = wire_bool(message, "seal");
    while ((message = link_receive(&c->link, err)) && !message_is(message, "done")) {
        bool ok = message_is(message, "recording") && !c->result->recorded ? receive_recording(c, err)
                  : message_is(message, "log")                             ? receive_log(c, err)
                  : message_is(message, "binary") ? receive_binary(c, wire_u64(message, "mtime_ns", 0), err)
                                                  : fail(err, "%s sent an unknown message", c->link.peer);
        if (!ok)
            return false;
    }
    return message != NULL;
}

bool job_collect(const struct remote *remote, const struct job_destination *destination,
                 struct job_result *result, struct error *err)
{
    *result = (struct job_result){.status = -1};
    struct collector c = {.destination = destination, .result = result};
    bool ok = remote_open_step(remote, "collect", &c.link, err) && receive_all(&c, err);
    if (ok) {
        struct error harmless;
        link_say(&c.link, "remove");
        link_expect(&c.link, "done", &harmless);
    }
    link_close(&c.link);
    return ok;
}

void job_result_free(struct job_result *result)
{
    if (result->binaries)
        remove_tree(result->binaries);
    free(result->binaries);
    *result = (struct job_result){0};
}
