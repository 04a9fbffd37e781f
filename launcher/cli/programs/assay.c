/* assay: runs a command of its own, or hands over to the program in libexec that has it. */
#include "common/base/install.h"
#include "common/base/text.h"
#include "launcher/cli/commands.h"
#include "launcher/perf/libpfm.h"
#include "launcher/supervise/spawn.h"

#include <stdio.h>

static const struct command {
    const char *name;
    int (*main)(int argc, char **argv);
    const char *program;
    const char *summary;
} commands[] = {
#define OWN(name, function, summary) {name, function, NULL, summary},
#define HANDED(name, program, summary) {name, NULL, program, summary},
#include "launcher/cli/commands.def"
    {0},
};

static void print_help(FILE *out)
{
    fputs("Usage: assay COMMAND [OPTIONS]\n\n"
          "Examples:\n"
          "  assay run -- make -j8\n"
          "  assay bench --profile -o ab.assay ./old ./new && assay compare ab.assay\n\n"
          "Record what a command costs, and find out what got slower or bigger.\n\nCommands:\n",
          out);
    for (const struct command *command = commands; command->name; command++)
        fprintf(out, "  %-15s%s\n", command->name, command->summary);
    fputs("\nOptions:\n"
          "  -h, --help     Show this help; 'assay COMMAND --help' shows a command's\n"
          "      --version  Show the version\n",
          out);
}

static char **arguments;

/* libpfm's tables would double this program, and slow the start of every run. The two functions below keep
 * them out: a run that names a vendor's event has done nothing yet, and starts again in a program with them.
 */
static _Noreturn void start_again_with_libpfm(void)
{
    install_hand_over(SAMPLER_PROGRAM, arguments[1], arguments + 2);
    exit(STATUS_NOT_RECORDED);
}

bool libpfm_encode(const char *name, struct perf_event_attr *attr)
{
    (void)name, (void)attr;
    start_again_with_libpfm();
}

void libpfm_list(event_names *names)
{
    (void)names;
    start_again_with_libpfm();
}

static int start(const struct command *command, int argc, char **argv)
{
    arguments = argv;
    if (command->main)
        return command->main(argc - 1, argv + 1);
    install_hand_over(command->program, argv[1], argv + 2);
    return STATUS_FAILED;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return STATUS_USAGE;
    }
    if (argc == 3 && text_equal(argv[1], "help")) {
        argv[1] = argv[2];
        argv[2] = "--help";
    }
    const char *name = argv[1];
    if (text_equal(name, "--help") || text_equal(name, "-h") || text_equal(name, "help")) {
        print_help(stdout);
        return STATUS_DONE;
    }
    if (text_equal(name, "--version")) {
        puts("assay " ASSAY_VERSION);
        return STATUS_DONE;
    }
    for (const struct command *command = commands; command->name; command++)
        if (text_equal(command->name, name))
            return start(command, argc, argv);
    for (const struct command *command = commands; command->name; command++) {
        if (strlen(name) < 32 && text_distance(command->name, name) <= 1) {
            warn_user("unknown command '%s'; did you mean '%s'?", name, command->name);
            return STATUS_USAGE;
        }
    }
    warn_user("unknown command '%s'; see 'assay --help'", name);
    return STATUS_USAGE;
}
