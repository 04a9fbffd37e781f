/* Builds a profile from its runs' samples. */
#include "analyzer/profile/builder.h"

#include "common/base/text.h"

#include <ctype.h>

/* One pass over one run's samples. */
struct pass {
    struct profile *profile;
    struct profiled_run *run;
    void (*visit)(void *context, const struct profile_sample *sample); /* NULL while building */
    void *context;
    struct stack_cache cache;
    const struct reported_result *benchmark; /* or NULL */
};

static uint64_t thread_key(const struct process *process, uint32_t tid)
{
    return (uint64_t)process->index << 32 | tid;
}

static uint32_t resolve_thread(const struct pass *pass, const struct process *process, uint32_t tid)
{
    uint64_t key = thread_key(process, tid), *number = int_map_slot(&pass->run->thread_by_key, key);
    if (!*number) {
        const uint64_t *name = int_map_find(&pass->run->thread_names, key);
        VEC_PUSH(&pass->profile->threads, {pass->run->run, process, tid,
                                           name && *name ? (const char *)(uintptr_t)*name : process->name});
        *number = pass->profile->threads.count;
    }
    return (uint32_t)*number - 1;
}

static bool is_wanted(const struct pass *pass, const struct stored_sample *sample)
{
    const char *region = pass->profile->builder->region;
    const struct reported_result *benchmark = pass->benchmark;
    if (benchmark && benchmark->end_t && (sample->t < benchmark->begin_t || sample->t > benchmark->end_t))
        return false;
    const struct span_track *track = NULL;
    while (region && (track = span_table_next(&pass->run->spans, track, sample->tid, sample->t)))
        if (track->name == region)
            return true;
    return !region;
}

static bool has_word(const char *name, const char *word)
{
    for (const char *at = name; *word && (at = strstr(at, word)); at++) {
        unsigned char before = at > name ? at[-1] : 0, after = at[strlen(word)];
        if (!isalnum(before) && before != '_' && !isalnum(after) && after != '_')
            return true;
    }
    return false;
}

/* A stack's caller is an earlier one. */
static bool is_below(struct profile *profile, uint32_t wanted)
{
    struct profile_builder *builder = profile->builder;
    while (builder->is_below.count <= wanted) {
        const struct profile_stack *stack = &profile->stacks.items[builder->is_below.count];
        bool below = (stack->caller != PROFILE_NONE && builder->is_below.items[stack->caller]) ||
                     has_word(profile->functions.items[profile_function_at(profile, stack->location)].name,
                              builder->below);
        VEC_PUSH(&builder->is_below, below);
    }
    return builder->is_below.items[wanted];
}

static struct profile_region *find_region(struct profile *profile, const char *name)
{
    VEC_EACH (region, &profile->regions)
        if (region->name == name)
            return region;
    return NULL;
}

static void count(const struct pass *pass, const struct stored_sample *stored,
                  const struct profile_sample *sample)
{
    struct profile *profile = pass->profile;
    struct tally one = {1, sample->weight};
    stream_count_sample(&profile->stream, stored);
    tally_add(&profile->stacks.items[sample->stack].self, one);
    tally_add(&profile->threads.items[sample->thread].self, one);
    for (const struct span_track *track = NULL;
         (track = span_table_next(&pass->run->spans, track, stored->tid, stored->t));)
        tally_add(&find_region(profile, track->name)->self, one);
}

static void take_sample(void *context, const struct stack_table *table, const struct stored_sample *stored,
                        const struct process *process)
{
    struct pass *pass = context;
    if (!is_wanted(pass, stored))
        return;
    struct profile_sample sample = {
        .t = stored->t,
        .weight = stored->weight,
        .thread = resolve_thread(pass, process, stored->tid),
        .stack = resolve_stack(pass->profile, pass->run, &pass->cache, table, stored),
        .cpu = (uint32_t)stored->cpu,
        .truncated = stored->flags & (SAMPLE_CUT | SAMPLE_BROKEN | SAMPLE_TORN),
    };
    if (pass->profile->builder->below && !is_below(pass->profile, sample.stack))
        return;
    if (pass->visit)
        pass->visit(pass->context, &sample);
    else
        count(pass, stored, &sample);
}

static struct stream make_pass(struct pass pass)
{
    const char *benchmark = pass.profile->builder->benchmark;
    pass.benchmark = benchmark ? reported_find(&pass.run->run->reported, benchmark) : NULL;
    struct stream stream = stream_read(pass.run->run, pass.run->stream, take_sample, &pass);
    stack_cache_free(&pass.cache);
    return stream;
}

void profile_each_sample(const struct profile *profile,
                         void (*visit)(void *context, const struct profile_sample *sample), void *context)
{
    /* Every sample was resolved once already, so this adds nothing to the profile. */
    VEC_EACH (run, &profile->builder->runs) {
        struct stream stream = make_pass((struct pass){(struct profile *)profile, *run, visit, context});
        stream_free(&stream);
    }
}

