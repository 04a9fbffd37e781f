/* Runs a suite's benchmarks, and shows how far it has come. */
#include "launcher/suite/runner.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/base/units.h"
#include "common/wire/meta.h"
#include "launcher/bench/duet.h"
#include "launcher/bench/duet_fitness.h"
#include "launcher/driver/progress.h"
#include "launcher/suite/fixture.h"
#include "launcher/suite/journal.h"
#include "launcher/suite/server_run.h"

#include <inttypes.h>
#include <sys/param.h>

/* One benchmark on one side. */
struct lane {
    struct planned_benchmark *planned;
    size_t side;
    char *label; /* for messages */
    struct fixture fixture;
    struct harness_watch watch;
    struct duet_fitness fitness;
    struct run_cache cache; /* for a duet, which needs only its peak */
    bool has_failed, gave_up;
};

/* One run, until it is kept. */
struct turn {
    struct lane *lane;
    uint64_t repeat;
    struct single_run client, server;
    bool recorded;
    bool last; /* the lane can make no more, for this cause */
    struct error cause;
};

struct runner {
    struct plan *plan;
    const struct run_options *options;
    struct runner_style style;
    struct series_file *output;
    struct progress progress;
    uint64_t start_t, done_before;
    char *input, *log; /* the command line's, made absolute: a benchmark may run elsewhere */
    char series[40];
    struct lane *lanes;          /* for each benchmark, one for each side */
    struct extra_rounds *extras; /* for each benchmark */
    struct {
        struct fixture fixture;
        bool broken;
        struct error cause;
    } whole[SIDES];
};

static const char *const side_names[SIDES] = {META_SIDE_BASE, META_SIDE_HEAD};

static struct fixture fixture_for(const struct runner *s, const struct suite_benchmark *definition,
                                  size_t side)
{
    struct fixture fixture = {definition, .show_output = s->style.show_output};
    const char *outer = s->plan->sides[side].directory, *own = definition->directory;
    if (outer && own && *own != '/')
        fixture.directory = xformat("%s/%s", outer, own);
    else if (outer || own)
        fixture.directory = xstrdup(own ? own : outer);
    if (s->plan->side_count > 1)
        string_list_add(&fixture.env, SIDE_VARIABLE "=%s", side_names[side]);
    string_list_extend(&fixture.env, &definition->env);
    string_list_extend(&fixture.env, &s->options->env);
    return fixture;
}

/* The caller frees their `env`, `tags`, `meta`, `metrics` and `higher_metrics`. */
static struct run_options options_for(const struct runner *s, const struct lane *lane, uint64_t repeat)
{
    const struct suite_benchmark *benchmark = lane->planned->definition;
    struct run_options options = *s->options;
    options.name = benchmark->name;
    options.input = s->input ? s->input : benchmark->input;
    options.log = s->log;
    options.timeout_seconds =
        options.timeout_seconds > 0 ? options.timeout_seconds : benchmark->timeout_seconds;
    options.seal = false;
    options.harness = options.harness ?: benchmark->harness;
    options.env = options.tags = options.meta = options.metrics = options.higher_metrics = (string_list){0};
    string_list_extend(&options.metrics, &s->options->metrics);
    string_list_extend(&options.metrics, &benchmark->metrics);
    string_list_extend(&options.higher_metrics, &s->options->higher_metrics);
    string_list_extend(&options.higher_metrics, &benchmark->higher_metrics);
    fixture_fill_in(&lane->fixture, &lane->fixture.env, &options.env);
    string_list_extend(&options.tags, &benchmark->tags);
    string_list_extend(&options.tags, &s->options->tags);
    string_list_extend(&options.tags, &s->plan->sides[lane->side].tags);
    string_list_extend(&options.meta, &s->plan->sides[lane->side].meta);
    journal_describe_run(s->plan, lane->planned, repeat, &options.meta);
    if (lane->fixture.port)
        string_list_add(&options.meta, META_SUITE_PORT "=%u", lane->fixture.port);
    if (s->plan->side_count > 1) {
        string_list_add(&options.meta, META_SIDE "=%s", side_names[lane->side]);
        string_list_add(&options.meta, META_SERIES "=%s", s->series);
        string_list_add(&options.meta, META_ROUND "=%" PRIu64, repeat / SIDES);
    }
    string_list_extend(&options.meta, &s->options->meta);
    return options;
}

