/* Reads a suite file. */
#include "launcher/suite/definition.h"

#include "common/base/file.h"
#include "common/base/text.h"
#include "launcher/driver/harness_watch.h"
#include "launcher/suite/document.h"
#include "launcher/suite/quantity.h"

#include <ctype.h>
#include <strings.h>

enum { LONGEST_TIMEOUT_SECONDS = 1000000000 };

struct source {
    const char *path;
    struct error *err;
};

/* Puts the path and line before the current message, and yields false. */
static bool blame(const struct source *source, const struct node *node)
{
    return fail(source->err, "%s:%u: %s", source->path, node->line, source->err->message);
}

#define fail_at(source, node, ...) (error_set((source)->err, __VA_ARGS__), blame((source), (node)))

static char *trimmed(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return xmemdup(text, length);
}

/* Each reader stores a value in a field, or returns false if it has the wrong form. */

static bool read_text(const struct node *value, void *field)
{
    if (!value->text)
        return false;
    free(*(char **)field);
    *(char **)field = trimmed(value->text);
    return **(char **)field;
}

static bool read_count(const struct node *value, void *field)
{
    double count;
    /* JSON's own numbers have one meaning. */
    bool read = value->text && ((value->kind == NODE_WORD && text_to_double(value->text, &count)) ||
                                quantity_read_count(value->text, &count));
    if (!read || count > SUITE_MAX_RUNS)
        return false;
    *(uint64_t *)field = (uint64_t)count;
    return (double)(uint64_t)count == count;
}

static bool read_runs(const struct node *value, void *field)
{
    return read_count(value, field) && *(uint64_t *)field > 0;
}

static bool read_seconds(const struct node *value, void *field)
{
    double *seconds = field;
    return value->text && quantity_read_seconds(value->text, seconds) && *seconds > 0 &&
           *seconds <= LONGEST_TIMEOUT_SECONDS;
}

static bool read_command(const struct node *value, void *field)
{
    string_list *words = field;
    string_list_free(words);
    if (value->kind == NODE_STRING && value->text && *value->text)
        string_list_add_all(words, (char *[]){"/bin/sh", "-c", (char *)value->text, NULL});
    NODE_EACH (word, value) {
        if (!word->text || word->key)
            return false;
        string_list_add(words, "%s", word->text);
    }
    return words->count > 0 && *words->items[0];
}

/* An empty one takes a default away. */
static bool read_step(const struct node *value, void *field)
{
    bool empty = value->text ? !*value->text : value->kind == NODE_LIST && value->size == 1;
    return read_command(value, field) || empty;
}

static bool read_env(const struct node *value, void *field)
{
    NODE_EACH (item, value) {
        if (!item->text || (item->key ? !*item->key || strchr(item->key, '=')
                                      : *item->text == '=' || !strchr(item->text, '=')))
            return false;
        string_list_add(field, "%s%s%s", item->key ? item->key : "", item->key ? "=" : "", item->text);
    }
    return value->kind >= NODE_LIST;
}

static bool add_tag(string_list *tags, const char *key, const char *text)
{
    char *tag = trimmed(text);
    bool valid = key ? *key && !strchr(key, '=') : *tag && *tag != '=';
    if (key)
        string_list_add(tags, "%s=%s", key, tag);
    else
        string_list_add(tags, "%s%s", tag, strchr(tag, '=') ? "" : "=true");
    free(tag);
    return valid;
}

static bool read_tags(const struct node *value, void *field)
{
    bool valid = value->kind >= NODE_LIST || (value->kind == NODE_STRING && value->text);
    string_list parts = {0};
    string_list_split(&parts, value->text ? value->text : "", ',');
    VEC_EACH (part, &parts)
        valid = valid && add_tag(field, NULL, *part);
    string_list_free(&parts);
    NODE_EACH (item, value)
        valid = valid && item->text && add_tag(field, item->key, item->text);
    return valid;
}

static bool read_harness(const struct node *value, void *field)
{
    struct error cause;
    return read_text(value, field) &&
           harness_options_check(&(struct run_options){.harness = *(char **)field}, &cause);
}

static bool read_metrics(const struct node *value, void *field)
{
    struct error cause;
    return read_env(value, field) &&
           harness_options_check(&(struct run_options){.metrics = *(string_list *)field}, &cause);
}

static bool read_names(const struct node *value, void *field)
{
    if (value->kind == NODE_STRING && value->text)
        VEC_PUSH((string_list *)field, trimmed(value->text));
    NODE_EACH (item, value) {
        if (!item->text || item->key)
            return false;
        VEC_PUSH((string_list *)field, trimmed(item->text));
    }
    return value->kind == NODE_STRING || value->kind == NODE_LIST;
}

#define FIELD(member) offsetof(struct suite_benchmark, member)
#define COMMAND_FORM "a list of words, or one string for the shell"

