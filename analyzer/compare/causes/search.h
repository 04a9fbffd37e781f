/* The search for the causes of one pairing's changes. Each source of evidence adds findings to it. */
#pragma once

#include "analyzer/compare/causes/blame.h"

/* A cause is worth a sentence from this part of the change, and leads the others from the second. */
#define NOTABLE_PART 0.1
#define LEADING_PART 0.33
/* A smaller change in a function's size is the compiler's whim. */
enum { NOTABLE_BYTES = 64 };

/* Causes are ordered by tier, and within one by how much they account for. */
enum tier { TIER_SETTING, TIER_EDIT, TIER_COLLECTOR, TIER_TIME, TIER_SECONDARY, TIER_SIZE, TIER_SUSPECT };

struct finding {
    enum tier tier;
    double weight; /* its part of the change that it explains, or 0 */
    struct cause cause;
    bool is_guess; /* nothing was measured of it: it is the only edit */
};

struct search {
    struct pairing *pairing;
    struct symbols *symbols;
    const struct why_options *options;
    struct matching *matching;
    const struct blame *cpu; /* or NULL */

    const struct change *time; /* what the causes should explain; NULL if no time changed */
    bool setting_changed;      /* an argument, a variable or the runtime, beyond the checkout's folder */
    bool same_program;         /* as far as is known, both sides ran the same code */
    bool jobs_explain_all; /* the same tools of a build had other work, so their functions are no causes */
    VEC(struct finding) findings;
};

/* Fills in the pairing's causes. The members before `time` must be set. */
void search_run(struct search *search);

/* Takes over the sentence in `text`. The result is valid until the next is added. */
struct cause *search_add(struct search *search, enum tier tier, const char *kind, const char *subject,
                         struct buffer *text, double delta_ns);

/* Puts the findings from `first` on in order, and drops all but the best `most` of them. */
void search_keep_best(struct search *search, size_t first, size_t most);

/* The part of the change in time that the findings so far account for. */
double search_explained(const struct search *search);

/* Adds the suspects that account for the change in a stream, in `tier` or after it. Returns how many. */
size_t search_stream(struct search *search, const struct blame *blame, enum tier tier);

/* Adds the jobs that changed, or that overlap differently. Returns whether there are any. */
bool search_jobs(struct search *search);

/* Adds what accounts for a change in code size. */
void search_sizes(struct search *search, const struct change *code);

/* And for a change in loaded size that is not one of code. */
void search_sections(struct search *search);

/* Sets `setting_changed`; and clears `same_program` if the commands name other scripts. */
void search_weigh_conditions(struct search *search);
/* Adds the conditions that could be causes. `decisive` says that nothing else can have done it. */
void search_conditions(struct search *search, bool decisive);

/* The change in the time that no thread ran. Threads' CPU times overlap, so wall less CPU time is not that.
 */
double waiting_delta_ns(const struct pairing *pairing, bool threaded);

static inline const char *more_or_less(double delta)
{
    return delta > 0 ? "more" : "less";
}
