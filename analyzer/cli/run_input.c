/* Opens recordings and picks runs from them. */
#include "analyzer/cli/run_input.h"

#include "common/base/text.h"

const struct option_spec run_input_option_specs[] = {
    {0, "name", OPTION_TEXT, offsetof(struct run_input_options, name), "NAME", "Only the runs of this name"},
    {0, "region", OPTION_TEXT, offsetof(struct run_input_options, query.region), "NAME",
     "Only the samples within this region"},
    STREAM_OPTIONS(offsetof(struct run_input_options, query.stream)),
    {0},
};

bool stream_options_check(const struct command_spec *command, const struct stream_query *query)
{
    if (!query->kind || stream_kind_named(query->kind) < STREAM_KINDS)
        return true;
    struct buffer names = {0};
    for (enum stream_kind kind = 0; kind < STREAM_KINDS; kind++)
        buffer_printf(&names, "%s%s",
                      kind == 0                 ? ""
                      : kind + 1 < STREAM_KINDS ? ", "
                                                : " or ",
                      stream_kinds[kind].name);
    options_wrong(command, "--kind takes %s, not '%s'", names.data, query->kind);
    buffer_free(&names);
    return false;
}

bool stream_options_find(const struct stream_query *query, struct recording *const *recordings, size_t count,
                         struct error *err)
{
    bool found = !query->kind && !query->event;
    VEC(const struct run *) runs = {0};
    for (size_t i = 0; i < count; i++) {
        VEC_EACH (run, &recordings[i]->runs) {
            VEC_PUSH(&runs, *run);
            found |= run_stream(*run, query) != NULL;
        }
    }
    found = found || stream_query_failed(query, runs.items, runs.count, err);
    VEC_FREE(&runs);
    return found;
}

bool run_input_open(struct run_input *input, char *const *paths, size_t count,
                    const struct run_input_options *options, struct error *err)
{
    *input = (struct run_input){.options = options, .symbols = symbols_new()};
    for (size_t i = 0; i < count; i++) {
        struct recording *recording = recording_open(paths[i], err);
        if (!recording)
            return false;
        VEC_PUSH(&input->recordings, recording);
        VEC_EACH (warning, &recording->warnings)
            warn_user("%s", *warning);
        VEC_EACH (run, &recording->runs)
            if (!options->name || ((*run)->name && text_equal((*run)->name, options->name)))
                VEC_PUSH(&input->runs, *run);
    }
    return input->runs.count || fail(err, "no run is called '%s'; 'assay ls' lists them", options->name);
}

void run_input_close(struct run_input *input)
{
    profile_free(input->profile);
    symbols_free(input->symbols);
    VEC_FREE_ALL(&input->recordings, recording_close);
    VEC_FREE(&input->runs);
}

/* The recorder says so when it was asked for a profile and could take none. */
static void explain_absence(const struct run_input *input, struct error *err)
{
    const struct run *first = input->runs.items[0];
    const char *kind = input->options->query.stream.kind;
    const char *reason = NULL;
    for (enum stream_kind each = 0; each < STREAM_KINDS && !reason; each++) {
        /* The key of --profile-wait is `profile_wait`. */
        char key[32];
        snprintf(key, sizeof key, "%s", stream_kinds[each].option + strlen("--"));
        if (strchr(key, '-'))
            *strchr(key, '-') = '_';
        if (kind ? each != stream_kind_named(kind) : run_is_profiled(first))
            continue;
        /* A benchmark's timed runs come before those that were profiled. */
        for (size_t i = 0; i < input->runs.count && !reason; i++)
            reason = unavailable_reason(&input->runs.items[i]->unavailable, key);
    }
    if (reason)
        error_set(err, "no samples were recorded: %s", reason);
    if (input->recordings.count == 1)
        error_set(err, "%s: %s", first->recording->path, err->message);
}

bool run_input_profile(struct run_input *input, struct error *err)
{
    input->profile =
        profile_new(input->symbols, input->runs.items, input->runs.count, &input->options->query, err);
    if (!input->profile) {
        explain_absence(input, err);
        return false;
    }
    VEC_EACH (warning, &input->profile->warnings)
        warn_user("%s", *warning);
    return true;
}
