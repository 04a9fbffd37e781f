/* Describes and checks the options of `run`. */
#include "launcher/session/options.h"

#include "common/base/output.h"
#include "common/base/text.h"

#define AT(field) offsetof(struct run_options, field)
enum { HIGHEST_HZ = 100000, LONGEST_PERIOD_BYTES = 1 << 30, LONGEST_TIMEOUT_SECONDS = 1000000000 };

const struct option_spec run_option_specs[] = {
    {'o', "output", OPTION_TEXT, AT(output), "FILE",
     "Write the recording and print nothing; DIR/ gets a fresh file"},
    {'f', "force", OPTION_FLAG, AT(force), NULL, "Replace FILE if it exists"},
    {'i', "input", OPTION_TEXT, AT(input), "FILE", "The command's standard input"},
    {0, "name", OPTION_TEXT, AT(name), "NAME", "The run's name; its command line by default"},
    {0, "tag", OPTION_LIST, AT(tags), "KEY=VALUE", "Label the run"},
    {0, "env", OPTION_LIST, AT(env), "KEY=VALUE", "Set a variable for the command"},
    {'e', "event", OPTION_LIST, AT(events), "EVENT,...",
     "Counters, by perf's names; 'assay events' lists them"},
    {0, "per-process", OPTION_FLAG, AT(per_process), NULL, "Counters for each process as well as the totals"},
    {0, "only", OPTION_LIST, AT(only), "RE",
     "Measure only the processes whose executable's base name matches"},
    {0, "skip", OPTION_LIST, AT(skip), "RE", "Leave out those that match"},
    {0, "only-command", OPTION_LIST, AT(only_command), "RE", "As --only, by the command line"},
    {0, "skip-command", OPTION_LIST, AT(skip_command), "RE", "As --skip, by the command line"},
    {0, "env-selected", OPTION_LIST, AT(env_selected), "KEY=VALUE",
     "As --env, for the selected processes alone"},
    {0, "gc", OPTION_TEXT, AT(gc), "MODE",
     "GC statistics: off, basic (the default), or deep for costlier sources"},
    {0, "profile", OPTION_OPTIONAL, AT(profile), "HZ",
     "Sample call stacks, at 999 Hz by default; implies --seal"},
    {0, "profile-wait", OPTION_FLAG, AT(profile_wait), NULL,
     "Sample where threads are blocked, and on what; implies --seal"},
    {0, "profile-alloc", OPTION_OPTIONAL, AT(profile_alloc), "BYTES",
     "Sample who allocates, and who holds the peak; implies --seal"},
    {0, "profile-event", OPTION_TEXT, AT(profile_event), "EVENT",
     "Sample on this event, not on cycles or cpu-clock"},
    {0, "profile-native", OPTION_FLAG, AT(profile_native), NULL,
     "Show the C functions of Python and Ruby, not the program's own"},
    {0, "profile-stack", OPTION_COUNT, AT(profile_stack_bytes), "BYTES",
     "Stack to copy for a sample; 32768 by default"},
    {0, "seal", OPTION_FLAG, AT(seal), NULL, "Embed the symbols and sizes that reports need"},
    {0, "timeout", OPTION_NUMBER, AT(timeout_seconds), "SECONDS",
     "End the whole tree at this limit, and exit 124"},
    {0, "no-shim", OPTION_FLAG, AT(no_shim), NULL, "Preload nothing"},
    {0, "lean", OPTION_FLAG, AT(lean), NULL,
     "Only times, peak memory and status: no shim, counters or process tree"},
    {0, "simulate", OPTION_FLAG, AT(simulate), NULL,
     "Count each function's instructions exactly, under Valgrind, in place of time and memory"},
    {0, "kernel-tree", OPTION_FLAG, AT(kernel_tree), NULL,
     "Have the kernel report every exec even above 32 CPUs"},
    {0, "log", OPTION_TEXT, AT(log), "FILE", "Append assay's own diagnostics to FILE"},
    {0, "target", OPTION_TEXT, AT(target), "URL",
     "Run on ssh://[USER@]HOST[:PORT], and bring the recording back"},
    {0, "sysroot", OPTION_TEXT, AT(sysroot), "DIR", "Seal from this copy of the target's files"},
    {0, "meta", OPTION_LIST, AT(meta), "KEY=VALUE"},
    {0, "output-fd", OPTION_COUNT, AT(output_fd), "FD"},
    {0},
};

static const char *const gc_modes[] = {[GC_OFF] = "off", [GC_BASIC] = "basic", [GC_DEEP] = "deep"};

enum gc_mode run_options_gc_mode(const struct run_options *options)
{
    for (size_t mode = 0; options->gc && mode < COUNT_OF(gc_modes); mode++)
        if (text_equal(options->gc, gc_modes[mode]))
            return mode;
    return GC_BASIC;
}

bool run_options_need_sampler(const struct run_options *options)
{
    return options->profile || options->profile_wait || options->profile_alloc || options->simulate;
}

unsigned run_options_profile_hz(const struct run_options *options)
{
    uint64_t hz = DEFAULT_RATE_HZ;
    bool valid = options->profile && (!*options->profile || text_to_u64(options->profile, &hz));
    return valid && hz <= HIGHEST_HZ ? (unsigned)hz : 0;
}

uint64_t run_options_alloc_period_bytes(const struct run_options *options)
{
    uint64_t bytes;
    bool valid = options->profile_alloc && text_to_u64(options->profile_alloc, &bytes);
    return valid && bytes <= LONGEST_PERIOD_BYTES ? bytes : 0;
}

const string_list *run_options_patterns(const struct run_options *options, enum selection_rule rule)
{
    const string_list *lists[SELECTION_RULES] = {&options->only, &options->skip, &options->only_command,
                                                 &options->skip_command};
    return lists[rule];
}

