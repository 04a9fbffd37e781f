/* assay-drive agent STEP JOB: what the host starts on a target. launcher/remote/protocol.h has the steps. */
#include "launcher/remote/agent.h"
#include "launcher/cli/commands.h"

int agent_main(int argc, char **argv)
{
    struct error err;
    bool ok = agent_serve(argc == 3 ? argv[1] : "", argc == 3 ? argv[2] : "", &err);
    return ok ? STATUS_DONE : error_report(&err, STATUS_FAILED);
}
