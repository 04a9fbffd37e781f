/* Runs the rounds of a series. */
#include "launcher/bench/series.h"

#include "common/base/clock.h"
#include "common/base/map.h"
#include "common/base/text.h"
#include "common/wire/meta.h"
#include "launcher/bench/duet.h"
#include "launcher/bench/setups.h"
#include "launcher/driver/progress.h"
#include "launcher/supervise/spawn.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

enum phase { WARMING, TIMING, PROFILING, PHASES };

/* Two seconds at the usual rate place a function's share to about 1%; several rounds show how it varies. */
enum { SAMPLED_MS = 3000, FEWEST_PROFILE_ROUNDS = 4, MOST_PROFILE_ROUNDS = 20 };

struct series {
    const struct series_plan *plan;
    bench_command_list *commands;
    size_t first_position; /* of those, among all that were given */
    struct series_file *output;
    struct progress progress;
    const char *id;
    uint64_t random;
    size_t *order;
    enum phase phase;
    uint64_t round, rounds[PHASES]; /* within the phase; and as foreseen for each */
    uint64_t next_look; /* the timed round after which to ask again whether the series has decided */
    uint64_t started_t, runs_made;
    double precision;
    bool has_hooks_between_runs;
    bool keep_errors; /* this round: to be able to say why a command fails */
};

