/* assay-analyze: runs the command named by its first argument, or by the name it was started under. */
#include "analyzer/cli/commands.h"
#include "common/base/output.h"
#include "common/base/text.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>

static const struct command {
    const char *name;
    int (*main)(int argc, char **argv);
} commands[] = {
#define COMMAND(name, function) {name, function},
#include "analyzer/cli/commands.def"
    {0},
};

static const struct command *find(const char *name)
{
    for (const struct command *command = commands; command->name; command++)
        if (text_equal(command->name, name))
            return command;
    return NULL;
}

static void *allocate(size_t size)
{
    return xrealloc(NULL, size, 1);
}

int main(int argc, char **argv)
{
    output_clean_up_on_death();
    json_set_alloc_funcs(allocate, free);
    const struct command *command = argc > 0 ? find(path_base_name(argv[0])) : NULL;
    if (!command && argc > 1) {
        argc--;
        command = find(*++argv);
    }
    if (!command) {
        warn_user("this program is started by assay; see 'assay --help'");
        return STATUS_USAGE;
    }
    int status = command->main(argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status != STATUS_FAILED) {
        warn_user("cannot write standard output: %s", strerror(errno));
        return STATUS_FAILED;
    }
    return status;
}
