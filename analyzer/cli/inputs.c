/* Opens recordings and tells the user what is wrong with them. */
#include "analyzer/cli/inputs.h"

#include "analyzer/threads/parallel.h"

static struct recording *tell_user(struct recording *recording, const struct error *err)
{
    if (!recording) {
        error_report(err, STATUS_FAILED);
        return NULL;
    }
    VEC_EACH (warning, &recording->warnings)
        warn_user("%s", *warning);
    return recording;
}

struct recording *open_input(const char *path)
{
    return open_input_runs(path, NULL);
}

struct recording *open_input_runs(const char *path, const char *wanted)
{
    struct error err;
    return tell_user(recording_read(path, &(struct run_choice){wanted}, &err), &err);
}

struct opening {
    const char *path;
    struct recording *recording;
    struct error err;
};

static void open_one(void *openings, size_t index)
{
    struct opening *opening = (struct opening *)openings + index;
    opening->recording = recording_open(opening->path, &opening->err);
}

bool open_inputs(const string_list *paths, recording_list *recordings)
{
    struct opening *openings = xcalloc(paths->count, sizeof *openings);
    for (size_t i = 0; i < paths->count; i++)
        openings[i].path = paths->items[i];
    parallel_for(paths->count, open_one, openings);
    bool ok = true;
    for (size_t i = 0; i < paths->count; i++) {
        ok = ok && tell_user(openings[i].recording, &openings[i].err);
        VEC_PUSH(recordings, openings[i].recording);
    }
    free(openings);
    return ok;
}
