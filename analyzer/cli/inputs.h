/* Opens the recordings named on a command line. */
#pragma once

#include "analyzer/recording/recording.h"

/* recording_open, for entry points: it prints the error, or the file's warnings. */
struct recording *open_input(const char *path);

/* The same for the runs with this name or id alone, or for all if it is NULL. It uses the index. */
struct recording *open_input_runs(const char *path, const char *wanted);

typedef VEC(struct recording *) recording_list;

/* Opens them on several processors. Appends one for each path, which is NULL if it cannot be read; the first
 * such is reported. */
MUST_CHECK bool open_inputs(const string_list *paths, recording_list *recordings);
