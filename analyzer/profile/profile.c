/* Builds a profile from its runs' samples. */
#include "analyzer/profile/profile.h"

#include "analyzer/profile/origin.h"
#include "common/base/text.h"

/* One pass over one run's samples. */
struct pass {
    struct profile *profile;
    struct run_origin *run;
    void (*visit)(void *context, const struct profile_sample *sample); /* NULL while building */
    void *context;
    struct stack_cache cache;
};

static uint32_t resolve_thread(const struct pass *pass, const struct process *process, uint32_t tid)
{
    uint64_t key = thread_key(process, tid), *number = int_map_slot(&pass->run->thread_by_key, key);
    if (!*number) {
        const uint64_t *name = int_map_find(&pass->run->samples.thread_names, key);
        VEC_PUSH(&pass->profile->threads, {pass->run->samples.run, process, tid,
                                           name && *name ? (const char *)(uintptr_t)*name : process->name});
        *number = pass->profile->threads.count;
    }
    return (uint32_t)*number - 1;
}

static bool is_wanted(const struct pass *pass, const struct stored_sample *sample)
{
    const char *region = pass->profile->origin->region;
    const struct span_track *track = NULL;
    while (region && (track = span_table_next(&pass->run->samples.spans, track, sample->tid, sample->t)))
        if (track->name == region)
            return true;
    return !region;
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
    tally_add(&profile->all, one);
    tally_add(&profile->stacks.items[sample->stack].self, one);
    tally_add(&profile->threads.items[sample->thread].self, one);
    if (sample->truncated)
        ++*(stored->flags & SAMPLE_CUT ? &profile->truncated : &profile->broken);
    for (const struct span_track *track = NULL;
         (track = span_table_next(&pass->run->samples.spans, track, stored->tid, stored->t));)
        tally_add(&find_region(profile, track->name)->self, one);
}

static uint64_t scale_weight(uint64_t weight, double scale)
{
    double scaled = (double)weight * scale;
    return scale == 1 || scaled >= (double)INT64_MAX ? weight : (uint64_t)scaled;
}

static void take_sample(void *context, const struct stack_table *table, const struct stored_sample *stored,
                        const struct process *process)
{
    struct pass *pass = context;
    if (!is_wanted(pass, stored))
        return;
    struct profile_sample sample = {
        .t = stored->t,
        .weight = scale_weight(stored->weight, pass->run->weight_scale),
        .thread = resolve_thread(pass, process, stored->tid),
        .stack = resolve_stack(pass->profile, pass->run, &pass->cache, table, stored),
        .truncated = stored->flags & (SAMPLE_CUT | SAMPLE_BROKEN),
    };
    if (pass->visit)
        pass->visit(pass->context, &sample);
    else
        count(pass, stored, &sample);
}

static void make_pass(struct pass pass)
{
    run_samples_each(&pass.run->samples, take_sample, &pass);
    stack_cache_free(&pass.cache);
}

void profile_each_sample(const struct profile *profile,
                         void (*visit)(void *context, const struct profile_sample *sample), void *context)
{
    /* Every sample was resolved once already, so this adds nothing to the profile. */
    VEC_EACH (run, &profile->origin->runs)
        make_pass((struct pass){(struct profile *)profile, *run, visit, context});
}

/* Cycles stand for time: each gets its share of the CPU time that they were counted in. 0 if they do not. */
static double ns_for_each_event(const struct run_samples *samples)
{
    if (samples->sampling.timed)
        return 1;
    const uint64_t *usage = samples->run->usage.of;
    uint64_t sys_ns = samples->has_kernel ? usage[USAGE_SYS_NS] : 0, events = samples->sampling.all.weight;
    const char *event = samples->sampling.event;
    bool is_cycles = text_starts_with(event, "cycles") || text_starts_with(event, "cpu-cycles");
    if (!is_cycles || usage[USAGE_USER_NS] == UNMEASURED || sys_ns == UNMEASURED)
        return 0;
    return events ? (double)(usage[USAGE_USER_NS] + sys_ns) / (double)events : 1;
}

