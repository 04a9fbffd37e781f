/* Gives each cause the lines of the diff that touch its function, where the sides are two revisions. */
#pragma once

#include "analyzer/compare/pairing.h"

void cause_diffs_add(struct pairing *pairings, size_t count);
