/* Flattens the conditions of each side into one map, and reports the keys whose values differ. */
#include "analyzer/compare/conditions.h"

#include "analyzer/jobs/jobs.h"
#include "common/base/text.h"
#include "common/git/revision_meta.h"
#include "common/stats/work_shape.h"

#include <math.h>

/* Every shell sets these, and no program's speed depends on them. */
static const char *const ignored_keys[] = {"env._", "env.OLDPWD", "env.PWD", "env.SHLVL"};

struct flat {
    property_list values;
    struct string_pool texts;
    const char *root; /* the folder that assay built the run's revision in, or NULL */
};

/* That folder is no condition of the user's. The caller frees the result. */
static char *without_root(const char *text, const char *root)
{
    struct buffer plain = {0};
    for (const char *found; (found = strstr(text, root)); text = found + strlen(root))
        buffer_printf(&plain, "%.*s.", (int)(found - text), text);
    buffer_puts(&plain, text);
    return buffer_take(&plain);
}

static void put(struct flat *flat, const char *prefix, struct property value)
{
    if (flat->root && value.kind == PROPERTY_TEXT)
        value.text = string_pool_take(&flat->texts, without_root(value.text, flat->root));
    struct buffer key = {0};
    buffer_puts(&key, prefix);
    buffer_puts(&key, value.key);
    value.key = string_pool_take(&flat->texts, buffer_take(&key));
    if (value.kind != PROPERTY_NULL)
        property_set(&flat->values, value);
}

static void put_text(struct flat *flat, const char *prefix, const char *name, const char *text)
{
    if (!text)
        return;
    /* As the texts that come from the run are. */
    struct buffer valid = {0};
    text_append_utf8(&valid, text, strlen(text));
    put(flat, prefix,
        (struct property){name, PROPERTY_TEXT, .text = string_pool_take(&flat->texts, buffer_take(&valid))});
}

static void put_environment(struct flat *flat, const struct run *run)
{
    VEC_EACH (entry, &run->meta)
        if (text_starts_with(entry->key, META_ENV))
            put(flat, "", *entry);
    VEC_EACH (condition, &run->conditions)
        put(flat, "", *condition);
    /* `env NAME=VALUE program` sets a variable after the launcher has looked. */
    bool through_env = run->command.count && text_equal(path_base_name(run->command.items[0]), "env");
    for (size_t i = 1; through_env && i < run->command.count && strchr(run->command.items[i], '='); i++) {
        const char *word = run->command.items[i], *equals = strchr(word, '=');
        char *variable = xmemdup(word, (size_t)(equals - word));
        put_text(flat, "env.", variable, equals + 1);
        free(variable);
    }
    for (size_t i = 0; i < COUNT_OF(ignored_keys); i++)
        property_remove(&flat->values, ignored_keys[i]);
}

/* Adds the variables of which only the name is known. Most are the same in both runs, and need no key. */
static void put_names(struct flat *flat, const struct run *run, const struct flat *other_flat,
                      const struct run *other)
{
    struct buffer key = {0};
    for (size_t i = 0; i < run->env_names.count; i++) {
        const char *name = run->env_names.items[i];
        buffer_truncate(&key, 0);
        buffer_puts(&key, "env.");
        buffer_puts(&key, name);
        bool shared = i < other->env_names.count && text_equal(name, other->env_names.items[i]) &&
                      string_pool_find(&other_flat->texts, key.data, key.size) == STRING_POOL_MISSING;
        if (!shared && !property_find(&flat->values, key.data) &&
            !text_is_any(key.data, ignored_keys, COUNT_OF(ignored_keys)))
            put_text(flat, "", key.data, CONDITION_VALUE_NOT_RECORDED);
    }
    buffer_free(&key);
}

