/* The agent's steps that hand a job's results to the host. */
#include "launcher/remote/agent.h"

#include "common/base/clock.h"
#include "common/base/map.h"
#include "common/base/text.h"
#include "common/records/scan.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file that is gone, empty or special is passed over. */
static bool send_if_present(struct link *link, const char *type, const char *path, struct error *err)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat info;
    bool ok = true;
    if (fd >= 0 && fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && info.st_size > 0) {
        uint64_t mtime_ns = stat_mtime_ns(&info);
        pack_u64(wire_begin(&link->output, type), "mtime_ns", mtime_ns);
        wire_end(&link->output);
        ok = link_send_file(link, fd, path, err);
    }
    close(fd);
    return ok;
}

static bool send_binaries(struct link *link, const char *recording, struct error *err)
{
    struct file_view file;
    struct error absent;
    if (!file_view_open(&file, recording, &absent))
        return true;
    struct record_scan scan;
    scan_begin(&scan, &file);
    struct string_pool paths = {0};
    while (scan_next(&scan)) {
        size_t size;
        const char *path = wire_as_bytes(wire_get(scan.record.body, "path"), &size);
        if (path && text_equal(scan.record.type, "object"))
            string_pool_add(&paths, path, size);
    }
    scan_end(&scan);
    file_view_close(&file);
    bool ok = true;
    VEC_EACH (path, &paths.strings)
        ok = ok && send_if_present(link, "binary", path->text, err);
    string_pool_free(&paths);
    return ok;
}

/* A job that left no status was ended with its machine or its agent. */
static uint64_t saved_status(const struct agent *agent)
{
    char *path = agent_path(agent, JOB_STATUS);
    char text[16];
    uint64_t status;
    bool known = file_read_short(path, text, sizeof text) && text_to_u64(text, &status);
    free(path);
    return known ? status : SIGKILL;
}

/* Waits for the job's end, and sends its `result`. Returns its request. */
static const wire_value *send_result(struct agent *agent, struct error *err)
{
    const wire_value *request = agent_hold_job(agent, err);
    if (request) {
        struct packer *p = wire_begin(&agent->link.output, "result");
        pack_u64(p, "status", saved_status(agent));
        pack_bool(p, "seal", wire_bool(request, "seal"));
        wire_end(&agent->link.output);
    }
    return request;
}

bool agent_status(struct agent *agent, struct error *err)
{
    const wire_value *message = link_expect(&agent->link, "status", err);
    if (!message || !send_result(agent, err))
        return false;
    if (!wire_bool(message, "stay") || saved_status(agent) != 0)
        remove_tree(agent->job_folder);
    return true;
}

bool agent_collect(struct agent *agent, struct error *err)
{
    struct link *link = &agent->link;
    const wire_value *message = link_expect(link, "collect", err);
    const wire_value *request = message ? send_result(agent, err) : NULL;
    if (!request)
        return false;
    bool seal = wire_bool(request, "seal");
    char *recording = agent_path(agent, JOB_RECORDING);
    char *log = agent_path(agent, JOB_LOG);
    bool ok = send_if_present(link, "recording", recording, err) && send_if_present(link, "log", log, err) &&
              (!seal || !wire_bool(message, "binaries") || send_binaries(link, recording, err));
    free(log);
    free(recording);
    if (!ok)
        return false;
    link_say(link, "done");
    if (!link_expect(link, "remove", err))
        return false;
    remove_tree(agent->job_folder);
    return true;
}
