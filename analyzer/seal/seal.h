/* Sealing: embedding in a recording what its reports need from other files. */
#pragma once

#include "analyzer/recording/recording.h"
#include "analyzer/symbols/symbols.h"

/* The code of the user's functions is also kept from this share with their callees, to tell if it changed. */
#define SEALED_CALLER_SHARE 0.03

/* Replaces the recording's file with one that has the records that it lacks, if it lacks any.
 * Appends to `warnings`, which owns them, a line for each object that could not be found. */
MUST_CHECK bool seal_recording(const struct recording *recording, const struct binary_search *search,
                               string_list *warnings, struct error *err);
