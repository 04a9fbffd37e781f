/* Keeps a job's recording in a file, and hands the target's binaries to `assay seal`. */
#include "launcher/remote/download.h"

#include <sys/stat.h>

bool download_open(struct download *download, const struct run_options *options, struct error *err)
{
    *download = (struct download){.options = *options};
    if (!options->output) {
        if (!(download->scratch_folder = file_private_folder(err)))
            return false;
        download->options.output = download->scratch_output =
            xformat("%s/" JOB_RECORDING, download->scratch_folder);
    }
    return series_file_open(&download->output, &download->options, err);
}

bool download_check(const struct run_options *options, struct error *err)
{
    /* Opening a pipe and closing it again would end its reader. */
    struct stat info;
    if (options->output && stat(options->output, &info) == 0 && S_ISFIFO(info.st_mode))
        return true;
    struct download download;
    bool ok = download_open(&download, options, err);
    download_close(&download);
    return ok;
}

static bool keep(void *context, const struct file_view *recording, struct error *err)
{
    return series_file_add(context, &(struct single_run){.recording = *recording}, err);
}

bool download_receive(struct download *download, const struct remote *remote, int *status, struct error *err)
{
    struct job_destination destination = {keep, &download->output, download->options.log,
                                          !download->options.sysroot};
    struct job_result result;
    bool ok = job_collect(remote, &destination, &result, err);
    *status = result.status;
    download->output.binaries = result.binaries;
    download->arrived = ok;
    ok = ok && (!result.seal || series_file_seal(&download->output, false, err));
    download->output.binaries = NULL;
    job_result_free(&result);
    return ok;
}

void download_close(struct download *download)
{
    if (download->output.options)
        series_file_close(&download->output);
    if (download->scratch_folder)
        remove_tree(download->scratch_folder);
    free(download->scratch_folder);
    free(download->scratch_output);
    *download = (struct download){0};
}
