/* Few functions are edited and many are not, so an edited one needs less evidence: among hundreds of the
 * others, some always stand out by chance. */
#include "analyzer/compare/causes/culprits.h"

#include <math.h>

/* The last is for a part of an edited function, and for a second edit. */
enum standing { NOT_EDITED, EDITED, BESIDE_AN_EDIT };

/* In standard errors: with a verdict on the whole, and without. */
static const double needed_errors[][2] = {
    [NOT_EDITED] = {3, 5}, [EDITED] = {1.5, 2.2}, [BESIDE_AN_EDIT] = {2.5, 3}};

/* Parts of the change, and in the last, of the base's total. */
#define REAL_PART 0.1
#define REAL_PART_BESIDE_AN_EDIT 0.3
#define LEADING_EDITS 0.4
#define MOST_OF_IT 0.6
#define SMALLEST_SHARE 0.01

struct chooser {
    const struct blame *blame;
    struct evidence evidence;
    double sign, whole;
    culprit_list culprits;
};

const struct group *culprits_largest_group(const struct blame *blame, uint32_t suspect,
                                           enum grouping grouping, double sign, const struct group *except)
{
    const struct group *largest = NULL;
    double most = 0;
    VEC_EACH (group, &blame->groups) {
        if (group->suspect != suspect || group->grouping != grouping || group->other == PROFILE_NONE ||
            group == except)
            continue;
        double delta = sign * blame_difference(blame, group).delta;
        largest = delta > most ? group : largest;
        most = fmax(most, delta);
    }
    return largest;
}

static const struct suspect *suspect_at(const struct chooser *c, uint32_t index)
{
    return &c->blame->suspects.all.items[index];
}

static bool is_edited(const struct chooser *c, uint32_t index)
{
    return index != PROFILE_NONE &&
           (c->blame->presence[index].importer != PROFILE_NONE ||
            (suspect_at(c, index)->edit > EDIT_NONE && !suspect_at(c, index)->is_module));
}

static bool stands_out(const struct chooser *c, struct difference difference, enum standing standing)
{
    bool has_verdict = c->evidence.certain || c->evidence.unjudged;
    double errors = needed_errors[standing][!has_verdict], delta = c->sign * difference.delta;
    double least = c->evidence.certain || standing != NOT_EDITED ? SMALLEST_SHARE : DEFAULT_MARGIN;
    least = c->blame->sides->is_simulated ? 0 : least;
    return delta > errors * difference.error && delta > least * c->blame->sides->total[BASE] &&
           delta > REAL_PART * fabs(c->whole);
}

/* An edited function that holds much of the program is noisy as a whole, while the part of it that changed is
 * not. That part must not merely have moved within it. */
static bool has_part_that_stands_out(const struct chooser *c, const struct group *all)
{
    for (enum grouping grouping = GROUP_BY_DEEPEST; grouping <= GROUP_BY_CALLEE; grouping++) {
        const struct group *part = culprits_largest_group(c->blame, all->suspect, grouping, c->sign, NULL);
        struct difference difference = part ? blame_difference(c->blame, part) : (struct difference){0};
        if (part && stands_out(c, difference, BESIDE_AN_EDIT) &&
            blame_difference(c->blame, all).delta / difference.delta > LEADING_EDITS)
            return true;
    }
    return false;
}

/* A function that only one side runs is the subject if its time is new, and did not just move there. Below an
 * edited function it must be new code, too. */
static uint32_t subject_of(const struct chooser *c, uint32_t suspect, double delta)
{
    for (enum grouping grouping = GROUP_BY_DEEPEST; grouping <= GROUP_BY_CALLEE; grouping++) {
        const struct group *part = culprits_largest_group(c->blame, suspect, grouping, c->sign, NULL);
        if (!part || part->other == suspect || !suspect_at(c, part->other)->own)
            continue;
        double share = blame_difference(c->blame, part).delta / delta;
        enum edit edit = suspect_at(c, part->other)->edit;
        bool is_new =
            edit == EDIT_ADDED || edit == EDIT_REMOVED ||
            (suspect_at(c, suspect)->edit != EDIT_CHANGED && blame_is_one_sided(c->blame, part->other));
        if (is_new && share > MOST_OF_IT && share < 1 / 0.5)
            return part->other;
    }
    return suspect;
}

static double delta_in_work(const struct chooser *c, uint32_t suspect, enum runtime_work work)
{
    uint32_t key[] = {GROUP_BY_WORK, suspect, work},
             index = string_pool_find(&c->blame->group_keys, key, sizeof key);
    return index == STRING_POOL_MISSING ? 0
                                        : blame_difference(c->blame, &c->blame->groups.items[index]).delta;
}

