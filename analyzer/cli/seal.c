/* assay seal: makes a recording independent of the files that it ran. */
#include "analyzer/seal/seal.h"

#include "analyzer/cli/commands.h"
#include "analyzer/cli/inputs.h"
#include "common/base/options.h"
#include "common/base/text.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

struct settings {
    const char *sysroot, *binaries;
    string_list held_fds;
    bool quiet;
};

static const struct option_spec options[] = {
    {0, "sysroot", OPTION_TEXT, offsetof(struct settings, sysroot), "DIR",
     "Look for each recorded path below DIR first"},
    {0, "binaries", OPTION_TEXT, offsetof(struct settings, binaries), "DIR",
     "Also try the files in DIR, whatever they are called"},
    {'q', "quiet", OPTION_FLAG, offsetof(struct settings, quiet), NULL,
     "Do not warn of files that are missing"},
    {0, "held-fd", OPTION_LIST, offsetof(struct settings, held_fds), "N", NULL},
    {0},
};

static const struct command_spec command = {
    .name = "assay seal",
    .operands = "FILE...",
    .about = "Embed in a recording the symbols, sizes and hot code that reports need, so that they stay\n"
             "the same after its programs are rebuilt or deleted, and on another machine.",
    .examples = "assay seal build.assay\n"
                "assay seal --sysroot /opt/board/rootfs board.assay",
    .options = options,
};

static bool check_folder(const char *path, struct error *err)
{
    struct stat info;
    if (path && stat(path, &info) != 0)
        return fail(err, "%s: %s", path, strerror(errno));
    return !path || S_ISDIR(info.st_mode) || fail(err, "%s: not a folder", path);
}

static bool seal_file(const char *path, const struct binary_search *search, bool quiet)
{
    struct recording *recording = open_input(path);
    if (!recording)
        return false;
    struct error err;
    string_list missing = {0};
    bool ok = seal_recording(recording, search, &missing, &err);
    if (ok && !quiet)
        VEC_EACH (reason, &missing)
            warn_user("%s is sealed without %s; 'assay seal --binaries DIR' can add it from a copy", path,
                      *reason);
    if (!ok)
        error_report(&err, STATUS_FAILED);
    string_list_free(&missing);
    recording_close(recording);
    return ok;
}

static int seal(const struct settings *settings, const string_list *paths, struct binary_search *search)
{
    if (paths->count == 0)
        return options_wrong(&command, "no recording was named");
    VEC_EACH (word, &settings->held_fds) {
        uint64_t fd;
        if (!text_to_u64(*word, &fd) || fd > INT_MAX)
            return options_wrong(&command, "'%s' is not a descriptor", *word);
        VEC_PUSH(&search->held_fds, (int)fd);
    }
    struct error err;
    if (!check_folder(search->sysroot, &err) || !check_folder(search->binaries, &err))
        return error_report(&err, STATUS_FAILED);
    int status = STATUS_DONE;
    VEC_EACH (path, paths)
        if (!seal_file(*path, search, settings->quiet))
            status = STATUS_FAILED;
    return status;
}

int seal_main(int argc, char **argv)
{
    struct settings settings = {0};
    struct operands operands;
    int status;
    if (options_read(&command, argc, argv, &settings, &operands, &status)) {
        struct binary_search search = {settings.sysroot, settings.binaries};
        status = seal(&settings, &operands.words, &search);
        VEC_FREE(&search.held_fds);
    }
    options_free(&command, &settings, &operands);
    return status;
}
