/* Matches the functions of the benchmarks' own objects. An identity alone makes the match: programs are
 * renamed between builds, and functions move between a program and its libraries. */
#include "analyzer/compare/matching.h"

#include "common/base/text.h"

#include <math.h>

uint32_t matching_intern(struct matching *matching, const char *identity, const char *name,
                         const char *object)
{
    uint32_t index = string_pool_add(&matching->identities, identity, strlen(identity));
    if (index == matching->functions.count) {
        struct function_side absent = {.bytes = NAN, .sampled_part = PROFILE_NONE};
        VEC_PUSH(&matching->functions, {name, object, false, {absent, absent}, PROFILE_NONE});
    }
    return index;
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
    uint32_t index = matching_intern(matching, code->identity, code->identity, file);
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
    object_list objects[SIDES] = {0};
    for (enum side side = BASE; side < SIDES; side++)
        benchmark_objects(runs[side], &objects[side]);
    matching.same_code = objects[HEAD].count > 0;
    VEC_EACH (object, &objects[HEAD])
        matching.same_code = matching.same_code && has_identical(&objects[BASE], *object);
    if (!matching.same_code || (pairing->base->profiled.count && pairing->head->profiled.count))
        add_sizes(&matching, symbols, runs, objects);
    matching_add_times(&matching, pairing, symbols);
    VEC_FREE(&objects[BASE]);
    VEC_FREE(&objects[HEAD]);
    return matching;
}

void matching_free(struct matching *matching)
{
    VEC_FREE(&matching->functions);
    string_pool_free(&matching->identities);
    profile_free(matching->profiles[BASE]);
    profile_free(matching->profiles[HEAD]);
    free(matching->times_missing);
    free(matching->sizes_missing);
}
