/* Prints a row for each function whose weight changed. */
#include "analyzer/render/text/difference.h"

#include <math.h>

enum { MOST_ROWS = 15 };

void difference_print(struct document *document, const struct profile_difference *difference,
                      const char *name, bool everything)
{
    const struct stream *stream = &difference->profiles[0]->stream;
    struct human (*human)(double) = weight_units[stream->unit].human;
    document_open(document, false, "Change in %s, for one run of %s: %s → %s", stream_quantity(stream), name,
                  human(difference->weight[0]).text, human(difference->weight[1]).text);
    struct table table = {.alignment = "lrrrrl", .indent = 2};
    table_headings(&table, "function", "base", "head", "change", "noise", "");
    size_t rows = 0;
    VEC_EACH (change, &difference->functions) {
        double delta = change->self[1] - change->self[0];
        if (everything ? change->self[0] + change->self[1] == 0
                       : fabs(delta) <= change->noise || rows == MOST_ROWS)
            continue;
        rows++;
        table_cell(&table, TONE_PLAIN, "%s", change->function->short_name);
        for (size_t side = 0; side < COUNT_OF(change->self); side++)
            table_cell(&table, TONE_PLAIN, "%s",
                       change->self[side] > 0 ? human(change->self[side]).text : "–");
        table_cell(&table, delta > 0 ? TONE_BAD : TONE_GOOD, "%s%s", delta < 0 ? "-" : "+",
                   human(fabs(delta)).text);
        table_cell(&table, TONE_DIM, "±%s", human(change->noise).text);
        if (change->function->file && change->function->line)
            table_cell(&table, TONE_DIM, "%s:%u", path_base_name(change->function->file),
                       change->function->line);
        else
            table_cell(&table, TONE_DIM, "%s", change->function->object);
    }
    if (rows) {
        document_table(document, &table);
    } else {
        document_line(document, TONE_PLAIN, "No function changed by more than the noise of sampling.");
        table_free(&table);
    }
    document_close(document, false);
}