/* A file is in the benchmark's folder, as its input is. The caller frees the result, which may be NULL. */
static char *own_stdout(const struct lane *lane)
{
    const char *where = lane->planned->definition->stdout_to, *directory = lane->fixture.directory;
    if (where && directory && *where != '/' && capture_names_file(where))
        return xformat("%s/%s", directory, where);
    return where ? xstrdup(where) : NULL;
}

/* What one run is made from. It must not move once it is filled in. */
struct launch {
    struct run_options options;
    string_list words;
    char *stdout_to;
    struct single_run_request request;
};

static void launch_fill(struct launch *launch, const struct runner *s, const struct turn *turn)
{
    struct lane *lane = turn->lane;
    *launch = (struct launch){options_for(s, lane, turn->repeat), .stdout_to = own_stdout(lane)};
    launch->options.stdout_to = launch->options.stdout_to ?: launch->stdout_to;
    fixture_fill_in(&lane->fixture, &lane->planned->definition->command, &launch->words);
    launch->request = (struct single_run_request){
        &launch->options, launch->words.items, lane->fixture.directory,
        s->style.show_output ? OUTPUT_SHOW : OUTPUT_KEEP_ERRORS, .watch = &lane->watch};
}

static void launch_free(struct launch *launch)
{
    free(launch->stdout_to);
    string_list_free(&launch->words);
    string_list_free(&launch->options.metrics);
    string_list_free(&launch->options.higher_metrics);
    string_list_free(&launch->options.env);
    string_list_free(&launch->options.tags);
    string_list_free(&launch->options.meta);
}

static void take_turn(const struct runner *s, struct turn *turn, bool warming)
{
    struct lane *lane = turn->lane;
    struct launch launch;
    launch_fill(&launch, s, turn);
    pid_list keepers = {0};
    launch.options.simulate &= !warming;
    if (warming)
        single_run_options_drop_profile(&launch.options);
    else
        fixture_list_keepers(&lane->fixture, &keepers);
    struct server_run server = {0};
    turn->recorded = (!keepers.count || server_run_begin(&server, &launch.options, &keepers, &turn->cause)) &&
                     single_run_make(&launch.request, &turn->client, &turn->cause);
    struct error later;
    bool served = server_run_end(&server, &turn->server, turn->recorded ? &turn->cause : &later) &&
                  fixture_check(&lane->fixture, &turn->cause);
    turn->last = !turn->recorded || !served;
    /* A client that did well without its server has measured something else. */
    turn->recorded = turn->recorded && (served || !single_run_succeeded(&turn->client));
    if (turn->server.recording.size && lane->watch.state == WATCH_HARNESS)
        harness_results_share(&turn->client, &turn->server);
    VEC_FREE(&keepers);
    launch_free(&launch);
}

static void note_fitness(const struct turn *turn, size_t company)
{
    if (!turn->recorded || !single_run_succeeded(&turn->client))
        return;
    double figures[ROUND_FIGURES];
    round_figures_read(&turn->client.recording, figures);
    duet_fitness_add(&turn->lane->fitness, figures, company);
    turn->lane->cache.peak_bytes = (uint64_t)figures[ROUND_PEAK_BYTES];
}

/* Each side has a folder, so both are recorded alike: by a launcher. */
static void take_turns_at_once(const struct runner *s, struct turn turns[SIDES])
{
    struct launch launches[SIDES];
    struct duet_part parts[SIDES];
    for (size_t i = 0; i < SIDES; i++) {
        launch_fill(&launches[i], s, &turns[i]);
        string_list_add(&launches[i].options.meta, META_DUET "=%s",
                        work_shape_name(turns[i].lane->fitness.shape));
        launches[i].request.cache = &turns[i].lane->cache;
        parts[i] = (struct duet_part){&launches[i].request, &turns[i].client};
    }
    duet_make(parts, SIDES);
    for (size_t i = 0; i < SIDES; i++) {
        turns[i].recorded = parts[i].made;
        turns[i].last = !parts[i].made;
        turns[i].cause = parts[i].err;
        note_fitness(&turns[i], 1);
        launch_free(&launches[i]);
    }
}