/* splitmix64: a seed gives the same order on every machine. */
static uint64_t next_random(uint64_t *state)
{
    uint64_t x = *state += 0x9e3779b97f4a7c15U;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

/* Every other round reverses the one before, so that no command has the luck of mostly going first. */
static void choose_order(struct series *s)
{
    size_t count = s->commands->count;
    bool reversed = s->round % 2;
    for (size_t i = 0; i < (reversed ? count / 2 : count); i++) {
        size_t other = reversed ? count - 1 - i : next_random(&s->random) % (i + 1);
        size_t moved = reversed ? s->order[i] : i;
        s->order[i] = s->order[other];
        s->order[other] = moved;
    }
}

static void show_progress(struct series *s, const struct bench_command *next)
{
    static const char *const verbs[PHASES] = {"warming up", "round", "profiling"};
    if (!s->progress.enabled)
        return;
    double runs = (double)(s->rounds[WARMING] + s->rounds[TIMING] + s->rounds[PROFILING]);
    runs *= (double)s->commands->count;
    double made = (double)s->runs_made, spent_ns = (double)(monotonic_ns() - s->started_t);
    struct buffer label = {0};
    buffer_printf(&label, "%s %" PRIu64 "/%" PRIu64, verbs[s->phase], s->round + 1, s->rounds[s->phase]);
    if (!isnan(s->precision))
        buffer_printf(&label, "  ±%.1f%%", s->precision * 100);
    buffer_printf(&label, "  %s", next->name);
    progress_show(&s->progress, made / runs, made > 0 ? spent_ns / made * (runs - made) : -1, label.data);
    buffer_free(&label);
}

static size_t position_of(const struct series *s, const struct bench_command *command)
{
    return s->first_position + (size_t)(command - s->commands->items);
}

/* The options of one run. The caller frees their `meta`, `tags` and `env`. */
static struct run_options options_for(const struct series *s, const struct bench_command *command)
{
    struct run_options options = *s->plan->options;
    options.name = command->shared_name ?: command->name;
    /* A warm-up fills caches such as __pycache__, which needs no Valgrind. */
    options.simulate &= s->phase != WARMING;
    options.env = options.tags = options.meta = (string_list){0};
    if (command->side) {
        string_list_extend(&options.tags, &command->side->tags);
        string_list_extend(&options.meta, &command->side->meta);
    }
    string_list_extend(&options.tags, &s->plan->options->tags);
    string_list_extend(&options.env, &s->plan->options->env);
    string_list_extend(&options.env, &command->line.assignments);
    string_list_extend(&options.meta, &s->plan->options->meta);
    string_list_extend(&options.meta, &command->meta);
    string_list_add(&options.meta, META_SERIES "=%s", s->id);
    string_list_add(&options.meta, META_SEED "=%" PRIu64, s->plan->seed);
    string_list_add(&options.meta, META_POSITION "=%zu", position_of(s, command));
    if (!s->plan->sequential)
        string_list_add(&options.meta, META_ROUND "=%" PRIu64, s->round);
    if (s->plan->duet && s->phase == TIMING)
        string_list_add(&options.meta, META_DUET "=%s", work_shape_name(command->fitness.shape));
    if (s->plan->any_status)
        VEC_PUSH(&options.meta, xstrdup(META_ANY_STATUS "=1"));
    struct run_options others = options;
    others.profile = NULL;
    if (s->phase == PROFILING && !run_options_need_sampler(&others))
        VEC_EACH (each, s->commands)
            profile_kinds_choose(&each->figures, s->commands->count > 1 ? &s->commands->items->figures : NULL,
                                 &options);
    /* These rounds are not timed, so Python and Ruby can afford the full rate, which they get when asked. */
    if (s->phase == PROFILING && options.profile && !*options.profile)
        options.profile = "999";
    if (s->phase == PROFILING)
        VEC_PUSH(&options.meta, xstrdup(META_ROLE "=" META_ROLE_PROFILE));
    else
        single_run_options_drop_profile(&options);
    return options;
}

static bool could_not_start(const struct single_run *run)
{
    return run->own_error && WIFEXITED(run->status) && WEXITSTATUS(run->status) >= STATUS_NOT_RECORDED &&
           WEXITSTATUS(run->status) <= STATUS_NOT_FOUND;
}

/* Reading them takes time, so it is done only where they are used. */
static void note_figures(const struct series *s, struct bench_command *command, const struct single_run *run,
                         bool good)
{
    bool follows_cpu = stopping_follows_cpu(&s->plan->rule), is_timed = s->phase == TIMING;
    double figures[ROUND_FIGURES] = {[ROUND_CPU_NS] = NAN};
    if (good && (follows_cpu || s->plan->duet || s->plan->options->profile))
        round_figures_read(&run->recording, figures);
    if (is_timed && follows_cpu)
        VEC_PUSH(&command->cpu_ns, figures[ROUND_CPU_NS]);
    if (is_timed && good && command->watch.state == WATCH_HARNESS)
        reported_rounds_add(&command->reported, s->round, &run->recording);
    if (is_timed && good && s->plan->options->profile)
        round_figures_add(&command->figures, figures);
    if (good && s->plan->duet && s->phase != PROFILING)
        duet_fitness_add(&command->fitness, figures, is_timed ? s->commands->count - 1 : 0);
}

static bool keep(struct series *s, struct bench_command *command, const struct single_run *run,
                 struct error *err)
{
    if (could_not_start(run))
        return fail(err, "%s", run->last_error);
    if (run->was_slowed)
        return true;
    bool excused = s->plan->any_status && run->complete && !run->timed_out && WIFEXITED(run->status);
    bool good = single_run_succeeded(run) || excused;
    if (!good && !command->first_failure)
        command->first_failure = single_run_describe_failure(run);
    if (s->phase == TIMING) {
        VEC_PUSH(&command->wall_ns, good ? (double)run->wall_ns : NAN);
        command->failures += !good;
        if (good && s->plan->options->simulate)
            count_spread_add(&command->counts, &run->recording);
    }
    note_figures(s, command, run, good);
    if (s->phase == WARMING)
        return true;
    if (!series_file_add(s->output, run, err))
        return false;
    /* A hook may put another build in this one's place. */
    bool at_risk = s->plan->options->seal || command->hooks[HOOK_PREPARE] || command->hooks[HOOK_CONCLUDE];
    if (at_risk && (s->phase == PROFILING || !s->round))
        return series_file_seal(s->output, true, err);
    return true;
}

/* One command's run in one round. It must not move once it has begun. */
struct turn {
    struct bench_command *command;
    struct run_options options;
    struct single_run_request request;
    struct single_run run;
};

/* All that comes before the run. The caller frees the turn either way. */
static bool turn_begin(struct series *s, struct turn *turn, struct bench_command *command, struct error *err)
{
    bool show = s->plan->show_output;
    *turn = (struct turn){command};
    show_progress(s, command);
    if (!bench_command_run_hook(command, HOOK_PREPARE, show, err) || interrupt_signal())
        return false;
    /* A hook may have changed the machine, by setting its governor say. */
    if (s->has_hooks_between_runs)
        command->cache.read_t = 0;
    turn->options = options_for(s, command);
    enum single_run_output quiet = s->keep_errors ? OUTPUT_KEEP_ERRORS : OUTPUT_DISCARD;
    turn->request = (struct single_run_request){&turn->options,
                                                command->line.words.items,
                                                command->side ? command->side->directory : NULL,
                                                show ? OUTPUT_SHOW : quiet,
                                                &command->cache,
                                                &command->watch};
    return true;
}

/* All that comes after it. If the run was not `made`, `err` says why. */
static bool turn_end(struct series *s, struct turn *turn, bool made, struct error *err)
{
    struct bench_command *command = turn->command;
    bool kept = made && !interrupt_signal() && keep(s, command, &turn->run, err);
    bool like_argument = position_of(s, command) > 0 && !command->side && !strpbrk(command->name, "/ ");
    if (!kept && !interrupt_signal() && like_argument && WIFEXITED(turn->run.status) &&
        WEXITSTATUS(turn->run.status) == STATUS_NOT_FOUND)
        error_set(err, "%s; a command and its arguments go in one pair of quotes", err->message);
    if (!kept && !interrupt_signal() && command->shared_name && !s->output->write_failed)
        error_set(err, "in the %s: %s", command->is_head ? META_SIDE_HEAD : META_SIDE_BASE, err->message);
    s->runs_made++;
    return kept && bench_command_run_hook(command, HOOK_CONCLUDE, s->plan->show_output, err) &&
           !interrupt_signal();
}

static void turn_free(struct turn *turn)
{
    single_run_free(&turn->run);
    string_list_free(&turn->options.env);
    string_list_free(&turn->options.tags);
    string_list_free(&turn->options.meta);
}

static bool run_round_in_turn(struct series *s, struct error *err)
{
    bool done = true;
    for (size_t i = 0; done && i < s->commands->count;) {
        struct turn turn;
        done = turn_begin(s, &turn, &s->commands->items[s->order[i]], err) &&
               turn_end(s, &turn, single_run_make(&turn.request, &turn.run, err), err);
        i += !turn.run.was_slowed || s->phase == WARMING;
        turn_free(&turn);
    }
    return done;
}

static bool run_round_as_duet(struct series *s, struct error *err)
{
    size_t count = s->commands->count;
    struct turn turns[DUET_MOST_RUNS] = {0};
    struct duet_part parts[DUET_MOST_RUNS];
    bool done = true;
    for (size_t i = 0; done && i < count; i++) {
        done = turn_begin(s, &turns[i], &s->commands->items[s->order[i]], err);
        parts[i] = (struct duet_part){&turns[i].request, &turns[i].run};
    }
    if (done)
        duet_make(parts, count);
    for (size_t i = 0; done && i < count; i++) {
        *err = parts[i].err;
        done = turn_end(s, &turns[i], parts[i].made, err);
    }
    for (size_t i = 0; i < count; i++)
        turn_free(&turns[i]);
    return done;
}

static uint64_t profile_rounds(const struct series *s)
{
    bool is_wanted = run_options_need_sampler(s->plan->options) && !s->plan->options->simulate;
    if (!is_wanted || s->plan->profile_rounds)
        return is_wanted ? s->plan->profile_rounds : 0;
    double shortest_ns = INFINITY;
    VEC_EACH (command, s->commands)
        shortest_ns = fmin(shortest_ns, summary_of(command->wall_ns.items, command->wall_ns.count).median);
    double enough = fmax(ceil(SAMPLED_MS * NS_PER_MS / shortest_ns), FEWEST_PROFILE_ROUNDS);
    return MIN((uint64_t)fmin(enough, MOST_PROFILE_ROUNDS), s->rounds[TIMING]);
}

/* The judge reads the whole recording, so it is asked last, and seldom. */
static uint64_t choose_next_look(const struct series *s, double spent_ns)
{
    const struct series_plan *plan = s->plan;
    uint64_t next = stopping_next_look(&plan->rule, s->commands, s->round, spent_ns);
    uint64_t last = stopping_last_round(&plan->rule, s->round, spent_ns);
    if (next == s->round && s->round < last && plan->judge && judge_needs_runs(plan->judge, &s->output->file))
        return MIN(s->round + 1 + s->round / 2, last);
    return next;
}

static uint64_t counted_rounds(const struct series *s)
{
    const struct series_plan *plan = s->plan;
    uint64_t rounds = 1;
    VEC_EACH (command, s->commands)
        rounds = MAX(rounds, count_spread_rounds(&command->counts));
    if (rounds > 1 && rounds <= s->round && plan->judge && judge_needs_runs(plan->judge, &s->output->file))
        rounds = s->round + 1;
    return MIN(rounds, plan->most_count_rounds);
}

/* After a timed round. The statistics take longer as the rounds add up, so they are redone ever less often.
 */
static void estimate_rounds(struct series *s, double spent_ns)
{
    const struct stopping_rule *rule = &s->plan->rule;
    bool due = s->round % (s->round / 64 + 1) == 0;
    if (due && (rule->precision > 0 || s->progress.enabled))
        s->precision = stopping_precision(rule, s->commands);
    s->rounds[TIMING] = stopping_total_rounds(rule, s->round, spent_ns, s->precision);
    if (s->rounds[TIMING] == s->round && s->round >= s->next_look)
        s->next_look = choose_next_look(s, spent_ns);
    s->rounds[TIMING] = MAX(s->rounds[TIMING], s->next_look);
    if (s->plan->most_count_rounds)
        s->rounds[TIMING] = MAX(s->rounds[TIMING], counted_rounds(s));
    if (due)
        s->rounds[PROFILING] = profile_rounds(s);
}

static bool run_phase(struct series *s, enum phase phase, struct error *err)
{
    uint64_t started_t = monotonic_ns();
    s->phase = phase;
    for (s->round = 0; s->round < s->rounds[phase];) {
        s->keep_errors = !s->runs_made || s->plan->options->simulate || (phase == PROFILING && !s->round);
        choose_order(s);
        if (!(s->plan->duet && phase == TIMING ? run_round_as_duet : run_round_in_turn)(s, err))
            return false;
        s->round++;
        if (phase == TIMING)
            estimate_rounds(s, (double)(monotonic_ns() - started_t));
    }
    return true;
}

/* Commands often share a setup or a cleanup; it then runs once in each folder. */
static bool run_shared_hook(const struct series *s, enum hook hook, struct error *err)
{
    struct string_pool done = {0};
    bool succeeded = true;
    VEC_EACH (command, s->commands) {
        const char *script = command->hooks[hook];
        char *job = xformat("%s\n%s", command->side ? command->side->directory : "", script ?: "");
        size_t distinct = done.strings.count;
        if (succeeded && string_pool_add(&done, job, strlen(job)) == distinct)
            succeeded = bench_command_run_hook(command, hook, s->plan->show_output, err);
        free(job);
    }
    string_pool_free(&done);
    return succeeded;
}

/* From the setup to the cleanup. */
static bool run_group(struct series s, struct error *err)
{
    const struct series_plan *plan = s.plan;
    s.progress = progress_start(!plan->show_output);
    VEC_EACH (command, s.commands)
        s.has_hooks_between_runs |= command->hooks[HOOK_PREPARE] || command->hooks[HOOK_CONCLUDE];
    s.random = plan->seed;
    s.precision = NAN;
    s.rounds[WARMING] = plan->warmups;
    s.rounds[TIMING] = plan->rule.fewest;
    s.rounds[PROFILING] = profile_rounds(&s);
    s.order = xcalloc(s.commands->count, sizeof *s.order);
    bool done = run_shared_hook(&s, HOOK_SETUP, err) && !interrupt_signal();
    if (done && setups_may_clash(s.commands))
        warn_user("every --setup runs before the first round; if one undoes another's work, give it as "
                  "--prepare, or add --sequential");
    s.started_t = monotonic_ns();
    for (enum phase phase = WARMING; done && phase < PHASES; phase++)
        done = run_phase(&s, phase, err);
    progress_clear(&s.progress);
    free(s.order);
    done = (done || interrupt_signal()) && !s.output->write_failed;
    struct error later;
    done = series_file_seal(s.output, !run_options_need_sampler(plan->options) && !plan->options->seal,
                            done ? err : &later) &&
           done;
    return run_shared_hook(&s, HOOK_CLEANUP, done ? err : &later) && done;
}

bool series_run(const struct series_plan *plan, bench_command_list *commands, struct series_file *output,
                struct error *err)
{
    char id[40];
    snprintf(id, sizeof id, "%" PRIx64 "-%x", clock_read_ns(CLOCK_REALTIME), (unsigned)getpid());
    size_t together = plan->sequential ? 1 : commands->count;
    bool done = true;
    for (size_t first = 0; done && first < commands->count && (!first || !interrupt_signal());
         first += together) {
        bench_command_list group = {commands->items + first, together};
        done = run_group((struct series){plan, &group, first, output, .id = id}, err);
    }
    return done;
}
