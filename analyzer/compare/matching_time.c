/* Gives each matched function its time. A profile tells only its share: the time is that share of the CPU
 * time of the timed runs, which are more, are paired, and were not slowed by sampling. */
#include "analyzer/compare/matching.h"
#include "common/base/text.h"

#include <math.h>

/* A change is beyond the noise at this many standard errors of sampling, and this fraction of all the time.
 */
#define SAMPLING_ERRORS 2.5
#define SMALLEST_SHARE 0.005
/* For CPU time from too few runs to tell its error; and the most that is believed of an error. */
#define USUAL_CPU_ERROR 0.02
#define LARGEST_CPU_ERROR 0.04

/* For each stack: its function, and the nearest of the benchmark's own at or above it. */
struct stack_owner {
    uint32_t function[TIME_KINDS];
    uint32_t caller; /* the nearest own function strictly above */
};

struct share_sums {
    double weight;       /* in the run being read */
    double sum, squares; /* of its shares in the runs before */
};

struct side_reader {
    const struct profile *profile;
    struct stack_owner *owners;
    struct share_sums (*sums)[TIME_KINDS];
    size_t function_count, runs;
    const struct run *run;
    double run_weight;
};

static const struct object *object_named(const struct benchmark *benchmark, const char *name)
{
    VEC_EACH (object, &benchmark->profiled.items[0]->objects)
        if (*object && text_equal(path_base_name((*object)->path), name))
            return *object;
    return NULL;
}

/* Code without a name matches by address within one build, and otherwise only as a whole. */
static uint32_t intern_sampled(struct matching *matching, const struct pairing *pairing,
                               const struct function *function)
{
    if (!function->nameless && function->kind != CODE_KERNEL)
        return matching_intern(matching, function->identity, function->identity, function->object);
    const struct object *base = object_named(pairing->base, function->object);
    const struct object *head = object_named(pairing->head, function->object);
    bool pooled = function->kind == CODE_NATIVE && !objects_identical(base, head);
    char *identity = pooled ? xformat("\n%s", base && head ? function->object : "")
                            : xformat("%s\n%s", function->identity, function->object);
    uint32_t index =
        matching_intern(matching, identity, pooled ? "[unnamed code]" : function->name, function->object);
    free(identity);
    return index;
}

/* Returns the match of each of the profile's functions. */
static uint32_t *match_sampled(struct matching *matching, const struct pairing *pairing, enum side side)
{
    const struct profile *profile = matching->profiles[side];
    uint32_t *matches = xcalloc(profile->functions.count, sizeof *matches);
    VEC_EACH (hot, &profile->hottest) {
        const struct function *sampled = &profile->functions.items[*hot];
        if (sampled->inlined)
            continue;
        matches[*hot] = intern_sampled(matching, pairing, sampled);
        struct matched_function *function = &matching->functions.items[matches[*hot]];
        function->own = function->own || (sampled->kind != CODE_NATIVE && sampled->owner == OWNER_USER);
        if (function->of[side].sampled_part != PROFILE_NONE || sampled->nameless)
            continue;
        function->of[side].sampled_part = *hot;
        if (isnan(function->of[side].bytes) && sampled->size_bytes != UNMEASURED)
            function->of[side].bytes = (double)sampled->size_bytes;
    }
    return matches;
}

static struct stack_owner *find_owners(const struct matching *matching, const struct profile *profile,
                                       const uint32_t *matches)
{
    static const struct stack_owner root = {{PROFILE_NONE, PROFILE_NONE}, PROFILE_NONE};
    struct stack_owner *owners = xcalloc(profile->stacks.count, sizeof *owners);
    for (size_t i = 0; i < profile->stacks.count; i++) {
        const struct profile_stack *stack = &profile->stacks.items[i];
        const struct stack_owner *above = stack->caller == PROFILE_NONE ? &root : &owners[stack->caller];
        uint32_t self = matches[profile_function_at(profile, stack->location)];
        uint32_t own_above = above->function[TIME_CHARGED];
        owners[i] = (struct stack_owner){{self, matching->functions.items[self].own ? self : own_above},
                                         own_above == self ? above->caller : own_above};
    }
    return owners;
}

