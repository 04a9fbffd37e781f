/* Opens recordings and picks runs from them. */
#include "analyzer/cli/selection.h"

#include "common/base/text.h"

#include <sys/stat.h>

const struct option_spec selection_option_specs[] = {
    {0, "name", OPTION_TEXT, offsetof(struct selection_options, name), "NAME", "Only the runs of this name"},
    {0, "region", OPTION_TEXT, offsetof(struct selection_options, region), "NAME",
     "Only the samples within this region"},
    {0},
};

bool selection_open(struct selection *selection, char *const *paths, size_t count,
                    const struct selection_options *options, struct error *err)
{
    *selection = (struct selection){.options = options, .symbols = symbols_new()};
    for (size_t i = 0; i < count; i++) {
        struct recording *recording = recording_open(paths[i], err);
        if (!recording)
            return false;
        VEC_PUSH(&selection->recordings, recording);
        VEC_EACH (warning, &recording->warnings)
            warn_user("%s", *warning);
        VEC_EACH (run, &recording->runs)
            if (!options->name || ((*run)->name && text_equal((*run)->name, options->name)))
                VEC_PUSH(&selection->runs, *run);
    }
    return selection->runs.count || fail(err, "no run is called '%s'; 'assay ls' lists them", options->name);
}

void selection_close(struct selection *selection)
{
    profile_free(selection->profile);
    symbols_free(selection->symbols);
    VEC_EACH (recording, &selection->recordings)
        recording_close(*recording);
    VEC_FREE(&selection->recordings);
    VEC_FREE(&selection->runs);
}

/* The recorder says so when it was asked for a profile and could take none. */
static void explain_absence(const struct selection *selection, struct error *err)
{
    const struct run *first = selection->runs.items[0];
    const char *reason = json_string_value(json_object_get(first->unavailable, "profile"));
    if (reason && !run_is_profiled(first))
        error_set(err, "no samples were recorded: %s", reason);
    if (selection->recordings.count == 1)
        error_set(err, "%s: %s", first->recording->path, err->message);
}

bool selection_profile(struct selection *selection, struct error *err)
{
    selection->profile = profile_new(selection->symbols, selection->runs.items, selection->runs.count,
                                     selection->options->region, err);
    if (!selection->profile) {
        explain_absence(selection, err);
        return false;
    }
    VEC_EACH (warning, &selection->profile->warnings)
        warn_user("%s", *warning);
    return true;
}

bool selection_check_output(const struct selection *selection, const char *path, struct error *err)
{
    struct stat output, input;
    if (!path || stat(path, &output) != 0 || !S_ISREG(output.st_mode))
        return true;
    VEC_EACH (recording, &selection->recordings)
        if (stat((*recording)->path, &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return fail(err, "%s is the recording itself; write to another file", path);
    return true;
}
