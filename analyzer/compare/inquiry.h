/* The search for the causes of one pairing's changes. */
#pragma once

#include "analyzer/compare/explain.h"

/* A cause is worth a sentence from this part of the change, and leads the others from the second. */
#define NOTABLE_PART 0.1
#define LEADING_PART 0.33

/* Causes are ordered by tier, and within one by how much they account for. */
enum tier { TIER_SETTING, TIER_COLLECTOR, TIER_TIME, TIER_SECONDARY, TIER_SIZE, TIER_SUSPECT };

struct finding {
    enum tier tier;
    struct cause cause;
};
typedef VEC(struct finding) finding_list;

struct inquiry {
    const struct pairing *pairing;
    const struct matching *matching;
    const struct change *time; /* what the functions should explain; NULL if no time changed */
    finding_list findings;
};

/* Takes over the sentence in `text`. */
void inquiry_add(struct inquiry *q, enum tier tier, const char *kind, const char *subject,
                 struct buffer *text, double delta_ns, double delta_bytes);

/* Puts the findings from `first` on in order, and drops all but the best `most` of them. */
void inquiry_keep_best(struct inquiry *q, size_t first, size_t most);

/* Adds what accounts for a change in code size. */
void inquiry_find_in_sizes(struct inquiry *q, const struct change *code);
