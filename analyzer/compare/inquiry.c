/* Collects and ranks findings. */
#include "analyzer/compare/inquiry.h"

#include <math.h>
#include <string.h>

static int finding_order(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    const double keys[][2] = {
        {a->tier, b->tier},
        {fmax(fabs(b->cause.delta_ns), 0), fmax(fabs(a->cause.delta_ns), 0)},
        {fmax(fabs(b->cause.delta_bytes), 0), fmax(fabs(a->cause.delta_bytes), 0)},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return ORDER(keys[i][0], keys[i][1]);
    return strcmp(a->cause.subject, b->cause.subject);
}

void inquiry_keep_best(struct inquiry *q, size_t first, size_t most)
{
    if (q->findings.count > first)
        qsort(q->findings.items + first, q->findings.count - first, sizeof *q->findings.items, finding_order);
    while (q->findings.count - first > most) {
        struct cause *dropped = &q->findings.items[--q->findings.count].cause;
        free(dropped->subject);
        free(dropped->text);
    }
}

void inquiry_add(struct inquiry *q, enum tier tier, const char *kind, const char *subject,
                 struct buffer *text, double delta_ns, double delta_bytes)
{
    VEC_PUSH(&q->findings, {tier, {kind, xstrdup(subject), buffer_take(text), delta_ns, delta_bytes}});
}