static void add_suspects(struct chooser *c)
{
    VEC_EACH (group, &c->blame->groups) {
        if (group->grouping != GROUP_ALL)
            continue;
        struct difference difference = blame_difference(c->blame, group);
        bool edited = is_edited(c, group->suspect);
        bool clear = stands_out(c, difference, edited ? BESIDE_AN_EDIT : NOT_EDITED) ||
                     (edited && c->sign * difference.delta > REAL_PART * fabs(c->whole) &&
                      has_part_that_stands_out(c, group));
        if (clear || (edited && stands_out(c, difference, EDITED)))
            VEC_PUSH(&c->culprits,
                     {CULPRIT_SUSPECT, group->suspect, subject_of(c, group->suspect, difference.delta),
                      difference.delta, delta_in_work(c, group->suspect, WORK_COLLECTING), !clear});
    }
}

/* Finding and compiling a module happen before its first line runs, in the code that imports it. */
static void give_loading_to_imports(struct chooser *c)
{
    VEC_EACH (import, &c->culprits) {
        uint32_t importer = c->blame->presence[import->suspect].importer;
        VEC_EACH (other, &c->culprits) {
            if (other != import && other->suspect == importer && suspect_at(c, importer)->is_module) {
                import->delta += other->delta;
                other->delta = 0;
            }
        }
    }
}

/* The collector's threads work for whoever allocates: the culprit whose time in the allocator grew, if one
 * has most of that growth. Returns whether one has. */
static bool give_collecting_to_allocator(struct chooser *c, double delta)
{
    double all = 0;
    VEC_EACH (group, &c->blame->groups)
        if (group->grouping == GROUP_BY_WORK && group->other == WORK_ALLOCATING)
            all += blame_difference(c->blame, group).delta;
    VEC_EACH (culprit, &c->culprits) {
        double own = c->sign * delta_in_work(c, culprit->suspect, WORK_ALLOCATING);
        if (own > MOST_OF_IT * c->sign * all && own > REAL_PART * fabs(delta)) {
            culprit->delta += delta;
            culprit->collecting += delta;
            return true;
        }
    }
    return false;
}

static void add_unowned(struct chooser *c, enum culprit_kind kind, struct difference difference)
{
    if (stands_out(c, difference, NOT_EDITED))
        VEC_PUSH(&c->culprits, {kind, PROFILE_NONE, PROFILE_NONE, difference.delta});
}

static void add_runtime(struct chooser *c)
{
    const struct sides *sides = c->blame->sides;
    struct difference collecting = sides_difference(sides, &c->blame->amounts[THREAD_COLLECTS]);
    if (c->sign * collecting.delta < 2 * collecting.error ||
        !give_collecting_to_allocator(c, collecting.delta))
        add_unowned(c, CULPRIT_COLLECTOR, collecting);
    add_unowned(c, CULPRIT_COMPILER, sides_difference(sides, &c->blame->amounts[THREAD_COMPILES]));
    struct difference loading = {0};
    VEC_EACH (group, &c->blame->groups) {
        if (group->grouping == GROUP_BY_WORK && group->other == WORK_LOADING_CLASSES) {
            struct difference part = blame_difference(c->blame, group);
            loading = (struct difference){.delta = loading.delta + part.delta,
                                          .error = hypot(loading.error, part.error)};
        }
    }
    add_unowned(c, CULPRIT_CLASS_LOADING, loading);
    /* The kernel tells user from system time by ticks, which is rough. */
    double base_ns = sides_unsampled_ns(sides, BASE), head_ns = sides_unsampled_ns(sides, HEAD);
    add_unowned(
        c, CULPRIT_UNSAMPLED,
        (struct difference){base_ns, head_ns, head_ns - base_ns,
                            REAL_PART * fmin(base_ns, head_ns) + SMALLEST_SHARE * sides->total[BASE]});
}

static uint32_t lone_edit(const struct chooser *c)
{
    uint32_t found = PROFILE_NONE;
    for (uint32_t i = 0; i < c->blame->suspects.all.count; i++) {
        const struct suspect *suspect = suspect_at(c, i);
        if (suspect->edit != EDIT_CHANGED || !suspect->source || suspect->source->edit != EDIT_CHANGED ||
            suspect->source->is_top_level || !suspect_is_in_use(&c->blame->suspects, i))
            continue;
        if (found != PROFILE_NONE)
            return PROFILE_NONE;
        found = i;
    }
    return found;
}

static bool is_clear_change(const struct chooser *c)
{
    return c->evidence.certain && fabs(c->whole) > DEFAULT_MARGIN * c->blame->sides->total[BASE];
}

/* Most of the cost of a JavaScript module or a C extension is in loading it, which no stack of its own shows.
 */
