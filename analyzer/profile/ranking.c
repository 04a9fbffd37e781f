/* Groups a profile's frames and threads into rows. */
#include "analyzer/profile/ranking.h"

#include "analyzer/profile/totals.h"
#include "common/base/text.h"

static int text_order(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

static int row_order(const void *a, const void *b)
{
    const struct ranking_row *x = a, *y = b;
    const int orders[] = {
        ORDER(y->self.weight, x->self.weight),
        ORDER(y->total.weight, x->total.weight),
        ORDER(x->pid, y->pid),
        ORDER(x->tid, y->tid),
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    int order = text_order(x->name, y->name);
    if (!order)
        order = text_order(x->file, y->file);
    return order ? order : x->line != y->line ? ORDER(x->line, y->line) : ORDER(x->function, y->function);
}

struct ranking_row function_row(const struct function *function)
{
    return (struct ranking_row){.name = function->name,
                                .function = function,
                                .object = function->object,
                                .file = function->file,
                                .line = function->line,
                                .size_bytes = function->size_bytes};
}

struct ranking rank_functions(const struct profile *profile, bool innermost)
{
    struct ranking ranking = {0};
    VEC_EACH (function, &profile->functions) {
        struct ranking_row row = function_row(function);
        const struct function_cost *cost = &profile->costs[function - profile->functions.items];
        row.self = innermost ? cost->innermost : cost->self;
        row.total = cost->total;
        VEC_PUSH(&ranking.rows, row);
    }
    VEC_SORT(&ranking.rows, row_order);
    return ranking;
}

/* The row that `like` belongs in, added if it is the first of its kind. */
static uint32_t row_for(struct ranking *ranking, struct string_pool *keys, const struct ranking_row *like,
                        const void *key, size_t key_size)
{
    uint32_t index = string_pool_add(keys, key, key_size);
    if (index == ranking->rows.count)
        VEC_PUSH(&ranking->rows, *like);
    return index;
}

typedef uint32_t frame_grouper(struct ranking *ranking, struct string_pool *keys,
                               const struct function *function, const struct profile_frame *frame);

static struct ranking rank_frames(const struct profile *profile, frame_grouper *group)
{
    struct ranking ranking = {0};
    struct string_pool keys = {0};
    uint32_t *row_of_frame = xcalloc(profile->frames.count, sizeof *row_of_frame);
    VEC_EACH (frame, &profile->frames)
        row_of_frame[frame - profile->frames.items] =
            group(&ranking, &keys, &profile->functions.items[frame->function], frame);
    struct tally *totals = profile_totals(profile, row_of_frame, ranking.rows.count);
    VEC_EACH (row, &ranking.rows)
        row->total = totals[row - ranking.rows.items];
    VEC_EACH (location, &profile->locations)
        if (ranking.rows.items)
            tally_add(
                &ranking.rows.items[row_of_frame[location->first_frame + location->frame_count - 1]].self,
                location->self);
    free(totals);
    free(row_of_frame);
    string_pool_free(&keys);
    VEC_SORT(&ranking.rows, row_order);
    return ranking;
}

static uint32_t group_by_line(struct ranking *ranking, struct string_pool *keys,
                              const struct function *function, const struct profile_frame *frame)
{
    struct ranking_row row = function_row(function);
    row.file = frame->file;
    row.line = frame->line;
    row.is_line = true;
    row.size_bytes = UNMEASURED;
    uint64_t key[] = {frame->function, (uintptr_t)frame->file, frame->line};
    return row_for(ranking, keys, &row, key, sizeof key);
}

struct ranking rank_lines(const struct profile *profile)
{
    return rank_frames(profile, group_by_line);
}

static uint32_t group_by_object(struct ranking *ranking, struct string_pool *keys,
                                const struct function *function, const struct profile_frame *frame)
{
    (void)frame;
    const char *key = function->path ? function->path : function->object;
    struct ranking_row row = {.name = function->object, .file = function->path, .size_bytes = UNMEASURED};
    return row_for(ranking, keys, &row, key, strlen(key));
}

struct ranking rank_objects(const struct profile *profile)
{
    struct ranking ranking = rank_frames(profile, group_by_object);
    VEC_EACH (row, &ranking.rows) {
        VEC_EACH (function, &profile->functions) {
            if (function->size_bytes == UNMEASURED || text_order(function->path, row->file) ||
                !text_equal(function->object, row->name))
                continue;
            row->size_bytes = (row->size_bytes == UNMEASURED ? 0 : row->size_bytes) + function->size_bytes;
        }
    }
    return ranking;
}

static struct ranking rank_tasks(const struct profile *profile, bool by_thread)
{
    struct ranking ranking = {0};
    struct string_pool keys = {0};
    VEC_EACH (thread, &profile->threads) {
        struct ranking_row like = {
            .name = by_thread ? thread->name : thread->process->name,
            .pid = thread->process->pid,
            .tid = by_thread ? thread->tid : 0,
            .size_bytes = UNMEASURED,
        };
        uint64_t key[] = {(uintptr_t)thread->process, like.tid};
        uint32_t index = row_for(&ranking, &keys, &like, key, sizeof key);
        if (!ranking.rows.items)
            break;
        tally_add(&ranking.rows.items[index].self, thread->self);
        tally_add(&ranking.rows.items[index].total, thread->self);
    }
    string_pool_free(&keys);
    VEC_SORT(&ranking.rows, row_order);
    return ranking;
}

struct ranking rank_threads(const struct profile *profile)
{
    return rank_tasks(profile, true);
}

struct ranking rank_processes(const struct profile *profile)
{
    return rank_tasks(profile, false);
}

struct ranking rank_regions(const struct profile *profile)
{
    struct ranking ranking = {0};
    VEC_EACH (region, &profile->regions)
        VEC_PUSH(&ranking.rows, {region->name, region->self, region->self, .size_bytes = UNMEASURED});
    VEC_SORT(&ranking.rows, row_order);
    return ranking;
}

static bool has_name(const struct function *function, const char *name)
{
    return text_equal(function->name, name);
}

static bool has_plain_name(const struct function *function, const char *name)
{
    return text_equal(function->short_name, name) ||
           (text_starts_with(function->identity, name) && strchr("(", function->identity[strlen(name)]));
}

static bool has_within_name(const struct function *function, const char *name)
{
    return strstr(function->name, name) || strstr(function->short_name, name);
}

bool find_functions(const struct profile *profile, const char *name, function_list *found, struct error *err)
{
    static bool (*const tests[])(const struct function *, const char *) = {has_name, has_plain_name,
                                                                           has_within_name};
    for (size_t i = 0; i < COUNT_OF(tests) && !found->count; i++)
        VEC_EACH (index, &profile->hottest)
            if (tests[i](&profile->functions.items[*index], name))
                VEC_PUSH(found, *index);
    return found->count ||
           fail(err, "no function called '%s' was sampled; 'assay top -n 0' lists them", name);
}

/* A script's time is mostly in what its runtime does for it. So each sample also counts for the innermost
 * interpreted or JIT function on its stack that is not the runtime's. */
static struct tally *charge_scripts(const struct profile *profile)
{
    struct tally *charged = xcalloc(profile->functions.count, sizeof *charged);
    uint32_t *nearest = xcalloc(profile->stacks.count, sizeof *nearest);
    VEC_EACH (stack, &profile->stacks) {
        uint32_t found = stack->caller == PROFILE_NONE ? PROFILE_NONE : nearest[stack->caller];
        const struct profile_location *location = &profile->locations.items[stack->location];
        for (uint32_t i = 0; i < location->frame_count; i++) {
            uint32_t index = profile->frames.items[location->first_frame + i].function;
            const struct function *function = &profile->functions.items[index];
            if (function->kind != CODE_NATIVE && function->file && function->owner != OWNER_RUNTIME)
                found = index;
        }
        nearest[stack - profile->stacks.items] = found;
        if (found != PROFILE_NONE)
            tally_add(&charged[found], stack->self);
    }
    free(nearest);
    return charged;
}

void find_hot_functions(const struct profile *profile, double min_share, function_list *found)
{
    struct tally *charged = charge_scripts(profile);
    VEC_EACH (index, &profile->hottest) {
        struct tally self = profile->costs[*index].self;
        struct tally larger = charged[*index].weight > self.weight ? charged[*index] : self;
        if (larger.samples && profile_share(profile, larger) >= min_share)
            VEC_PUSH(found, *index);
    }
    free(charged);
}

static int total_order(const void *a, const void *b)
{
    const struct ranking_row *x = a, *y = b;
    return ORDER(y->total.weight, x->total.weight) ?: row_order(a, b);
}

static struct ranking rank_neighbours(const struct profile *profile, const function_list *functions,
                                      bool callers)
{
    struct neighbour {
        bool asked_for;
        uint32_t counted; /* the last node that was, or 0 */
        struct tally self, total;
    } *all = xcalloc(profile->functions.count, sizeof *all);
    VEC_EACH (function, functions)
        all[*function].asked_for = true;
    struct call_tree tree = call_tree_build(profile, true);
    const struct call_node *nodes = tree.nodes.items;
    uint32_t *path = xcalloc(tree.nodes.count, sizeof *path);
    for (uint32_t at = 0; (at = call_tree_next(&tree, at)) != PROFILE_NONE;) {
        const struct call_node *callee = &nodes[at], *caller = &nodes[callee->parent];
        path[callee->depth] = at;
        if (!callee->parent || !all[(callers ? callee : caller)->function].asked_for)
            continue;
        struct neighbour *other = &all[(callers ? caller : callee)->function];
        tally_add(&other->self, callee->self);
        /* In a recursion, only the outermost of the same call counts. */
        uint32_t depth = nodes[other->counted].depth;
        if (other->counted && depth < callee->depth && path[depth] == other->counted)
            continue;
        other->counted = at;
        tally_add(&other->total, callee->total);
    }
    struct ranking ranking = {.by_total = true};
    for (size_t i = 0; i < profile->functions.count; i++) {
        struct ranking_row row = function_row(&profile->functions.items[i]);
        row.self = all[i].self;
        row.total = all[i].total;
        if (all[i].counted)
            VEC_PUSH(&ranking.rows, row);
    }
    VEC_SORT(&ranking.rows, total_order);
    free(path);
    free(all);
    call_tree_free(&tree);
    return ranking;
}

struct ranking rank_callers(const struct profile *profile, const function_list *functions)
{
    return rank_neighbours(profile, functions, true);
}

struct ranking rank_callees(const struct profile *profile, const function_list *functions)
{
    return rank_neighbours(profile, functions, false);
}

void ranking_free(struct ranking *ranking)
{
    VEC_FREE(&ranking->rows);
}
