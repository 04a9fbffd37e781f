/* Walks each stack from its root. The sample goes to the deepest function that was edited, with all that it
 * calls; under none, to the deepest of the user's own; and with none of those, to where it fell.
 *
 * A function that only one side has is a part of its caller, so that time which only moved, by a rename, by
 * extracting a helper or by inlining, cancels out there. A module that only one side runs keeps all below it.
 */
#include "analyzer/compare/causes/blame.h"

#include "analyzer/compare/causes/scale.h"
#include "common/base/text.h"

/* One side has next to none of something if it has this part of what the other has in so many samples. */
#define NEXT_TO_NONE 0.1
enum { CLEARLY_PRESENT_SAMPLES = 8 };

/* How firmly the blamed suspect holds on to what it calls. */
enum hold { HOLD_NONE, HOLD_CALLEES, HOLD_ALL };

struct walk {
    uint32_t blamed, deepest, callee;
    uint32_t caller; /* the frame just above, if that is own code */
    uint32_t depth;  /* own frames since the blamed one */
    enum hold hold;
    enum runtime_work work;
};

struct blamer {
    struct blame *blame;
    struct int_map edge_numbers; /* by caller and callee: from 1 */
    VEC(struct presence_in_samples) edges;
};

static bool is_one_sided(const struct sides *sides, const struct presence_in_samples *presence)
{
    double amounts[SIDES];
    for (enum side side = BASE; side < SIDES; side++)
        amounts[side] = presence->of[side].weight
                            ? profile_share(sides->profiles[side], presence->of[side]) * sides->total[side]
                            : 0;
    enum side more = amounts[HEAD] > amounts[BASE] ? HEAD : BASE;
    return presence->of[more].samples >= CLEARLY_PRESENT_SAMPLES &&
           amounts[!more] <= NEXT_TO_NONE * amounts[more];
}

bool blame_is_one_sided(const struct blame *blame, uint32_t suspect)
{
    return is_one_sided(blame->sides, &blame->presence[suspect]);
}

static struct presence_in_samples *edge_between(struct blamer *b, uint32_t caller, uint32_t callee)
{
    uint64_t *number = int_map_slot(&b->edge_numbers, (uint64_t)caller << 32 | callee);
    if (!*number) {
        VEC_PUSH(&b->edges, {0});
        *number = b->edges.count;
    }
    return &b->edges.items[*number - 1];
}

/* Counts the samples below each suspect, and below each call that own code makes. */
static void count_presence(struct blamer *b, enum side side)
{
    const struct profile *profile = b->blame->sides->profiles[side];
    const struct suspects *suspects = &b->blame->suspects;
    struct tally *below = xcalloc(profile->stacks.count, sizeof *below);
    for (size_t i = profile->stacks.count; i-- > 0;) {
        const struct profile_stack *stack = &profile->stacks.items[i];
        tally_add(&below[i], stack->self);
        uint32_t caller = PROFILE_NONE;
        if (stack->caller != PROFILE_NONE) {
            const struct profile_location *above =
                &profile->locations.items[profile->stacks.items[stack->caller].location];
            caller = suspects->of_frame[side][above->first_frame + above->frame_count - 1];
            tally_add(&below[stack->caller], below[i]);
        }
        const struct profile_location *location = &profile->locations.items[stack->location];
        for (uint32_t frame = 0; frame < location->frame_count; frame++) {
            uint32_t callee = suspects->of_frame[side][location->first_frame + frame];
            if (callee != caller)
                tally_add(&b->blame->presence[callee].of[side], below[i]);
            if (callee != caller && caller != PROFILE_NONE && suspects->all.items[caller].own)
                tally_add(&edge_between(b, caller, callee)->of[side], below[i]);
            caller = callee;
        }
    }
    free(below);
}

static bool is_jit(const struct suspect *suspect)
{
    return suspect->sampled && suspect->sampled->kind == CODE_JIT;
}

