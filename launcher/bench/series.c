/* Runs the rounds of a series. */
#include "launcher/bench/series.h"

#include "common/base/clock.h"
#include "common/base/map.h"
#include "common/base/text.h"
#include "common/wire/meta.h"
#include "launcher/driver/progress.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

/* The statuses that `assay run` has of its own begin and end with these. */
enum { NOT_RECORDED = 125, NOT_FOUND = 127 };

enum phase { WARMING, TIMING, PROFILING, PHASES };

/* Two seconds at the usual rate place a function's share to about 1%; several rounds show how it varies. */
enum { SAMPLED_MS = 2000, FEWEST_PROFILE_ROUNDS = 3, MOST_PROFILE_ROUNDS = 12 };

struct series {
    const struct series_plan *plan;
    contender_list *contenders;
    struct archive *archive;
    struct progress progress;
    char id[40];
    uint64_t random;
    size_t *order;
    enum phase phase;
    uint64_t round, rounds[PHASES]; /* within the phase; and as foreseen for each */
    uint64_t started_t, runs_made;
    double precision;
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

/* Every other round reverses the one before, so that no contender has the luck of mostly going first. */
static void choose_order(struct series *s)
{
    size_t count = s->contenders->count;
    bool reversed = s->round % 2;
    for (size_t i = 0; i < (reversed ? count / 2 : count); i++) {
        size_t other = reversed ? count - 1 - i : next_random(&s->random) % (i + 1);
        size_t moved = reversed ? s->order[i] : i;
        s->order[i] = s->order[other];
        s->order[other] = moved;
    }
}

static void show_progress(struct series *s, const struct contender *next)
{
    static const char *const verbs[PHASES] = {"warming up", "round", "profiling"};
    if (!s->progress.enabled)
        return;
    double runs = (double)(s->rounds[WARMING] + s->rounds[TIMING] + s->rounds[PROFILING]);
    runs *= (double)s->contenders->count;
    double made = (double)s->runs_made, spent_ns = (double)(monotonic_ns() - s->started_t);
    struct buffer label = {0};
    buffer_printf(&label, "%s %" PRIu64 "/%" PRIu64, verbs[s->phase], s->round + 1, s->rounds[s->phase]);
    if (!isnan(s->precision))
        buffer_printf(&label, "  ±%.1f%%", s->precision * 100);
    buffer_printf(&label, "  %s", next->name);
    progress_show(&s->progress, made / runs, made > 0 ? spent_ns / made * (runs - made) : -1, label.data);
    buffer_free(&label);
}

static void push_copies(string_list *list, const string_list *more)
{
    VEC_EACH (text, more)
        VEC_PUSH(list, xstrdup(*text));
}

/* The options of one run. The caller frees their `meta` and `env`. */
static struct run_options options_for(const struct series *s, const struct contender *contender)
{
    struct run_options options = *s->plan->options;
    options.name = contender->name;
    options.env = options.meta = (string_list){0};
    push_copies(&options.env, &s->plan->options->env);
    push_copies(&options.env, &contender->line.assignments);
    push_copies(&options.meta, &s->plan->options->meta);
    push_copies(&options.meta, &contender->meta);
    VEC_PUSH(&options.meta, xformat(META_SERIES "=%s", s->id));
    VEC_PUSH(&options.meta, xformat(META_SEED "=%" PRIu64, s->plan->seed));
    VEC_PUSH(&options.meta, xformat(META_POSITION "=%td", contender - s->contenders->items));
    VEC_PUSH(&options.meta, xformat(META_ROUND "=%" PRIu64, s->round));
    if (s->plan->any_status)
        VEC_PUSH(&options.meta, xstrdup(META_ANY_STATUS "=1"));
    if (s->phase == PROFILING)
        VEC_PUSH(&options.meta, xstrdup(META_ROLE "=" META_ROLE_PROFILE));
    else
        trial_options_drop_profile(&options);
    return options;
}

static bool could_not_start(const struct trial *trial)
{
    return trial->own_error && WIFEXITED(trial->status) && WEXITSTATUS(trial->status) >= NOT_RECORDED &&
           WEXITSTATUS(trial->status) <= NOT_FOUND;
}

static bool keep(struct series *s, struct contender *contender, const struct trial *trial, struct error *err)
{
    if (could_not_start(trial))
        return fail(err, "%s", trial->last_error);
    bool excused = s->plan->any_status && trial->complete && !trial->timed_out && WIFEXITED(trial->status);
    bool good = trial_succeeded(trial) || excused;
    if (!good && !contender->first_failure)
        contender->first_failure = trial_describe_failure(trial);
    if (s->phase == TIMING) {
        VEC_PUSH(&contender->wall_ns, good ? (double)trial->wall_ns : NAN);
        contender->failures += !good;
    }
    if (s->phase == WARMING)
        return true;
    if (!archive_add(s->archive, trial, err))
        return false;
    /* A hook may put another build in this one's place. */
    bool at_risk =
        s->plan->options->seal || contender->hooks[HOOK_PREPARE] || contender->hooks[HOOK_CONCLUDE];
    if (at_risk && (s->phase == PROFILING || !s->round))
        archive_seal(s->archive, true);
    return true;
}

static bool run_once(struct series *s, struct contender *contender, struct error *err)
{
    bool show = s->plan->show_output;
    show_progress(s, contender);
    if (!contender_run_hook(contender, HOOK_PREPARE, show, err) || interrupt_signal())
        return false;
    struct run_options options = options_for(s, contender);
    enum trial_output quiet = s->keep_errors ? OUTPUT_KEEP_ERRORS : OUTPUT_DISCARD;
    struct trial_request request = {&options, contender->line.words.items, NULL, show ? OUTPUT_SHOW : quiet};
    struct trial trial;
    bool kept = trial_run(&request, &trial, err) && !interrupt_signal() && keep(s, contender, &trial, err);
    bool like_argument = contender != s->contenders->items && !strpbrk(contender->name, "/ ");
    if (!kept && !interrupt_signal() && like_argument && WIFEXITED(trial.status) &&
        WEXITSTATUS(trial.status) == NOT_FOUND)
        error_set(err, "%s; a command and its arguments go in one pair of quotes", err->message);
    trial_free(&trial);
    string_list_free(&options.env);
    string_list_free(&options.meta);
    s->runs_made++;
    return kept && contender_run_hook(contender, HOOK_CONCLUDE, show, err) && !interrupt_signal();
}

static uint64_t profile_rounds(const struct series *s)
{
    if (!s->plan->options->profile || s->plan->profile_rounds)
        return s->plan->options->profile ? s->plan->profile_rounds : 0;
    double shortest_ns = INFINITY;
    VEC_EACH (contender, s->contenders)
        shortest_ns =
            fmin(shortest_ns, summary_of(contender->wall_ns.items, contender->wall_ns.count).median);
    double enough = fmax(ceil(SAMPLED_MS * NS_PER_MS / shortest_ns), FEWEST_PROFILE_ROUNDS);
    return MIN((uint64_t)fmin(enough, MOST_PROFILE_ROUNDS), s->rounds[TIMING]);
}

/* After a timed round. The statistics take longer as the rounds add up, so they are redone ever less often.
 */
static void foresee(struct series *s, double spent_ns)
{
    const struct pace *pace = &s->plan->pace;
    bool due = s->round % (s->round / 64 + 1) == 0;
    if (due && (pace->precision > 0 || s->progress.enabled))
        s->precision = pace_precision(s->contenders);
    s->rounds[TIMING] = pace_total_rounds(pace, s->round, spent_ns, s->precision);
    if (due)
        s->rounds[PROFILING] = profile_rounds(s);
}

static bool run_phase(struct series *s, enum phase phase, struct error *err)
{
    uint64_t started_t = monotonic_ns();
    s->phase = phase;
    for (s->round = 0; s->round < s->rounds[phase];) {
        s->keep_errors = !s->runs_made || (phase == PROFILING && !s->round);
        choose_order(s);
        for (size_t i = 0; i < s->contenders->count; i++)
            if (!run_once(s, &s->contenders->items[s->order[i]], err))
                return false;
        s->round++;
        if (phase == TIMING)
            foresee(s, (double)(monotonic_ns() - started_t));
    }
    return true;
}

/* Contenders often share a setup or a cleanup; it then runs once. */
static bool run_shared_hook(const struct series *s, enum hook hook, struct error *err)
{
    struct string_pool done = {0};
    bool succeeded = true;
    VEC_EACH (contender, s->contenders) {
        const char *script = contender->hooks[hook];
        size_t distinct = done.strings.count;
        if (succeeded && script && string_pool_add(&done, script, strlen(script)) == distinct)
            succeeded = contender_run_hook(contender, hook, s->plan->show_output, err);
    }
    string_pool_free(&done);
    return succeeded;
}

bool series_run(const struct series_plan *plan, contender_list *contenders, struct archive *archive,
                struct error *err)
{
    struct series s = {plan, contenders, archive, progress_start(!plan->show_output)};
    snprintf(s.id, sizeof s.id, "%" PRIx64 "-%x", clock_read_ns(CLOCK_REALTIME), (unsigned)getpid());
    s.random = plan->seed;
    s.precision = NAN;
    s.rounds[WARMING] = plan->warmups;
    s.rounds[TIMING] = plan->pace.fewest;
    s.rounds[PROFILING] = profile_rounds(&s);
    s.order = xcalloc(contenders->count, sizeof *s.order);
    bool done = run_shared_hook(&s, HOOK_SETUP, err) && !interrupt_signal();
    s.started_t = monotonic_ns();
    for (enum phase phase = WARMING; done && phase < PHASES; phase++)
        done = run_phase(&s, phase, err);
    progress_clear(&s.progress);
    free(s.order);
    archive_seal(archive, !plan->options->profile && !plan->options->seal);
    done = done || interrupt_signal();
    struct error later;
    return run_shared_hook(&s, HOOK_CLEANUP, done ? err : &later) && done;
}
