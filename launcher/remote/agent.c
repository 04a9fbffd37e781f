/* Chooses the agent's step, and finds its job. */
#include "launcher/remote/agent.h"

#include "common/base/install.h"
#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/file.h>
#include <unistd.h>

enum { MAX_REQUEST_BYTES = 16 << 20 };

static const struct step {
    const char *name;
    bool (*serve)(struct agent *agent, struct error *err);
    bool talks; /* otherwise the streams are the command's */
} steps[] = {
    {"install", agent_install, true}, {"prepare", agent_prepare, true}, {"run", agent_run, false},
    {"signal", agent_signal, true},   {"status", agent_status, true},   {"collect", agent_collect, true},
};

char *agent_path(const struct agent *agent, const char *name)
{
    return xformat("%s/%s", agent->job_folder, name);
}

const wire_value *agent_hold_job(struct agent *agent, struct error *err)
{
    char *path = agent_path(agent, JOB_REQUEST);
    struct buffer *bytes = &agent->request_bytes;
    const wire_value *request = NULL;
    int fd = open(path, O_RDWR | O_CLOEXEC);
    /* Where the file system has no locks, the job is taken as it is. */
    if (fd >= 0)
        TEMP_FAILURE_RETRY(flock(fd, LOCK_EX));
    if (fd < 0)
        error_set(err, "there is no job %s; it may have been fetched", path_base_name(agent->job_folder));
    else if (file_read(path, MAX_REQUEST_BYTES, bytes, err) &&
             !(request = wire_decode(&agent->request_decoder, buffer_text(bytes), bytes->size)))
        error_set(err, "%s is damaged", path);
    free(path);
    return request;
}

static bool serve(const struct step *step, struct agent *agent, struct error *err)
{
    if (!step->talks)
        return step->serve(agent, err);
    struct wire_writer *out = &agent->link.output;
    wire_copy(out, LINK_GREETING "\n", strlen(LINK_GREETING "\n"), 0);
    if (step->serve(agent, err)) {
        link_say(&agent->link, "done");
    } else {
        pack_string(wire_begin(out, "error"), "text", err->message);
        wire_end(out);
    }
    return true;
}

bool agent_serve(const char *step, const char *job, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(steps) && job_id_is_valid(job); i++) {
        if (!text_equal(steps[i].name, step))
            continue;
        char *kit = install_path(".");
        const char *home = dirname(dirname(dirname(kit)));
        struct agent agent = {.job_folder = xformat("%s/jobs/%s", home, job)};
        link_init(&agent.link, "the host", STDIN_FILENO, STDOUT_FILENO);
        bool ok = serve(&steps[i], &agent, err);
        link_close(&agent.link);
        wire_decoder_free(&agent.request_decoder);
        buffer_free(&agent.request_bytes);
        free(agent.job_folder);
        free(kit);
        return ok;
    }
    return fail(err, "the agent is started by 'assay --target'");
}
