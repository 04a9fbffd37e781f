/* The outcome of a source's claims: a label for every byte. */
#pragma once

#include "analyzer/size/attribute/claims.h"

/* Ranges in order of address that cover all of a domain. Each `owner` is a label. */
typedef VEC(struct range) span_list;

struct labelling {
    span_list spans[DOMAIN_COUNT];
};

/* Whether a label is in brackets is kept beside it: reading its text for each range would miss the cache. */
struct label {
    uint32_t id : 31;
    uint32_t is_bracketed : 1;
};

/* `labels` has one for each name of the layout. */
span_list spans_of_layout(const struct size_layout *layout, enum size_domain domain,
                          const struct label *labels);

/* The ranges of `claims`, and between them those of `leftovers`, which cover the domain. An open range
 * ends with its leftover at the latest. `labels` has one for each owner of either. */
span_list spans_of_claims(const struct claims *claims, const struct claims *leftovers,
                          enum size_domain domain, const struct label *labels);

void labelling_free(struct labelling *labelling);
