/* Joins ranges that have the same label into spans. */
#include "analyzer/size/attribute/labelling.h"

#include <sys/param.h>

/* A bracketed range this short, right after one with a real label, is taken for its padding. */
enum { PADDING_LIMIT_BYTES = 16 };

struct span_builder {
    span_list spans;
    bool last_is_bracketed;
};

static inline void add_span(struct span_builder *b, uint64_t start, uint64_t end, struct label label)
{
    struct range *last = b->spans.count ? &b->spans.items[b->spans.count - 1] : NULL;
    bool is_padding = end - start <= PADDING_LIMIT_BYTES && label.is_bracketed && !b->last_is_bracketed;
    if (last && last->end == start && (last->owner == label.id || is_padding)) {
        last->end = end;
    } else {
        VEC_PUSH(&b->spans, {start, end, label.id});
        b->last_is_bracketed = label.is_bracketed;
    }
}

span_list spans_of_layout(const struct size_layout *layout, enum size_domain domain,
                          const struct label *labels)
{
    struct span_builder builder = {0};
    VEC_EACH (piece, &layout->pieces[domain])
        add_span(&builder, piece->start, piece->end, labels[piece->name]);
    return builder.spans;
}

static struct range next_or_none(struct claims_cursor *cursor)
{
    struct range range;
    return claims_next(cursor, &range) ? range : (struct range){UINT64_MAX, UINT64_MAX, NO_OWNER};
}

span_list spans_of_claims(const struct claims *claims, const struct claims *leftovers,
                          enum size_domain domain, const struct label *labels)
{
    struct span_builder builder = {0};
    VEC_RESERVE(&builder.spans,
                range_map_count(claims->maps[DOMAIN_VM]) + range_map_count(claims->maps[DOMAIN_FILE]));
    struct claims_cursor in_claims = {claims, domain};
    struct range next = next_or_none(&in_claims);
    struct range leftover;
    uint64_t at = 0;
    for (struct claims_cursor in_leftovers = {leftovers, domain}; claims_next(&in_leftovers, &leftover);) {
        for (at = MAX(at, leftover.start); at < leftover.end;) {
            struct range range = {at, RANGE_OPEN, leftover.owner};
            if (next.start == at) {
                range = next;
                next = next_or_none(&in_claims);
            }
            at = range.end == RANGE_OPEN ? MIN(next.start, leftover.end) : range.end;
            add_span(&builder, range.start, at, labels[range.owner]);
        }
    }
    return builder.spans;
}

void labelling_free(struct labelling *labelling)
{
    VEC_FREE(&labelling->spans[DOMAIN_VM]);
    VEC_FREE(&labelling->spans[DOMAIN_FILE]);
}
