/* A busy machine slows all the functions of a run alike, so CPU time is measured as shares of each run. The
 * shares leave out the runtime's own threads, whose time varies much from run to run. */
#include "analyzer/compare/causes/sides.h"

#include "analyzer/compare/causes/iteration_profile.h"
#include "analyzer/compare/causes/runtime_work.h"
#include "analyzer/profile/waits.h"
#include "analyzer/seal/outlines.h"
#include "common/base/clock.h"
#include "common/base/text.h"

#include <math.h>

/* For CPU time from too few runs to tell its error; and the least that is believed of an error. */
#define USUAL_RATIO_ERROR 0.05
#define SMALLEST_RATIO_ERROR 0.003
/* As a part of the total: callers are estimated for counts below about this. */
#define SIMULATED_ERROR 0.0001

static bool has_samples(const struct profile *profile, const char *side, struct error *err)
{
    enum { BRIEF_RUN_NS = 20000000 };
    /* Of anything but CPU time, none is a measurement too. */
    if (!stream_is_cpu_time(&profile->stream) || profile->stream.all.weight)
        return true;
    uint64_t unsampled_ns = profile->stream.unsampled_ns;
    if (unsampled_ns != UNMEASURED && unsampled_ns > profile->run_count * BRIEF_RUN_NS)
        return fail(err, "no sample caught the %s; 'assay top' tells how it was sampled", side);
    return fail(err, "the %s was too brief to be sampled", side);
}

/* Fails if the two cannot be compared. */
static bool open_profiles(struct sides *sides, const struct pairing *pairing, struct symbols *symbols,
                          const struct stream_query *stream, struct error *err)
{
    const run_list *runs[SIDES] = {&pairing->base->profiled, &pairing->head->profiled};
    if (!runs[BASE]->count || !runs[HEAD]->count)
        return fail(err, "%s profiled; record with --profile",
                    runs[BASE]->count   ? "the head was not"
                    : runs[HEAD]->count ? "the base was not"
                                        : "no run was");
    bool is_per_iteration =
        pairing->self_timed && !text_equal(stream->kind ?: "", stream_kinds[STREAM_PEAK].name);
    for (enum side side = BASE; side < SIDES; side++) {
        struct profile_query query = {*stream};
        sides->profiles[side] = is_per_iteration
                                    ? iteration_profile(pairing, runs[side], symbols, stream, err)
                                    : profile_new(symbols, runs[side]->items, runs[side]->count, &query, err);
        if (!sides->profiles[side] ||
            !has_samples(sides->profiles[side], side == BASE ? "base" : "head", err))
            return false;
        sides->iterations[side] = is_per_iteration ? iteration_count(&pairing->iteration, runs[side]) : 1;
    }
    const struct stream *base = &sides->profiles[BASE]->stream, *head = &sides->profiles[HEAD]->stream;
    sides->is_cpu_time = stream_is_cpu_time(base) && stream_is_cpu_time(head);
    sides->is_simulated = base->is_simulated;
    return streams_can_be_compared(base, head, err) &&
           (!sides->is_cpu_time || pairing_change(pairing, METRIC_CPU) ||
            fail(err, "the CPU time is not known"));
}

static bool matches(struct pattern *pattern, const struct function *function)
{
    const char *texts[] = {function->name, function->short_name, function->file, function->path};
    for (size_t i = 0; pattern && i < COUNT_OF(texts); i++)
        if (texts[i] && pattern_matches(pattern, texts[i]))
            return true;
    return false;
}

static void override_owners(struct profile *profile, const struct owner_overrides *owners)
{
    VEC_EACH (function, &profile->functions) {
        if (matches(owners->not_own, function))
            function->owner = OWNER_RUNTIME;
        else if (matches(owners->own, function))
            function->owner = OWNER_USER;
    }
}