static void lay_on(struct walk *walk, uint32_t suspect, enum hold hold, uint32_t depth)
{
    *walk = (struct walk){suspect, walk->deepest, PROFILE_NONE, walk->caller, depth, hold};
}

/* A call that only one side makes is the caller's doing, or that of an edited function that it hides. */
static void follow_new_call(struct blamer *b, struct walk *walk, uint32_t callee)
{
    const struct suspect *caller = &b->blame->suspects.all.items[walk->caller];
    bool hides = caller->hidden != PROFILE_NONE && (is_jit(caller) || caller->hidden_calls == 1);
    if (walk->hold != HOLD_NONE || walk->caller == callee ||
        !(hides || is_jit(caller) || caller->edit == EDIT_UNKNOWN) ||
        !is_one_sided(b->blame->sides, edge_between(b, walk->caller, callee)))
        return;
    if (hides)
        lay_on(walk, caller->hidden, HOLD_CALLEES, 0);
    walk->hold = HOLD_CALLEES;
}

/* Below a lost cache everything is new, edited or not. It shows in that the edited caller's other work is new
 * as well, which an edit of the callee cannot explain. */
static bool is_woken_by_caller(const struct blame *blame, const struct walk *walk, uint32_t callee)
{
    if (walk->hold == HOLD_NONE || walk->blamed == callee ||
        blame->suspects.all.items[walk->blamed].edit != EDIT_CHANGED ||
        !blame_is_one_sided(blame, walk->blamed) || !blame_is_one_sided(blame, callee))
        return false;
    struct presence_in_samples rest = blame->presence[walk->blamed];
    for (enum side side = BASE; side < SIDES; side++) {
        struct tally *all = &rest.of[side], part = blame->presence[callee].of[side];
        *all = all->samples > part.samples && all->weight > part.weight
                   ? (struct tally){all->samples - part.samples, all->weight - part.weight}
                   : (struct tally){0};
    }
    return is_one_sided(blame->sides, &rest);
}

static void enter_own(const struct blame *blame, uint32_t index, struct walk *walk)
{
    const struct suspect *suspect = &blame->suspects.all.items[index];
    bool is_in_one_build = suspect->edit == EDIT_ADDED || suspect->edit == EDIT_REMOVED;
    bool hides = is_jit(suspect) && suspect->hidden != PROFILE_NONE;
    bool is_under_own = walk->deepest != PROFILE_NONE;
    /* OCaml calls every closure "fun". Without its source, its caller is the best name for it. */
    if (is_under_own && text_ends_with(suspect->name, ".fun")) {
        if (suspect->edit == EDIT_CHANGED)
            lay_on(walk, walk->deepest, HOLD_CALLEES, 0);
        else if (walk->blamed == walk->deepest)
            walk->callee = PROFILE_NONE;
        return;
    }
    walk->deepest = index;
    if (suspect->edit == EDIT_CHANGED && !suspect->is_module && !is_woken_by_caller(blame, walk, index)) {
        lay_on(walk, index, HOLD_CALLEES, 0);
    } else if (index == walk->blamed) {
        lay_on(walk, index, walk->hold, 0);
    } else if (hides && suspect->hidden != walk->blamed &&
               (walk->hold == HOLD_NONE || 2 * suspect->hidden_calls < walk->depth)) {
        lay_on(walk, suspect->hidden, HOLD_NONE, 0);
    } else if (hides && suspect->hidden == walk->blamed) {
        walk->callee = PROFILE_NONE;
    } else if (walk->hold != HOLD_NONE || (is_in_one_build && is_under_own)) {
        walk->callee = walk->callee == PROFILE_NONE ? index : walk->callee;
        walk->depth++;
    } else {
        lay_on(walk, index, HOLD_NONE, 0);
    }
}

