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
     "KIND",      "Use the profile of this kind, such as cpu, wait or alloc"},                               \
    {                                                                                                        \
        0, "event", OPTION_TEXT, (offset) + offsetof(struct stream_query, event), "EVENT",                   \
            "Use the samples of this event, where several were sampled"                                      \
    }

/* Reports a kind that does not exist as wrong usage, and then returns false. */
MUST_CHECK bool stream_options_check(const struct command_spec *command, const struct stream_query *query);

/* Fails if the options were given, and no run of the recordings has such a stream. */
MUST_CHECK bool stream_options_find(const struct stream_query *query, struct recording *const *recordings,
                                    size_t count, struct error *err);

/* Prints the recordings' warnings. The caller closes the input even if this fails. */
MUST_CHECK bool run_input_open(struct run_input *input, char *const *paths, size_t count,
                               const struct run_input_options *options, struct error *err);
void run_input_close(struct run_input *input);

/* Merges the runs' samples, and prints the profile's warnings. */
MUST_CHECK bool run_input_profile(struct run_input *input, struct error *err);
