/* Sealing: embedding in a recording what its reports need from other files. */
#pragma once

#include "analyzer/recording/recording.h"
#include "analyzer/symbols/symbols.h"

/* Whether records of this type belong to the file, not to the run before them. Any of them may be joined
 * or dropped in any order, and copies with the same bytes are redundant. */
bool seal_is_record(const char *type);

/* Replaces the recording's file with one that has the records that it lacks, if it lacks any.
 * Appends to `warnings`, which owns them, a line for each object that could not be found. */
MUST_CHECK bool seal_recording(const struct recording *recording, const struct binary_search *search,
                               string_list *warnings, struct error *err);
