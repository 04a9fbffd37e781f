/* The `reported` record. */
#pragma once

#include "analyzer/recording/reported.h"
#include "common/wire/value.h"

/* Adds a `reported` record, with its texts in `texts`. */
void reported_decode(struct reported *reported, struct string_pool *texts, const wire_value *record);