static bool add_run(struct profile *profile, const struct run *run, const struct stored_stream *stored,
                    struct error *err)
{
    struct profiled_run *added = xcalloc(1, sizeof *added);
    *added =
        (struct profiled_run){run, stored, code_tables_of(run), span_table_of(run, profile->builder->texts)};
    VEC_PUSH(&profile->builder->runs, added);
    VEC_EACH (thread, &run->profile.threads) {
        const struct process *process = run_process_at(run, thread->pid, thread->t);
        if (process)
            *int_map_slot(&added->thread_names, thread_key(process, thread->tid)) = (uintptr_t)thread->name;
    }
    VEC_EACH (track, &added->spans.tracks)
        if (!find_region(profile, track->name))
            VEC_PUSH(&profile->regions, {track->name});
    struct stream part = make_pass((struct pass){profile, added}), *sum = &profile->stream;
    if (profile->run_count++ == 0) {
        sum->kind = part.kind;
        sum->unit = part.unit;
        sum->event = part.event;
        sum->user_only = part.user_only;
        sum->is_simulated = part.is_simulated;
    }
    stream_add_losses(sum, &part);
    stream_free(&part);
    return streams_can_be_added(sum, &part, err);
}

/* The same kind of every run, even if some have only others. */
static struct stream_query with_one_kind(struct stream_query query, const struct run *const *runs,
                                         size_t run_count)
{
    enum stream_kind kind = STREAM_KINDS;
    for (size_t i = 0; i < run_count; i++) {
        const struct stored_stream *stored = run_stream(runs[i], &query);
        kind = stored && stored->kind < kind ? stored->kind : kind;
    }
    if (kind < STREAM_KINDS)
        query.kind = stream_kinds[kind].name;
    return query;
}

struct profile *profile_new(struct symbols *symbols, const struct run *const *runs, size_t run_count,
                            const struct profile_query *query, struct error *err)
{
    struct profile_query wanted = query ? *query : (struct profile_query){0};
    wanted.stream = with_one_kind(wanted.stream, runs, run_count);
    struct profile *profile = xcalloc(1, sizeof *profile);
    struct profile_builder *builder = profile->builder = xcalloc(1, sizeof *builder);
    builder->symbols = symbols;
    builder->texts = store_strings(symbols);
    builder->region = wanted.region ? string_pool_intern(builder->texts, wanted.region) : NULL;
    builder->benchmark = wanted.benchmark ? string_pool_intern(builder->texts, wanted.benchmark) : NULL;
    builder->below = wanted.below ? string_pool_intern(builder->texts, wanted.below) : NULL;
    if (wanted.region || wanted.benchmark || wanted.below)
        profile->stream.unsampled_ns = UNMEASURED;
    bool ok = true;
    for (size_t i = 0; ok && i < run_count; i++) {
        const struct stored_stream *stored = run_stream(runs[i], &wanted.stream);
        ok = !stored || add_run(profile, runs[i], stored, err);
    }
    if (ok && !profile->run_count)
        ok = stream_query_failed(&wanted.stream, runs, run_count, err);
    if (ok && wanted.region && !find_region(profile, builder->region))
        ok = fail(err, "no region is called '%s'; 'assay top --by region' lists them", wanted.region);
    if (!ok) {
        profile_free(profile);
        return NULL;
    }
    resolve_inlined(profile);
    profile_add_up(profile);
    profile_tell_namesakes_apart(profile);
    return profile;
}

static void builder_free(struct profile_builder *builder)
{
    VEC_EACH (item, &builder->runs) {
        struct profiled_run *run = *item;
        code_tables_free(&run->code);
        span_table_free(&run->spans);
        int_map_free(&run->thread_names);
        int_map_free(&run->thread_by_key);
        free(run);
    }
    VEC_FREE(&builder->runs);
    VEC_FREE(&builder->functions);
    string_pool_free(&builder->location_keys);
    string_pool_free(&builder->function_keys);
    free(builder->stack_slots);
    int_map_free(&builder->function_by_source);
    VEC_FREE(&builder->inlined);
    VEC_FREE(&builder->is_below);
    free(builder);
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
    builder_free(profile->builder);
    stream_free(&profile->stream);
    VEC_FREE(&profile->functions);
    free(profile->costs);
    VEC_FREE(&profile->hottest);
    VEC_FREE(&profile->frames);
    VEC_FREE(&profile->locations);
    VEC_FREE(&profile->stacks);
    VEC_FREE(&profile->threads);
    VEC_FREE(&profile->regions);
    string_list_free(&profile->warnings);
    free(profile);
}
