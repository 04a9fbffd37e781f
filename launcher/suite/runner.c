/* Runs a suite's benchmarks, and shows how far it has come. */
#include "launcher/suite/runner.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/base/units.h"
#include "launcher/driver/progress.h"
#include "launcher/suite/journal.h"
#include "launcher/supervise/child.h"

#include <inttypes.h>
#include <sys/param.h>

struct runner {
    struct plan *plan;
    const struct run_options *options;
    struct runner_style style;
    struct series_file *output;
    struct progress progress;
    uint64_t start_t, done_before;
    char *input, *log; /* the command line's, made absolute: a benchmark may run elsewhere */
    bool *warmed;      /* for each benchmark */
};

static bool try_benchmark(const struct runner *s, const struct planned_benchmark *planned, uint64_t repeat,
                          bool warming, struct single_run *run, struct error *err)
{
    const struct suite_benchmark *benchmark = planned->definition;
    struct run_options options = *s->options;
    options.name = benchmark->name;
    options.input = s->input ? s->input : benchmark->input;
    options.log = s->log;
    options.timeout_seconds =
        options.timeout_seconds > 0 ? options.timeout_seconds : benchmark->timeout_seconds;
    options.env = options.tags = options.meta = (string_list){0};
    string_list_extend(&options.env, &benchmark->env);
    string_list_extend(&options.env, &s->options->env);
    string_list_extend(&options.tags, &benchmark->tags);
    string_list_extend(&options.tags, &s->options->tags);
    journal_describe_run(s->plan, planned, repeat, &options.meta);
    string_list_extend(&options.meta, &s->options->meta);
    options.seal = false;
    if (warming)
        single_run_options_drop_profile(&options);
    struct single_run_request request = {&options, benchmark->command.items, benchmark->directory,
                                         s->style.show_output ? OUTPUT_SHOW : OUTPUT_KEEP_ERRORS};
    bool recorded = single_run_make(&request, run, err);
    string_list_free(&options.env);
    string_list_free(&options.tags);
    string_list_free(&options.meta);
    return recorded;
}

static void show_progress(struct runner *s, const struct planned_benchmark *planned)
{
    const struct plan *plan = s->plan;
    uint64_t made = plan->done - s->done_before;
    double left_ns =
        made ? (double)(monotonic_ns() - s->start_t) / (double)made * (double)(plan->runs - plan->done) : -1;
    char *label = xformat("%s, run %" PRIu64 " of %" PRIu64, planned->definition->name, planned->done + 1,
                          planned->runs);
    /* The bar stays for as long as the run takes, so a new benchmark's name must not be skipped. */
    if (!planned->done)
        progress_clear(&s->progress);
    progress_show(&s->progress, (double)plan->done / (double)plan->runs, left_ns, label);
    free(label);
}

static void warm_up(struct runner *s, const struct planned_benchmark *planned)
{
    bool *warmed = &s->warmed[planned - s->plan->benchmarks.items];
    bool works = !*warmed;
    *warmed = true;
    for (uint64_t i = 0; works && i < planned->definition->warmups && !interrupt_signal(); i++) {
        struct single_run run;
        struct error reported_by_next_run;
        works = try_benchmark(s, planned, 0, true, &run, &reported_by_next_run) && single_run_succeeded(&run);
        single_run_free(&run);
    }
}

static void report_run(struct runner *s, const struct planned_benchmark *planned,
                       const struct single_run *run)
{
    const char *name = planned->definition->name;
    if (!single_run_succeeded(run) && (planned->failed == 1 || s->style.verbose)) {
        char *failure = single_run_describe_failure(run);
        progress_clear(&s->progress);
        warn_user("%s %s", name, failure);
        free(failure);
    } else if (s->style.verbose) {
        warn_user("[%" PRIu64 "/%" PRIu64 "] %s took %s", s->plan->done, s->plan->runs, name,
                  human_ns((double)run->wall_ns).text);
    }
}

/* With nothing to record, its other runs would fare no better. */
static void give_up(struct runner *s, struct planned_benchmark *planned, const struct error *cause)
{
    progress_clear(&s->progress);
    warn_user("%s: %s", planned->definition->name, cause->message);
    for (uint64_t repeat = 0; repeat < planned->runs; repeat++)
        plan_finish_run(s->plan, planned, repeat, true);
}

static bool make_run(struct runner *s, struct planned_benchmark *planned, uint64_t repeat, struct error *err)
{
    if (repeat >= planned->runs || plan_run_is_finished(s->plan, planned, repeat) || interrupt_signal())
        return true;
    show_progress(s, planned);
    warm_up(s, planned);
    struct single_run run = {0};
    struct error cause;
    bool recorded = !interrupt_signal() && try_benchmark(s, planned, repeat, false, &run, &cause);
    bool ok = true;
    if (!interrupt_signal() && !recorded) {
        give_up(s, planned, &cause);
    } else if (!interrupt_signal() && (ok = series_file_add(s->output, &run, err))) {
        plan_finish_run(s->plan, planned, repeat, !single_run_succeeded(&run));
        report_run(s, planned, &run);
    }
    single_run_free(&run);
    return ok;
}

static bool make_runs(struct runner *s, struct error *err)
{
    uint64_t rounds = 0;
    VEC_EACH (planned, &s->plan->benchmarks)
        rounds = MAX(rounds, planned->runs);
    /* A benchmark's turn is one run if they are interleaved, and otherwise all of its runs. */
    uint64_t turn = s->style.interleave ? 1 : rounds;
    for (uint64_t first = 0; first < rounds && !interrupt_signal(); first += turn)
        VEC_EACH (planned, &s->plan->benchmarks)
            for (uint64_t repeat = first; repeat < MIN(first + turn, planned->runs); repeat++)
                if (!make_run(s, planned, repeat, err))
                    return false;
    return true;
}

bool runner_run(struct plan *plan, const struct run_options *options, struct runner_style style,
                struct series_file *output, struct error *err)
{
    struct runner s = {
        .plan = plan,
        .options = options,
        .style = style,
        .output = output,
        .progress = progress_start(!style.show_output && !style.verbose),
        .start_t = monotonic_ns(),
        .done_before = plan->done,
        .input = path_absolute(options->input),
        .log = path_absolute(options->log),
        .warmed = xcalloc(plan->benchmarks.count, sizeof(bool)),
    };
    bool ok = make_runs(&s, err);
    progress_clear(&s.progress);
    free(s.warmed);
    free(s.log);
    free(s.input);
    return ok;
}
