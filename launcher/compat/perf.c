/* The stand-in for perf: finds the command, and hands those that read a recording to the analyzer. */
#include "launcher/compat/perf.h"

#include "common/base/install.h"
#include "common/base/text.h"
#include "launcher/compat/commands.h"

static int analyze(int argc, char **argv)
{
    (void)argc;
    char *command = xformat("perf-%s", argv[0]);
    install_hand_over(ANALYZER_PROGRAM, command, argv + 1);
    free(command);
    return PERF_FAILED;
}

static const struct command {
    const char *name;
    int (*main)(int argc, char **argv);
} commands[] = {
    {"list", perf_list_main}, {"stat", perf_stat_main}, {"record", perf_record_main},   {"report", analyze},
    {"script", analyze},      {"annotate", analyze},    {"version", perf_version_main},
};

struct settings {
    const char *ignored;
    bool version, no_pager;
};

static const struct option_spec options[] = {
    {'v', "version", OPTION_FLAG, offsetof(struct settings, version), NULL, "Show the version"},
    {0, "no-pager", OPTION_FLAG, offsetof(struct settings, no_pager), NULL,
     "Accepted: there never is a pager"},
    {0, "buildid-dir", OPTION_TEXT, offsetof(struct settings, ignored), "DIR",
     "Accepted: a recording holds its own names, so there is no cache"},
    {0},
};

static const struct command_spec spec = {
    .name = "assay perf",
    .operands = "list|stat|record|report|script|annotate|version [OPTIONS]",
    .about =
        "Stand in for Linux perf, with its options and its output. 'assay perf COMMAND --help' lists the "
        "options that a command has; any other is refused. 'record' writes a recording of assay's own.",
    .examples = "assay perf stat -e task-clock,page-faults -r 5 ./bench\n"
                "assay perf record -g ./bench && assay perf report --stdio",
    .options = options,
    .options_come_first = true,
};

const struct option_spec perf_scope_specs[] = {
    {'p', "pid", OPTION_TEXT, offsetof(struct scope_options, pids), "PID,...", "Measure running processes"},
    {'a', "all-cpus", OPTION_FLAG, offsetof(struct scope_options, all_cpus), NULL, "Measure every CPU"},
    {'C', "cpu", OPTION_TEXT, offsetof(struct scope_options, cpus), "LIST",
     "Measure these CPUs, as in 0-3,8"},
    {'G', "cgroup", OPTION_TEXT, offsetof(struct scope_options, cgroup), "NAME",
     "Measure only this cgroup on those CPUs, for every event"},
    {'i', "no-inherit", OPTION_FLAG, offsetof(struct scope_options, no_inherit), NULL,
     "Leave out new threads and processes"},
    {0},
};

bool perf_read_options(const struct command_spec *command, int argc, char **argv, void *settings,
                       struct operands *operands, int *status)
{
    bool read = options_read(command, argc, argv, settings, operands, status);
    *status = *status == STATUS_USAGE ? PERF_USAGE : *status;
    return read;
}

/* perf takes a cgroup for each event. The same one each time is cut down to the last. */
static bool settle_cgroup(const char **list, struct error *err)
{
    const char *last = strrchr(*list, ',');
    if (!last++)
        return true;
    size_t length = strlen(last);
    for (const char *name = *list; name < last; name += length + 1)
        if (strncmp(name, last, length) != 0 || name[length] != ',')
            return fail(err, "-G takes one cgroup for all events, not '%s'", *list);
    *list = last;
    return true;
}

bool perf_settle_scope(struct scope_options *scope, const struct operands *command, struct error *err)
{
    scope->all_cpus |= !scope->pids && !command->words.count;
    return (!scope->cgroup || settle_cgroup(&scope->cgroup, err)) && scope_options_check(scope, err);
}

static int dispatch(const struct settings *settings, const string_list *words)
{
    if (settings->version) {
        perf_version_print(false);
        return STATUS_DONE;
    }
    if (!words->count) {
        options_print_help(&spec, stdout);
        return STATUS_FAILED;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (text_equal(commands[i].name, words->items[0]))
            return commands[i].main((int)words->count, words->items);
    options_wrong(&spec, "the perf stand-in has no command '%s'", words->items[0]);
    return STATUS_FAILED;
}

int perf_main(int argc, char **argv)
{
    struct settings settings = {0};
    struct operands operands;
    int status;
    if (argc == 2 && text_equal(argv[1], "-vv")) {
        perf_version_print(true);
        return STATUS_DONE;
    }
    if (perf_read_options(&spec, argc, argv, &settings, &operands, &status))
        status = dispatch(&settings, &operands.words);
    options_free(&spec, &settings, &operands);
    return status;
}
