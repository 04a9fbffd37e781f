/* assay stop: ends a background recording, and waits until its file is whole. */
#include "common/base/options.h"
#include "launcher/background/label.h"
#include "launcher/cli/commands.h"
#include "launcher/remote/remote_label.h"

struct settings {
    const char *label, *target;
};

static const struct option_spec options[] = {
    {0, "label", OPTION_TEXT, offsetof(struct settings, label), "LABEL", "The label that 'start' was given"},
    {0, "target", OPTION_TEXT, offsetof(struct settings, target), "URL", "The target that 'start' was given"},
    {0},
};

static const struct command_spec spec = {
    .name = "assay stop",
    .operands = "--label LABEL",
    .about = "End a recording that 'assay start' began. Prints its path once the file is whole.",
    .examples = "assay stop --label server\nassay show \"$(assay stop --label server)\"",
    .options = options,
};

static int stop(void *parsed, const string_list *operands)
{
    const struct settings *settings = parsed;
    struct error err;
    if (operands->count)
        return options_wrong(&spec, "unexpected '%s'", operands->items[0]);
    if (!label_check_name(settings->label, &err))
        return options_wrong(&spec, "%s", err.message);
    if (settings->target)
        return remote_label_stop(settings->target, settings->label);
    struct buffer path = {0};
    if (!label_stop(settings->label, &path, &err))
        return error_report(&err, STATUS_FAILED);
    puts(buffer_text(&path));
    buffer_free(&path);
    return STATUS_DONE;
}

int stop_main(int argc, char **argv)
{
    return options_run(&spec, argc, argv, &(struct settings){0}, stop);
}
