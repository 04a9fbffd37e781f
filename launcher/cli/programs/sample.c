/* assay-sample: `assay run`, with the sampler, the simulator and vendors' event names; `events` and `doctor`.
 */
#include "common/base/text.h"
#include "launcher/cli/commands.h"
#include "launcher/sampler/observer.h"
#include "launcher/session/session.h"
#include "launcher/simulate/observer.h"
#include "launcher/simulate/start.h"

static void *choose_observer(struct session *session)
{
    const struct observer *observer = session->options->simulate ? &simulation_observer : &sampling_observer;
    session_attach(session, observer, observer->prepare(session));
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc > 1 && text_equal(argv[1], "doctor"))
        return doctor_main(argc - 1, argv + 1);
    if (argc > 1 && text_equal(argv[1], "events"))
        return events_main(argc - 1, argv + 1);
    if (simulation_is_asked(argc, argv))
        simulation_start(argv);
    return run_with_observer(argc - 1, argv + 1, &(struct observer){.prepare = choose_observer});
}