static void turn_free(struct turn *turn)
{
    single_run_free(&turn->client);
    single_run_free(&turn->server);
}

static void show_progress(struct runner *s, const struct lane *lane, uint64_t round)
{
    const struct plan *plan = s->plan;
    uint64_t made = plan->done - s->done_before;
    double left_ns =
        made ? (double)(monotonic_ns() - s->start_t) / (double)made * (double)(plan->runs - plan->done) : -1;
    char *label = xformat("%s, run %" PRIu64 " of %" PRIu64, lane->label, round + 1,
                          lane->planned->runs / plan->side_count);
    /* The bar stays for as long as the run takes, so a new benchmark's name must not be skipped. */
    if (!lane->planned->done)
        progress_clear(&s->progress);
    progress_show(&s->progress, (double)plan->done / (double)plan->runs, left_ns, label);
    free(label);
}

/* A failure is left for the next run to report. */
static void warm_up(const struct runner *s, struct lane *lane)
{
    bool works = true;
    /* Only a run that has every CPU shows whether the work is too parallel for a duet. */
    uint64_t warmups = MAX(lane->planned->definition->warmups, s->style.duet);
    for (uint64_t i = 0; works && i < warmups && !interrupt_signal(); i++) {
        struct turn turn = {lane};
        take_turn(s, &turn, true);
        if (s->style.duet)
            note_fitness(&turn, 0);
        works = !turn.last && single_run_succeeded(&turn.client);
        turn_free(&turn);
    }
}

static bool begin_fixture(const struct runner *s, struct fixture *fixture, struct error *err)
{
    if (fixture_begin(fixture, err))
        return true;
    if (s->plan->side_count > 1 && !fixture->port && fixture->server.pid)
        error_set(err, "%s (both sides' servers run at once; {port} gives each its own port)", err->message);
    return false;
}

static bool begin_lane(struct runner *s, struct lane *lane, struct error *err)
{
    if (lane->fixture.began)
        return true;
    __auto_type whole = &s->whole[lane->side];
    if (!whole->fixture.began) {
        whole->fixture = fixture_for(s, &s->plan->suite->whole, lane->side);
        whole->broken = !begin_fixture(s, &whole->fixture, &whole->cause);
    }
    if (whole->broken || interrupt_signal())
        return fail(err, "%s", whole->cause.message);
    lane->fixture = fixture_for(s, lane->planned->definition, lane->side);
    lane->fixture.outer = &whole->fixture;
    if (!begin_fixture(s, &lane->fixture, err))
        return false;
    warm_up(s, lane);
    return true;
}

static bool has_server(const struct lane *lane)
{
    return lane->fixture.serves || (lane->fixture.outer && lane->fixture.outer->serves);
}

static void end_lane(struct runner *s, struct lane *lane)
{
    if (lane->fixture.began && lane->side == SIDE_HEAD && s->style.duet) {
        progress_clear(&s->progress);
        if (has_server(lane))
            warn_user("%s has a server, so its sides ran by turns, not as a duet",
                      lane->planned->definition->name);
        else if (lane->fitness.shape != WORK_SERIAL)
            warn_user("%s %s", lane->planned->definition->name, work_shape_objection(lane->fitness.shape));
    }
    duet_fitness_free(&lane->fitness);
    struct error cause;
    if (fixture_end(&lane->fixture, &cause))
        return;
    progress_clear(&s->progress);
    warn_user("%s: %s", lane->label, cause.message);
    lane->planned->failed++;
}

static void report_run(struct runner *s, struct lane *lane, const struct single_run *run)
{
    if (!single_run_succeeded(run) && (!lane->has_failed || s->style.verbose)) {
        char *failure = single_run_describe_failure(run);
        progress_clear(&s->progress);
        warn_user("%s %s", lane->label, failure);
        free(failure);
        lane->has_failed = true;
    } else if (s->style.verbose) {
        warn_user("[%" PRIu64 "/%" PRIu64 "] %s took %s", s->plan->done, s->plan->runs, lane->label,
                  human_ns((double)run->wall_ns).text);
    }
}