bool run_options_selection(const struct run_options *options, struct selection *selection, struct error *err)
{
    for (int rule = 0; rule < SELECTION_RULES; rule++)
        VEC_EACH (source, run_options_patterns(options, rule))
            if (!selection_add(selection, rule, *source, err))
                return false;
    return true;
}

bool run_options_events(const struct run_options *options, event_list *events, struct error *err)
{
    VEC_EACH (list, &options->events)
        if (!events_parse(*list, SYSFS_ROOT, events, err))
            return false;
    return options->events.count || options->lean || options->simulate ||
           events_parse(DEFAULT_EVENTS, SYSFS_ROOT, events, err);
}

static bool check_pairs(const char *option, const string_list *pairs, size_t limit_bytes, struct error *err)
{
    size_t total = 0;
    VEC_EACH (pair, pairs) {
        if (**pair == '=' || !strchr(*pair, '='))
            return fail(err, "%s needs KEY=VALUE, not '%s'", option, *pair);
        total += strlen(*pair);
    }
    return total <= limit_bytes || fail(err, "%s takes at most %zu bytes in all", option, limit_bytes);
}

static bool check_profile(const struct run_options *options, struct error *err)
{
    if ((!options->profile && options->profile_event) ||
        (!run_options_need_sampler(options) && (options->profile_stack_bytes || options->profile_native)))
        return fail(err, "--profile-event, --profile-native and --profile-stack need --profile");
    if (options->profile && !run_options_profile_hz(options))
        return fail(err, "--profile takes a rate from 1 to %d Hz, not '%s'", HIGHEST_HZ, options->profile);
    if (options->profile_alloc && *options->profile_alloc && !run_options_alloc_period_bytes(options))
        return fail(err, "--profile-alloc takes a number of bytes from 1 to %d, not '%s'",
                    LONGEST_PERIOD_BYTES, options->profile_alloc);
    if (options->profile_alloc && options->no_shim)
        return fail(err, "--profile-alloc needs the shim, and --no-shim was given");
    if (options->profile_stack_bytes > MAX_PROFILE_STACK_BYTES)
        return fail(err, "--profile-stack is at most %d bytes", MAX_PROFILE_STACK_BYTES);
    event_list events = {0};
    bool ok =
        !options->profile_event || (events_parse(options->profile_event, SYSFS_ROOT, &events, err) &&
                                    (events.count == 1 || fail(err, "--profile-event takes one event")));
    events_free(&events);
    return ok;
}

/* --force is for an earlier recording: it does not let one of these files take the place of another. */
static bool check_files(const struct run_options *options, struct error *err)
{
    const char *output = options->output, *log = options->log;
    if (output_would_replace(output, options->input))
        return fail(err, "%s is both the input and the output", output);
    if (output && log && (text_equal(output, log) || output_would_replace(output, log)))
        return fail(err, "%s is both the log and the output", output);
    return output_check(log, (struct output_rules){0}, err) && output_check_input(log, options->input, err);
}

static bool check_lean(const struct run_options *options, struct error *err)
{
    const struct {
        const char *name;
        bool given;
    } costly[] = {
        {"-e", options->events.count},
        {"--per-process", options->per_process},
        {"--only", options->only.count},
        {"--skip", options->skip.count},
        {"--only-command", options->only_command.count},
        {"--skip-command", options->skip_command.count},
        {"--env-selected", options->env_selected.count},
        {"--gc", options->gc && run_options_gc_mode(options) != GC_OFF},
        {"--profile", options->profile},
        {"--profile-wait", options->profile_wait},
        {"--profile-alloc", options->profile_alloc},
        {"--kernel-tree", options->kernel_tree},
    };
    for (size_t i = 0; options->lean && i < COUNT_OF(costly); i++)
        if (costly[i].given)
            return fail(
                err,
                "%s needs the shim or the kernel's events, which --lean leaves out; give one or the other",
                costly[i].name);
    return true;
}

/* --profile is let through, as the counts are a profile. */
static bool check_simulate(const struct run_options *options, struct error *err)
{
    const char *other = options->events.count         ? "-e"
                        : options->per_process        ? "--per-process"
                        : options->env_selected.count ? "--env-selected"
                        : options->profile_event      ? "--profile-event"
                        : options->profile_wait       ? "--profile-wait"
                        : options->profile_alloc      ? "--profile-alloc"
                                                      : NULL;
    return !options->simulate || !other ||
           fail(err, "%s would apply to Valgrind under --simulate; give one or the other", other);
}

bool run_options_check(const struct run_options *options, struct error *err)
{
    if (options->gc && !text_equal(options->gc, gc_modes[run_options_gc_mode(options)]))
        return fail(err, "--gc is off, basic or deep, not '%s'", options->gc);
    if (!check_lean(options, err) || !check_simulate(options, err) || !check_profile(options, err))
        return false;
    if (options->timeout_seconds > LONGEST_TIMEOUT_SECONDS)
        return fail(err, "--timeout is at most %d seconds", LONGEST_TIMEOUT_SECONDS);
    if (options->env_selected.count && options->no_shim)
        return fail(err, "--env-selected needs the shim, so not --no-shim");
    struct selection selection = {0};
    bool ok = check_files(options, err) && check_pairs("--tag", &options->tags, SIZE_MAX, err) &&
              check_pairs("--env", &options->env, SIZE_MAX, err) &&
              check_pairs("--meta", &options->meta, SIZE_MAX, err) &&
              check_pairs("--env-selected", &options->env_selected, CHANNEL_SELECTED_ENV_BYTES / 4, err) &&
              run_options_selection(options, &selection, err);
    selection_free(&selection);
    return ok;
}
