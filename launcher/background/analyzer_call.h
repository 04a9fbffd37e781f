/* Has the analyzer work on a recording that this process has just finished. */
#pragma once

#include "common/base/vec.h"

/* Runs it with these arguments, which the list owns, waits, and frees the list. It prints its own errors. */
void analyzer_call(string_list *arguments);
