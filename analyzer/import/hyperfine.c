/* hyperfine's --export-json: a run for each of a command's times. */
#include "analyzer/import/import.h"

#include "common/base/clock.h"
#include "common/wire/meta.h"

#include <inttypes.h>
#include <math.h>
#include <sys/wait.h>

static double number_in(const json_t *result, const char *key, size_t index)
{
    const json_t *item = json_array_get(json_object_get(result, key), index);
    return json_is_number(item) ? json_number_value(item) : NAN;
}

/* Results that differ only in their --setup or --prepare have one command, and must not be pooled. */
static string_list distinct_names(const json_t *results)
{
    struct int_map commands = {0}, taken = {0};
    string_list names = {0};
    for (size_t i = 0; i < json_array_size(results); i++) {
        const char *command = json_text_at(json_array_get(results, i), "command") ?: "";
        ++*int_map_slot(&commands, hash_bytes(command, strlen(command)));
    }
    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *result = json_array_get(results, i), *value;
        const char *command = json_text_at(result, "command") ?: "", *key;
        bool is_shared = *int_map_slot(&commands, hash_bytes(command, strlen(command))) > 1;
        struct buffer parameters = {0};
        json_object_foreach (is_shared ? json_object_get(result, "parameters") : NULL, key, value)
            buffer_printf(&parameters, "%s%s = %s", parameters.size ? ", " : " (", key,
                          json_string_value(value) ?: "");
        char *name = xformat("%s%s%s", command, buffer_text(&parameters), parameters.size ? ")" : "");
        uint64_t uses = ++*int_map_slot(&taken, hash_bytes(name, strlen(name)));
        VEC_PUSH(&names, uses > 1 ? xformat("%s (%" PRIu64 ")", name, uses) : xstrdup(name));
        free(name);
        buffer_free(&parameters);
    }
    int_map_free(&commands);
    int_map_free(&taken);
    return names;
}

static bool import_run(struct importer *importer, json_t *result, const char *name, size_t series,
                       size_t index, struct error *err)
{
    struct imported_run run = imported_run_new(name);
    run.command = json_text_at(result, "command");
    run.series = series;
    run.wall_ns = imported_figure(number_in(result, "times", index), NS_PER_SECOND);
    if (run.wall_ns == UNMEASURED)
        return fail(err, "time %zu of '%s' is not a number of seconds", index + 1, run.name);
    uint64_t code = imported_figure(number_in(result, "exit_codes", index), 1);
    run.status = code <= UINT8_MAX ? (uint64_t)W_EXITCODE(code, 0) : UNMEASURED;
    run.usage.of[USAGE_MAX_RSS_BYTES] =
        imported_figure(number_in(result, "memory_usage_byte", index), 1) ?: UNMEASURED;
    if (json_array_size(json_object_get(result, "times")) == 1) {
        run.usage.of[USAGE_USER_NS] = imported_figure(json_number_at(result, "user"), NS_PER_SECOND);
        run.usage.of[USAGE_SYS_NS] = imported_figure(json_number_at(result, "system"), NS_PER_SECOND);
    }
    run.cpu_reason = "hyperfine keeps only the mean over all runs";
    /* hyperfine keeps a run that failed only if it was told to. */
    string_list_add(&run.meta, META_ANY_STATUS "=1");
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(result, "parameters"), key, value)
        string_list_add(&run.meta, META_PARAMETER "%s=%s", key, json_string_value(value) ?: "");
    if (!imported_run_begin(importer, &run, err))
        return false;
    imported_run_end(importer, &run);
    return true;
}

static bool import_result(struct importer *importer, json_t *result, const char *name, size_t series,
                          struct error *err)
{
    const char *command = json_text_at(result, "command");
    size_t count = json_array_size(json_object_get(result, "times"));
    if (!command)
        return fail(err, "one of its results has no command");
    if (!count)
        return fail(err, "'%s' has no list of times", command);
    if (strlen(name) > (size_t)16 * REPORT_MOST_NAME_BYTES)
        return fail(err, "a command is longer than %d bytes", 16 * REPORT_MOST_NAME_BYTES);
    for (size_t i = 0; i < count; i++)
        if (!import_run(importer, result, name, series, i, err))
            return false;
    return true;
}

bool hyperfine_import(struct importer *importer, struct source *source, struct error *err)
{
    bool read = source_parse_json(source, "\"results\"", err);
    VEC_EACH (document, &source->documents) {
        const json_t *results = json_object_get(document->json, "results"),
                     *first = json_array_get(results, 0);
        if (!json_object_get(first, "command") && !json_object_get(first, "times"))
            continue;
        if (importer->name && json_array_size(results) > 1)
            return fail(err, "it has several commands, which --name would make one");
        string_list names = distinct_names(results);
        for (size_t i = 0; read && i < names.count; i++)
            read = import_result(importer, json_array_get(results, i), names.items[i], document->begin, err);
        string_list_free(&names);
    }
    return read;
}
