/* Words a change, and a gate's outcome. */
#include "analyzer/render/text/verdict.h"

#include "analyzer/compare/wording.h"

#include <math.h>
#include <sys/param.h>

enum { MOST_FINDINGS = 20 };

enum tone change_tone(const struct change *change)
{
    static const enum tone tones[] = {TONE_WARN, TONE_DIM, TONE_GOOD, TONE_BAD};
    return change ? tones[change->verdict] : TONE_WARN;
}

static void add_interval(struct table *table, const struct metric_change *row)
{
    const struct change *c = &row->change;
    if (!row->missing && row->metric->exact && c->log_error == 0)
        table_cell(table, TONE_DIM, "exact");
    else if (!row->missing && c->delta_low == c->delta_high)
        table_cell(table, TONE_DIM, "no spread");
    else if (isnan(c->ratio_low) || isnan(c->ratio_high))
        table_cell(table, TONE_DIM, "%s", "");
    else
        table_cell(table, TONE_PLAIN, "%s … %s", human_interval(c).low.text, human_interval(c).high.text);
}

void change_add_cells(struct table *table, const struct metric_change *row)
{
    const struct change *c = &row->change;
    table_cell(table, TONE_PLAIN, "%s", c->base.count ? metric_human(row->metric, c->base.median).text : "");
    table_cell(table, TONE_PLAIN, "%s", c->head.count ? metric_human(row->metric, c->head.median).text : "");
    table_cell(table, change_is_certain(c) ? change_tone(c) : TONE_PLAIN, "%s",
               human_interval(c).estimate.text);
    add_interval(table, row);
    if (row->missing)
        table_cell(table, TONE_DIM, "not measured");
    else if (row->set_aside)
        table_cell(table, TONE_DIM, "not judged");
    else if (c->verdict == VERDICT_SAME && row->metric->resolution > DEFAULT_MARGIN * c->base.median &&
             !(c->ratio_low >= 1 - DEFAULT_MARGIN && c->ratio_high <= 1 + DEFAULT_MARGIN))
        table_cell(table, change_tone(c), "same, to %s",
                   metric_human(row->metric, row->metric->resolution).text);
    else
        table_cell(table, change_tone(c), "%s%s", verdict_name(c->verdict),
                   row->exceeded    ? ", over the limit"
                   : row->undecided ? ", may be over the limit"
                                    : "");
}

static const char *outcome_sentence(const struct gate *gate)
{
    static const char *const sentences[] = {[GATE_PASSED] = "The gate passed.",
                                            [GATE_UNDECIDED] = "The gate did not decide.",
                                            [GATE_UNCHECKED] = "The gate failed.",
                                            [GATE_EXCEEDED] = "The gate failed."};
    return sentences[gate->outcome];
}

static void print_findings(struct document *document, const char *title, const string_list *sentences,
                           bool folded)
{
    if (sentences->count)
        document_open(document, folded, "%s", title);
    for (size_t i = 0; i < MIN(sentences->count, MOST_FINDINGS); i++)
        document_item(document, i + 1, sentences->items[i]);
    if (sentences->count > MOST_FINDINGS)
        document_line(document, TONE_DIM, "… and %zu more.", sentences->count - MOST_FINDINGS);
    document_close(document, folded && sentences->count);
}

void verdict_print_title(struct document *document, const struct gate *gate, enum tone tone, const char *text)
{
    if (!document->markdown || gate->outcome == GATE_NONE) {
        document_title(document, tone, text);
        return;
    }
    char *title = xformat("%s %s", outcome_sentence(gate), text);
    document_title(document, tone, title);
    free(title);
    print_findings(document, "Over the limit", &gate->breaches, false);
    print_findings(document, "Not checked", &gate->unchecked, false);
    if (gate->outcome < GATE_UNCHECKED)
        print_findings(document, "Not judged", &gate->unjudged, false);
}

void verdict_print_ending(struct document *document, const struct gate *gate)
{
    enum tone tone = gate->outcome == GATE_PASSED      ? TONE_GOOD
                     : gate->outcome == GATE_UNDECIDED ? TONE_WARN
                                                       : TONE_BAD;
    /* Once the gate has failed, these would only push the cause down the page. */
    if (document->markdown && gate->outcome >= GATE_UNCHECKED)
        print_findings(document, "Not judged", &gate->unjudged, true);
    if (!document->markdown && gate->outcome != GATE_NONE)
        document_title(document, tone, outcome_sentence(gate));
}