static void add_import_line(struct chooser *c)
{
    if (!edits_new_import(&c->blame->suspects.edits, c->sign > 0 ? HEAD : BASE, "").function)
        return;
    VEC_EACH (culprit, &c->culprits)
        if (culprit->kind == CULPRIT_SUSPECT && c->blame->presence[culprit->suspect].importer != PROFILE_NONE)
            return;
    double delta = 0;
    size_t kept = 0;
    VEC_EACH (culprit, &c->culprits) {
        const struct suspect *suspect =
            culprit->kind == CULPRIT_SUSPECT ? suspect_at(c, culprit->suspect) : NULL;
        if (suspect && (suspect->is_module || !(suspect->own || suspect->is_library)))
            delta += culprit->delta;
        else
            c->culprits.items[kept++] = *culprit;
    }
    c->culprits.count = kept;
    if (delta || (!kept && is_clear_change(c) && lone_edit(c) == PROFILE_NONE))
        VEC_PUSH(&c->culprits, {CULPRIT_IMPORT, PROFILE_NONE, PROFILE_NONE, delta ? delta : c->whole});
}

/* A weaker hash slows the lookup, and a smaller buffer the writer: the edit is then on no slow stack. */
static void add_lone_edit(struct chooser *c)
{
    uint32_t edited = c->evidence.only_code ? lone_edit(c) : PROFILE_NONE;
    if (edited == PROFILE_NONE || (!c->culprits.count && !is_clear_change(c)))
        return;
    double delta = c->culprits.count ? 0 : NAN;
    VEC_EACH (culprit, &c->culprits) {
        const struct suspect *suspect =
            culprit->kind == CULPRIT_SUSPECT ? suspect_at(c, culprit->suspect) : NULL;
        if (is_edited(c, culprit->suspect) || culprit->kind == CULPRIT_IMPORT ||
            (suspect && suspect->own && suspect->edit == EDIT_UNKNOWN))
            return;
        delta += culprit->delta;
    }
    VEC_EACH (culprit, &c->culprits)
        culprit->is_echo = true;
    VEC_PUSH(&c->culprits, {CULPRIT_LONE_EDIT, edited, edited, delta});
}

static int larger_first(const void *left, const void *right)
{
    const struct culprit *a = left, *b = right;
    int order = ORDER(b->kind == CULPRIT_LONE_EDIT, a->kind == CULPRIT_LONE_EDIT);
    order = order ? order : ORDER(fabs(b->delta), fabs(a->delta));
    return order ? order : a->kind != b->kind ? ORDER(a->kind, b->kind) : ORDER(a->suspect, b->suspect);
}

/* Once edits explain most of the change, the small changes in other code are their side effects. */
static void drop_minor(struct chooser *c)
{
    double by_edits = 0, all = 0;
    VEC_EACH (culprit, &c->culprits) {
        by_edits += is_edited(c, culprit->suspect) && !culprit->is_faint ? fabs(culprit->delta) : 0;
        all += fabs(culprit->delta);
    }
    double whole = fmax(all, fabs(c->whole));
    size_t kept = 0;
    VEC_EACH (culprit, &c->culprits) {
        bool explained = by_edits > LEADING_EDITS * whole;
        double least = explained && !is_edited(c, culprit->suspect) ? REAL_PART_BESIDE_AN_EDIT : REAL_PART;
        if (fabs(culprit->delta) > least * whole && !(explained && culprit->is_faint))
            c->culprits.items[kept++] = *culprit;
    }
    c->culprits.count = kept;
}

/* Where the timed runs are too noisy to say which way the whole went, an edit whose change is plain decides.
 */
static bool follow_clear_edit(struct chooser *c)
{
    double most = needed_errors[NOT_EDITED][1];
    bool found = false;
    VEC_EACH (group, &c->blame->groups) {
        struct difference difference = blame_difference(c->blame, group);
        if (group->grouping == GROUP_ALL && is_edited(c, group->suspect) &&
            fabs(difference.delta) > most * difference.error) {
            most = fabs(difference.delta) / difference.error;
            c->sign = difference.delta < 0 ? -1 : 1;
            found = true;
        }
    }
    return found;
}

culprit_list culprits_find(const struct blame *blame, struct evidence evidence, double *whole)
{
    *whole = blame->sides->total[HEAD] - blame->sides->total[BASE];
    struct chooser c = {blame, evidence, *whole < 0 ? -1 : 1, *whole};
    if (!evidence.certain && !follow_clear_edit(&c) &&
        fabs(*whole) < 2 * SMALLEST_SHARE * blame->sides->total[BASE])
        return c.culprits;
    add_suspects(&c);
    give_loading_to_imports(&c);
    if (blame->sides->is_cpu_time)
        add_runtime(&c);
    drop_minor(&c);
    add_import_line(&c);
    add_lone_edit(&c);
    VEC_SORT(&c.culprits, larger_first);
    return c.culprits;
}
