/* assay-sample: `assay run`, with the sampler and the libraries that it needs. */
#include "launcher/cli/commands.h"
#include "launcher/sampler/observer.h"

int main(int argc, char **argv)
{
    return run_with_observer(argc - 1, argv + 1, &sampling_observer);
}
