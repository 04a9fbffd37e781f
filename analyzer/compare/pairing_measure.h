/* Measures one benchmark against another. */
#pragma once

#include "analyzer/compare/pairing.h"

/* Fills in the rounds, metrics, jobs and warnings of a pairing that has its two sides. */
void pairing_measure(struct pairing *pairing, const metric_list *metrics, double confidence, double margin);
