/* Reads a HotSpot JVM through the tables that it keeps for debuggers, and the counters that it keeps
 * for jstat. Nothing here calls into the JVM, so it is safe during a pause and after shutdown. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* `library` is a dlopen handle of a running libjvm. False if it is not HotSpot's. */
bool hotspot_open(void *library);

/* The address of a static field, or of a field of `object`; NULL if there is none. */
const void *hotspot_field(const char *type, const char *field, const void *object);

/* The address of the value of a -XX flag, or NULL. */
const void *hotspot_flag(const char *name);

/* Calls `visit` for each counter; there are none under -XX:-UsePerfData. A value is an int64_t or text. */
void hotspot_each_counter(void (*visit)(const char *name, const void *value, bool is_text, void *context),
                          void *context);

/* The value of one counter, or NULL. */
const void *hotspot_counter(const char *name);