/* A stack is the runtime's if it has a frame that marks one of its threads, and none of the user's. */
static void find_roles(struct sides *sides, enum side side)
{
    enum { UNDECIDED = THREAD_RUNS_PROGRAM + 1 };
    const struct profile *profile = sides->profiles[side];
    uint8_t *of_function = xcalloc(profile->functions.count, 1);
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct function *function = &profile->functions.items[i];
        enum thread_role role = role_of_function(function);
        of_function[i] = function->owner == OWNER_USER ? THREAD_RUNS_PROGRAM
                         : role < RUNTIME_THREADS      ? role
                                                       : UNDECIDED;
    }
    uint8_t *roles = sides->stack_roles[side] = xcalloc(profile->stacks.count, 1);
    for (size_t i = 0; i < profile->stacks.count; i++) {
        const struct profile_stack *stack = &profile->stacks.items[i];
        uint8_t above = stack->caller == PROFILE_NONE ? UNDECIDED : roles[stack->caller];
        roles[i] = above == UNDECIDED ? of_function[profile_function_at(profile, stack->location)] : above;
    }
    sides->thread_roles[side] = xcalloc(profile->threads.count, 1);
    for (size_t i = 0; i < profile->threads.count; i++)
        sides->thread_roles[side][i] = (uint8_t)role_of_thread(profile->threads.items[i].name);
    free(of_function);
}

struct sides sides_open(const struct pairing *pairing, struct symbols *symbols,
                        const struct stream_query *stream, const struct owner_overrides *owners)
{
    struct sides sides = {0};
    struct error err;
    if (!open_profiles(&sides, pairing, symbols, stream, &err)) {
        sides_free(&sides);
        return (struct sides){.missing = xstrdup(err.message)};
    }
    outlines_mark_dependencies(sides.profiles[BASE]);
    outlines_mark_dependencies(sides.profiles[HEAD]);
    profile_align(sides.profiles[BASE], sides.profiles[HEAD]);
    for (enum side side = BASE; side < SIDES; side++) {
        if (owners)
            override_owners(sides.profiles[side], owners);
        sides.runs[side] = (side == BASE ? pairing->base : pairing->head)->profiled.items[0];
        find_roles(&sides, side);
        sides.total[side] = (double)sides.profiles[side]->stream.all.weight /
                            (double)sides.profiles[side]->run_count / sides.iterations[side];
    }
    if (sides.is_cpu_time) {
        const struct change *cpu = pairing_change(pairing, METRIC_CPU);
        sides.total[BASE] = cpu->base.median;
        sides.total[HEAD] = cpu->base.median + cpu->delta;
        sides.ratio_error =
            isnan(cpu->log_error) ? USUAL_RATIO_ERROR : fmax(cpu->log_error, SMALLEST_RATIO_ERROR);
    }
    return sides;
}

void sides_free(struct sides *sides)
{
    for (enum side side = BASE; side < SIDES; side++) {
        profile_free(sides->profiles[side]);
        free(sides->stack_roles[side]);
        free(sides->thread_roles[side]);
    }
    free(sides->missing);
}

double sides_unsampled_ns(const struct sides *sides, enum side side)
{
    const struct profile *profile = sides->profiles[side];
    return sides->total[side] * (1 - profile_cpu_share(profile, profile->stream.all));
}

bool sides_are_threaded(const struct sides *sides)
{
    for (enum side side = BASE; side < SIDES && sides->profiles[side]; side++) {
        const struct profile *profile = sides->profiles[side];
        size_t busy = 0;
        VEC_EACH (thread, &profile->threads)
            busy += profile_share(profile, thread->self) * (double)profile->run_count > 0.02;
        if (busy > profile->run_count)
            return true;
    }
    return false;
}

struct sums {
    double weight;       /* in the run being read */
    double sum, squares; /* of its parts of the runs before */
    uint64_t samples;
};

struct reader {
    const struct sides *sides;
    enum side side;
    const uint32_t *groups;
    size_t per_stack, count;
    struct sums *sums;
    const struct run *run;
    size_t runs;
    double run_weight, all_runs_weight; /* of the program's threads */
};

