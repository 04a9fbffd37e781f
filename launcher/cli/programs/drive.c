/* assay-drive: the commands that make many runs, or make them on another machine. */
#include "common/base/text.h"
#include "launcher/cli/commands.h"
#include "launcher/remote/agent.h"
#include "launcher/supervise/child.h"

#include <signal.h>

/* agent STEP JOB: what the host starts on a target. launcher/remote/protocol.h has the steps. */
static int agent_main(int argc, char **argv)
{
    struct error err;
    bool ok = agent_serve(argc == 3 ? argv[1] : "", argc == 3 ? argv[2] : "", &err);
    return ok ? STATUS_DONE : error_report(&err, STATUS_FAILED);
}

static const struct command {
    const char *name;
    int (*main)(int argc, char **argv);
} commands[] = {
    {"bench", bench_main},
    {"suite", suite_main},
    {"bisect", bisect_main},
    {"run", run_on_target_main},
    {"fetch", fetch_main},
    {"agent", agent_main},
    {0},
};

int main(int argc, char **argv)
{
    fill_closed_streams(0);
    /* Every command of a series is to start alike, whichever child comes first. */
    signal(SIGCHLD, SIG_DFL);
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
