/* Measures one benchmark against another. Only comparison.c needs this. */
#pragma once

#include "analyzer/compare/comparison.h"

/* Fills in the rounds, metrics and warnings of a pairing that has its two sides. */
void pairing_measure(struct pairing *pairing, const struct comparison *comparison);
void pairing_free(struct pairing *pairing);
