/* Opens recordings and tells the user what is wrong with them. */
#include "analyzer/cli/inputs.h"

struct recording *open_input(const char *path)
{
    return open_input_runs(path, NULL);
}

struct recording *open_input_runs(const char *path, const char *wanted)
{
    struct error err;
    struct recording *recording = recording_read(path, &(struct run_choice){wanted}, &err);
    if (!recording) {
        error_report(&err, STATUS_FAILED);
        return NULL;
    }
    VEC_EACH (warning, &recording->warnings)
        warn_user("%s", *warning);
    return recording;
}