/* The steps come first, in their order. */
static const struct key {
    const char *name;
    bool (*read)(const struct node *value, void *field);
    size_t offset;
    const char *form;
    const char *elsewhere; /* what other tools call it */
} keys[] = {
    {"setup", read_step, FIELD(steps[STEP_SETUP]), COMMAND_FORM, "before build init"},
    {"server", read_step, FIELD(steps[STEP_SERVER]), COMMAND_FORM, "service daemon"},
    {"ready", read_step, FIELD(steps[STEP_READY]), COMMAND_FORM, "wait healthcheck"},
    {"teardown", read_step, FIELD(steps[STEP_TEARDOWN]), COMMAND_FORM, "cleanup after"},
    {"name", read_text, FIELD(name), "a string that is not empty", "id title label"},
    {"command", read_command, FIELD(command), COMMAND_FORM, "cmd args argv exec script"},
    {"runs", read_runs, FIELD(runs), "a whole number from 1 to 1000000",
     "iterations repeat repetitions count"},
    {"warmup", read_count, FIELD(warmups), "a whole number from 0 to 1000000", "warmup_runs"},
    {"directory", read_text, FIELD(directory), "a path", "dir cwd workdir working_directory"},
    {"env", read_env, FIELD(env), "an object of strings, such as {\"GOGC\": \"200\"}", "environment"},
    {"input", read_text, FIELD(input), "a path", "stdin"},
    {"timeout", read_seconds, FIELD(timeout_seconds), "a time above 0, such as 30, \"500ms\" or \"1m30s\"",
     "time_limit timeout_seconds"},
    {"tags", read_tags, FIELD(tags), "a list of strings, or an object of strings", "labels"},
    {"stdout", read_text, FIELD(stdout_to), "\"null\", \"pipe\", \"inherit\" or a path", "output"},
    {"harness", read_harness, FIELD(harness), "auto, none, " HARNESS_NAMES, "framework tool"},
    {"metrics", read_metrics, FIELD(metrics),
     "an object of regular expressions, each with parentheses round the number, such as {\"tps\": \"tps = "
     "([0-9.]+)\"}",
     "regex"},
    {"higher_is_better", read_names, FIELD(higher_metrics), "a list of the names of metrics",
     "higher bigger_is_better"},
};

const char *fixture_step_name(enum fixture_step step)
{
    return keys[step].name;
}

static bool has_key(const struct node *member, const char *name)
{
    return strcasecmp(member->key, name) == 0;
}

static bool is_note(const struct node *member)
{
    return has_key(member, "description") || has_key(member, "comment") ||
           (*member->key && strchr("_$/#", *member->key));
}

static bool is_slip(const char *typed, const char *name)
{
    return strlen(typed) < 32 && text_distance(typed, name) <= (strlen(name) > 6 ? 2U : 1U);
}

static bool refuse_key(const struct source *source, const struct node *member)
{
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++)
        if (is_slip(member->key, key->name) || words_hold(key->elsewhere, member->key, strlen(member->key)))
            return fail_at(source, member, "unknown key \"%s\"; did you mean \"%s\"?", member->key,
                           key->name);
    struct buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        buffer_printf(&known, "%s%s", i ? ", " : "", keys[(i + FIXTURE_STEPS) % COUNT_OF(keys)].name);
    error_set(source->err, "unknown key \"%s\"; a benchmark has %s", member->key, buffer_text(&known));
    buffer_free(&known);
    return blame(source, member);
}

static bool refuse_value(const struct source *source, const struct key *key, const struct node *value)
{
    if (!value->text)
        return fail_at(source, value, "\"%s\" must be %s", key->name, key->form);
    const char *doubt = quantity_ambiguity(value->text);
    return fail_at(source, value, "\"%s\" must be %s, not \"%.60s\"%s%s", key->name, key->form, value->text,
                   doubt ? ": " : "", doubt ? doubt : "");
}

/* Finds the one member of this name, in any case; or NULL. */
static bool find_member(const struct source *source, const struct node *object, const char *name,
                        const struct node **found)
{
    *found = NULL;
    NODE_EACH (member, object) {
        if (*found && has_key(member, name))
            return fail_at(source, member, "\"%s\" is given twice; keep one", name);
        *found = has_key(member, name) ? member : *found;
    }
    *found = *found && (*found)->kind == NODE_NULL ? NULL : *found;
    return true;
}

/* Reads the first `count` of the keys, and says nothing of any others. */
static bool read_keys(const struct source *source, const struct node *object, size_t count,
                      struct suite_benchmark *benchmark)
{
    for (const struct key *key = keys; key < keys + count; key++) {
        const struct node *value;
        if (!find_member(source, object, key->name, &value))
            return false;
        if (value && !key->read(value, (char *)benchmark + key->offset))
            return refuse_value(source, key, value);
    }
    return true;
}

static bool is_among_keys(const struct node *member, size_t count)
{
    while (count && !has_key(member, keys[count - 1].name))
        count--;
    return count > 0;
}

