/* Tells the shims which events to count in regions, and records the sums that they keep. */
#include "common/base/clock.h"
#include "launcher/perf/counters.h"
#include "launcher/session/session.h"

#include <string.h>

#define PERIOD_NS (400 * NS_PER_MS)

struct regions {
    struct session *session;
    bool counting;
    /* For each of the shims' events, the event of the run that it is a part of. */
    size_t event_of[CHANNEL_REGION_EVENTS], event_count;
    uint64_t written_t;
    uint64_t *written_counts; /* for each region, as of its last record */
};

static void share_events(struct regions *regions)
{
    const struct session *session = regions->session;
    int groups[CHANNEL_REGION_EVENTS];
    for (size_t event = 0; event < session->events.count; event++) {
        size_t parts = session->events.items[event].part_count;
        for (size_t part = 0; part < parts && regions->event_count + parts - part <= CHANNEL_REGION_EVENTS;
             part++) {
            int *group = &groups[regions->event_count];
            const struct perf_event_attr *opened = counter_set_attr(session->counters, event, part, group);
            if (!opened)
                continue;
            uint8_t leader = 0;
            while (groups[leader] != *group)
                leader++;
            session->shared->region_leaders[regions->event_count] = leader;
            struct perf_event_attr *attr = &session->shared->region_events[regions->event_count];
            *attr = *opened;
            attr->size = sizeof *attr;
            attr->disabled = attr->enable_on_exec = 0;
            attr->inherit = 1;
            regions->event_of[regions->event_count++] = event;
        }
    }
    session->shared->settings.region_event_count = (uint32_t)regions->event_count;
}

static void *prepare(struct session *session)
{
    if (!session->shared)
        return NULL;
    struct regions *regions = xcalloc(1, sizeof *regions);
    regions->session = session;
    /* Counters cost a region several system calls, so it gets them only when they were asked for. */
    regions->counting = session->options->events.count || session->options->per_process;
    if (regions->counting)
        share_events(regions);
    return regions;
}

static struct reading reading_of(const struct regions *regions, const struct channel_region *region,
                                 size_t event)
{
    struct reading reading = counter_set_scope(regions->session->counters, event);
    bool shared = false;
    for (size_t i = 0; i < regions->event_count; i++) {
        if (regions->event_of[i] != event)
            continue;
        shared = true;
        reading_add_part(&reading, region->events[i].raw, region->events[i].enabled_ns,
                         region->events[i].running_ns);
        if (region->events[i].failures)
            reading.reason = "the program could not open its counter, or closed it";
    }
    if (!shared && !reading.reason)
        reading.reason = "too many events were asked for to count them all in regions";
    return reading;
}

static void write_region(const struct regions *regions, const struct channel_region *region)
{
    struct session *session = regions->session;
    char name[CHANNEL_REGION_NAME_BYTES] = "";
    memcpy(name, region->name, sizeof name - 1);
    struct packer *p = wire_begin(&session->writer, "region");
    pack_string(p, "name", name);
    pack_u64(p, "first_t", region->first_t);
    pack_u64(p, "count", region->count);
    pack_u64(p, "wall_ns", region->wall_ns);
    pack_u64(p, "unmatched", region->unmatched);
    pack_u64(p, "spans_lost", region->spans_lost);
    pack_map(p, "counters");
    for (size_t event = 0; regions->counting && event < session->events.count; event++) {
        struct reading reading = reading_of(regions, region, event);
        pack_reading(p, session->events.items[event].name, &reading);
    }
    wire_end(&session->writer);
}

static void write_regions(struct regions *regions, bool all)
{
    const struct channel_memory *shared = regions->session->shared;
    if (!shared->regions_used)
        return;
    if (!regions->written_counts)
        regions->written_counts = xcalloc(CHANNEL_REGIONS, sizeof *regions->written_counts);
    for (size_t i = 0; i < CHANNEL_REGIONS; i++) {
        const struct channel_region *region = &shared->regions[i];
        if (region->first_t && (all || region->count != regions->written_counts[i])) {
            regions->written_counts[i] = region->count;
            write_region(regions, region);
        }
    }
}

static void write_changes(void *state)
{
    struct regions *regions = state;
    uint64_t now = monotonic_ns();
    if (now - regions->written_t >= PERIOD_NS) {
        regions->written_t = now;
        write_regions(regions, false);
    }
}

static void finish(void *state)
{
    struct regions *regions = state;
    write_regions(regions, true);
    if (regions->session->shared->regions_refused)
        session_unavailable(regions->session, "regions",
                            "some were not measured: over %d names, or nested too deeply", CHANNEL_REGIONS);
    free(regions->written_counts);
    free(regions);
}

const struct observer regions_observer = {.prepare = prepare, .poll = write_changes, .finish = finish};