static void end_run(struct side_reader *reader)
{
    if (reader->run_weight == 0)
        return;
    for (size_t i = 0; i < reader->function_count * TIME_KINDS; i++) {
        struct share_sums *sums = &reader->sums[i / TIME_KINDS][i % TIME_KINDS];
        double share = sums->weight / reader->run_weight;
        *sums = (struct share_sums){0, sums->sum + share, sums->squares + share * share};
    }
    reader->runs++;
    reader->run_weight = 0;
}

static void read_sample(void *context, const struct profile_sample *sample)
{
    struct side_reader *reader = context;
    const struct run *run = reader->profile->threads.items[sample->thread].run;
    if (run != reader->run)
        end_run(reader);
    reader->run = run;
    reader->run_weight += (double)sample->weight;
    for (enum time_kind kind = 0; kind < TIME_KINDS; kind++) {
        uint32_t function = reader->owners[sample->stack].function[kind];
        if (function != PROFILE_NONE)
            reader->sums[function][kind].weight += (double)sample->weight;
    }
}

/* The variance is that of sampling, or that between runs if they disagree by more. */
static struct sampled_time time_of(const struct side_reader *reader, const struct share_sums *sums,
                                   double all_ns)
{
    double runs = (double)reader->runs, samples = (double)reader->profile->stream.all.samples;
    double share = sums->sum / runs;
    double variance = fmax(share * (1 - share), 1 / samples) / samples;
    if (runs > 1)
        variance = fmax(variance, (sums->squares / runs - share * share) / (runs - 1));
    return (struct sampled_time){share * all_ns, variance * all_ns * all_ns};
}

/* Sums, in `edges`, the change in each function's time below each of its callers. */
static void add_edges(const struct side_reader *reader, double signed_ns, struct int_map *edges)
{
    for (size_t i = 0; i < reader->profile->stacks.count; i++) {
        const struct stack_owner *owner = &reader->owners[i];
        double ns = signed_ns * profile_share(reader->profile, reader->profile->stacks.items[i].self);
        if (owner->caller != PROFILE_NONE && fabs(ns) >= 1 && fabs(ns) < 1e18)
            *int_map_slot(edges, (uint64_t)owner->function[TIME_SELF] << 32 | owner->caller) +=
                (uint64_t)(int64_t)ns;
    }
}

static void read_side(struct matching *matching, enum side side, const uint32_t *matches,
                      struct int_map *edges)
{
    const struct profile *profile = matching->profiles[side];
    struct side_reader reader = {profile, find_owners(matching, profile, matches)};
    reader.function_count = matching->functions.count;
    reader.sums = xcalloc(reader.function_count, sizeof *reader.sums);
    profile_each_sample(profile, read_sample, &reader);
    end_run(&reader);
    double unsampled = profile->stream.unsampled_ns != UNMEASURED ? (double)profile->stream.unsampled_ns : 0;
    matching->unsampled_ns[side] =
        matching->cpu_ns[side] * unsampled / (unsampled + (double)profile->stream.all.weight);
    double sampled_ns = matching->cpu_ns[side] - matching->unsampled_ns[side];
    for (size_t i = 0; i < reader.function_count; i++)
        for (enum time_kind kind = 0; kind < TIME_KINDS; kind++)
            matching->functions.items[i].of[side].time[kind] =
                time_of(&reader, &reader.sums[i][kind], sampled_ns);
    add_edges(&reader, side == HEAD ? sampled_ns : -sampled_ns, edges);
    free(reader.owners);
    free(reader.sums);
}