static bool read_members(const struct source *source, const struct node *object,
                         struct suite_benchmark *benchmark)
{
    if (object->kind != NODE_OBJECT)
        return fail_at(source, object,
                       "expected an object, such as {\"name\": \"a\", \"command\": [\"./a\"]}");
    NODE_EACH (member, object)
        if (!is_among_keys(member, COUNT_OF(keys)) && !is_note(member))
            return refuse_key(source, member);
    return read_keys(source, object, COUNT_OF(keys), benchmark);
}

/* The defaults are copied into each benchmark, so a small file could otherwise fill the memory. */
static bool defaults_fit(const struct node *defaults, const struct node *list)
{
    size_t bytes = 0, benchmarks = 0;
    for (const struct node *node = defaults; node < defaults + defaults->size; node++)
        bytes += 4 + (node->key ? strlen(node->key) : 0) + (node->text ? strlen(node->text) : 0);
    NODE_EACH (item, list)
        benchmarks++;
    return bytes * benchmarks <= 4 * (size_t)SUITE_MAX_BYTES;
}

static bool read_benchmarks(const struct source *source, const struct node *list, const struct node *defaults,
                            struct suite *suite, struct string_pool *names)
{
    if (list->kind != NODE_LIST || list->size == 1)
        return fail_at(source, list, "expected {\"benchmarks\": [...]}, with at least one");
    if (defaults && !defaults_fit(defaults, list))
        return fail_at(source, defaults, "the defaults are too large for so many benchmarks");
    NODE_EACH (item, list) {
        size_t index = suite->benchmarks.count;
        VEC_PUSH(&suite->benchmarks, {0});
        struct suite_benchmark *benchmark = &suite->benchmarks.items[index];
        if (defaults && !read_members(source, defaults, benchmark))
            return false;
        if (!index)
            string_list_extend(&suite->whole.env, &benchmark->env);
        if (!read_members(source, item, benchmark))
            return false;
        if (!benchmark->name || !benchmark->command.count)
            return fail_at(source, item, "this benchmark has no \"%s\"",
                           benchmark->name ? "command" : "name");
        size_t earlier = string_pool_add(names, benchmark->name, strlen(benchmark->name));
        if (earlier == index)
            continue;
        const struct node *first = list + 1;
        while (earlier--)
            first += first->size;
        return fail_at(source, item, "the name \"%s\" is already used on line %u", benchmark->name,
                       first->line);
    }
    return true;
}

static bool check_top_keys(const struct source *source, const struct node *root)
{
    NODE_EACH (member, root) {
        if (has_key(member, "benchmarks") || has_key(member, "defaults") || is_note(member) ||
            is_among_keys(member, FIXTURE_STEPS))
            continue;
        if (is_among_keys(member, COUNT_OF(keys)))
            return fail_at(source, member, "\"%s\" belongs within a benchmark, or within \"defaults\"",
                           member->key);
        return fail_at(
            source, member,
            "unknown key \"%s\"; a suite has benchmarks, defaults, setup, server, ready and teardown",
            member->key);
    }
    return true;
}

static bool read_root(const struct source *source, const struct node *root, struct suite *suite)
{
    const struct node *list = root, *defaults = NULL;
    if (root->kind == NODE_OBJECT &&
        !(check_top_keys(source, root) && find_member(source, root, "benchmarks", &list) &&
          find_member(source, root, "defaults", &defaults) &&
          read_keys(source, root, FIXTURE_STEPS, &suite->whole)))
        return false;
    struct string_pool names = {0};
    bool ok = read_benchmarks(source, list ? list : root, defaults, suite, &names);
    string_pool_free(&names);
    return ok;
}

bool suite_read(struct suite *suite, const char *path, struct error *err)
{
    *suite = (struct suite){0};
    struct buffer contents = {0};
    struct document document = {0};
    bool ok = file_read(path, SUITE_MAX_BYTES, &contents, err) &&
              document_parse(&document, path, buffer_text(&contents), contents.size, err) &&
              read_root(&(struct source){path, err}, document.nodes.items, suite);
    document_free(&document);
    buffer_free(&contents);
    return ok;
}

static void benchmark_free(struct suite_benchmark *benchmark)
{
    free(benchmark->name);
    free(benchmark->directory);
    free(benchmark->input);
    free(benchmark->harness);
    free(benchmark->stdout_to);
    string_list_free(&benchmark->metrics);
    string_list_free(&benchmark->higher_metrics);
    string_list_free(&benchmark->command);
    for (size_t step = 0; step < FIXTURE_STEPS; step++)
        string_list_free(&benchmark->steps[step]);
    string_list_free(&benchmark->env);
    string_list_free(&benchmark->tags);
}

void suite_free(struct suite *suite)
{
    VEC_EACH (benchmark, &suite->benchmarks)
        benchmark_free(benchmark);
    VEC_FREE(&suite->benchmarks);
    benchmark_free(&suite->whole);
}
