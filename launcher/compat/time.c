/* The stand-in for GNU time. All that it reports comes from wait4, so it records and preloads nothing. */
#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/options.h"
#include "launcher/compat/commands.h"
#include "launcher/compat/time_format.h"
#include "launcher/record/output.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIME_FAILED = 125, TIME_NOT_EXECUTABLE = 126, TIME_NOT_FOUND = 127 };

struct settings {
    const char *format, *output;
    bool append, quiet, verbose;
};

static const struct option_spec options[] = {
    {'f', "format", OPTION_TEXT, .value_name = "FORMAT",
     .help = "Print this, in place of $TIME or the default"},
    {'o', "output", OPTION_TEXT, .value_name = "FILE", .help = "Write to FILE, not to standard error"},
    {'a', "append", .help = "Add to the end of FILE"},
    {'p', "portability", .help = "Print real, user and sys as POSIX has them"},
    {'q', "quiet", .help = "Say nothing of an exit code or a signal"},
    {'v', "verbose", .help = "Print every figure, one a line"},
    {'V', "version", .help = "Show the version"},
    {0},
};

static const struct command_spec spec = {
    .name = "assay time",
    .operands = "COMMAND...",
    .about = "Run a command and print what it used, as GNU time does.\n\n"
             "In FORMAT, %e, %U and %S are elapsed, user and system seconds; %E the elapsed time as on a "
             "clock; %P the share of a CPU; %M peak memory in KiB; %F and %R major and minor faults; %w and "
             "%c voluntary and forced switches; %I and %O blocks read and written; %x the exit code; %C the "
             "command; %Z the page size. Linux measures none of %D %K %W %X %k %p %r %s %t.",
    .examples = "assay time -v make\nassay time -f '%e s, %M KiB' -a -o times.txt ./bench",
    .options = options,
};

/* Scripts abbreviate these options and let the last of -f and -p win, so getopt reads them. */
static int next_option(int argc, char **argv)
{
    struct option names[COUNT_OF(options) + 1] = {{"help", no_argument, NULL, 'h'}};
    for (size_t i = 0; options[i].name; i++)
        names[i + 1] =
            (struct option){options[i].name, options[i].kind == OPTION_TEXT, NULL, options[i].letter};
    return getopt_long(argc, argv, "+f:o:apqvVh", names, NULL);
}

/* False means exit with `*status`. */
static bool read_options(int argc, char **argv, struct settings *settings, int *status)
{
    *status = STATUS_DONE;
    for (int letter; (letter = next_option(argc, argv)) != -1;) {
        switch (letter) {
        case 'f':
        case 'p':
            settings->format = letter == 'f' ? optarg : time_portable_format;
            break;
        case 'o':
            settings->output = optarg;
            break;
        case 'a':
            settings->append = true;
            break;
        case 'q':
            settings->quiet = true;
            break;
        case 'v':
            settings->verbose = true;
            break;
        case 'V':
            puts("time (assay " ASSAY_VERSION "), a stand-in for GNU Time 1.9");
            return false;
        case 'h':
            options_print_help(&spec, stdout);
            return false;
        default:
            *status = TIME_FAILED;
            warn_user("see '%s --help'", spec.name);
            return false;
        }
    }
    if (optind < argc)
        return true;
    options_wrong(&spec, "missing program to run");
    *status = TIME_FAILED;
    return false;
}

/* The terminal sends the first two to the command as well. With SIGCHLD ignored, its status would be lost. */
static const int taken_signals[] = {SIGINT, SIGQUIT, SIGCHLD};

static bool run_timed(struct timed_command *timed, struct error *err)
{
    sighandler_t inherited[COUNT_OF(taken_signals)];
    for (size_t i = 0; i < COUNT_OF(taken_signals); i++)
        inherited[i] = signal(taken_signals[i], taken_signals[i] == SIGCHLD ? SIG_DFL : SIG_IGN);
    uint64_t start_t = monotonic_ns();
    pid_t pid = fork();
    if (pid == 0) {
        for (size_t i = 0; i < COUNT_OF(taken_signals); i++)
            signal(taken_signals[i], inherited[i]);
        execvp(timed->words[0], timed->words);
        int cause = errno;
        warn_user("cannot run %s: %s", timed->words[0], strerror(cause));
        _exit(cause == ENOENT ? TIME_NOT_FOUND : TIME_NOT_EXECUTABLE);
    }
    if (pid < 0 || wait4(pid, &timed->status, 0, &timed->usage) < 0)
        return fail(err, "cannot run %s: %s", timed->words[0], strerror(errno));
    timed->elapsed_ns = monotonic_ns() - start_t;
    return true;
}

/* One write, so that parallel jobs that append to one file do not mix their lines. */
static void report(const struct settings *settings, const struct timed_command *timed, int fd)
{
    const char *format = settings->verbose ? time_verbose_format : settings->format;
    struct buffer text = {0};
    if (!settings->quiet && format != time_portable_format) {
        if (WIFSIGNALED(timed->status))
            buffer_printf(&text, "Command terminated by signal %d\n", WTERMSIG(timed->status));
        else if (WEXITSTATUS(timed->status))
            buffer_printf(&text, "Command exited with non-zero status %d\n", WEXITSTATUS(timed->status));
    }
    time_format(&text, format, timed);
    if (!file_write_all(fd, text.data, text.size) && settings->output)
        warn_user("cannot write %s: %s", settings->output, strerror(errno));
    buffer_free(&text);
}

int time_main(int argc, char **argv)
{
    const char *preset = getenv("TIME");
    struct settings settings = {.format = preset ? preset : time_default_format};
    int status, fd = STDERR_FILENO;
    if (!read_options(argc, argv, &settings, &status))
        return status;
    struct error err;
    if (!command_output_check(settings.output, argv + optind, (struct output_rules){0}, &err))
        return error_report(&err, TIME_FAILED);
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (settings.append ? O_APPEND : O_TRUNC);
    if (settings.output && (fd = open(settings.output, flags, 0666)) < 0) {
        warn_user("%s: %s", settings.output, strerror(errno));
        return TIME_FAILED;
    }
    struct timed_command timed = {.words = argv + optind};
    if (!run_timed(&timed, &err))
        return error_report(&err, TIME_FAILED);
    report(&settings, &timed, fd);
    return WIFSIGNALED(timed.status) ? 128 + WTERMSIG(timed.status) : WEXITSTATUS(timed.status);
}
