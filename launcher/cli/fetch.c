/* assay fetch: brings back a recording that a lost connection left on a target. */
#include "launcher/cli/commands.h"
#include "launcher/remote/download.h"
#include "launcher/supervise/child.h"

#include <string.h>

#define AT(field) offsetof(struct run_options, field)

static const struct option_spec options[] = {
    {0, "target", OPTION_TEXT, AT(target), "URL", "The machine that has it: ssh://[USER@]HOST[:PORT]"},
    {'o', "output", OPTION_TEXT, AT(output), "FILE", "Where to write the recording"},
    {'f', "force", OPTION_FLAG, AT(force), NULL, "Replace FILE if it exists"},
    {0, "sysroot", OPTION_TEXT, AT(sysroot), "DIR",
     "Seal from this copy of the target's files, and fetch none"},
    {0},
};

static const struct command_spec spec = {
    .name = "assay fetch",
    .operands = "--target URL -o FILE JOB",
    .about =
        "Bring back a recording after the connection to its target was lost; the message at the time gave "
        "JOB. If the command is still running, wait for it.",
    .examples = "assay fetch --target ssh://board -o night.assay 3f9c01d27b4e",
    .options = options,
};

static int fetch(void *parsed, const string_list *operands)
{
    const struct run_options *settings = parsed;
    if (!settings->target || !settings->output || operands->count != 1)
        return options_wrong(&spec, "fetch needs --target, -o and one job");
    const char *job = operands->items[0];
    if (!job_id_is_valid(job))
        return options_wrong(&spec, "a job is %d hexadecimal digits, not '%s'", JOB_ID_DIGITS, job);
    struct error err;
    struct remote remote;
    struct download download = {0};
    int status = 0;
    bool ok = remote_connect(&remote, settings->target, &err);
    memcpy(remote.job, job, sizeof remote.job);
    ok = ok && download_open(&download, settings, &err) &&
         download_receive(&download, &remote, &status, &err) &&
         (download.output.runs || fail(&err, "job %s recorded nothing", job));
    if (ok && status != 0) {
        char *ending = child_describe_status(status);
        warn_user("the recording is here; its command %s", ending);
        free(ending);
    }
    download_close(&download);
    remote_free(&remote);
    return ok ? STATUS_DONE : error_report(&err, STATUS_FAILED);
}

int fetch_main(int argc, char **argv)
{
    return options_run(&spec, argc, argv, &(struct run_options){0}, fetch);
}
