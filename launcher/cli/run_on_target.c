/* assay run --target: the launcher has checked the command line, and hands it over as it was. */
#include "launcher/cli/commands.h"
#include "launcher/remote/forward.h"

static const struct command_spec spec = {
    .name = "assay run",
    .options = run_option_specs,
    .options_come_first = true,
};

int run_on_target_main(int argc, char **argv)
{
    struct run_options options = {0};
    struct operands command;
    struct error err;
    int status = options_parse(&spec, argc, argv, &options, &command, &err) == OPTIONS_OK && options.target
                     ? forward_to_target(&(struct forwarding){argc, argv, &command, &options,
                                                              .summary = "show", .wraps_command = true})
                     : options_wrong(&spec, "this program is started by 'assay run --target'");
    options_free(&spec, &options, &command);
    return status;
}
