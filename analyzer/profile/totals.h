/* Inclusive tallies: what was sampled with something anywhere on the stack. */
#pragma once

#include "analyzer/profile/profile.h"

/* `group_of_frame` puts each of the profile's frames in one of `group_count` groups, or in PROFILE_NONE.
 * Returns the groups' totals, for the caller to free. A sample counts once in each group that it is in. */
NEVER_NULL struct tally *profile_totals(const struct profile *profile, const uint32_t *group_of_frame,
                                        size_t group_count);
