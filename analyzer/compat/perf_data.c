/* Loads each stream of samples, and gives objects the names that perf has for them. */
#include "analyzer/compat/perf_data.h"

#include "analyzer/names/names.h"
#include "analyzer/render/escape.h"

#include <inttypes.h>

static void rename_functions(struct perf_data *data, struct profile *profile, bool demangle)
{
    VEC_EACH (function, &profile->functions) {
        const char *symbol = profile_symbol_name(profile, (uint32_t)(function - profile->functions.items));
        if (symbol && !demangle) {
            function->name = symbol;
        } else if (symbol && text_equal(name_language(symbol) ?: "", "c++")) {
            struct buffer name = {0};
            name_bare(&name, symbol);
            function->name = string_pool_take(&data->names, buffer_take(&name));
        }
    }
}

bool perf_data_load(struct perf_data *data, const struct recording *recording, bool demangle,
                    struct error *err)
{
    *data = (struct perf_data){.symbols = symbols_new()};
    const struct run *fullest = recording->runs.items[0];
    VEC_EACH (run, &recording->runs) {
        fullest = (*run)->profile.streams.count > fullest->profile.streams.count ? *run : fullest;
        data->call_graphs |= run_is_profiled(*run) && !property_find(&(*run)->meta, "perf.flat");
        data->shows_cpus |= property_find(&(*run)->meta, "perf.cpus") != NULL;
    }
    VEC_EACH (stream, &fullest->profile.streams) {
        if (stream->kind != STREAM_CPU)
            continue;
        struct profile *profile = profile_new(
            data->symbols, (const struct run *const *)recording->runs.items, recording->runs.count,
            &(struct profile_query){stream_query_for(fullest, stream)}, err);
        if (!profile)
            return false;
        rename_functions(data, profile, demangle);
        VEC_PUSH(&data->profiles, profile);
    }
    return data->profiles.count || fail(err, "%s has no samples; 'perf record' takes them", recording->path);
}

void perf_data_free(struct perf_data *data)
{
    VEC_FREE_ALL(&data->profiles, profile_free);
    symbols_free(data->symbols);
    string_pool_free(&data->names);
}

bool perf_list_admits(const char *list, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = list; at && length && (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == ',') && strchr(",", at[length]))
            return true;
    return !list;
}

static bool admits_id(const char *list, uint32_t id)
{
    if (!list)
        return true;
    char word[16];
    snprintf(word, sizeof word, "%" PRIu32, id);
    return perf_list_admits(list, word);
}

static bool admits_object(const char *list, const struct profile_thread *thread,
                          const struct function *function)
{
    if (!list)
        return true;
    char *name = perf_object_name(thread, function, false);
    bool is_listed =
        perf_list_admits(list, name) || (function->path && perf_list_admits(list, function->path));
    free(name);
    return is_listed;
}

bool perf_filter_admits(const struct perf_filter *filter, const struct profile *profile,
                        const struct profile_sample *sample)
{
    const struct profile_thread *thread = &profile->threads.items[sample->thread];
    const struct function *function =
        &profile->functions
             .items[profile_function_at(profile, profile->stacks.items[sample->stack].location)];
    return perf_list_admits(filter->commands, thread->name) &&
           admits_id(filter->pids, thread->process->pid) && admits_id(filter->tids, thread->tid) &&
           admits_object(filter->objects, thread, function) &&
           perf_list_admits(filter->symbols, function->name);
}

void perf_header_print(const struct perf_data *data, FILE *out)
{
    struct buffer text = {0};
    VEC_EACH (profile, &data->profiles) {
        buffer_puts(&text, "# event : name = ");
        escape_terminal(&text, (*profile)->stream.event);
        buffer_putc(&text, '\n');
    }
    fprintf(out, "# ========\n%s# ========\n#\n", buffer_text(&text));
    buffer_free(&text);
}

char *perf_object_name(const struct profile_thread *thread, const struct function *function, bool as_path)
{
    if (function->kind == CODE_KERNEL)
        return xstrdup("[kernel.kallsyms]");
    if (function->kind == CODE_JIT)
        return xformat(as_path ? "/tmp/perf-%" PRIu32 ".map" : "[JIT] tid %" PRIu32, thread->process->pid);
    return xstrdup(as_path && function->path ? function->path : function->object);
}
