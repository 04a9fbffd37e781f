/* Starts `assay-background attach`, which has the sampler that this program does without. */
#include "launcher/suite/server_run.h"

#include "common/base/install.h"
#include "common/base/text.h"
#include "common/records/scan.h"
#include "common/wire/meta.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

static string_list recorder_words(const struct run_options *client, const pid_list *keepers, int recording_fd)
{
    char *name = xformat("%s (server)", client->name);
    struct run_options options = {
        .name = name,
        .tags = client->tags,
        .meta = client->meta,
        .events = client->events,
        .profile = client->profile,
        .profile_event = client->profile_event,
        .profile_stack_bytes = client->profile_stack_bytes,
        .lean = client->lean,
        .no_shim = true,
        .output_fd = (uint64_t)recording_fd,
    };
    string_list words = {0};
    VEC_PUSH(&words, install_path(BACKGROUND_PROGRAM));
    string_list_add(&words, "attach");
    options_to_words(run_option_specs, &options, &words);
    string_list_add(&words, "--meta=" META_ROLE "=" META_ROLE_SERVER);
    VEC_EACH (keeper, keepers)
        string_list_add(&words, "%d", *keeper);
    free(name);
    return words;
}

bool server_run_begin(struct server_run *server, const struct run_options *options, const pid_list *keepers,
                      struct error *err)
{
    int control[2] = {-1, -1};
    int recording_fd = memfd_create("assay-server", MFD_CLOEXEC);
    bool ok = (recording_fd >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, control) == 0) ||
              fail(err, "cannot make room for a run of the server: %s", strerror(errno));
    string_list words = recorder_words(options, keepers, recording_fd);
    struct child child = {words.items, NULL, {control[1], STREAM_NULL, STDERR_FILENO}, recording_fd};
    ok = ok && child_start(&child, err);
    string_list_free(&words);
    close(control[1]);
    if (!ok) {
        close(control[0]);
        close(recording_fd);
        return false;
    }
    *server = (struct server_run){child.pid, control[0], recording_fd};
    char byte;
    return recv(server->control_fd, &byte, 1, 0) == 1 || fail(err, "the server could not be recorded");
}

bool server_run_end(struct server_run *server, struct single_run *run, struct error *err)
{
    if (!server->recorder)
        return true;
    close(server->control_fd);
    TEMP_FAILURE_RETRY(waitpid(server->recorder, NULL, 0));
    char *path = xformat("/proc/self/fd/%d", server->recording_fd);
    bool whole = file_view_open(&run->recording, path, err) && scan_last_run(&run->recording).complete;
    free(path);
    close(server->recording_fd);
    *server = (struct server_run){0};
    return whole || fail(err, "the server could not be recorded to the end of the run");
}