/* With nothing to record, its other runs would fare no better. */
static void give_up(struct runner *s, struct lane *lane, const struct error *cause)
{
    lane->gave_up = true;
    progress_clear(&s->progress);
    warn_user("%s: %s", lane->label, cause->message);
    for (uint64_t repeat = lane->side; repeat < lane->planned->runs; repeat += s->plan->side_count)
        plan_finish_run(s->plan, lane->planned, repeat, true);
}

static struct extra_rounds *extra_of(const struct runner *s, const struct lane *lane)
{
    return &s->extras[lane->planned - s->plan->benchmarks.items];
}

static bool keep_run(const struct runner *s, const struct lane *lane, const struct single_run *run,
                     struct error *err)
{
    if (s->style.judge)
        buffer_append(&extra_of(s, lane)->runs, run->recording.data, run->recording.size);
    return series_file_add(s->output, run, err);
}

static bool keep_turn(struct runner *s, const struct turn *turn, struct error *err)
{
    if (turn->recorded) {
        bool succeeded = single_run_succeeded(&turn->client);
        if (!keep_run(s, turn->lane, &turn->client, err) ||
            (succeeded && turn->server.recording.size && !keep_run(s, turn->lane, &turn->server, err)))
            return false;
        plan_finish_run(s->plan, turn->lane->planned, turn->repeat, !succeeded);
        report_run(s, turn->lane, &turn->client);
    }
    if (turn->last)
        give_up(s, turn->lane, &turn->cause);
    return true;
}

/* A teardown may remove the programs that the recording has yet to name. */
static bool end_benchmark(struct runner *s, struct lane *lanes, struct error *err)
{
    bool at_risk = lanes->planned->definition->steps[STEP_TEARDOWN].count &&
                   (lanes[0].fixture.began || lanes[s->plan->side_count - 1].fixture.began);
    bool ok = !at_risk || series_file_seal(s->output, true, err);
    for (size_t side = s->plan->side_count; side-- > 0;)
        end_lane(s, &lanes[side]);
    extra_rounds_free(extra_of(s, lanes));
    return ok;
}

static void take_turns(const struct runner *s, struct turn *turns, size_t count)
{
    bool at_once = s->style.duet && count == SIDES && !interrupt_signal();
    for (size_t i = 0; i < count; i++)
        at_once &= !turns[i].last && !has_server(turns[i].lane);
    if (at_once)
        take_turns_at_once(s, turns);
    for (struct turn *turn = turns; !at_once && turn < turns + count && !interrupt_signal(); turn++) {
        if (!turn->last)
            take_turn(s, turn, false);
        if (!turn->last && turn->client.was_slowed && !interrupt_signal()) {
            turn_free(turn);
            take_turn(s, turn, false);
        }
    }
}

/* The sides take turns to go first. Their runs are kept together, so that an interrupt parts no pair. */
static bool make_round(struct runner *s, struct lane *lanes, uint64_t round, struct error *err)
{
    size_t sides = s->plan->side_count, count = 0;
    struct turn turns[SIDES];
    for (size_t i = 0; i < sides; i++) {
        struct lane *lane = &lanes[(round + i) % sides];
        if (!plan_run_is_finished(s->plan, lane->planned, round * sides + lane->side))
            turns[count++] = (struct turn){lane, round * sides + lane->side};
    }
    for (struct turn *turn = turns; turn < turns + count && !interrupt_signal(); turn++) {
        show_progress(s, turn->lane, round);
        turn->last = !begin_lane(s, turn->lane, &turn->cause);
    }
    uint64_t start_t = monotonic_ns();
    take_turns(s, turns, count);
    extra_of(s, lanes)->spent_ns += (double)(monotonic_ns() - start_t);
    bool ok = true, whole = !interrupt_signal();
    for (struct turn *turn = turns; turn < turns + count; turn++) {
        ok = ok && (!whole || keep_turn(s, turn, err));
        turn_free(turn);
    }
    return ok;
}

