/* A pairing for the page: that of `compare --json`, with its metrics as rows. */
#include "analyzer/render/json/comparison.h"
#include "analyzer/report/parts.h"

/* web/load.js names the columns. */
static json_t *change_row(struct page *page, const struct metric_change *row)
{
    const struct change *c = &row->change;
    json_t *kind = report_metric_kind(page, row->metric, row->missing, row->set_aside, row->scope);
    if (row->missing)
        return json_pack("[ob]", kind, metric_change_notable(row));
    return json_pack("[obioooooos?]", kind, metric_change_notable(row), c->verdict,
                     json_amount(c->base.median), json_amount(c->head.median), json_amount(c->ratio),
                     json_amount(c->ratio_low), json_amount(c->ratio_high),
                     c->more_runs ? json_figure(c->more_runs) : json_null(),
                     row->exceeded    ? "exceeded"
                     : row->undecided ? "undecided"
                                      : NULL);
}

/* In a suite, a pairing has rows for the regions and results of every other. */
static bool is_of_pairing(const struct pairing *pairing, const struct metric_change *row)
{
    return !row->metric->member || row->state != VALUE_NOT_APPLICABLE ||
           metric_read(row->metric, benchmark_example(pairing->head)).state != VALUE_NOT_APPLICABLE;
}

json_t *report_pairing(struct page *page, const struct pairing *pairing, size_t base, size_t head)
{
    json_t *json = pairing_findings_json(pairing), *changes = json_array(), *parts = json_array();
    VEC_EACH (row, &pairing->metrics)
        if (is_of_pairing(pairing, row))
            json_array_append_new(changes, change_row(page, row));
    VEC_EACH (part, &pairing->why.parts)
        json_array_append_new(parts, json_pack("[so]", part->label, json_finite(part->delta_ns)));
    const struct change *leading = pairing_leading_change(pairing);
    json_put(json, "base", json_figure(base));
    json_put(json, "head", json_figure(head));
    json_put(json, "verdict", leading ? json_text(verdict_name(leading->verdict)) : json_null());
    json_put(json, "changes", changes);
    json_put(json, "parts", parts);
    json_put(json, "times_missing", json_text(pairing->why.times_missing));
    json_put(json, "sizes_missing", json_text(pairing->why.sizes_missing));
    if (pairing->why.memory_missing)
        json_put(json, "memory_missing", json_text(pairing->why.memory_missing));
    json_object_del(json, "wall_delta_ns");
    static const char *const often_alike[] = {"functions", "environment"};
    for (size_t i = 0; i < COUNT_OF(often_alike); i++)
        json_put(json, often_alike[i], page_share(page, json_incref(json_object_get(json, often_alike[i]))));
    return json;
}
