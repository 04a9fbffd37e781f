/* The keys of a run's `meta`: what the driver that made it tells the analyzer. */
#pragma once

#define META_SERIES "series"         /* an id that the runs of one interleaved sitting share */
#define META_ROUND "round"           /* runs of one series and round were made back to back */
#define META_SEED "seed"             /* of the order within rounds */
#define META_POSITION "position"     /* of the benchmark among those of the series, from 0 */
#define META_PARAMETER "parameter."  /* followed by the name of a scanned parameter */
#define META_ENV "env."              /* followed by the name of a variable set for this command alone */
#define META_ANY_STATUS "any_status" /* present if an exit code other than 0 is no failure */
#define META_ROLE "role"
#define META_ROLE_PROFILE "profile" /* made for its samples; it stays out of the statistics */