static void choose_callers(struct matching *matching, const struct int_map *edges)
{
    /* The part of a function's change that its caller must beat. */
    double *largest = xcalloc(matching->functions.count, sizeof *largest);
    for (const struct int_map_entry *edge = edges->entries;
         edges->count && edge < edges->entries + edges->capacity; edge++) {
        if (!edge->used)
            continue;
        size_t index = edge->key >> 32;
        struct matched_function *function = &matching->functions.items[index];
        double part =
            (double)(int64_t)edge->value / matching_time_change(matching, function, TIME_SELF).delta_ns;
        if (part > fmax(largest[index], 0.5)) {
            largest[index] = part;
            function->caller = (uint32_t)edge->key;
        }
    }
    free(largest);
}

static char *why_no_samples(const struct profile *profile, const char *side)
{
    enum { BRIEF_RUN_NS = 20000000 };
    if (profile->stream.unsampled_ns != UNMEASURED &&
        profile->stream.unsampled_ns > profile->run_count * BRIEF_RUN_NS)
        return xformat("no sample caught the %s; 'assay top' tells how it was sampled", side);
    return xformat("the %s was too brief to be sampled", side);
}

/* Returns why the two cannot be compared, or NULL. */
static char *open_profiles(struct matching *matching, const struct pairing *pairing, struct symbols *symbols)
{
    const run_list *runs[SIDES] = {&pairing->base->profiled, &pairing->head->profiled};
    if (!runs[BASE]->count || !runs[HEAD]->count)
        return xformat("%s profiled; record with --profile", runs[BASE]->count   ? "the head was not"
                                                             : runs[HEAD]->count ? "the base was not"
                                                                                 : "no run was");
    if (!pairing_change(pairing, METRIC_CPU))
        return xstrdup("the CPU time is not known");
    struct error err;
    for (enum side side = BASE; side < SIDES; side++) {
        matching->profiles[side] = profile_new(symbols, runs[side]->items, runs[side]->count,
                                               &(struct profile_query){.stream.cpu_time = true}, &err);
        if (!matching->profiles[side])
            return xstrdup(err.message);
        if (!matching->profiles[side]->stream.all.weight)
            return why_no_samples(matching->profiles[side], side == BASE ? "base" : "head");
    }
    profile_align(matching->profiles[BASE], matching->profiles[HEAD]);
    return NULL;
}

void matching_add_times(struct matching *matching, const struct pairing *pairing, struct symbols *symbols)
{
    matching->times_missing = open_profiles(matching, pairing, symbols);
    if (matching->times_missing) {
        profile_free(matching->profiles[BASE]);
        profile_free(matching->profiles[HEAD]);
        matching->profiles[BASE] = matching->profiles[HEAD] = NULL;
        return;
    }
    const struct change *cpu = pairing_change(pairing, METRIC_CPU);
    matching->cpu_ns[BASE] = cpu->base.median;
    matching->cpu_ns[HEAD] = cpu->base.median + cpu->delta;
    matching->cpu_error = isnan(cpu->log_error) ? USUAL_CPU_ERROR : fmin(cpu->log_error, LARGEST_CPU_ERROR);
    uint32_t *matches[SIDES];
    for (enum side side = BASE; side < SIDES; side++)
        matches[side] = match_sampled(matching, pairing, side);
    struct int_map edges = {0};
    for (enum side side = BASE; side < SIDES; side++) {
        read_side(matching, side, matches[side], &edges);
        free(matches[side]);
    }
    choose_callers(matching, &edges);
    int_map_free(&edges);
}

struct time_change matching_time_change(const struct matching *matching,
                                        const struct matched_function *function, enum time_kind kind)
{
    if (!matching->profiles[BASE])
        return (struct time_change){NAN, NAN, false};
    struct sampled_time base = function->of[BASE].time[kind], head = function->of[HEAD].time[kind];
    double sampling = SAMPLING_ERRORS * sqrt(base.variance + head.variance);
    double scaling = 2 * matching->cpu_error * fmin(base.ns, head.ns);
    double noise = fmax(hypot(sampling, scaling), SMALLEST_SHARE * matching->cpu_ns[BASE]);
    return (struct time_change){head.ns - base.ns, noise, fabs(head.ns - base.ns) > noise};
}
