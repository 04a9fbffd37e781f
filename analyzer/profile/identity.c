/* Tells apart the functions that share a name, and finds each one's counterpart in another build: closures,
 * and namesakes in other files. Their lines and folders differ between builds, so neither can be part of an
 * identity; both help to pair them. */
#include "analyzer/profile/builder.h"
#include "common/base/text.h"

/* The cost of a pair is in lines of distance. Of a larger family, only the hottest are paired. */
enum {
    FARTHEST_LINES = 40,
    OTHER_TEXT_COST = 1 << 20,
    OTHER_SIZE_COST = 3,
    OTHER_NAME_COST = 2,
    MOST_NAMESAKES = 200
};

/* A function of one profile. Its family is all that might be it in another. */
struct member {
    struct function *function;
    const char *family;
    size_t family_size, rank;
    uint32_t index;
    struct member *match; /* or NULL */
    const char *text;     /* its first line, or NULL */
};
typedef VEC(struct member) member_list;

static int text_order(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

static int family_order(const struct member *x, const struct member *y)
{
    int order =
        memcmp(x->family, y->family, x->family_size < y->family_size ? x->family_size : y->family_size);
    return order ? order : ORDER(x->family_size, y->family_size);
}

/* 0 for the clones, the parts and the inlined copies of one native function. */
static int definition_order(const struct function *x, const struct function *y)
{
    if (x->kind == CODE_NATIVE && y->kind == CODE_NATIVE && (!x->line || !y->line))
        return x->language && text_equal(x->language, "ocaml") ? strcmp(x->name, y->name) : 0;
    /* Each unit may spell a header's path in its own way. */
    int order = x->kind == CODE_NATIVE && x->file && y->file
                    ? strcmp(path_base_name(x->file), path_base_name(y->file))
                    : text_order(x->file, y->file);
    order = order ? order : x->line != y->line ? ORDER(x->line, y->line) : ORDER(x->column, y->column);
    return order || x->kind == CODE_NATIVE ? order : strcmp(x->name, y->name);
}

static int member_order(const void *a, const void *b)
{
    const struct member *x = a, *y = b;
    int order = family_order(x, y);
    /* Those without a line come last, so that the order is a total one. */
    order = order ? order : ORDER(!x->function->line, !y->function->line);
    order = order ? order : definition_order(x->function, y->function);
    return order ? order : ORDER(x->rank, y->rank);
}

/* With `any_file`, a script's functions of one name are one family. */
static member_list members_of(const struct profile *profile, bool any_file)
{
    member_list members = {0};
    VEC_EACH (index, &profile->hottest) {
        struct function *function = &profile->functions.items[*index];
        const char *family = profile->builder->functions.items[*index].plain_identity;
        bool less_file = any_file && function->file && function_is_in_script(function);
        size_t size = strlen(family) - (less_file ? strlen(path_base_name(function->file)) : 0);
        if (!function->nameless)
            VEC_PUSH(&members, {function, family, size, members.count, *index});
    }
    VEC_SORT(&members, member_order);
    return members;
}

static bool same_function(const struct member *x, const struct member *y)
{
    return !family_order(x, y) && !definition_order(x->function, y->function);
}

/* The end of the family that starts at `first`. */
static struct member *family_end(const member_list *members, struct member *first)
{
    struct member *end = first;
    while (end < members->items + members->count && !family_order(first, end))
        end++;
    return end;
}

void profile_tell_namesakes_apart(struct profile *profile)
{
    for (size_t i = 0; i < profile->functions.count; i++)
        profile->builder->functions.items[i].plain_identity = profile->functions.items[i].identity;
    member_list members = members_of(profile, false);
    for (struct member *first = members.items, *end; first && first < members.items + members.count;
         first = end) {
        end = family_end(&members, first);
        size_t distinct = 1, number = 0;
        for (struct member *member = first + 1; member < end; member++)
            distinct += !same_function(member - 1, member);
        for (struct member *member = first; distinct > 1 && member < end; member++) {
            number += member == first || !same_function(member - 1, member);
            member->function->identity =
                string_pool_take(profile->builder->texts, xformat("%s #%zu", member->family, number));
        }
    }
    VEC_FREE(&members);
}

struct side {
    const struct profile *profile;
    member_list members;
    struct int_map closest; /* by file: the most names that it shares with one of the other side, plus 1 */
};

/* How many of their last folders and names two paths have in common. */
static size_t shared_names(const char *a, const char *b)
{
    size_t count = 0, i = strlen(a), j = strlen(b);
    for (; i && j && a[i - 1] == b[j - 1]; i--, j--)
        count += a[i - 1] == '/';
    return count + (!i && !j);
}

static size_t closest_file(struct side *side, const char *file, const struct side *other)
{
    uint64_t *closest = int_map_slot(&side->closest, (uintptr_t)file);
    for (size_t i = *closest ? other->members.count : 0; i < other->members.count; i++) {
        const char *candidate = other->members.items[i].function->file;
        size_t shared = 1 + (candidate ? shared_names(file, candidate) : 0);
        *closest = shared > *closest ? shared : *closest;
    }
    return *closest - 1;
}

/* Two files are one unless either has a likelier counterpart. So "old.py" can be "new.py". */
static bool same_file(struct side sides[2], const char *base, const char *head)
{
    if (!base || !head)
        return !base == !head;
    size_t shared = shared_names(base, head);
    return shared >= closest_file(&sides[0], base, &sides[1]) &&
           shared >= closest_file(&sides[1], head, &sides[0]);
}

/* The function itself, or the hottest that it was inlined in. */
static uint32_t holder_of(const struct profile *profile, uint32_t function)
{
    uint32_t holder = function;
    VEC_EACH (location, &profile->locations) {
        const struct profile_frame *frames = &profile->frames.items[location->first_frame];
        for (uint32_t i = 1; i < location->frame_count; i++)
            if (frames[i].function == function &&
                profile->costs[frames->function].self.weight > profile->costs[holder].self.weight)
                holder = frames->function;
    }
    return holder;
}

static void quote_first_line(const struct profile *profile, struct member *member)
{
    const struct function *function = member->function;
    if (profile_share(profile, profile->costs[member->index].total) < SEALED_CODE_SHARE)
        return;
    bool is_native = function->kind == CODE_NATIVE;
    const struct listing *listing = is_native
                                        ? profile_native_listing(profile, holder_of(profile, member->index))
                                        : profile_script_listing(profile, member->index);
    uint32_t first = UINT32_MAX;
    for (size_t i = 0; listing && i < listing->lines.count; i++) {
        const struct listing_line *line = &listing->lines.items[i];
        if (line->text && (!is_native || line->file == function->file) && line->line >= function->line &&
            line->line < first) {
            first = line->line;
            member->text = line->text + strspn(line->text, " ");
        }
    }
}

/* How far the lines have moved, going by the nearest function in the file that has its match. */
static int64_t shift_near(const struct side *base, const struct function *function)
{
    int64_t shift = 0, nearest = INT64_MAX;
    VEC_EACH (member, &base->members) {
        int64_t distance = llabs((int64_t)member->function->line - function->line);
        if (member->match && member->function->file == function->file && member->function->line > 1 &&
            distance < nearest) {
            nearest = distance;
            shift = (int64_t)member->match->function->line - member->function->line;
        }
    }
    return shift;
}

struct pair {
    struct member *base, *head;
    uint64_t cost;
};

static int cheaper_first(const void *a, const void *b)
{
    const struct pair *x = a, *y = b;
    return x->cost != y->cost   ? ORDER(x->cost, y->cost)
           : x->base != y->base ? ORDER(x->base->rank, y->base->rank)
                                : ORDER(x->head->rank, y->head->rank);
}

static int hotter_first(const void *a, const void *b)
{
    return ORDER((*(struct member *const *)a)->rank, (*(struct member *const *)b)->rank);
}

typedef VEC(struct member *) family;

/* One member for each distinct function of the family at `*at`, which moves past it. */
static family take_family(const member_list *members, struct member **at)
{
    family distinct = {0};
    for (struct member *first = *at, *end = family_end(members, first); *at < end; ++*at)
        if (*at == first || !same_function(*at - 1, *at))
            VEC_PUSH(&distinct, *at);
    VEC_SORT(&distinct, hotter_first);
    distinct.count = distinct.count < MOST_NAMESAKES ? distinct.count : MOST_NAMESAKES;
    return distinct;
}

/* Whether its name is its author's, and so has no namesake in its file. */
static bool has_own_name(const struct member *member)
{
    const struct function *function = member->function;
    return function_is_in_script(function)
               ? !strpbrk(function->short_name, "<(") && !strstr(function->name, "block ")
               : true;
}

static void pair_namesakes(struct side sides[2], const family *base, const family *head)
{
    VEC_EACH (member, base)
        quote_first_line(sides[0].profile, *member);
    VEC_EACH (member, head)
        quote_first_line(sides[1].profile, *member);
    VEC(struct pair) pairs = {0};
    VEC_EACH (left, base) {
        const struct function *x = (*left)->function;
        int64_t shift = shift_near(&sides[0], x);
        VEC_EACH (right, head) {
            const struct function *y = (*right)->function;
            uint64_t distance = (uint64_t)llabs((int64_t)y->line - x->line - shift);
            bool same_text = (*left)->text && (*right)->text && text_equal((*left)->text, (*right)->text);
            if (same_file(sides, x->file, y->file) &&
                (same_text || distance <= FARTHEST_LINES || has_own_name(*left)))
                VEC_PUSH(&pairs, {*left, *right,
                                  distance + (same_text ? 0 : OTHER_TEXT_COST) + (x->column != y->column) +
                                      (x->size_bytes == y->size_bytes ? 0 : OTHER_SIZE_COST) +
                                      (text_equal(x->name, y->name) ? 0 : OTHER_NAME_COST)});
        }
    }
    VEC_SORT(&pairs, cheaper_first);
    VEC_EACH (pair, &pairs) {
        if (!pair->base->match && !pair->head->match) {
            pair->base->match = pair->head;
            pair->head->match = pair->base;
        }
    }
    VEC_FREE(&pairs);
}

/* The `plain` families are those of one function a side, whose lines then guide the others. */
static void pair_families(struct side sides[2], bool plain)
{
    struct member *left = sides[0].members.items, *right = sides[1].members.items;
    while (left && right && left < sides[0].members.items + sides[0].members.count &&
           right < sides[1].members.items + sides[1].members.count) {
        int order = family_order(left, right);
        left += order < 0;
        right += order > 0;
        if (order)
            continue;
        family base = take_family(&sides[0].members, &left), head = take_family(&sides[1].members, &right);
        struct member *x = base.items[0], *y = head.items[0];
        bool is_plain =
            base.count == 1 && head.count == 1 && has_own_name(x) &&
            (!function_is_in_script(x->function) || same_file(sides, x->function->file, y->function->file));
        if (plain && is_plain) {
            x->match = y;
            y->match = x;
        } else if (!plain && !is_plain) {
            pair_namesakes(sides, &base, &head);
        }
        VEC_FREE(&base);
        VEC_FREE(&head);
    }
}

void profile_align(const struct profile *base, struct profile *head)
{
    struct side sides[2] = {{base, members_of(base, true)}, {head, members_of(head, true)}};
    pair_families(sides, true);
    pair_families(sides, false);
    struct string_pool taken = {0};
    VEC_EACH (member, &sides[0].members)
        string_pool_intern(&taken, member->function->identity);
    VEC_EACH (member, &sides[1].members) {
        const char *own = member->function->identity;
        if (member > sides[1].members.items && same_function(member - 1, member))
            member->function->identity = member[-1].function->identity;
        else if (member->match)
            member->function->identity =
                string_pool_intern(head->builder->texts, member->match->function->identity);
        else if (string_pool_find(&taken, own, strlen(own)) != STRING_POOL_MISSING)
            member->function->identity = string_pool_take(head->builder->texts, xformat("%s (new)", own));
    }
    string_pool_free(&taken);
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        VEC_FREE(&sides[i].members);
        int_map_free(&sides[i].closest);
    }
}
