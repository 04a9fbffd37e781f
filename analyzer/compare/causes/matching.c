/* Matches the functions of the benchmarks' own objects. An identity alone makes the match: programs are
 * renamed between builds, and functions move between a program and its libraries. */
#include "analyzer/compare/causes/matching.h"

#include "analyzer/symbols/owner.h"
#include "common/base/text.h"

#include <math.h>

/* Smaller functions have equal sizes by chance. */
enum { SMALLEST_RENAMED_BYTES = 24 };

/* The function of that identity, added with this one's names if it is new. Adding moves the others. */
static uint32_t intern(struct matching *matching, const char *identity, const struct function *function)
{
    uint32_t index = string_pool_add(&matching->identities, identity, strlen(identity));
    if (index == matching->functions.count) {
        struct function_side absent = {.bytes = NAN, .sampled_part = PROFILE_NONE};
        const char *name = function->kind == CODE_NATIVE && !function->nameless ? identity : function->name;
        VEC_PUSH(&matching->functions, {string_pool_intern(&matching->texts, name),
                                        string_pool_intern(&matching->texts, function->short_name),
                                        string_pool_intern(&matching->texts, function->object),
                                        .of = {absent, absent}, .current = index});
    }
    return matching->functions.items[index].current;
}

void matching_rename(struct matching *matching, uint32_t old, uint32_t new)
{
    struct matched_function *from = &matching->functions.items[old], *to = &matching->functions.items[new];
    if (from->current != old || from->of[HEAD].seen || from->of[HEAD].object || to->of[BASE].seen ||
        to->of[BASE].object)
        return;
    to->of[BASE] = from->of[BASE];
    to->old_name = from->short_name;
    from->of[BASE] = from->of[HEAD];
    from->current = new;
}

/* A function that went and one that came are one if they alone have their size. */
static void match_by_size(struct matching *matching)
{
    enum { SEVERAL = UINT32_MAX };
    struct int_map lone[SIDES] = {0}; /* by size: from 1 */
    VEC_EACH (function, &matching->functions) {
        enum side side = function->of[HEAD].object ? HEAD : BASE;
        if (function->of[!side].object || function->of[side].bytes < SMALLEST_RENAMED_BYTES)
            continue;
        uint64_t *number = int_map_slot(&lone[side], (uint64_t)fmin(function->of[side].bytes, 1e18));
        *number = *number ? SEVERAL : function->current + 1;
    }
    for (size_t i = 0; lone[HEAD].count && i < lone[HEAD].capacity; i++) {
        const struct int_map_entry *new = &lone[HEAD].entries[i];
        const uint64_t *old = new->used &&new->value != SEVERAL ? int_map_find(&lone[BASE], new->key) : NULL;
        if (old && *old != SEVERAL)
            matching_rename(matching, (uint32_t)*old - 1, (uint32_t) new->value - 1);
    }
    int_map_free(&lone[BASE]);
    int_map_free(&lone[HEAD]);
}

bool objects_identical(const struct object *a, const struct object *b)
{
    if (!a || !b)
        return false;
    if (a->build_id && b->build_id)
        return text_equal(a->build_id, b->build_id);
    return text_equal(a->path, b->path) && a->size_bytes == b->size_bytes && a->mtime_ns == b->mtime_ns;
}

static bool has_identical(const object_list *objects, const struct object *wanted)
{
    VEC_EACH (object, objects)
        if (objects_identical(*object, wanted))
            return true;
    return false;
}

static void add_function(struct matching *matching, enum side side, const struct object *object,
                         const struct function *code)
{
    const char *file = path_base_name(object->path);
    uint32_t index = intern(matching, code->identity, code);
    struct matched_function *function = &matching->functions.items[index];
    struct function_side *its = &function->of[side];
    its->bytes = (its->object ? its->bytes : 0) + (double)code->size_bytes;
    its->object = object;
    function->object = file;
    function->own = true;
}

/* Returns why the object's functions cannot be told apart, or NULL. The caller frees it. */
static char *add_object(struct matching *matching, enum side side, struct symbols *symbols,
                        const struct run *run, const struct object *object)
{
    const struct code_functions *functions = symbols_functions(symbols, run, object);
    if (functions->reason)
        return xstrdup(functions->reason);
    size_t named = 0;
    VEC_EACH (code, &functions->all) {
        /* A stub belongs with the library function that it jumps to. */
        if (!code->nameless && !text_ends_with(code->name, "@plt"))
            add_function(matching, side, object, code);
        named += !code->nameless;
    }
    return 2 * named > functions->all.count ? NULL : xformat("%s is stripped of its symbols", object->path);
}

static void add_sizes(struct matching *matching, struct symbols *symbols, const struct run *const runs[SIDES],
                      const object_list objects[SIDES])
{
    for (enum side side = BASE; side < SIDES; side++) {
        VEC_EACH (object, &objects[side]) {
            /* An interpreter has very many functions, and the same ones on both sides. */
            if (object_owner((*object)->path) != OWNER_USER && has_identical(&objects[!side], *object))
                continue;
            char *problem = add_object(matching, side, symbols, runs[side], *object);
            /* What did not change hides no change, named or not. */
            if (problem && !matching->sizes_missing && !has_identical(&objects[!side], *object))
                matching->sizes_missing = problem;
            else
                free(problem);
        }
        if (!objects[side].count && !matching->sizes_missing)
            matching->sizes_missing = xstrdup("the recording names no executable");
    }
}

