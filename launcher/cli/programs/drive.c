/* assay-drive: the commands that make their runs by starting `assay run`. */
#include "common/base/text.h"
#include "launcher/cli/commands.h"
#include "launcher/driver/child.h"

#include <fcntl.h>
#include <unistd.h>

static const struct command {
    const char *name;
    int (*main)(int argc, char **argv);
} commands[] = {
    {"bench", bench_main}, {"suite", suite_main}, {"run", run_on_target_main},
    {"fetch", fetch_main}, {"agent", agent_main}, {0},
};

/* A recording that took a closed stream's number would get the messages, and be replaced in every child. */
static void fill_closed_streams(void)
{
    int fd;
    do
        fd = open("/dev/null", O_RDWR);
    while (fd >= 0 && fd <= STDERR_FILENO);
    close(fd);
}

int main(int argc, char **argv)
{
    fill_closed_streams();
    for (const struct command *command = commands; argc > 1 && command->name; command++) {
        if (text_equal(command->name, argv[1])) {
            int status = command->main(argc - 1, argv + 1);
            interrupt_pass_on();
            return status;
        }
    }
    warn_user("this program is started by assay; see 'assay --help'");
    return STATUS_USAGE;
}