/* The key leaves the version out, so that an upgrade is one change: "library.libz.so". */
static void put_library(struct flat *flat, const struct object *library)
{
    const char *file = path_base_name(library->path), *suffix = strstr(file, ".so");
    char *name = suffix ? xmemdup(file, (size_t)(suffix - file) + strlen(".so")) : xstrdup(file);
    /* Debug information names the folder, so there even the same source gives another build ID. */
    bool is_built = flat->root && text_starts_with(library->path, flat->root);
    char *version =
        library->build_id && !is_built ? xformat("%s (build %.8s)", file, library->build_id) : xstrdup(file);
    put_text(flat, CONDITION_LIBRARY, name, version);
    free(name);
    free(version);
}

/* A runtime reports the variables that it read; those that the run already has need no second row. */
static void put_settings(struct flat *flat, const property_list *settings)
{
    VEC_EACH (setting, settings) {
        char *variable = xformat("env.%s", setting->key);
        if (!property_equal(setting, property_find(&flat->values, variable)))
            put(flat, "runtime.settings.", *setting);
        free(variable);
    }
}

static void put_process(struct flat *flat, const struct process *process)
{
    put_text(flat, "runtime.", "name", process->runtime.name);
    put_text(flat, "runtime.", "version", process->runtime.version);
    put_settings(flat, &process->runtime.settings);
    VEC_EACH (library, &process->libraries)
        put_library(flat, *library);
    if (process->argv.count > 1) {
        char *arguments = text_shell_line(process->argv.items + 1);
        put_text(flat, "", CONDITION_ARGUMENTS, arguments);
        free(arguments);
    }
}

/* The busiest process of a build is one job of many, whose temporary files differ in every run. */
static const struct process *defining_process(const struct run *run)
{
    struct job_tree tree = job_tree_build(run);
    const struct process *process =
        job_tree_is_build(&tree) ? tree.jobs.items[1].process : run_main_process(run);
    job_tree_free(&tree);
    return process;
}

/* A suite gives each side a port of its own, and tells it which side it is. */
static void hide_sides(struct flat *flat, const struct run *run)
{
    if (run_meta(run, META_SIDE))
        property_remove(&flat->values, "env." SIDE_VARIABLE);
    const char *port = run_meta(run, META_SUITE_PORT);
    VEC_EACH (value, &flat->values) {
        if (!port || !*port || value->kind != PROPERTY_TEXT || !strstr(value->text, port))
            continue;
        struct buffer text = {0};
        const char *at = value->text;
        for (const char *found; (found = strstr(at, port)); at = found + strlen(port))
            buffer_printf(&text, "%.*s{port}", (int)(found - at), at);
        buffer_puts(&text, at);
        value->text = string_pool_take(&flat->texts, buffer_take(&text));
    }
}

static struct flat flatten(const struct run *run)
{
    const char *root = run_meta(run, META_GIT_ROOT);
    struct flat flat = {.root = root && *root ? root : NULL};
    put_environment(&flat, run);
    const struct process *process = defining_process(run);
    if (process)
        put_process(&flat, process);
    if (run_is_duet(run) && !run_meta(run, META_ENV DUET_SEED_VARIABLE)) {
        property_remove(&flat.values, "env." DUET_SEED_VARIABLE);
        property_remove(&flat.values, "runtime.settings." DUET_SEED_VARIABLE);
    }
    hide_sides(&flat, run);
    return flat;
}

static void flat_free(struct flat *flat)
{
    VEC_FREE(&flat->values);
    string_pool_free(&flat->texts);
}

static void put_amount(struct flat *flat, const char *key, double amount)
{
    bool whole = fabs(amount) < 1e15 && amount == floor(amount);
    put(flat, "",
        whole ? (struct property){key, PROPERTY_INTEGER, .integer = (int64_t)amount}
              : (struct property){key, PROPERTY_REAL, .real = amount});
}

static struct summary summarize(const struct benchmark *benchmark, const char *key)
{
    number_list values = {0};
    VEC_EACH (run, &benchmark->timed)
        if (!isnan(property_number(&(*run)->conditions, key)))
            VEC_PUSH(&values, property_number(&(*run)->conditions, key));
    struct summary summary = summary_of(values.items, values.count);
    VEC_FREE(&values);
    return summary;
}

