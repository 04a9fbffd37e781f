/* The runs that a command reports on, chosen from the recordings on its command line. */
#pragma once

#include "analyzer/profile/profile.h"
#include "analyzer/recording/recording.h"
#include "common/base/options.h"

struct selection_options {
    const char *name, *region; /* or NULL */
};

extern const struct option_spec selection_option_specs[];

struct selection {
    const struct selection_options *options;
    VEC(struct recording *) recordings;
    VEC(const struct run *) runs;
    struct symbols *symbols;
    struct profile *profile; /* NULL until selection_profile */
};

/* Prints the recordings' warnings. The caller closes the selection even if this fails. */
MUST_CHECK bool selection_open(struct selection *selection, char *const *paths, size_t count,
                               const struct selection_options *options, struct error *err);
void selection_close(struct selection *selection);

/* Merges the runs' samples, and prints the profile's warnings. */
MUST_CHECK bool selection_profile(struct selection *selection, struct error *err);

/* Refuses an output, which may be NULL, that is one of the recordings. */
MUST_CHECK bool selection_check_output(const struct selection *selection, const char *path,
                                       struct error *err);