static void enter_foreign(const struct suspects *suspects, uint32_t index, struct walk *walk)
{
    const struct suspect *suspect = &suspects->all.items[index];
    if (suspect->is_library || (walk->deepest == PROFILE_NONE && walk->hold == HOLD_NONE)) {
        enum runtime_work work = walk->work;
        lay_on(walk, index, suspect->is_library ? HOLD_CALLEES : HOLD_NONE, 0);
        walk->work = work;
        return;
    }
    /* The shim only passes a call on. */
    if (suspect->sampled && suspect->sampled->object &&
        text_starts_with(suspect->sampled->object, "libassay-"))
        return;
    /* What Ruby and V8 construct shows only in the frame below. */
    if (text_equal(suspect->name, "Class#new") || strstr(suspect->name, "ConstructStub"))
        return;
    /* A runtime's stubs and nameless code say less than what they lead to. */
    const struct function *callee =
        walk->callee == PROFILE_NONE ? NULL : suspects->all.items[walk->callee].sampled;
    bool is_stub = callee && !suspects->all.items[walk->callee].own &&
                   (callee->nameless || (callee->kind == CODE_JIT && !callee->language) ||
                    text_starts_with(callee->name, "Builtins_"));
    if (walk->callee == PROFILE_NONE || (is_stub && suspect->sampled && suspect->sampled->kind == CODE_JIT))
        walk->callee = index;
}

/* A runtime that is linked into the program has local functions with any names. They have no source where the
 * user's do, and only the runtime calls them. */
static bool is_linked_runtime(const struct suspects *suspects, const struct walk *walk,
                              const struct suspect *suspect)
{
    return !suspect->file && suspect->edit == EDIT_NONE && walk->caller == PROFILE_NONE &&
           walk->deepest != PROFILE_NONE && suspects->all.items[walk->deepest].file;
}

static bool is_imported_by_one_side(const struct blame *blame, uint32_t module)
{
    const struct source_function *source = blame->suspects.all.items[module].source;
    const struct edits *edits = &blame->suspects.edits;
    return blame_is_one_sided(blame, module) && !(source && edits_file_is_sampled(edits, source, BASE) &&
                                                  edits_file_is_sampled(edits, source, HEAD));
}

static void enter(struct blamer *b, struct walk *walk, uint32_t index)
{
    const struct suspect *suspect = &b->blame->suspects.all.items[index];
    if (walk->hold == HOLD_ALL)
        return;
    if (suspect->is_module && walk->blamed != PROFILE_NONE && is_imported_by_one_side(b->blame, index)) {
        b->blame->presence[index].importer = walk->deepest == PROFILE_NONE ? index : walk->deepest;
        walk->deepest = index;
        lay_on(walk, index, HOLD_ALL, 0);
        return;
    }
    if (walk->caller != PROFILE_NONE)
        follow_new_call(b, walk, index);
    bool own = suspect->own && !is_linked_runtime(&b->blame->suspects, walk, suspect);
    if (own)
        enter_own(b->blame, index, walk);
    else
        enter_foreign(&b->blame->suspects, index, walk);
    walk->caller = own ? index : PROFILE_NONE;
    if (suspect->work && walk->work != WORK_COLLECTING)
        walk->work = suspect->work;
}

static uint32_t group_of(struct blame *blame, enum grouping grouping, uint32_t suspect, uint32_t other)
{
    uint32_t key[] = {grouping, suspect, other}, index = string_pool_add(&blame->group_keys, key, sizeof key);
    if (index == blame->groups.count)
        VEC_PUSH(&blame->groups, {grouping, suspect, other});
    return index;
}

