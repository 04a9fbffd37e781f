/* assay run */
#include "launcher/record/run.h"
#include "common/base/install.h"
#include "launcher/cli/commands.h"

#include <unistd.h>

static const struct command_spec spec = {
    .name = "assay run",
    .operands = "[--] COMMAND...",
    .about =
        "Record one command and everything that it starts. Without -o, a summary goes to standard error.\n"
        "It ends as the command did, or with 124 after a timeout, 125 if recording could not start, 126 if "
        "the command is not executable and 127 if it was not found.",
    .examples = "assay run -- make -j8\n"
                "assay run -o build.assay -- cmake --build build\n"
                "assay run --profile --only '^solver$' -o results/ -- ./harness.sh",
    .options = run_option_specs,
    .options_come_first = true,
};

static void refuse_for_memory(void)
{
    warn_user("out of memory");
    _exit(STATUS_NOT_RECORDED);
}

int run_with_observer(int argc, char **argv, const struct observer *extra)
{
    struct run_options options = {0};
    struct operands operands;
    struct outcome outcome = {.failure = STATUS_NOT_RECORDED};
    struct error err;
    int status;
    alloc_on_failure(refuse_for_memory);
    if (!options_read(&spec, argc, argv, &options, &operands, &status))
        outcome.failure = status == STATUS_DONE ? 0 : STATUS_NOT_RECORDED;
    else if (operands.words.count == 0)
        options_wrong(&spec, "there is no command to run");
    else if (!run_options_check(&options, &err))
        options_wrong(&spec, "%s", err.message);
    else if (options.target)
        install_hand_over(DRIVER_PROGRAM, argv[0], argv + 1);
    else if (run_options_need_sampler(&options) && !extra)
        install_hand_over(SAMPLER_PROGRAM, argv[0], argv + 1);
    else
        outcome = session_run(&options, operands.words.items, extra);
    options_free(&spec, &options, &operands);
    outcome_exit(&outcome);
}

int run_main(int argc, char **argv)
{
    return run_with_observer(argc, argv, NULL);
}
