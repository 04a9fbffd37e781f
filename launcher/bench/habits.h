/* hyperfine's spellings, as people type them to bench. */
#pragma once

#include "common/base/vec.h"

/* The same command line in bench's own words, followed by a NULL; the caller frees it. A spelling that means
 * something else to bench stays as it is, with a warning that names what to write. */
string_list habits_translate(int argc, char **argv);