/* Returns the GROUPINGS groups of each stack, for the caller to free. */
static uint32_t *group_stacks(struct blamer *b, enum side side)
{
    static const struct walk root = {PROFILE_NONE, PROFILE_NONE, PROFILE_NONE, PROFILE_NONE};
    const struct profile *profile = b->blame->sides->profiles[side];
    struct walk *walks = xcalloc(profile->stacks.count, sizeof *walks);
    uint32_t(*groups)[GROUPINGS] = xcalloc(profile->stacks.count, sizeof *groups);
    for (size_t i = 0; i < profile->stacks.count; i++) {
        const struct profile_stack *stack = &profile->stacks.items[i];
        const struct profile_location *location = &profile->locations.items[stack->location];
        struct walk *walk = &walks[i];
        *walk = stack->caller == PROFILE_NONE ? root : walks[stack->caller];
        for (uint32_t frame = 0; frame < location->frame_count; frame++)
            enter(b, walk, b->blame->suspects.of_frame[side][location->first_frame + frame]);
        const uint32_t others[GROUPINGS] = {
            0, walk->deepest, walk->work == WORK_COLLECTING ? PROFILE_NONE : walk->callee, walk->work};
        for (enum grouping grouping = 0; grouping < GROUPINGS; grouping++)
            groups[i][grouping] = stack->self.samples
                                      ? group_of(b->blame, grouping, walk->blamed, others[grouping])
                                      : PROFILE_NONE;
    }
    free(walks);
    return *groups;
}

/* The scale is told by what did not change: all but the edited functions' own time, to begin with. */
static void refine_scale(struct blame *blame)
{
    scale_part_list parts = {0};
    VEC_EACH (group, &blame->groups) {
        if (group->grouping != GROUP_BY_DEEPEST)
            continue;
        bool edited = blame->suspects.all.items[group->suspect].edit == EDIT_CHANGED;
        if (!edited || group->other != group->suspect)
            VEC_PUSH(&parts, {&blame->amounts[group - blame->groups.items], group->suspect, edited});
    }
    scale_refine(blame->sides, &parts);
    VEC_FREE(&parts);
}

struct blame blame_find(struct sides *sides, struct matching *matching)
{
    struct blame blame = {sides, suspects_find(sides, matching)};
    struct blamer b = {&blame};
    blame.presence = xcalloc(blame.suspects.all.count, sizeof *blame.presence);
    for (size_t i = 0; i < blame.suspects.all.count; i++)
        blame.presence[i].importer = PROFILE_NONE;
    for (uint32_t role = 0; role < RUNTIME_THREADS; role++)
        group_of(&blame, GROUPINGS, PROFILE_NONE, role);
    for (enum side side = BASE; side < SIDES; side++)
        count_presence(&b, side);
    uint32_t *groups[SIDES];
    for (enum side side = BASE; side < SIDES; side++)
        groups[side] = group_stacks(&b, side);
    blame.amounts = xcalloc(blame.groups.count, sizeof *blame.amounts);
    for (enum side side = BASE; side < SIDES; side++) {
        sides_measure(sides, side, groups[side], GROUPINGS, blame.amounts, blame.groups.count);
        free(groups[side]);
    }
    if (sides->is_cpu_time)
        refine_scale(&blame);
    int_map_free(&b.edge_numbers);
    VEC_FREE(&b.edges);
    return blame;
}

void blame_free(struct blame *blame)
{
    suspects_free(&blame->suspects);
    VEC_FREE(&blame->groups);
    string_pool_free(&blame->group_keys);
    free(blame->amounts);
    free(blame->presence);
}

bool blame_shows_same_code(const struct blame *blame, bool presumed)
{
    double shares[2] = {0}; /* of the user's code that is known to be the same, and that is not */
    VEC_EACH (group, &blame->groups) {
        const struct suspect *suspect =
            group->grouping == GROUP_ALL ? &blame->suspects.all.items[group->suspect] : NULL;
        if (suspect && suspect->own)
            shares[suspect->edit != EDIT_NONE] += blame->amounts[group - blame->groups.items].share[HEAD];
    }
    return !blame->suspects.any_edit &&
           (shares[0] + shares[1] > 0 ? shares[1] < NEXT_TO_NONE * shares[0] : presumed);
}