static bool wants_round(const struct runner *s, const struct lane *lanes)
{
    const struct planned_benchmark *planned = lanes->planned;
    return s->style.judge && !lanes[SIDE_BASE].gave_up && !lanes[SIDE_HEAD].gave_up && !interrupt_signal() &&
           extra_rounds_go_on(extra_of(s, lanes), s->style.judge, &s->style.rule, planned->runs / SIDES);
}

/* Those from `first` to before `end` that are still to be made; after the last, the extra ones. */
static bool make_rounds(struct runner *s, struct lane *lanes, uint64_t first, uint64_t end, struct error *err)
{
    struct planned_benchmark *planned = lanes->planned;
    /* What an earlier attempt finished may still be undecided. */
    if (first && planned->done == planned->runs)
        return true;
    if (!first && planned->done && s->style.judge)
        journal_copy_runs(s->output->file.path, planned, &extra_of(s, lanes)->runs);
    bool ok = true;
    end = MIN(end, planned->runs / s->plan->side_count);
    for (uint64_t round = first; ok && round < end && !interrupt_signal(); round++)
        ok = make_round(s, lanes, round, err);
    while (ok && planned->done == planned->runs && wants_round(s, lanes)) {
        plan_add_round(s->plan, planned);
        ok = make_round(s, lanes, planned->runs / SIDES - 1, err);
    }
    return ok && (planned->done < planned->runs || end_benchmark(s, lanes, err));
}

static bool make_runs(struct runner *s, struct error *err)
{
    size_t sides = s->plan->side_count;
    uint64_t rounds = 0;
    VEC_EACH (planned, &s->plan->benchmarks)
        rounds = MAX(rounds, planned->runs / sides);
    /* A benchmark's share is one round if they are interleaved, and otherwise all of its rounds. */
    uint64_t share = s->style.interleave ? 1 : rounds;
    for (uint64_t first = 0; first < rounds && !interrupt_signal(); first += share) {
        for (size_t i = 0; i < s->plan->benchmarks.count; i++)
            if (!make_rounds(s, &s->lanes[i * sides], first, first + share, err))
                return false;
    }
    return true;
}

/* Whatever has gone wrong, every teardown runs. */
static bool finish(struct runner *s, bool ok, struct error *err)
{
    struct error later;
    size_t sides = s->plan->side_count;
    for (size_t i = s->plan->benchmarks.count; i-- > 0;)
        ok = end_benchmark(s, &s->lanes[i * sides], ok ? err : &later) && ok;
    ok = ok && series_file_seal(s->output, false, err);
    for (size_t side = sides; side-- > 0;)
        ok = fixture_end(&s->whole[side].fixture, ok ? err : &later) && ok;
    return ok;
}

bool runner_run(struct plan *plan, const struct run_options *options, struct runner_style style,
                struct series_file *output, struct error *err)
{
    size_t lane_count = plan->benchmarks.count * plan->side_count;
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
        .lanes = xcalloc(lane_count, sizeof(struct lane)),
        .extras = xcalloc(plan->benchmarks.count, sizeof(struct extra_rounds)),
    };
    snprintf(s.series, sizeof s.series, "%" PRIx64 "-%x", clock_read_ns(CLOCK_REALTIME), (unsigned)getpid());
    for (size_t i = 0; i < lane_count; i++) {
        struct lane *lane = &s.lanes[i];
        *lane = (struct lane){&plan->benchmarks.items[i / plan->side_count], i % plan->side_count};
        const char *name = lane->planned->definition->name;
        lane->label = plan->side_count > 1 ? xformat("%s (%s)", name, side_names[lane->side]) : xstrdup(name);
    }
    bool ok = make_runs(&s, err);
    progress_clear(&s.progress);
    ok = finish(&s, ok, err);
    for (size_t i = 0; i < lane_count; i++)
        free(s.lanes[i].label);
    free(s.lanes);
    free(s.extras);
    free(s.log);
    free(s.input);
    return ok;
}
