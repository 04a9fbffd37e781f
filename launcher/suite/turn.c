/* Joins the command line's options to the benchmark's, and runs with them. */
#include "launcher/suite/turn.h"

#include "common/base/text.h"
#include "common/wire/meta.h"
#include "launcher/bench/duet.h"
#include "launcher/suite/journal.h"
#include "launcher/suite/server_run.h"
#include "launcher/supervise/child.h"

#include <inttypes.h>
#include <sys/param.h>

/* The caller frees their `env`, `tags`, `meta`, `metrics` and `higher_metrics`. */
static struct run_options options_for(const struct lane_settings *s, const struct lane *lane, uint64_t repeat)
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
        string_list_add(&options.meta, META_SIDE "=%s", lane_side_name(lane));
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

static void launch_fill(struct launch *launch, const struct lane_settings *s, const struct turn *turn)
{
    struct lane *lane = turn->lane;
    *launch = (struct launch){options_for(s, lane, turn->repeat), .stdout_to = own_stdout(lane)};
    launch->options.stdout_to = launch->options.stdout_to ?: launch->stdout_to;
    fixture_fill_in(&lane->fixture, &lane->planned->definition->command, &launch->words);
    launch->request =
        (struct single_run_request){&launch->options, launch->words.items, lane->fixture.directory,
                                    s->show_output ? OUTPUT_SHOW : OUTPUT_KEEP_ERRORS, .watch = &lane->watch};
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

static void take_turn(const struct lane_settings *s, struct turn *turn, bool warming)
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
static void take_turns_at_once(const struct lane_settings *s, struct turn turns[SIDES])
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

void turn_free(struct turn *turn)
{
    single_run_free(&turn->client);
    single_run_free(&turn->server);
}

void turns_take(const struct lane_settings *s, struct turn *turns, size_t count)
{
    bool at_once = s->duet && count == SIDES && !interrupt_signal();
    for (size_t i = 0; i < count; i++)
        at_once &= !turns[i].last && !lane_has_server(turns[i].lane);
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

void turns_warm_up(const struct lane_settings *s, struct lane *lane)
{
    bool works = true;
    /* Only a run that has every CPU shows whether the work is too parallel for a duet. */
    uint64_t warmups = MAX(lane->planned->definition->warmups, s->duet);
    for (uint64_t i = 0; works && i < warmups && !interrupt_signal(); i++) {
        struct turn turn = {lane};
        take_turn(s, &turn, true);
        if (s->duet)
            note_fitness(&turn, 0);
        works = !turn.last && single_run_succeeded(&turn.client);
        turn_free(&turn);
    }
}
