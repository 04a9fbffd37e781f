/* The small languages of the stand-ins: time's formats, perf's events, sort keys, graph styles and fields,
 * and the output of `ocamlc -config`. */
/* Seeds: standins/seeds/?* */
#include "analyzer/compat/orun_record.h"
#include "analyzer/compat/perf_report.h"
#include "analyzer/compat/perf_script.h"
#include "launcher/compat/stat_events.h"
#include "launcher/compat/time_format.h"
#include "tests/fuzz/fuzz.h"

static void read_as_orun_does(char *text)
{
    string_list command = {&text, 1}, notes = {0};
    json_decref(orun_record(&(struct run){.name = text}, &command, text, (char *[]){text, NULL}, &notes));
    string_list_free(&notes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = xmemdup(data, size);
    struct buffer report = {0};
    time_format(&report, text, &(struct timed_command){(char *[]){"true", NULL}, .elapsed_ns = size << 32});
    buffer_free(&report);

    struct error err;
    event_list events = {0};
    /* Each unknown event costs a search of them all, and the others' parser has a target of its own. */
    if (strstr(text, "_time") && stat_events_parse(text, &events, &err) && events.count == 0)
        abort();
    events_free(&events);

    struct perf_layout layout = {0};
    if (perf_layout_choose(&layout, text, text, &err) && layout.column_count > PERF_COLUMNS)
        abort();
    if (perf_graph_style_parse(&layout.graph, text, &err) && layout.graph.least_percent < 0)
        abort();
    unsigned fields;
    if (perf_script_fields(&(string_list){&text, 1}, &fields, &err) && !*text)
        abort();
    read_as_orun_does(text);
    free(text);
    return 0;
}
