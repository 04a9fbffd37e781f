/* Tries events on this machine before a job depends on them. */
#pragma once

#include "common/base/vec.h"

/* `lists` are as given to -e. An unknown name fails. For each event that cannot be counted here, a sentence
 * is appended to `warnings`, which owns them. */
MUST_CHECK bool events_try(const string_list *lists, string_list *warnings, struct error *err);