struct matching matching_build(const struct pairing *pairing, struct symbols *symbols)
{
    struct matching matching = {0};
    const struct run *runs[SIDES] = {benchmark_example(pairing->base), benchmark_example(pairing->head)};
    matching.symbols = symbols;
    memcpy(matching.runs, runs, sizeof runs);
    object_list objects[SIDES] = {0};
    for (enum side side = BASE; side < SIDES; side++)
        benchmark_objects(runs[side], &objects[side]);
    matching.same_code = objects[HEAD].count > 0;
    VEC_EACH (object, &objects[HEAD])
        matching.same_code = matching.same_code && has_identical(&objects[BASE], *object);
    if (!matching.same_code || (pairing->base->profiled.count && pairing->head->profiled.count))
        add_sizes(&matching, symbols, runs, objects);
    match_by_size(&matching);
    VEC_FREE(&objects[BASE]);
    VEC_FREE(&objects[HEAD]);
    return matching;
}

/* "libz.so" for "libz.so.1.2.13", so that two versions are one library. */
static size_t stem_length(const char *file)
{
    const char *suffix = strstr(file, ".so");
    return suffix ? (size_t)(suffix - file) + strlen(".so") : strlen(file);
}

enum build { BUILD_SAME = 1, BUILD_DIFFERS, BUILD_ALONE };

/* How the object at `path` stands to those of the other side. */
static enum build compare_builds(const struct run *run, const struct run *other, const char *path)
{
    const struct object *object = NULL;
    VEC_EACH (candidate, &run->objects)
        object = *candidate && text_equal((*candidate)->path, path) ? *candidate : object;
    const char *file = path_base_name(path);
    enum build build = object ? BUILD_ALONE : BUILD_SAME;
    VEC_EACH (candidate, &other->objects) {
        if (objects_identical(object, *candidate))
            return BUILD_SAME;
        const char *name = *candidate ? path_base_name((*candidate)->path) : "";
        if (object && stem_length(name) == stem_length(file) && strncmp(name, file, stem_length(file)) == 0)
            build = BUILD_DIFFERS;
    }
    return build;
}

/* Code without a name matches by address within one build, and otherwise only as a whole. */
static uint32_t intern_sampled(struct matching *matching, const struct function *function, enum build build)
{
    if (!function->nameless && function->kind != CODE_KERNEL)
        return intern(matching, function->identity, function);
    struct function pooled = *function;
    pooled.name = pooled.short_name = "[unnamed code]";
    int stem = build == BUILD_DIFFERS ? (int)stem_length(function->object) : 0;
    char *identity = build == BUILD_SAME ? xformat("%s\n%s", function->identity, function->object)
                                         : xformat("\n%.*s", stem, function->object);
    uint32_t index = intern(matching, identity, build == BUILD_SAME ? function : &pooled);
    free(identity);
    return index;
}

static void note_sampled(struct matching *matching, struct matched_function *match,
                         const struct function *function, enum build build)
{
    match->own = match->own || function->owner == OWNER_USER;
    enum code_owner owner = build == BUILD_DIFFERS ? object_owner(function->path) : OWNER_USER;
    if (function->owner == OWNER_USER || owner == OWNER_USER)
        return;
    match->is_rebuilt_runtime = owner == OWNER_RUNTIME && !function->nameless;
    if (!match->is_rebuilt_runtime) {
        char *stem = xmemdup(function->object, stem_length(function->object));
        match->library = string_pool_intern(&matching->texts, stem);
        free(stem);
    }
}

void matching_add_sampled(struct matching *matching, const struct sides *sides, uint32_t *matches[SIDES])
{
    for (enum side side = BASE; side < SIDES; side++) {
        const struct profile *profile = sides->profiles[side];
        struct int_map builds = {0}; /* by path */
        matches[side] = xcalloc(profile->functions.count, sizeof *matches[side]);
        VEC_EACH (match, &matching->functions)
            match->of[side].sampled_part = PROFILE_NONE;
        VEC_EACH (hot, &profile->hottest) {
            const struct function *function = &profile->functions.items[*hot];
            uint64_t *build =
                int_map_slot(&builds, function->kind == CODE_NATIVE ? (uintptr_t)function->path : 0);
            if (!*build)
                *build = function->kind == CODE_NATIVE && function->path
                             ? compare_builds(sides->runs[side], sides->runs[!side], function->path)
                             : BUILD_SAME;
            matches[side][*hot] = intern_sampled(matching, function, (enum build) * build);
            struct matched_function *match = &matching->functions.items[matches[side][*hot]];
            note_sampled(matching, match, function, (enum build) * build);
            struct function_side *its = &match->of[side];
            its->seen = true;
            if (its->sampled_part != PROFILE_NONE || function->nameless || function->inlined)
                continue;
            its->sampled_part = *hot;
            /* What a JIT makes differs in size from run to run. */
            if (isnan(its->bytes) && function->size_bytes != UNMEASURED && function->kind != CODE_JIT)
                its->bytes = (double)function->size_bytes;
        }
        int_map_free(&builds);
    }
}

void matching_free(struct matching *matching)
{
    VEC_FREE(&matching->functions);
    string_pool_free(&matching->identities);
    string_pool_free(&matching->texts);
    free(matching->sizes_missing);
}

const char *matching_short_name(const struct matching *matching, const char *identity)
{
    uint32_t index = string_pool_find(&matching->identities, identity, strlen(identity));
    return index == STRING_POOL_MISSING ? identity : matching->functions.items[index].short_name;
}
