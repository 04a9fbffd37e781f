/* The runs that a command reports on, chosen from the recordings on its command line. */
#pragma once

#include "analyzer/profile/profile.h"
#include "analyzer/recording/recording.h"
#include "common/base/options.h"

struct run_input_options {
    const char *name; /* or NULL */
    struct profile_query query;
};

extern const struct option_spec run_input_option_specs[];

struct run_input {
    const struct run_input_options *options;
    VEC(struct recording *) recordings;
    VEC(const struct run *) runs;
    struct symbols *symbols;
    struct profile *profile; /* NULL until run_input_profile */
};

/* The options that choose a stream, for a command whose settings have a `struct stream_query` at `offset`. */
#define STREAM_OPTIONS(offset)                                                                               \
    {0,           "kind",                                                                                    \
     OPTION_TEXT, (offset) + offsetof(struct stream_query, kind),                                            \
     "KIND",      "The kind of profile, such as wait or alloc (default: cpu)"},                              \
    {                                                                                                        \
        0, "event", OPTION_TEXT, (offset) + offsetof(struct stream_query, event), "EVENT",                   \
            "The event, where several were sampled (default: the first)"                                     \
    }

/* Reports a kind that does not exist as wrong usage, and then returns false. */
MUST_CHECK bool stream_options_check(const struct command_spec *command, const struct stream_query *query);

/* Prints the recordings' warnings. The caller closes the input even if this fails. */
MUST_CHECK bool run_input_open(struct run_input *input, char *const *paths, size_t count,
                               const struct run_input_options *options, struct error *err);
void run_input_close(struct run_input *input);

/* Merges the runs' samples, and prints the profile's warnings. */
MUST_CHECK bool run_input_profile(struct run_input *input, struct error *err);