static void add_notes(struct profile *profile, const string_list *notes)
{
    VEC_EACH (note, notes) {
        bool known = false;
        VEC_EACH (other, &profile->notes)
            known |= text_equal(*other, *note);
        if (!known)
            VEC_PUSH(&profile->notes, xstrdup(*note));
    }
}

static bool add_run(struct profile *profile, const struct run *run, uint64_t stream, struct error *err)
{
    struct run_origin *origin = xcalloc(1, sizeof *origin);
    VEC_PUSH(&profile->origin->runs, origin);
    run_samples_read(&origin->samples, run, stream, store_strings(profile->origin->symbols));
    const struct sampling *sampling = &origin->samples.sampling;
    double scale = ns_for_each_event(&origin->samples);
    if (profile->run_count++ == 0) {
        profile->event = sampling->event;
        profile->timed = scale > 0;
    } else if (profile->timed != (scale > 0) || (!profile->timed && profile->event != sampling->event)) {
        return fail(err, "samples of %s cannot be added to samples of %s; choose some runs with --name",
                    sampling->event, profile->event);
    }
    origin->weight_scale = profile->timed ? scale : 1;
    profile->lost += sampling->lost;
    bool known = profile->unsampled_ns != UNMEASURED && sampling->unsampled_ns != UNMEASURED;
    profile->unsampled_ns = known ? profile->unsampled_ns + sampling->unsampled_ns : UNMEASURED;
    add_notes(profile, &sampling->notes);
    run_samples_methods(&origin->samples, &profile->methods);
    VEC_EACH (track, &origin->samples.spans.tracks)
        if (!find_region(profile, track->name))
            VEC_PUSH(&profile->regions, {track->name});
    make_pass((struct pass){profile, origin});
    return true;
}

struct profile *profile_new(struct symbols *symbols, const struct run *const *runs, size_t run_count,
                            const char *region, struct error *err)
{
    return profile_of_stream(symbols, runs, run_count, 0, region, err);
}

struct profile *profile_of_stream(struct symbols *symbols, const struct run *const *runs, size_t run_count,
                                  uint64_t stream, const char *region, struct error *err)
{
    struct profile *profile = xcalloc(1, sizeof *profile);
    profile->origin = xcalloc(1, sizeof *profile->origin);
    profile->origin->symbols = symbols;
    if (region) {
        profile->origin->region = string_pool_intern(store_strings(symbols), region);
        profile->unsampled_ns = UNMEASURED;
    }
    bool ok = true;
    for (size_t i = 0; ok && i < run_count; i++)
        ok = !run_is_profiled(runs[i]) || add_run(profile, runs[i], stream, err);
    if (ok && !profile->run_count)
        ok = fail(err, "no samples were recorded; record again with --profile");
    if (ok && region && !find_region(profile, profile->origin->region))
        ok = fail(err, "no region is called '%s'; 'assay top --by region' lists them", region);
    if (!ok) {
        profile_free(profile);
        return NULL;
    }
    resolve_inlined(profile);
    profile_add_up(profile);
    return profile;
}

static void origin_free(struct profile_origin *origin)
{
    VEC_EACH (item, &origin->runs) {
        struct run_origin *run = *item;
        run_samples_free(&run->samples);
        int_map_free(&run->thread_by_key);
        free(run);
    }
    VEC_FREE(&origin->runs);
    VEC_FREE(&origin->functions);
    string_pool_free(&origin->location_keys);
    string_pool_free(&origin->function_keys);
    free(origin->stack_slots);
    int_map_free(&origin->function_by_name);
    VEC_FREE(&origin->inlined);
    free(origin);
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
    origin_free(profile->origin);
    VEC_FREE(&profile->functions);
    VEC_FREE(&profile->hottest);
    VEC_FREE(&profile->frames);
    VEC_FREE(&profile->locations);
    VEC_FREE(&profile->stacks);
    VEC_FREE(&profile->threads);
    VEC_FREE(&profile->regions);
    VEC_FREE(&profile->methods);
    string_list_free(&profile->notes);
    string_list_free(&profile->warnings);
    free(profile);
}

double profile_share(const struct profile *profile, struct tally part)
{
    return profile->all.weight ? (double)part.weight / (double)profile->all.weight : 0;
}
