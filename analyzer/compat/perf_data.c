/* Loads each stream of samples, and gives objects the names that perf has for them. */
#include "analyzer/compat/perf_data.h"

#include <inttypes.h>

bool perf_data_load(struct perf_data *data, const struct recording *recording, struct error *err)
{
    *data = (struct perf_data){.symbols = symbols_new()};
    const struct run *fullest = recording->runs.items[0];
    VEC_EACH (run, &recording->runs) {
        fullest = (*run)->profile.streams.count > fullest->profile.streams.count ? *run : fullest;
        data->call_graphs |= run_is_profiled(*run) && !property_find(&(*run)->meta, "perf.flat");
    }
    VEC_EACH (stream, &fullest->profile.streams) {
        if (stream->kind != STREAM_CPU)
            continue;
        struct profile *profile = profile_new(
            data->symbols, (const struct run *const *)recording->runs.items, recording->runs.count,
            &(struct profile_query){stream_query_for(fullest, stream)}, err);
        if (!profile)
            return false;
        VEC_PUSH(&data->profiles, profile);
    }
    return data->profiles.count || fail(err, "%s has no samples; 'perf record' takes them", recording->path);
}

void perf_data_free(struct perf_data *data)
{
    VEC_FREE_ALL(&data->profiles, profile_free);
    symbols_free(data->symbols);
}

char *perf_object_name(const struct profile_thread *thread, const struct function *function, bool as_path)
{
    if (function->kind == CODE_KERNEL)
        return xstrdup("[kernel.kallsyms]");
    if (function->kind == CODE_JIT)
        return xformat(as_path ? "/tmp/perf-%" PRIu32 ".map" : "[JIT] tid %" PRIu32, thread->process->pid);
    return xstrdup(as_path && function->path ? function->path : function->object);
}
