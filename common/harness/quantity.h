/* Numbers, units and dates as harnesses print them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The decimal number that starts `text`, in which commas may group the thousands; NaN if there is none, or if
 * a comma or a second point leaves it in doubt. `*rest` is what follows. */
double quantity_prefix(const char *text, const char **rest);
/* The same, but the number must be the whole text. */
double quantity_number(const char *text);

/* How many nanoseconds "ms", "µs" or "sec" is, or NaN. `unit` may be NULL. */
double quantity_time_scale(const char *unit);
/* How many bytes "KB" or "MiB" is, or NaN. A K is 1,024 either way. */
double quantity_byte_scale(const char *unit);

/* Whether it is so much in a time, as "MB/s" and "ops/ms" are. */
bool quantity_is_rate(const char *unit);

/* A date with the year first, and perhaps a time and a zone; without a zone it is in UTC. */
bool quantity_date(const char *text, uint64_t *unix_ns);
