/* Deciding while the measurements still come in. An ordinary interval that is looked at after every round
 * will sooner or later exclude the truth. These are wider, so that they hold at all looks together. */
#pragma once

#include "common/stats/shift.h"

/* The confidence at which an ordinary interval of that many pairs is such a one. */
double sequential_confidence(size_t pairs, double confidence);

/* As shift_paired, but a caller may stop as soon as it likes what it sees. It is about 1.6 times as wide,
 * and its bounds are NaN below six pairs. */
struct shift shift_sequential(const number_list *differences, double confidence);

enum decision { DECISION_OPEN, DECISION_UNDER, DECISION_OVER };

/* Whether that interval is wholly above `over`, or else wholly at or below `under`. With `over` below
 * `under`, either answer will do for a shift between them, and every shift is decided in the end. */
enum decision sequential_decide(const number_list *differences, double under, double over, double confidence);
