/* Flattens the conditions of each side into one map, and reports the keys whose values differ. */
#include "analyzer/compare/conditions.h"

#include "analyzer/recording/json.h"
#include "common/base/text.h"

#include <math.h>

/* Where only a variable's name was recorded. */
#define VALUE_NOT_RECORDED "(set)"

/* Every shell sets these, and no program's speed depends on them. */
static const char *const idle_keys[] = {"env._", "env.OLDPWD", "env.PWD", "env.SHLVL"};

static void put(json_t *flat, const char *prefix, const char *name, json_t *value)
{
    char *key = xformat("%s%s", prefix, name);
    json_put(flat, key, value);
    free(key);
}

static void put_members(json_t *flat, const char *prefix, json_t *object)
{
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value)
        if (!json_is_object(value) && !json_is_null(value))
            put(flat, prefix, name, json_incref(value));
}

static void put_environment(json_t *flat, const struct run *run)
{
    size_t index;
    json_t *name;
    json_array_foreach (run->env_names, index, name)
        if (json_is_string(name))
            put(flat, "env.", json_string_value(name), json_string(VALUE_NOT_RECORDED));
    const char *key;
    json_t *value;
    json_object_foreach (run->meta, key, value)
        if (text_starts_with(key, META_ENV))
            json_object_set(flat, key, value);
    put_members(flat, "", run->conditions);
    /* `env NAME=VALUE program` sets a variable after the launcher has looked. */
    bool through_env = run->command.count && text_equal(path_base_name(run->command.items[0]), "env");
    for (size_t i = 1; through_env && i < run->command.count && strchr(run->command.items[i], '='); i++) {
        const char *word = run->command.items[i], *equals = strchr(word, '=');
        char *variable = xmemdup(word, (size_t)(equals - word));
        put(flat, "env.", variable, json_text(equals + 1));
        free(variable);
    }
    for (size_t i = 0; i < COUNT_OF(idle_keys); i++)
        json_object_del(flat, idle_keys[i]);
}

/* The key leaves the version out, so that an upgrade is one change: "library.libz.so". */
static void put_library(json_t *flat, const struct object *library)
{
    const char *file = path_base_name(library->path), *suffix = strstr(file, ".so");
    char *name = suffix ? xmemdup(file, (size_t)(suffix - file) + strlen(".so")) : xstrdup(file);
    char *version = library->build_id ? xformat("%s (build %.8s)", file, library->build_id) : xstrdup(file);
    put(flat, CONDITION_LIBRARY, name, json_text(version));
    free(name);
    free(version);
}

/* A runtime reports the variables that it read; those that the run already has need no second row. */
static void put_settings(json_t *flat, json_t *settings)
{
    const char *name;
    json_t *value;
    json_object_foreach (settings, name, value) {
        char *variable = xformat("env.%s", name);
        if (!json_equal(value, json_object_get(flat, variable)))
            put(flat, "runtime.settings.", name, json_incref(value));
        free(variable);
    }
}

static void put_process(json_t *flat, const struct process *process)
{
    put_members(flat, "runtime.", process->runtime);
    put_settings(flat, json_object_get(process->runtime, "settings"));
    VEC_EACH (library, &process->libraries)
        put_library(flat, *library);
    if (process->argv.count > 1) {
        char *arguments = command_line_of(&(string_list){process->argv.items + 1, process->argv.count - 1});
        json_put(flat, CONDITION_ARGUMENTS, json_text(arguments));
        free(arguments);
    }
}

static json_t *flatten(const struct run *run)
{
    json_t *flat = json_object();
    put_environment(flat, run);
    const struct process *process = run_main_process(run);
    if (process)
        put_process(flat, process);
    return flat;
}

static struct summary summarize(const struct benchmark *benchmark, const char *key)
{
    number_list values = {0};
    VEC_EACH (run, &benchmark->timed)
        if (json_is_number(json_object_get((*run)->conditions, key)))
            VEC_PUSH(&values, json_number_value(json_object_get((*run)->conditions, key)));
    struct summary summary = summary_of(values.items, values.count);
    VEC_FREE(&values);
    return summary;
}

/* A reading such as the load differs from run to run. Each side's becomes its median, and the two count as
 * equal unless they are clearly apart. */
static void settle_reading(const char *key, const struct benchmark *base, const struct benchmark *head,
                           json_t *flat_base, json_t *flat_head)
{
    struct summary a = summarize(base, key), b = summarize(head, key);
    bool wanders = a.min != a.max || b.min != b.max || text_equal(key, "host.load");
    if (!a.count || !b.count || !wanders)
        return;
    bool apart = (a.upper_quartile < b.lower_quartile || b.upper_quartile < a.lower_quartile) &&
                 fabs(a.median - b.median) > fmax(0.25 * fmin(a.median, b.median), 0.5);
    json_object_set_new(flat_base, key, json_amount(a.median));
    json_object_set_new(flat_head, key, json_amount(apart ? b.median : a.median));
}

static void add_change(condition_changes *changes, const char *key, json_t *base, json_t *head)
{
    VEC_PUSH(changes,
             {xstrdup(key), base ? json_incref(base) : json_null(), head ? json_incref(head) : json_null()});
}

static int key_order(const void *a, const void *b)
{
    return strcmp(((const struct condition_change *)a)->key, ((const struct condition_change *)b)->key);
}

condition_changes conditions_compare(const struct benchmark *base, const struct benchmark *head)
{
    json_t *a = flatten(benchmark_example(base)), *b = flatten(benchmark_example(head)), *value;
    const char *key;
    json_object_foreach (benchmark_example(base)->conditions, key, value)
        if (json_is_number(value))
            settle_reading(key, base, head, a, b);
    condition_changes changes = {0};
    json_object_foreach (a, key, value)
        if (!json_equal(value, json_object_get(b, key)))
            add_change(&changes, key, value, json_object_get(b, key));
    json_object_foreach (b, key, value)
        if (!json_object_get(a, key))
            add_change(&changes, key, NULL, value);
    VEC_SORT(&changes, key_order);
    json_decref(a);
    json_decref(b);
    return changes;
}

void condition_changes_free(condition_changes *changes)
{
    VEC_EACH (change, changes) {
        free(change->key);
        json_decref(change->base);
        json_decref(change->head);
    }
    VEC_FREE(changes);
}

bool condition_names_machine(const struct condition_change *change)
{
    static const char *const keys[] = {"host.name", "host.cpu", "host.arch"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (text_equal(change->key, keys[i]))
            return !json_is_null(change->base) && !json_is_null(change->head);
    return false;
}

char *condition_text(const json_t *value)
{
    if (json_is_null(value))
        return xstrdup("(none)");
    if (json_is_string(value))
        return xstrdup(*json_string_value(value) ? json_string_value(value) : "(empty)");
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(4));
    if (!text)
        alloc_failed();
    return text;
}
