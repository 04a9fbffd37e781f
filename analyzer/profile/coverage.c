/* Measures hot and cold code, in whole functions. */
#include "analyzer/profile/coverage.h"

#include "analyzer/profile/builder.h"
#include "analyzer/symbols/owner.h"

/* The kernel's code is not the benchmark's, so its samples count on neither side. */
static struct hot_code measure_hot(const struct profile *profile, unsigned percent)
{
    double wanted = 0, taken = 0;
    VEC_EACH (index, &profile->hottest)
        if (profile->functions.items[*index].kind != CODE_KERNEL)
            wanted += (double)profile->costs[*index].self.weight * percent;
    struct hot_code hot = {percent};
    VEC_EACH (index, &profile->hottest) {
        const struct function *function = &profile->functions.items[*index];
        uint64_t weight = profile->costs[*index].self.weight;
        if (taken >= wanted || !weight)
            break;
        if (function->kind == CODE_KERNEL || function->size_bytes == UNMEASURED)
            continue;
        taken += (double)weight * 100;
        hot.size_bytes += function->size_bytes;
        hot.functions++;
    }
    if (taken < wanted || !hot.functions)
        hot.size_bytes = UNMEASURED;
    return hot;
}

struct cold_search {
    struct coverage *coverage;
    size_t limit;
    struct string_pool sampled; /* of (build, address) */
    struct int_map visited;     /* builds */
};

static bool would_be_listed(const struct cold_search *search, uint64_t size_bytes)
{
    size_t count = search->coverage->cold.count;
    return count < search->limit ||
           (count && size_bytes > search->coverage->cold.items[count - 1].size_bytes);
}

static void list_cold(struct cold_search *search, struct function function)
{
    struct coverage *coverage = search->coverage;
    if (coverage->cold.count < search->limit)
        VEC_PUSH(&coverage->cold, function);
    size_t at = coverage->cold.count - 1;
    for (; at && coverage->cold.items[at - 1].size_bytes < function.size_bytes; at--)
        coverage->cold.items[at] = coverage->cold.items[at - 1];
    coverage->cold.items[at] = function;
}

static void search_object(struct cold_search *search, struct symbols *symbols, const struct run *run,
                          const struct object *object)
{
    struct object_symbols *entry = store_object(symbols, run, object);
    const symbol_list *functions = object_functions(entry);
    uintptr_t build = (uintptr_t)object_build(entry);
    if (!functions || (*int_map_slot(&search->visited, build))++)
        return;
    struct coverage *coverage = search->coverage;
    if (coverage->size_bytes == UNMEASURED)
        coverage->size_bytes = coverage->cold_bytes = 0;
    VEC_EACH (function, functions) {
        coverage->size_bytes += function->size_bytes;
        uint64_t key[] = {build, function->link_addr};
        if (string_pool_find(&search->sampled, key, sizeof key) != STRING_POOL_MISSING)
            continue;
        coverage->cold_bytes += function->size_bytes;
        coverage->cold_count++;
        if (would_be_listed(search, function->size_bytes))
            list_cold(search, function_of_symbol(store_strings(symbols), function, object->path,
                                                 object_owner(object->path), (struct definition){0}));
    }
}

static void search_runs(struct cold_search *search, const struct profile *profile, bool only_users)
{
    VEC_EACH (run, &profile->builder->runs) {
        object_list objects = {0};
        benchmark_objects((*run)->run, &objects);
        VEC_EACH (object, &objects)
            if (!only_users || object_owner((*object)->path) == OWNER_USER)
                search_object(search, profile->builder->symbols, (*run)->run, *object);
        VEC_FREE(&objects);
    }
}

struct coverage coverage_measure(const struct profile *profile, size_t cold_limit)
{
    struct coverage coverage = {{measure_hot(profile, 90), measure_hot(profile, 99)}, UNMEASURED, UNMEASURED};
    struct cold_search search = {&coverage, cold_limit};
    VEC_EACH (code, &profile->builder->functions) {
        if (code->object && code->symbol.size_bytes) {
            uint64_t key[] = {(uintptr_t)object_build(code->object), code->symbol.link_addr};
            string_pool_add(&search.sampled, key, sizeof key);
        }
    }
    bool has_runtime = false;
    VEC_EACH (function, &profile->functions)
        has_runtime |= function->language && function->kind != CODE_NATIVE;
    search_runs(&search, profile, has_runtime);
    coverage.is_of_runtime = has_runtime && coverage.size_bytes == UNMEASURED;
    if (coverage.is_of_runtime)
        search_runs(&search, profile, false);
    string_pool_free(&search.sampled);
    int_map_free(&search.visited);
    return coverage;
}

void coverage_free(struct coverage *coverage)
{
    VEC_FREE(&coverage->cold);
}
