/* The functions of a benchmark's own objects, by size, each tied to its entry in the profile. */
#include "analyzer/report/parts.h"
#include "analyzer/symbols/owner.h"
#include "analyzer/symbols/store.h"
#include "common/base/text.h"

enum { FUNCTIONS_PER_PAGE = 10000, LEAST_FUNCTIONS = 200, MOST_OBJECTS = 50 };

struct sized_function {
    const char *name;
    uint64_t size_bytes;
    uint64_t weight;
    uint32_t in_profile; /* in the one that gives heat, or PROFILE_NONE */
    bool ran;            /* it is on a stack of any profile */
};
typedef VEC(struct sized_function) sized_functions;

/* Whatever was sampled comes before whatever is large, so that a limit never hides the heat. */
static int importance_order(const void *first, const void *second)
{
    const struct sized_function *a = first, *b = second;
    return ORDER(b->weight, a->weight) ?: ORDER(b->ran, a->ran) ?: ORDER(b->size_bytes, a->size_bytes) ?: strcmp(a->name, b->name);
}

static const symbol_list *table_of(struct symbols *symbols, const struct run *run,
                                   const struct object *object)
{
    static const symbol_list none;
    const symbol_list *table = object_functions(store_object(symbols, run, object));
    return table ? table : &none;
}

struct profile *const *report_heat_profile(const profile_list *profiles)
{
    VEC_EACH (profile, profiles) {
        const struct stream *stream = &(*profile)->stream;
        bool is_steady = stream->unit == WEIGHT_NS || strstr(stream->event, "instructions");
        if (stream->kind == STREAM_CPU && is_steady && stream->all.samples)
            return profile;
    }
    return NULL;
}

/* A profile has a script's frames in place of its interpreter's, which would then all seem never to run. */
static bool is_hidden_runtime(const struct object *object, const profile_list *profiles)
{
    if (object_owner(object->path) != OWNER_RUNTIME)
        return false;
    VEC_EACH (profile, profiles)
        VEC_EACH (function, &(*profile)->functions)
            if (function->kind == CODE_INTERPRETED)
                return true;
    return false;
}

static void note_sampled(sized_functions *functions, const struct string_pool *names, const char *object,
                         const struct profile *profile, bool gives_heat)
{
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const struct function *sampled = &profile->functions.items[i];
        uint32_t id = string_pool_find(names, sampled->name, strlen(sampled->name));
        if (id >= functions->count || !profile->costs[i].total.samples ||
            !text_equal(sampled->object, object))
            continue;
        struct sized_function *function = &functions->items[id];
        function->ran = true;
        uint64_t weight = profile->costs[i].self.weight;
        if (gives_heat && (function->in_profile == PROFILE_NONE || weight > function->weight)) {
            function->in_profile = i;
            function->weight = weight;
        }
    }
}

/* Functions of one name are one function to the profile, so they are one here too. */
static sized_functions functions_of(struct symbols *symbols, const symbol_list *code, const char *object,
                                    const profile_list *profiles)
{
    sized_functions functions = {0};
    struct string_pool names = {0};
    VEC_EACH (function, code) {
        const char *name = symbol_name_in(store_strings(symbols), function, object);
        uint32_t id = string_pool_add(&names, name, strlen(name));
        while (id >= functions.count)
            VEC_PUSH(&functions, (struct sized_function){.name = name, .in_profile = PROFILE_NONE});
        functions.items[id].size_bytes += function->size_bytes;
    }
    VEC_EACH (profile, profiles)
        note_sampled(&functions, &names, object, *profile, profile == report_heat_profile(profiles));
    string_pool_free(&names);
    VEC_SORT(&functions, importance_order);
    return functions;
}

/* All that ran are listed, so that what is left out is cold. */
static json_t *functions_json(const sized_functions *functions, size_t limit)
{
    json_t *json = json_array();
    for (size_t i = 0; i < functions->count && (i < limit || functions->items[i].ran); i++) {
        const struct sized_function *function = &functions->items[i];
        json_array_append_new(json, json_pack("[ooib]", json_text(function->name),
                                              json_figure(function->size_bytes), (int)function->in_profile,
                                              function->ran));
    }
    return json;
}

static json_t *object_json(struct symbols *symbols, const struct run *run, const struct object *object,
                           const profile_list *profiles, size_t limit)
{
    const char *name = path_base_name(object->path);
    const struct code_summary *summary = symbols_summary(symbols, run, object);
    if (is_hidden_runtime(object, profiles))
        return json_pack(
            "{so ss}", "name", json_text(name), "reason",
            "not drawn, as the profile has the script's functions in place of this interpreter's");
    json_t *sections = json_array();
    VEC_EACH (section, &summary->sections)
        json_array_append_new(sections,
                              json_pack("[oo]", json_text(section->name), json_figure(section->size_bytes)));
    sized_functions functions = functions_of(symbols, table_of(symbols, run, object), name, profiles);
    uint64_t function_bytes = 0, cold_bytes = 0;
    VEC_EACH (function, &functions) {
        function_bytes += function->size_bytes;
        cold_bytes += function->ran ? 0 : function->size_bytes;
    }
    json_t *json = json_pack("{so so so so so so so}", "name", json_text(name), "reason",
                             json_text(summary->reason), "text_bytes", json_figure(summary->text_bytes),
                             "function_bytes", json_figure(function_bytes), "cold_bytes",
                             json_figure(report_heat_profile(profiles) ? cold_bytes : UNMEASURED), "sections",
                             sections, "functions", functions_json(&functions, limit));
    VEC_FREE(&functions);
    return json;
}

/* The benchmarks of a suite often have one executable. With no profile, they have one treemap too. */
static json_t *shared_object(const struct report_context *context, const struct run *run,
                             const struct object *object, const profile_list *profiles, size_t limit)
{
    if (profiles->count)
        return page_share(context->page, object_json(context->symbols, run, object, profiles, limit));
    struct buffer key = {0};
    buffer_printf(&key, "object %p %zu %s", (void *)store_object(context->symbols, run, object), limit,
                  object->path);
    json_t *position = page_find_shared(context->page, &key);
    if (!position)
        position =
            page_share_as(context->page, &key, object_json(context->symbols, run, object, profiles, limit));
    buffer_free(&key);
    return position;
}

json_t *report_sizes(const struct report_context *context, const struct run *run,
                     const profile_list *profiles)
{
    object_list objects = {0};
    benchmark_objects(run, &objects);
    size_t count = objects.count < MOST_OBJECTS ? objects.count : MOST_OBJECTS;
    size_t all = 1;
    for (size_t i = 0; i < count; i++)
        all += table_of(context->symbols, run, objects.items[i])->count;
    json_t *json = json_array();
    for (size_t i = 0; i < count; i++) {
        size_t own = table_of(context->symbols, run, objects.items[i])->count;
        size_t limit = report_allowance(context, FUNCTIONS_PER_PAGE * own / all, LEAST_FUNCTIONS);
        json_array_append_new(json, shared_object(context, run, objects.items[i], profiles, limit));
    }
    VEC_FREE(&objects);
    return json;
}
