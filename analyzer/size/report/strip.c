/* Runs the toolchain's own strip, since only that knows what it would keep. */
#include "analyzer/size/report/strip.h"

#include "common/base/alloc.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool run_tool(const char *tool, const char *path, char *copy, struct error *err)
{
    char *operand = xformat("%s%s", *path == '-' || *path == '@' ? "./" : "", path);
    pid_t pid;
    int cause =
        posix_spawnp(&pid, tool, NULL, NULL, (char *[]){(char *)tool, "-o", copy, operand, NULL}, environ);
    free(operand);
    if (cause != 0)
        return fail(err, "cannot run %s: %s; name the toolchain's strip with --strip-tool", tool,
                    strerror(cause));
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return (status == 0 && access(copy, F_OK) == 0) ||
           fail(err, "%s could not strip %s; name the toolchain's strip with --strip-tool", tool, path);
}

bool size_input_open_stripped(struct size_input *input, const char *path, const char *tool, struct error *err)
{
    char *folder = file_private_folder(err);
    if (!folder)
        return false;
    char *copy = xformat("%s/stripped", folder);
    bool ok = run_tool(tool, path, copy, err) && size_input_open(input, copy, err);
    input->path = path;
    unlink(copy);
    rmdir(folder);
    free(copy);
    free(folder);
    return ok;
}
