/* How one metric differs between two benchmarks: an estimate, its interval and a verdict. */
#pragma once

#include "common/stats/limits.h"
#include "common/stats/summary.h"

enum verdict { VERDICT_INCONCLUSIVE, VERDICT_SAME, VERDICT_BETTER, VERDICT_WORSE };

/* "inconclusive", "same", "better" or "worse". */
const char *verdict_name(enum verdict verdict);

/* Fewer runs a side than this give no interval, and so no verdict. */
enum { FEWEST_RUNS = 3 };

#define DEFAULT_MARGIN 0.03

/* Whatever could not be estimated is NaN; so are the ratios when the base is 0. */
struct change {
    struct summary base, head;
    double ratio, ratio_low, ratio_high; /* head over base */
    double delta, delta_low, delta_high; /* head less base, in the metric's unit */
    double log_error;                    /* the standard error of log(ratio) */
    double core_error;                   /* the same, but one outlier among few runs does not inflate it */
    double negligible;                   /* a delta no larger is none */
    double confidence;
    bool higher_is_better;
    enum verdict verdict;
    size_t more_runs; /* if inconclusive: about how many more of each side would settle it */
};

struct change_rules {
    double confidence;
    double margin;     /* `same` needs the whole interval within this fraction of the base */
    double resolution; /* a difference no larger is none */
    bool paired;       /* base[i] and head[i] were measured back to back */
    bool exact;        /* a value that never varies needs no repeats */
    bool higher_is_better;
    double negligible; /* in place of NEGLIGIBLE_CHANGE, or 0; the margin shrinks with it */
};

/* Drops what was not measured, and from paired runs the partner too. */
void change_keep_measured(number_list *base, number_list *head, bool paired);

/* The values are in the order of measurement, and none is NaN. */
struct change change_between(const number_list *base, const number_list *head,
                             const struct change_rules *rules);

/* The geometric mean of independent changes' ratios. Its base and head are empty. */
struct change change_mean(const struct change *changes, size_t count, double confidence, double margin);

/* Whether the whole interval shows a regression of more than this fraction. */
bool change_exceeds(const struct change *change, double limit);

/* Whether it shows that there is none so large, or none but a negligible one. */
bool change_is_within(const struct change *change, double limit);

/* About how many more runs of each side would show the one or the other; 0 if the interval is not the
 * reason that neither is shown. */
size_t change_runs_to_decide(const struct change *change, double limit);

/* Whether the verdict is `better` or `worse`. NULL is not. */
static inline bool change_is_certain(const struct change *change)
{
    return change && (change->verdict == VERDICT_BETTER || change->verdict == VERDICT_WORSE);
}
