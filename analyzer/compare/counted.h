/* Compares counts that hardly vary, so that one run a side is enough. */
#pragma once

#include "analyzer/compare/change.h"

/* As change_between. With few runs, the interval reaches from the closest two counts to the furthest, and
 * further the more they vary. `leeway` stands in for that where a side has one run. */
struct change change_between_counts(const number_list *base, const number_list *head,
                                    const struct change_rules *rules, double leeway);