static void end_run(struct reader *reader)
{
    double whole = reader->sides->is_cpu_time
                       ? reader->run_weight
                       : reader->sides->total[reader->side] * reader->sides->iterations[reader->side];
    for (struct sums *sums = reader->sums; sums < reader->sums + reader->count; sums++) {
        double part = whole > 0 ? sums->weight / whole : 0;
        *sums = (struct sums){0, sums->sum + part, sums->squares + part * part, sums->samples};
    }
    reader->runs += reader->run_weight > 0;
    reader->all_runs_weight += reader->run_weight;
    reader->run_weight = 0;
}

static void count_in(struct reader *reader, uint32_t group, const struct profile_sample *sample)
{
    if (group == PROFILE_NONE)
        return;
    reader->sums[group].weight += (double)sample->weight;
    reader->sums[group].samples++;
}

static void read_sample(void *context, const struct profile_sample *sample)
{
    struct reader *reader = context;
    const struct sides *sides = reader->sides;
    const struct run *run = sides->profiles[reader->side]->threads.items[sample->thread].run;
    if (run != reader->run)
        end_run(reader);
    reader->run = run;
    uint8_t role = sides->thread_roles[reader->side][sample->thread];
    role = role < RUNTIME_THREADS ? role : sides->stack_roles[reader->side][sample->stack];
    if (role < RUNTIME_THREADS) {
        count_in(reader, role, sample);
        return;
    }
    reader->run_weight += (double)sample->weight;
    for (size_t i = 0; i < reader->per_stack; i++)
        count_in(reader, reader->groups[sample->stack * reader->per_stack + i], sample);
}

/* A long wait is one sample, but was timed to within a look at each end. */
static double precision_of(const struct stream *stream, uint64_t samples, double weight)
{
    return fmax(fmax((double)samples, stream_is_blocked_time(stream) ? weight / (double)NS_PER_MS : 0), 1);
}

void sides_measure(const struct sides *sides, enum side side, const uint32_t *groups, size_t per_stack,
                   struct amount *amounts, size_t amount_count)
{
    const struct profile *profile = sides->profiles[side];
    struct reader reader = {sides,     side,         groups,
                            per_stack, amount_count, xcalloc(amount_count, sizeof *reader.sums)};
    profile_each_sample(profile, read_sample, &reader);
    end_run(&reader);
    double runs = fmax((double)(sides->is_cpu_time ? reader.runs : profile->run_count), 1);
    double scale = sides->is_cpu_time
                       ? profile_cpu_share(profile, (struct tally){0, (uint64_t)reader.all_runs_weight})
                       : 1;
    double one_sample = sides->is_simulated ? SIMULATED_ERROR
                                            : 1 / precision_of(&profile->stream, profile->stream.all.samples,
                                                               (double)profile->stream.all.weight);
    for (size_t i = 0; i < amount_count; i++) {
        const struct sums *sums = &reader.sums[i];
        double part = sums->sum / runs;
        /* That of sampling, or that between runs if they disagree by more. */
        double variance =
            part * part / precision_of(&profile->stream, sums->samples, sums->sum * sides->total[side]);
        variance *= sides->is_cpu_time && i >= RUNTIME_THREADS ? fmax(1 - part, 0) : 1;
        variance *= !sides->is_simulated;
        if (runs > 1)
            variance = fmax(variance, (sums->squares / runs - part * part) / (runs - 1));
        amounts[i].share[side] = part * scale;
        amounts[i].variance[side] = fmax(variance * scale * scale, one_sample * one_sample);
        amounts[i].samples[side] = sums->samples;
    }
    free(reader.sums);
}

struct difference sides_difference(const struct sides *sides, const struct amount *amount)
{
    double base = amount->share[BASE] * sides->total[BASE], head = amount->share[HEAD] * sides->total[HEAD];
    double variance = pow(sides->ratio_error * fmin(base, head), 2);
    for (enum side side = BASE; side < SIDES; side++)
        variance += amount->variance[side] * sides->total[side] * sides->total[side];
    return (struct difference){base, head, head - base, sqrt(variance)};
}
