/* Says why a pairing changed. */
#pragma once

#include "analyzer/compare/pairing.h"

/* Fills in `pairing->why` from its metrics, conditions and profiles, with the instructions of up to
 * `listings` functions. */
void why_explain(struct pairing *pairing, struct symbols *symbols, size_t listings,
                 const struct why_options *options);
