/* Opens the recordings named on a command line. */
#pragma once

#include "analyzer/recording/recording.h"

/* recording_open, for entry points: it prints the error, or the file's warnings. */
struct recording *open_input(const char *path);
