/* --fail-over: limits on how much worse the head may be. `compare` judges by them, and `bench` runs until it
 * can. */
#pragma once

#include "common/base/error.h"
#include "common/base/vec.h"

/* A change whose interval reaches below this fraction is not called one: layout alone causes as much. */
#define NEGLIGIBLE_CHANGE 0.005
#define DEFAULT_CONFIDENCE 0.95

/* Bonferroni's: at this confidence for each of `count` intervals, all hold together as often as a lone one.
 */
static inline double confidence_for_each(size_t count)
{
    return 1 - (1 - DEFAULT_CONFIDENCE) / (double)count;
}

/* Names that stand for whichever metrics tell a benchmark's time, and its size. */
#define LIMIT_TIME "time"
#define LIMIT_SIZE "size"

/* The exit status of `compare --strict`. */
enum { STATUS_UNDECIDED = 4 };

struct limit {
    char *metric; /* a key or a short name; NULL for each headline metric that has no limit of its own */
    double fraction;
};
typedef VEC(struct limit) limit_list;

/* Adds the limits of "5", "5%" or "time=5,size=1". */
MUST_CHECK bool limit_list_parse(limit_list *limits, const char *text, struct error *err);
void limit_list_free(limit_list *limits);

/* Whether it is for this name, which may be NULL. In a limit, a star stands for any text. */
bool limit_names(const struct limit *limit, const char *metric);

/* The last limit with this name, which may be NULL. NaN if there is none. */
double limit_list_find(const limit_list *limits, const char *metric);

/* The limit for "time", or else the bare one. NaN if there is neither. */
double limit_list_for_time(const limit_list *limits);
