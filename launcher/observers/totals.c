/* Counts events for the whole tree. The counters are opened on the launcher, switched off: the command
 * inherits them, and its exec switches its copies on. */
#include "launcher/perf/counters.h"
#include "launcher/session/session.h"

/* The first perf_event_open on an idle machine can take 30 ms, so it comes before the clock starts even
 * when only selected processes will be counted. */
static void *prepare(struct session *session)
{
    bool whole_tree = session->selection.patterns.count == 0;
    struct counter_target launcher = {
        .cpu = -1, .inherit = whole_tree ? INHERIT_ALL : INHERIT_NONE, .from_exec = true};
    session->counters = counter_set_open(&session->events, launcher);
    return session;
}

static void finish(void *state)
{
    struct session *session = state;
    counter_set_pack(session->counters, wire_begin(&session->writer, "counters"));
    wire_end(&session->writer);
}

const struct observer totals_observer = {.prepare = prepare, .finish = finish};
