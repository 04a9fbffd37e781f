/* The runs that a command reports on, chosen from the recordings on its command line. */
#pragma once

#include "analyzer/profile/profile.h"
#include "analyzer/recording/recording.h"
#include "common/base/options.h"

struct choice_options {
    const char *name, *region; /* or NULL */
};

extern const struct option_spec choice_option_specs[];

struct choice {
    const struct choice_options *options;
    VEC(struct recording *) recordings;
    VEC(const struct run *) runs;
    struct symbols *symbols;
    struct profile *profile; /* NULL until choice_profile */
};

/* Prints the recordings' warnings. The caller closes the choice even if this fails. */
MUST_CHECK bool choice_open(struct choice *choice, char *const *paths, size_t count,
                            const struct choice_options *options, struct error *err);
void choice_close(struct choice *choice);

/* Merges the runs' samples, and prints the profile's warnings. */
MUST_CHECK bool choice_profile(struct choice *choice, struct error *err);
