/* Filters and partitions a suite. */
#include "launcher/suite/plan.h"

#include "common/base/pattern.h"
#include "common/base/text.h"

#include <inttypes.h>
#include <stdio.h>

typedef VEC(struct pattern *) pattern_list;

static bool slurm_number(const char *name, uint64_t *number, struct error *err)
{
    const char *text = getenv(name);
    return (text && text_to_u64(text, number)) ||
           fail(err, "--shard slurm needs %s, which a task of 'sbatch --array' has", name);
}

/* The array may start anywhere and have a step: 1-8 and 0-14:2 are both eight shards. */
static bool shard_from_slurm(struct shard *shard, struct error *err)
{
    uint64_t id;
    uint64_t first;
    uint64_t last;
    if (!slurm_number("SLURM_ARRAY_TASK_ID", &id, err) ||
        !slurm_number("SLURM_ARRAY_TASK_COUNT", &shard->count, err))
        return false;
    struct error unused;
    if (!slurm_number("SLURM_ARRAY_TASK_MIN", &first, &unused))
        first = 0;
    if (!slurm_number("SLURM_ARRAY_TASK_MAX", &last, &unused))
        last = first + shard->count - 1;
    uint64_t step;
    if (!slurm_number("SLURM_ARRAY_TASK_STEP", &step, &unused) || step == 0)
        step = 1;
    shard->index = (id - first) / step;
    return (id >= first && shard->index < shard->count && last - first == (shard->count - 1) * step) ||
           fail(err, "--shard slurm needs an array with no gaps, such as 0-7; otherwise give --shard I/N");
}

bool shard_parse(const char *text, struct shard *shard, struct error *err)
{
    *shard = (struct shard){0, 1};
    if (!text)
        return true;
    if (text_equal(text, "slurm"))
        return shard_from_slurm(shard, err);
    size_t length = strcspn(text, "/");
    char *index = xmemdup(text, length);
    bool ok = text[length] && text_to_u64(index, &shard->index) &&
              text_to_u64(text + length + 1, &shard->count) && shard->index < shard->count;
    free(index);
    return ok || fail(err, "--shard needs I/N with I from 0 to N-1, or 'slurm', not '%s'", text);
}

static bool compile(const string_list *sources, pattern_list *patterns, struct error *err)
{
    VEC_EACH (source, sources) {
        struct pattern *pattern = pattern_new(*source, err);
        if (!pattern)
            return false;
        VEC_PUSH(patterns, pattern);
    }
    return true;
}

static bool matches_any(const pattern_list *patterns, const char *name)
{
    VEC_EACH (pattern, patterns)
        if (pattern_matches(*pattern, name))
            return true;
    return false;
}

/* Of tags with the same key, the last holds: a benchmark's follow the defaults. */
static bool has_tag(const struct suite_benchmark *benchmark, const char *wanted)
{
    size_t key_length = strcspn(wanted, "=");
    bool found = false;
    VEC_EACH (tag, &benchmark->tags)
        if (strncmp(*tag, wanted, key_length) == 0 && (*tag)[key_length] == '=')
            found = !wanted[key_length] || text_equal(*tag, wanted);
    return found;
}

static bool has_any_tag(const struct suite_benchmark *benchmark, const string_list *tags)
{
    VEC_EACH (tag, tags)
        if (has_tag(benchmark, *tag))
            return true;
    return false;
}

/* Directories and variables are left out, since each machine of a fleet may have its own. */
static void add_to_identity(struct buffer *identity, const struct planned_benchmark *planned)
{
    const struct suite_benchmark *benchmark = planned->definition;
    buffer_printf(identity, "%" PRIu64 " %zu %s%c", planned->runs, benchmark->command.count, benchmark->name,
                  0);
    VEC_EACH (word, &benchmark->command)
        buffer_append(identity, *word, strlen(*word) + 1);
}

bool plan_make(struct plan *plan, const struct suite *suite, const struct suite_choice *choice,
               struct shard shard, struct error *err)
{
    static const struct side only_side;
    *plan = (struct plan){.shard = shard,
                          .suite = suite,
                          .sides = choice->sides ? choice->sides : &only_side,
                          .side_count = choice->sides ? SIDES : 1};
    pattern_list names = {0};
    pattern_list excluded = {0};
    struct buffer identity = {0};
    bool ok = compile(&choice->names, &names, err) && compile(&choice->excluded_names, &excluded, err);
    VEC_EACH (benchmark, &suite->benchmarks) {
        if ((names.count && !matches_any(&names, benchmark->name)) ||
            matches_any(&excluded, benchmark->name) ||
            (choice->tags.count && !has_any_tag(benchmark, &choice->tags)) ||
            has_any_tag(benchmark, &choice->excluded_tags))
            continue;
        uint64_t rounds = choice->runs ?: benchmark->runs ?: choice->usual_runs ?: 1;
        struct planned_benchmark planned = {benchmark, plan->chosen++, rounds * plan->side_count};
        add_to_identity(&identity, &planned);
        if (planned.position % shard.count == shard.index) {
            VEC_PUSH(&plan->benchmarks, planned);
            plan->runs += planned.runs;
        }
    }
    for (size_t side = 0; choice->sides && side < SIDES; side++) {
        buffer_printf(&identity, "side %zu", side);
        VEC_EACH (tag, &choice->sides[side].tags)
            buffer_append(&identity, *tag, strlen(*tag) + 1);
    }
    snprintf(plan->id, sizeof plan->id, "%016" PRIx64, hash_bytes(buffer_text(&identity), identity.size));
    buffer_free(&identity);
    VEC_FREE_ALL(&names, pattern_free);
    VEC_FREE_ALL(&excluded, pattern_free);
    return ok && (plan->chosen || fail(err, "the filters leave no benchmark; --list without them shows all"));
}

void plan_free(struct plan *plan)
{
    VEC_FREE(&plan->benchmarks);
    int_map_free(&plan->finished);
    string_list_free(&plan->options);
}

struct planned_benchmark *plan_at(const struct plan *plan, uint64_t position)
{
    bool ours = position < plan->chosen && position % plan->shard.count == plan->shard.index;
    return ours ? &plan->benchmarks.items[position / plan->shard.count] : NULL;
}

static uint64_t run_key(const struct planned_benchmark *benchmark, uint64_t repeat)
{
    return benchmark->position * SIDES * SUITE_MAX_RUNS + repeat;
}

void plan_add_round(struct plan *plan, struct planned_benchmark *benchmark)
{
    benchmark->runs += plan->side_count;
    plan->runs += plan->side_count;
}

void plan_finish_run(struct plan *plan, struct planned_benchmark *benchmark, uint64_t repeat, bool failed)
{
    if (repeat >= benchmark->runs || plan_run_is_finished(plan, benchmark, repeat))
        return;
    *int_map_slot(&plan->finished, run_key(benchmark, repeat)) = true;
    plan->done++;
    benchmark->done++;
    benchmark->failed += failed;
}

bool plan_run_is_finished(const struct plan *plan, const struct planned_benchmark *benchmark, uint64_t repeat)
{
    return int_map_find(&plan->finished, run_key(benchmark, repeat)) != NULL;
}
