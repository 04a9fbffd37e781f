/* Stands in for all other observers under --lean or --simulate, and says why their figures are missing. */
#include "common/wire/reading.h"
#include "launcher/session/records.h"
#include "launcher/session/session.h"

static void *prepare(struct session *session)
{
    const char *reason = session->options->simulate ? "--simulate was given" : "--lean was given";
    static const char *const sources[] = {"shim", "kernel_tree", "tree_rss_bytes"};
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        records_unavailable(&session->writer, sources[i], reason);
    string_list events = {0};
    string_list_split(&events, DEFAULT_EVENTS, ',');
    struct packer *p = wire_begin(&session->writer, "counters");
    pack_map(p, "values");
    VEC_EACH (event, &events)
        pack_reading(p, *event, &(struct reading){.reason = reason});
    wire_end(&session->writer);
    string_list_free(&events);
    return NULL;
}

const struct observer lean_observer = {.prepare = prepare};
