/* The options of `assay run`, which `bench` and `suite` share. */
#pragma once

#include "common/base/options.h"
#include "common/base/selection.h"
#include "common/wire/channel.h"
#include "launcher/perf/events.h"

/* Strings are borrowed from argv; NULL and 0 mean that the option was not given. */
struct run_options {
    const char *output, *input, *name, *log;
    string_list tags, env, events;
    string_list only, skip, only_command, skip_command, env_selected;
    const char *gc;
    const char *profile;       /* "" for the default rate */
    const char *profile_alloc; /* "" to leave the period to the shim */
    const char *profile_event, *target, *sysroot;
    uint64_t profile_stack_bytes;
    bool profile_native, profile_wait;
    double timeout_seconds;
    bool force, per_process, seal, no_shim, lean, simulate, kernel_tree;
    /* Only the commands that make many runs take these. */
    const char *stdout_to; /* "null", "pipe", "inherit" or a file */
    const char *harness;   /* "auto", "none" or a harness's name */
    string_list metrics, higher_metrics;
    /* Passed by assay's own programs. */
    string_list meta;   /* --meta KEY=VALUE, for the run record's `meta` */
    uint64_t output_fd; /* --output-fd N: append to this descriptor, which the command does not inherit */
};

enum { DEFAULT_RATE_HZ = 999 };

/* A sample and its copy of the stack must fit in one perf record. */
enum { MAX_PROFILE_STACK_BYTES = 63 << 10 };

extern const struct option_spec run_option_specs[];

/* Checks what can be checked without running anything. */
MUST_CHECK bool run_options_check(const struct run_options *options, struct error *err);

/* Each appends what the options ask for. */
MUST_CHECK bool run_options_events(const struct run_options *options, event_list *events, struct error *err);
MUST_CHECK bool run_options_selection(const struct run_options *options, struct selection *selection,
                                      struct error *err);

const string_list *run_options_patterns(const struct run_options *options, enum selection_rule rule);

/* Whether only the program that has the sampler can make the run. */
bool run_options_need_sampler(const struct run_options *options);

/* For options that passed the check. The rate is 0 without --profile. */
enum gc_mode run_options_gc_mode(const struct run_options *options);
unsigned run_options_profile_hz(const struct run_options *options);
/* 0 unless --profile-alloc names one. */
uint64_t run_options_alloc_period_bytes(const struct run_options *options);
