/* What a finished search found, for people and for programs. */
#pragma once

#include "launcher/bisect/bisection.h"

void bisection_print(const struct bisection *bisection, FILE *out);

/* A new object, which docs/bisecting.md describes. */
json_t *bisection_json(const struct bisection *bisection);
