/* Keeps a job's recording in an archive, and hands the target's binaries to `assay seal`. */
#include "launcher/remote/download.h"

#include <sys/stat.h>

bool landing_open(struct landing *landing, const struct run_options *options, struct error *err)
{
    *landing = (struct landing){.options = *options};
    if (!options->output) {
        if (!(landing->scratch_folder = make_private_folder(err)))
            return false;
        landing->options.output = landing->scratch_output =
            xformat("%s/" JOB_RECORDING, landing->scratch_folder);
    }
    return archive_open(&landing->archive, &landing->options, err);
}

bool landing_check(const struct run_options *options, struct error *err)
{
    /* Opening a pipe and closing it again would end its reader. */
    struct stat info;
    if (options->output && stat(options->output, &info) == 0 && S_ISFIFO(info.st_mode))
        return true;
    struct landing landing;
    bool ok = landing_open(&landing, options, err);
    landing_close(&landing);
    return ok;
}

static bool keep(void *context, const struct file_view *recording, struct error *err)
{
    return archive_add(context, &(struct trial){.recording = *recording}, err);
}

bool landing_receive(struct landing *landing, const struct remote *remote, int *status, struct error *err)
{
    struct job_destination destination = {keep, &landing->archive, landing->options.log,
                                          !landing->options.sysroot};
    struct job_result result;
    bool ok = job_collect(remote, &destination, &result, err);
    *status = result.status;
    landing->archive.binaries = result.binaries;
    if (ok && result.seal)
        archive_seal(&landing->archive, false);
    landing->archive.binaries = NULL;
    job_result_free(&result);
    return ok;
}

void landing_summarize(const struct landing *landing, const char *command)
{
    if (landing->archive.runs)
        archive_present(&landing->archive, command);
}

void landing_close(struct landing *landing)
{
    if (landing->archive.options)
        archive_close(&landing->archive);
    if (landing->scratch_folder)
        remove_tree(landing->scratch_folder);
    free(landing->scratch_folder);
    free(landing->scratch_output);
    *landing = (struct landing){0};
}
