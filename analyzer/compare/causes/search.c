/* Collects and ranks findings. */
#include "analyzer/compare/causes/search.h"

#include <math.h>
#include <string.h>

static int finding_order(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    const double keys[][2] = {
        {a->tier, b->tier},
        {b->weight, a->weight},
        {fmax(fabs(b->cause.delta_bytes), 0), fmax(fabs(a->cause.delta_bytes), 0)},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return ORDER(keys[i][0], keys[i][1]);
    int order = strcmp(a->cause.subject, b->cause.subject);
    return order ? order : strcmp(a->cause.text, b->cause.text);
}

void search_keep_best(struct search *search, size_t first, size_t most)
{
    if (search->findings.count > first)
        qsort(search->findings.items + first, search->findings.count - first, sizeof *search->findings.items,
              finding_order);
    while (search->findings.count - first > most)
        cause_free(&search->findings.items[--search->findings.count].cause);
}

struct cause *search_add(struct search *search, enum tier tier, const char *kind, const char *subject,
                         struct buffer *text, double delta_ns)
{
    double weight = search->time ? fmax(fabs(delta_ns / search->time->delta), 0) : 0;
    VEC_PUSH(&search->findings, {tier, weight, {kind, xstrdup(subject), buffer_take(text), delta_ns, NAN}});
    return &search->findings.items[search->findings.count - 1].cause;
}

double search_explained(const struct search *search)
{
    double part = 0;
    VEC_EACH (finding, &search->findings)
        part += isnan(finding->cause.delta_ns) ? 0 : finding->weight;
    return part;
}
