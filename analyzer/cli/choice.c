/* Opens recordings and picks runs from them. */
#include "analyzer/cli/choice.h"

#include "common/base/text.h"

const struct option_spec choice_option_specs[] = {
    {0, "name", OPTION_TEXT, offsetof(struct choice_options, name), "NAME", "Only the runs of this name"},
    {0, "region", OPTION_TEXT, offsetof(struct choice_options, region), "NAME",
     "Only the samples within this region"},
    {0},
};

bool choice_open(struct choice *choice, char *const *paths, size_t count,
                 const struct choice_options *options, struct error *err)
{
    *choice = (struct choice){.options = options, .symbols = symbols_new()};
    for (size_t i = 0; i < count; i++) {
        struct recording *recording = recording_open(paths[i], err);
        if (!recording)
            return false;
        VEC_PUSH(&choice->recordings, recording);
        VEC_EACH (warning, &recording->warnings)
            warn_user("%s", *warning);
        VEC_EACH (run, &recording->runs)
            if (!options->name || ((*run)->name && text_equal((*run)->name, options->name)))
                VEC_PUSH(&choice->runs, *run);
    }
    return choice->runs.count || fail(err, "no run is called '%s'; 'assay ls' lists them", options->name);
}

void choice_close(struct choice *choice)
{
    profile_free(choice->profile);
    symbols_free(choice->symbols);
    VEC_EACH (recording, &choice->recordings)
        recording_close(*recording);
    VEC_FREE(&choice->recordings);
    VEC_FREE(&choice->runs);
}

/* The recorder says so when it was asked for a profile and could take none. */
static void explain_absence(const struct choice *choice, struct error *err)
{
    const struct run *first = choice->runs.items[0];
    const char *reason = unavailable_reason(&first->unavailable, "profile");
    if (reason && !run_is_profiled(first))
        error_set(err, "no samples were recorded: %s", reason);
    if (choice->recordings.count == 1)
        error_set(err, "%s: %s", first->recording->path, err->message);
}

bool choice_profile(struct choice *choice, struct error *err)
{
    choice->profile =
        profile_new(choice->symbols, choice->runs.items, choice->runs.count, choice->options->region, err);
    if (!choice->profile) {
        explain_absence(choice, err);
        return false;
    }
    VEC_EACH (warning, &choice->profile->warnings)
        warn_user("%s", *warning);
    return true;
}
