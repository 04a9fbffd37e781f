/* Runs each benchmark from its setup to its cleanup before the next, as hyperfine does. */
#include "launcher/hyperfine/hyperfine.h"

#include "common/base/output.h"
#include "common/base/text.h"
#include "launcher/driver/progress.h"
#include "launcher/hyperfine/display.h"
#include "launcher/hyperfine/executor.h"
#include "launcher/hyperfine/export.h"
#include "launcher/supervise/child.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <sys/param.h>

enum { USUAL_FEWEST_RUNS = 10, USUAL_SECONDS = 3, EXIT_CODES = 256 };

struct job {
    const struct hyperfine_options *options;
    uint64_t warmups, fewest_runs, most_runs;
    double least_seconds;
    bool ignored_codes[EXIT_CODES];
    struct executor executor;
    struct display display;
    struct progress progress;
};

static bool read_count(const char *option, const char *text, uint64_t *count, struct error *err)
{
    return !text || text_to_u64(text, count) ||
           fail(err, "Could not read numeric integer argument to '--%s': '%s'", option, text);
}

static bool plan_runs(struct job *job, struct error *err)
{
    const struct hyperfine_options *o = job->options;
    job->least_seconds = USUAL_SECONDS;
    job->most_runs = UINT32_MAX;
    if (!read_count("warmup", o->warmup, &job->warmups, err) ||
        !read_count(o->runs ? "runs" : "max-runs", o->runs ? o->runs : o->max_runs, &job->most_runs, err))
        return false;
    job->fewest_runs = o->runs ? job->most_runs : MIN(USUAL_FEWEST_RUNS, job->most_runs);
    if (!read_count("min-runs", o->min_runs, &job->fewest_runs, err))
        return false;
    if (o->min_seconds && !text_to_double(o->min_seconds, &job->least_seconds))
        return fail(err, "--min-benchmarking-time needs a number, not '%s'", o->min_seconds);
    return (job->most_runs > 0 || fail(err, "There must be at least one run")) &&
           (job->fewest_runs <= job->most_runs ||
            fail(err, "Conflicting requirements for the number of runs: --min-runs is above --max-runs"));
}

static bool plan_failures(struct job *job, struct error *err)
{
    const char *mode = job->options->ignore_failure;
    bool all = mode && (!*mode || text_equal(mode, "all-non-zero")), ok = true;
    for (size_t code = 0; code < EXIT_CODES; code++)
        job->ignored_codes[code] = all || code == 0;
    string_list codes = {0};
    string_list_split(&codes, mode && !all ? mode : "", ',');
    VEC_EACH (text, &codes) {
        uint64_t code = 0;
        ok = ok && read_count("ignore-failure", *text + strspn(*text, " "), &code, err);
        job->ignored_codes[code < EXIT_CODES ? code : 0] = true;
    }
    string_list_free(&codes);
    return ok;
}

static bool plan_executor(struct job *job, struct error *err)
{
    const struct hyperfine_options *o = job->options;
    bool no_input = !o->input || text_equal(o->input, "null");
    job->executor = (struct executor){o->shell, no_input ? "/dev/null" : o->input, o->debug_mode};
    if (o->no_shell || hyperfine_option_is(o->shell, "none"))
        job->executor.shell = NULL;
    else if (!o->debug_mode && (!o->shell || text_equal(o->shell, "default")))
        job->executor.shell = "sh";
    VEC_EACH (output, &o->outputs)
        if (strchr(*output, '/') && !(output_check_input(*output, o->input, err) &&
                                      output_check(*output, (struct output_rules){0}, err)))
            return false;
    return access(job->executor.input, F_OK) == 0 ||
           fail(err, "The file '%s' specified as '--input' does not exist", o->input);
}

/* Adds its time, with the shell's, to `*seconds`. */
static bool run_hook(const struct job *job, const struct timed_benchmark *b, const char *kind,
                     const char *script, double *seconds, struct error *err)
{
    if (!script)
        return true;
    struct timing timing;
    bool signalled;
    bool ran = executor_run(&job->executor, script, b->output, NULL, &timing, &signalled, err);
    if (!ran || timing.exit_code)
        return fail(err, "The %s command terminated with a non-zero exit code. %s", kind,
                    ran ? "--show-output shows why; with ' || true' after it, it may fail." : err->message);
    *seconds += timing.wall + job->executor.shell_cost.wall;
    return true;
}

