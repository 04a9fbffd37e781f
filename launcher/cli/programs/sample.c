/* assay-sample: `assay run`, with the sampler and the vendors' names for events; `events` and `doctor`. */
#include "common/base/text.h"
#include "launcher/cli/commands.h"
#include "launcher/sampler/observer.h"

int main(int argc, char **argv)
{
    if (argc > 1 && text_equal(argv[1], "doctor"))
        return doctor_main(argc - 1, argv + 1);
    if (argc > 1 && text_equal(argv[1], "events"))
        return events_main(argc - 1, argv + 1);
    return run_with_observer(argc - 1, argv + 1, &sampling_observer);
}
