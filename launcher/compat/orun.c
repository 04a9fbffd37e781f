/* The stand-in for orun: records the command in memory, and has the analyzer print that as orun would. */
#include "common/base/text.h"
#include "launcher/compat/commands.h"
#include "launcher/record/analyzer.h"
#include "launcher/record/output.h"
#include "launcher/record/run.h"
#include "launcher/sampler/observer.h"

#include <errno.h>
#include <libgen.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ORUN_USAGE = 124, ORUN_NO_INPUT = 127 };

struct settings {
    const char *output, *input;
    bool version;
};

#define AT(field) offsetof(struct settings, field)
static const struct option_spec options[] = {
    {'o', "output", OPTION_TEXT, AT(output), "FILE", "Write the record to FILE, not to standard error"},
    {'i', "input", OPTION_TEXT, AT(input), "FILE", "The command's standard input"},
    {0, "version", OPTION_FLAG, AT(version), NULL, "Show the version"},
    {0},
};

static const struct command_spec spec = {
    .name = "assay orun",
    .operands = "[--] COMMAND...",
    .about =
        "Run an OCaml program and write its time, memory, GC figures and code size as one line of JSON, as "
        "orun does. Each variable ORUN_CONFIG_x adds a key x, and ORUN_CONFIG_PROFILE also writes a profile.",
    .examples = "assay orun -o bdd.22.orun.bench -- taskset --cpu-list 5 ./bdd.exe 22",
    .options = options,
};

static char *benchmark_name(const char *output)
{
    static const char *const suffixes[] = {".bench", ".orun"};
    char *name = xstrdup(*output ? path_base_name(output) : ".");
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (text_ends_with(name, suffixes[i]))
            name[strlen(name) - strlen(suffixes[i])] = '\0';
    return name;
}

/* Found out now, a mistake does not cost a whole benchmark. The file itself is written only at the end. */
static bool check_output(const struct settings *settings, const string_list *command, struct error *err)
{
    const char *path = settings->output;
    if (!command_output_check(path, command->items, (struct output_rules){0}, err) ||
        !output_check_input(path, command->items[0], err) || !output_check_input(path, settings->input, err))
        return false;
    char *copy = xstrdup(path);
    bool writable = !*path || access(path, W_OK) == 0 ||
                    (errno == ENOENT && access(dirname(copy), W_OK) == 0) ||
                    fail(err, "cannot write %s: %s", path, strerror(errno));
    free(copy);
    return writable;
}

/* orun looks in the current folder before it looks on PATH. */
static char *program_path(const char *name)
{
    struct stat info;
    bool is_here =
        !strchr(name, '/') && stat(name, &info) == 0 && S_ISREG(info.st_mode) && access(name, X_OK) == 0;
    return xformat("%s%s", is_here ? "./" : "", name);
}

/* Hashtbl copies this variable into the heap, and two words can change the course of every later collection.
 * So it is as long as orun would make it, but changes no setting: of two, the later one wins. */
static char *runtime_settings(void)
{
    const char *own = getenv("OCAMLRUNPARAM") ? getenv("OCAMLRUNPARAM") : getenv("CAMLRUNPARAM");
    return xformat("OCAMLRUNPARAM=v=0x000%s%s", own && *own ? "," : "", own ? own : "");
}

static struct outcome record(const struct settings *settings, string_list *command, int recording_fd)
{
    char *name = benchmark_name(settings->output);
    struct run_options run = {.name = name, .input = settings->input};
    run.output_fd = (uint64_t)recording_fd;
    run.profile = getenv("ORUN_CONFIG_PROFILE") ? "" : NULL;
    VEC_PUSH(&run.env, xstrdup("OCAML_EVENTLOG_ENABLED=1"));
    string_list_add(&run.env, "OCAML_EVENTLOG_FILE=%s.trace", name);
    VEC_PUSH(&run.env, runtime_settings());
    /* orun reports no counter, so the least is asked for. */
    VEC_PUSH(&run.events, "task-clock");
    char *typed = command->items[0];
    command->items[0] = program_path(typed);
    struct outcome outcome = session_run(&run, command->items, run.profile ? &sampling_observer : NULL);
    free(command->items[0]);
    command->items[0] = typed;
    VEC_FREE(&run.events);
    string_list_free(&run.env);
    free(name);
    return outcome;
}

static void report(const struct settings *settings, const string_list *command, int recording_fd)
{
    string_list words = {0};
    string_list_add(&words, "orun-report");
    string_list_add(&words, "--recording=/proc/self/fd/%d", recording_fd);
    string_list_add(&words, "--output=%s", settings->output);
    string_list_add(&words, "--");
    string_list_add_all(&words, command->items);
    analyzer_run(words.items, recording_fd, NULL);
    string_list_free(&words);
}

static struct outcome measure(const struct settings *settings, string_list *command)
{
    struct error err;
    if (!command->count) {
        options_wrong(&spec, "COMMAND is missing");
        return (struct outcome){.failure = ORUN_USAGE};
    }
    if (settings->input && access(settings->input, R_OK) != 0) {
        warn_user("cannot read %s: %s", settings->input, strerror(errno));
        return (struct outcome){.failure = ORUN_NO_INPUT};
    }
    int recording_fd = memfd_create("recording", MFD_CLOEXEC);
    if (recording_fd < 0)
        error_set(&err, "cannot hold a recording in memory: %s", strerror(errno));
    if (recording_fd < 0 || !check_output(settings, command, &err))
        return (struct outcome){.failure = error_report(&err, STATUS_NOT_RECORDED)};
    struct outcome outcome = record(settings, command, recording_fd);
    if (!outcome.failure)
        report(settings, command, recording_fd);
    return outcome;
}

int orun_main(int argc, char **argv)
{
    struct settings settings = {.output = ""};
    struct operands operands;
    struct outcome outcome = {0};
    int status;
    if (!options_read(&spec, argc, argv, &settings, &operands, &status))
        outcome.failure = status == STATUS_USAGE ? ORUN_USAGE : status;
    else if (settings.version)
        puts("v0.1 (assay " ASSAY_VERSION ")");
    else
        outcome = measure(&settings, &operands.words);
    options_free(&spec, &settings, &operands);
    outcome_exit(&outcome);
}
