/* Reads what a command says of its own speed, and adds that to the recording of its run.
 *
 * Under `--harness auto` only the first run's output is read unless it turns out to be a harness's. So any
 * other command writes to /dev/null, as if there were no such option. */
#pragma once

#include "common/harness/names.h"
#include "launcher/driver/run_request.h"

/* One for each command. A zeroed one has seen no run. */
struct harness_watch {
    enum { WATCH_UNDECIDED, WATCH_HARNESS, WATCH_PLAIN } state;
    unsigned failed_runs;
    bool has_warned;
    uint64_t started_unix_ns; /* of the run in hand, by the clock that files are stamped with */
};

/* The rows for a table of options whose settings have their `struct run_options` at `at`. */
#define HARNESS_OPTION_SPECS(at)                                                                             \
    {0,           "stdout",                                                                                  \
     OPTION_TEXT, (at) + offsetof(struct run_options, stdout_to),                                            \
     "WHERE",     "Where the commands' output goes: null (the default), pipe, inherit or a file"},           \
        {0,                                                                                                  \
         "harness",                                                                                          \
         OPTION_TEXT,                                                                                        \
         (at) + offsetof(struct run_options, harness),                                                       \
         "NAME",                                                                                             \
         "Judge the results that a harness prints, not its own time: auto (the default), "                   \
         "none, " HARNESS_NAMES},                                                                            \
        {0,                                                                                                  \
         "metric",                                                                                           \
         OPTION_LIST,                                                                                        \
         (at) + offsetof(struct run_options, metrics),                                                       \
         "NAME=REGEX",                                                                                       \
         "Judge the number in the first group of the output, as reported.NAME; a second group is its unit"}, \
    {                                                                                                        \
        0, "higher-is-better", OPTION_LIST, (at) + offsetof(struct run_options, higher_metrics), "NAME",     \
            "More of this --metric, or of this counter of a harness, is an improvement"                      \
    }

MUST_CHECK bool harness_options_check(const struct run_options *options, struct error *err);

/* Before a run: whether a copy of its output is needed. */
bool harness_watch_begin(struct harness_watch *watch, const struct run_options *options);

/* After it. Results that cannot be read are recorded as such, with one warning for the command. */
void harness_watch_end(struct harness_watch *watch, const struct single_run_request *request,
                       struct single_run *run);

/* Gives a server's run the results of the client that drove it, as those say how much it had to do. */
void harness_results_share(const struct single_run *client, struct single_run *server);