/* A reading such as the load differs from run to run. Each side's becomes its median, and the two count as
 * equal unless they are clearly apart. */
static void settle_reading(const char *key, const struct benchmark *base, const struct benchmark *head,
                           struct flat *flat_base, struct flat *flat_head)
{
    struct summary a = summarize(base, key), b = summarize(head, key);
    bool wanders = a.min != a.max || b.min != b.max || text_equal(key, "host.load");
    if (!a.count || !b.count || !wanders)
        return;
    bool apart = (a.upper_quartile < b.lower_quartile || b.upper_quartile < a.lower_quartile) &&
                 fabs(a.median - b.median) > fmax(0.25 * fmin(a.median, b.median), 0.5);
    put_amount(flat_base, key, a.median);
    put_amount(flat_head, key, apart ? b.median : a.median);
}

static struct property copy_value(const struct property *value)
{
    struct property copy = value ? *value : (struct property){0};
    copy.key = NULL;
    if (copy.kind == PROPERTY_TEXT)
        copy.text = xstrdup(copy.text);
    return copy;
}

static void add_change(condition_changes *changes, const char *key, const struct property *base,
                       const struct property *head)
{
    VEC_PUSH(changes, {xstrdup(key), copy_value(base), copy_value(head)});
}

static int key_order(const void *a, const void *b)
{
    return strcmp(((const struct condition_change *)a)->key, ((const struct condition_change *)b)->key);
}

/* What one side had no means to record has not changed for all that. */
static bool is_unseen(const char *key, const struct run *lacking)
{
    return (run_is_lean(lacking) || run_is_imported(lacking)) &&
           (text_starts_with(key, CONDITION_LIBRARY) || text_starts_with(key, "runtime."));
}

condition_changes conditions_compare(const struct benchmark *base, const struct benchmark *head)
{
    struct flat a = flatten(benchmark_example(base)), b = flatten(benchmark_example(head));
    put_names(&a, benchmark_example(base), &b, benchmark_example(head));
    put_names(&b, benchmark_example(head), &a, benchmark_example(base));
    VEC_EACH (condition, &benchmark_example(base)->conditions)
        if (!isnan(property_as_number(condition)))
            settle_reading(condition->key, base, head, &a, &b);
    condition_changes changes = {0};
    VEC_EACH (value, &a.values) {
        const struct property *other = property_find(&b.values, value->key);
        if (!property_equal(value, other) && (other || !is_unseen(value->key, benchmark_example(head))))
            add_change(&changes, value->key, value, other);
    }
    VEC_EACH (value, &b.values)
        if (!property_find(&a.values, value->key) && !is_unseen(value->key, benchmark_example(base)))
            add_change(&changes, value->key, NULL, value);
    VEC_SORT(&changes, key_order);
    flat_free(&a);
    flat_free(&b);
    return changes;
}

void condition_changes_free(condition_changes *changes)
{
    VEC_EACH (change, changes) {
        free(change->key);
        free(change->base.kind == PROPERTY_TEXT ? (char *)change->base.text : NULL);
        free(change->head.kind == PROPERTY_TEXT ? (char *)change->head.text : NULL);
    }
    VEC_FREE(changes);
}

bool condition_names_machine(const struct condition_change *change)
{
    static const char *const keys[] = {"host.name", "host.cpu", "host.arch"};
    return text_is_any(change->key, keys, COUNT_OF(keys)) && change->base.kind != PROPERTY_NULL &&
           change->head.kind != PROPERTY_NULL;
}

char *condition_text(const struct property *value)
{
    switch (value->kind) {
    case PROPERTY_BOOLEAN:
        return xstrdup(value->flag ? "true" : "false");
    case PROPERTY_INTEGER:
        return xformat("%lld", (long long)value->integer);
    case PROPERTY_REAL:
        return xformat("%.4g", value->real);
    case PROPERTY_TEXT:
        return xstrdup(*value->text ? value->text : "(empty)");
    default:
        return xstrdup(value->kind == PROPERTY_NULL ? "(none)" : "(a list)");
    }
}
