/* Orders a suite's rounds, keeps their runs, and shows how far it has come. */
#include "launcher/suite/runner.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/base/units.h"
#include "launcher/driver/progress.h"
#include "launcher/suite/journal.h"
#include "launcher/suite/turn.h"
#include "launcher/supervise/child.h"

#include <inttypes.h>
#include <sys/param.h>

struct runner {
    struct plan *plan;
    struct lane_settings settings;
    struct runner_style style;
    struct series_file *output;
    struct progress progress;
    uint64_t start_t, done_before;
    struct lane *lanes;          /* for each benchmark, one for each side */
    struct extra_rounds *extras; /* for each benchmark */
    struct suite_fixture whole[SIDES];
};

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

static bool begin_lane(struct runner *s, struct lane *lane, struct error *err)
{
    if (lane->fixture.began)
        return true;
    if (!lane_begin(lane, &s->settings, &s->whole[lane->side], err))
        return false;
    turns_warm_up(&s->settings, lane);
    return true;
}

static void end_lane(struct runner *s, struct lane *lane)
{
    if (lane->fixture.began && lane->side == SIDE_HEAD && s->style.duet) {
        progress_clear(&s->progress);
        if (lane_has_server(lane))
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
    turns_take(&s->settings, turns, count);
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
        .settings = {plan, options, style.duet, style.show_output, path_absolute(options->input),
                     path_absolute(options->log)},
        .style = style,
        .output = output,
        .progress = progress_start(!style.show_output && !style.verbose),
        .start_t = monotonic_ns(),
        .done_before = plan->done,
        .lanes = xcalloc(lane_count, sizeof(struct lane)),
        .extras = xcalloc(plan->benchmarks.count, sizeof(struct extra_rounds)),
    };
    snprintf(s.settings.series, sizeof s.settings.series, "%" PRIx64 "-%x", clock_read_ns(CLOCK_REALTIME),
             (unsigned)getpid());
    for (size_t i = 0; i < lane_count; i++) {
        struct lane *lane = &s.lanes[i];
        *lane = (struct lane){&plan->benchmarks.items[i / plan->side_count], i % plan->side_count};
        const char *name = lane->planned->definition->name;
        lane->label = plan->side_count > 1 ? xformat("%s (%s)", name, lane_side_name(lane)) : xstrdup(name);
    }
    bool ok = make_runs(&s, err);
    progress_clear(&s.progress);
    ok = finish(&s, ok, err);
    for (size_t i = 0; i < lane_count; i++)
        free(s.lanes[i].label);
    free(s.lanes);
    free(s.extras);
    free(s.settings.log);
    free(s.settings.input);
    return ok;
}