static bool check_exit(const struct job *job, int code, bool signalled, bool warming, uint64_t index,
                       struct error *err)
{
    if (job->ignored_codes[code])
        return true;
    if (signalled)
        error_set(err, "The process has been terminated by a signal");
    else
        error_set(err, "Command terminated with non-zero exit code %d", code);
    const char *phase = warming ? "warmup" : "benchmark";
    if (index)
        error_set(err, "%s in %s iteration %" PRIu64, err->message, phase, index);
    else
        error_set(err, "%s in the first %s run", err->message, phase);
    return fail(err, "%s. --show-output shows why; with -i, it may fail.", err->message);
}

/* `*seconds` is all that the run and its hooks took. */
static bool run_once(const struct job *job, struct timed_benchmark *b, bool warming, uint64_t index,
                     double *seconds, struct error *err)
{
    char iteration[32];
    snprintf(iteration, sizeof iteration, "%s%" PRIu64, warming ? "warmup-" : "", index);
    struct timing timing;
    bool signalled;
    double before = 0, after = 0;
    if (!run_hook(job, b, "preparation", b->prepare, &before, err) ||
        !executor_run(&job->executor, b->command, b->output, iteration, &timing, &signalled, err) ||
        !check_exit(job, timing.exit_code, signalled, warming, index, err) ||
        !run_hook(job, b, "conclusion", b->conclude, &after, err))
        return false;
    *seconds = timing.wall + job->executor.shell_cost.wall + before + after;
    if (!warming)
        VEC_PUSH(&b->runs, timing);
    return true;
}

/* The first run decides how many there are. */
static bool make_runs(struct job *job, struct timed_benchmark *b, struct error *err)
{
    double seconds = 0;
    for (uint64_t i = 0; i < job->warmups; i++) {
        progress_show(&job->progress, (double)i / (double)job->warmups, -1, "warming up");
        if (!run_once(job, b, true, i, &seconds, err))
            return false;
    }
    for (uint64_t i = 0, count = 1; i < count; i++) {
        progress_show(&job->progress, (double)i / (double)count, i ? seconds * 1e9 * (double)(count - i) : -1,
                      b->name);
        if (!run_once(job, b, false, i, &seconds, err))
            return false;
        if (!i)
            count =
                (uint64_t)fmin(fmax(seconds > 0 ? job->least_seconds / seconds : 0, (double)job->fewest_runs),
                               fmin((double)job->most_runs, UINT32_MAX));
    }
    return true;
}

static void summarise(struct timed_benchmark *b)
{
    number_list times = {0};
    VEC_EACH (run, &b->runs) {
        VEC_PUSH(&times, run->wall);
        b->user += run->user / (double)b->runs.count;
        b->system += run->system / (double)b->runs.count;
    }
    b->wall = summary_of(times.items, times.count);
    VEC_FREE(&times);
}

static bool run_benchmark(struct job *job, struct timed_benchmark *b, size_t number, struct error *err)
{
    double unused = 0;
    display_title(&job->display, b, number);
    bool ok = run_hook(job, b, "setup", b->setup, &unused, err) && make_runs(job, b, err);
    progress_clear(&job->progress);
    if (!ok)
        return false;
    summarise(b);
    display_result(&job->display, b, job->executor.shell && !job->executor.pretends);
    return run_hook(job, b, "cleanup", b->cleanup, &unused, err);
}

/* The files are written first, so that a wrong path costs no time, and again after each benchmark, so that a
 * failure loses none. */
static bool run_all(const struct hyperfine_options *options, struct timed_benchmarks *benchmarks,
                    struct error *err)
{
    struct job job = {options, .display = display_choose(options)};
    job.progress = progress_start(job.display.interactive);
    if (!plan_runs(&job, err) || !plan_failures(&job, err) || !plan_executor(&job, err) ||
        !timed_benchmarks_expand(benchmarks, options, err) || !hyperfine_export(options, benchmarks, err) ||
        !executor_calibrate(&job.executor, err))
        return false;
    VEC_EACH (benchmark, &benchmarks->all) {
        if (!run_benchmark(&job, benchmark, benchmarks->finished + 1, err))
            return false;
        if (++benchmarks->finished == benchmarks->all.count)
            display_summary(&job.display, benchmarks);
        if (!hyperfine_export(options, benchmarks, err))
            return false;
    }
    return true;
}

int hyperfine_main(int argc, char **argv)
{
    fill_closed_streams(0);
    /* An inherited SIG_IGN would make the kernel discard each status. */
    signal(SIGCHLD, SIG_DFL);
    struct hyperfine_options options;
    struct timed_benchmarks benchmarks = {0};
    struct error err;
    int status;
    if (hyperfine_options_read(&options, argc, argv, &status) && !run_all(&options, &benchmarks, &err)) {
        fprintf(stderr, "Error: %s\n", err.message);
        status = STATUS_FAILED;
    }
    timed_benchmarks_free(&benchmarks);
    hyperfine_options_free(&options);
    return status;
}
