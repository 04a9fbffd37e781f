/* assay-background: runs `start`, `stop` or `attach`, as its first argument says. */
#include "common/base/text.h"
#include "launcher/cli/commands.h"

int main(int argc, char **argv)
{
    if (argc > 1 && text_equal(argv[1], "start"))
        return start_main(argc - 1, argv + 1);
    if (argc > 1 && text_equal(argv[1], "stop"))
        return stop_main(argc - 1, argv + 1);
    if (argc > 1 && text_equal(argv[1], "attach"))
        return attach_main(argc - 1, argv + 1);
    warn_user("this program is started by assay; see 'assay --help'");
    return STATUS_USAGE;
}
