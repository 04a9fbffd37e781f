/* The agent's steps that take files from the host: installing a kit, and preparing a job. */
#include "launcher/remote/agent.h"

#include "common/base/install.h"
#include "common/base/text.h"
#include "launcher/perf/counters.h"
#include "launcher/remote/kit.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

static bool receive_entry(struct link *link, const wire_value *message, const char *folder, struct error *err)
{
    char *name = wire_string(message, "name");
    char *target = wire_string(message, "target");
    char *path = xformat("%s/%s", folder, name ? name : "");
    bool ok = make_parents(path, err);
    if (ok && target)
        ok = symlink(target, path) == 0 || fail(err, "cannot create %s: %s", path, strerror(errno));
    else if (ok)
        ok = link_receive_path(link, path, wire_bool(message, "executable") ? 0755 : 0644, err);
    free(path);
    free(target);
    free(name);
    return ok;
}

/* Returns the `done` message that follows them. */
static const wire_value *receive_entries(struct link *link, const char *folder, struct error *err)
{
    const wire_value *message;
    while ((message = link_receive(link, err)) && !message_is(message, "done"))
        if (!receive_entry(link, message, folder, err))
            return NULL;
    return message;
}

bool agent_install(struct agent *agent, struct error *err)
{
    umask(022);
    char *own_path = install_path(".");
    const char *staging = dirname(own_path);
    if (!text_starts_with(path_base_name(staging), "new-")) {
        free(own_path);
        return fail(err, "this kit is already installed");
    }
    struct kit kit = {0};
    const wire_value *done = receive_entries(&agent->link, staging, err);
    bool ok =
        done && kit_open(&kit, staging, err) &&
        (wire_equals(wire_get(done, "hash"), kit.hash) || fail(err, "assay was damaged on its way here"));
    char *final = xformat("%.*s%s", (int)(path_base_name(staging) - staging), staging, kit.hash);
    /* Another host may have won the race, with the same bytes. */
    ok = ok && (rename(staging, final) == 0 || errno == ENOTEMPTY || errno == EEXIST ||
                fail(err, "cannot create %s: %s", final, strerror(errno)));
    remove_tree(staging);
    free(final);
    kit_free(&kit);
    free(own_path);
    return ok;
}

static bool save_request(const struct agent *agent, const wire_value *request, struct error *err)
{
    char *path = agent_path(agent, JOB_REQUEST);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    struct wire_writer writer;
    wire_writer_init(&writer, fd);
    pack_members(wire_begin(&writer, "job"), request, (const char *[]){"type", "crc", NULL});
    wire_end(&writer);
    bool ok = (fd >= 0 && wire_flush(&writer)) || fail(err, "cannot write %s: %s", path, strerror(errno));
    wire_writer_free(&writer);
    close(fd);
    free(path);
    return ok;
}

static bool check_directory(const wire_value *request, struct error *err)
{
    char *directory = wire_string(request, "directory");
    bool ok = !directory || chdir(directory) == 0 || fail(err, "%s: %s", directory, strerror(errno));
    free(directory);
    return ok;
}

/* An unknown name fails. The host is warned of each event that cannot be counted here. */
static bool check_events(struct agent *agent, const wire_value *request, struct error *err)
{
    string_list lists = {0};
    wire_as_strings(wire_get(request, "events"), &lists);
    event_list events = {0};
    bool ok = true;
    VEC_EACH (list, &lists)
        ok = ok && events_parse(*list, SYSFS_ROOT, &events, err);
    struct counter_set *set = ok ? counter_set_open(&events, (struct counter_target){.cpu = -1}) : NULL;
    for (size_t i = 0; set && i < events.count; i++) {
        const char *reason = counter_set_read(set, i).reason;
        if (!reason)
            continue;
        char *warning = xformat("%s will not be counted: %s", events.items[i].name, reason);
        pack_string(wire_begin(&agent->link.output, "warning"), "text", warning);
        wire_end(&agent->link.output);
        free(warning);
    }
    counter_set_close(set);
    events_free(&events);
    string_list_free(&lists);
    return ok;
}

bool agent_prepare(struct agent *agent, struct error *err)
{
    if (!make_parents(agent->job_folder, err))
        return false;
    if (mkdir(agent->job_folder, 0700) != 0)
        return fail(err, "cannot create %s: %s", agent->job_folder, strerror(errno));
    char *signals = agent_path(agent, JOB_SIGNALS);
    const wire_value *request = link_expect(&agent->link, "job", err);
    bool ok = request && check_directory(request, err) && check_events(agent, request, err) &&
              save_request(agent, request, err) && receive_entries(&agent->link, agent->job_folder, err) &&
              (mkfifo(signals, 0600) == 0 || fail(err, "cannot create %s: %s", signals, strerror(errno)));
    if (!ok)
        remove_tree(agent->job_folder);
    free(signals);
    return ok;
}
