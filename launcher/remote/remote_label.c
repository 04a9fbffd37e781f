/* Starts and stops background recordings on a target. */
#include "launcher/remote/remote_label.h"

#include "common/base/map.h"
#include "common/base/output.h"
#include "common/base/text.h"
#include "launcher/remote/download.h"

#include <inttypes.h>
#include <unistd.h>

enum { NOTE_JOB, NOTE_FORCE, NOTE_OUTPUT, NOTE_SYSROOT, NOTE_FIELDS, MAX_NOTE_BYTES = 16 << 10 };

static char *note_path(const char *url, const char *label)
{
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    bool chosen = state && *state;
    return xformat("%s%s/assay/labels/%016" PRIx64 "-%s",
                   chosen ? state
                   : home ? home
                          : "",
                   chosen ? "" : "/.local/state", hash_bytes(url, strlen(url)), label);
}

/* Each field ends with a NUL. */
static void write_note(FILE *note, const struct remote *remote, const struct run_options *options)
{
    char *output = path_absolute(options->output);
    char *sysroot = path_absolute(options->sysroot);
    const char *fields[NOTE_FIELDS] = {remote->job, options->force ? "force" : "", output,
                                       sysroot ? sysroot : ""};
    for (size_t i = 0; i < NOTE_FIELDS; i++)
        fwrite(fields[i], 1, strlen(fields[i]) + 1, note);
    free(sysroot);
    free(output);
}

/* The fields borrow `note`. */
static bool read_note(const char *path, struct buffer *note, const char **fields, struct error *err)
{
    if (!file_read(path, MAX_NOTE_BYTES, note, err))
        return false;
    size_t at = 0;
    for (size_t i = 0; i < NOTE_FIELDS && at <= note->size; i++) {
        fields[i] = buffer_text(note) + at;
        at += strlen(fields[i]) + 1;
    }
    return (at == note->size && job_id_is_valid(fields[NOTE_JOB])) ||
           fail(err, "%s is damaged; remove it", path);
}

int remote_label_start(const struct forwarding *forwarding, const char *label)
{
    const struct run_options *options = forwarding->options;
    char *path = note_path(options->target, label);
    struct error err;
    struct remote remote = {0};
    struct output_file note = {0};
    bool began;
    int status = 0;
    bool ok = (access(path, F_OK) != 0 ||
               fail(&err, "the label '%s' is in use on %s, until 'assay stop'", label, options->target)) &&
              download_check(options, &err) && make_parents(path, &err) &&
              remote_connect(&remote, options->target, &err) &&
              forward_run(forwarding, &remote, &began, &err) && job_status(&remote, true, &status, &err);
    if (ok && status == 0 && (ok = output_file_open(&note, path, OUTPUT_UNCHECKED, &err))) {
        write_note(note.stream, &remote, options);
        ok = output_file_commit(&note, &err);
    }
    remote_free(&remote);
    free(path);
    return ok ? forward_status(status) : error_report(&err, STATUS_FAILED);
}

/* What it prints is a path of the target's, so that is dropped. */
static bool stop_there(const struct remote *remote, const char *label, int *status, struct error *err)
{
    char *words[] = {"stop", "--label", (char *)label};
    struct job_request request = {.arguments = {words, COUNT_OF(words)}};
    return job_prepare(remote, &request, err) && job_run(remote, JOB_ERRORS_ONLY, err) &&
           job_status(remote, false, status, err);
}

static bool stop_and_fetch(const char *url, const char *label, const char *path, const char **fields,
                           int *status, struct error *err)
{
    struct run_options options = {.output = fields[NOTE_OUTPUT],
                                  .force = *fields[NOTE_FORCE],
                                  .sysroot = *fields[NOTE_SYSROOT] ? fields[NOTE_SYSROOT] : NULL};
    struct remote remote;
    struct download download = {0};
    bool ok = remote_connect(&remote, url, err) && stop_there(&remote, label, status, err);
    if (ok) {
        unlink(path);
        memcpy(remote.job, fields[NOTE_JOB], sizeof remote.job);
        int start_status;
        ok = download_open(&download, &options, err) &&
             download_receive(&download, &remote, &start_status, err);
        if (!ok && !download.arrived)
            job_explain_fetch(&remote, options.output, options.force, err);
        else if (ok && download.output.runs)
            puts(download.output.file.path);
    }
    download_close(&download);
    remote_free(&remote);
    return ok;
}

int remote_label_stop(const char *url, const char *label)
{
    char *path = note_path(url, label);
    struct error err;
    struct buffer note = {0};
    const char *fields[NOTE_FIELDS] = {"", "", "", ""};
    int status = 0;
    bool ok = (access(path, F_OK) == 0 ||
               fail(&err, "no recording with the label '%s' was started on %s from here", label, url)) &&
              read_note(path, &note, fields, &err) && stop_and_fetch(url, label, path, fields, &status, &err);
    buffer_free(&note);
    free(path);
    return ok ? forward_status(status) : error_report(&err, STATUS_FAILED);
}
