/* assay-compat: runs the stand-in that it was started as, or the one named by its first argument. */
#include "common/base/text.h"
#include "launcher/compat/commands.h"
#include "launcher/hyperfine/hyperfine.h"

#include <sys/prctl.h>

static const struct stand_in {
    const char *name;
    int (*main)(int argc, char **argv);
} stand_ins[] = {
    {"hyperfine", hyperfine_main},
    {"orun", orun_main},
    {"perf", perf_main},
    {"time", time_main},
};

int main(int argc, char **argv)
{
    for (int word = 0; word < argc && word < 2; word++) {
        for (size_t i = 0; i < COUNT_OF(stand_ins); i++) {
            if (!text_equal(path_base_name(argv[word]), stand_ins[i].name))
                continue;
            /* Harnesses stop perf by its name. */
            prctl(PR_SET_NAME, stand_ins[i].name);
            return stand_ins[i].main(argc - word, argv + word);
        }
    }
    warn_user("this program is started by assay; see 'assay --help'");
    return STATUS_USAGE;
}
