/* Keeps a counter set for each target, with its last two readings. */
#include "launcher/background/counting.h"

#include <string.h>

/* A sum stands if the targets that never got a counter had no more than this share of the time. */
#define NEGLIGIBLE_SHARE 0.01

struct counted_target {
    int cpu;
    struct counter_set *set;
    struct reading *earlier, *latest; /* by event */
};

struct counting {
    const event_list *events;
    VEC(struct counted_target) targets;
};

struct counting *counting_open(const struct scope *scope, const event_list *events)
{
    struct counting *counting = xcalloc(1, sizeof *counting);
    counting->events = events;
    VEC_EACH (target, &scope->targets) {
        struct counter_set *set = counter_set_open(events, *target);
        if (scope_target_ended(*target)) {
            counter_set_close(set);
            continue;
        }
        VEC_PUSH(&counting->targets,
                 (struct counted_target){target->cpu, set, xcalloc(events->count, sizeof(struct reading)),
                                         xcalloc(events->count, sizeof(struct reading))});
    }
    return counting;
}

void counting_close(struct counting *counting)
{
    if (!counting)
        return;
    VEC_EACH (target, &counting->targets) {
        counter_set_close(target->set);
        free(target->earlier);
        free(target->latest);
    }
    VEC_FREE(&counting->targets);
    free(counting);
}

void counting_update(struct counting *counting)
{
    VEC_EACH (target, &counting->targets) {
        for (size_t i = 0; i < counting->events->count; i++) {
            target->earlier[i] = target->latest[i];
            target->latest[i] = counter_set_read(target->set, i);
        }
    }
}

bool counting_covers(const struct counting *counting, size_t event, int cpu)
{
    const struct event *its = &counting->events->items[event];
    return its->part_count == 0 || event_parts_on(its, cpu) != 0;
}

/* Each target is scaled on its own, since CPUs differ in how many events share their counters. */
static void add_target(struct reading *sum, const struct reading *earlier, struct reading latest)
{
    latest.raw -= earlier->raw;
    latest.enabled_ns -= earlier->enabled_ns;
    latest.running_ns -= earlier->running_ns;
    latest.scaled_sum = sum->scaled_sum + reading_value(&latest);
    latest.raw += sum->raw;
    latest.enabled_ns += sum->enabled_ns;
    latest.running_ns += sum->running_ns;
    latest.user_only |= sum->user_only;
    if (!*latest.cores)
        memcpy(latest.cores, sum->cores, sizeof latest.cores);
    *sum = latest;
}

struct reading counting_reading(const struct counting *counting, size_t event, int cpu)
{
    const struct event *its = &counting->events->items[event];
    struct reading sum = {0};
    const struct reading *lacking = NULL;
    unsigned counted_parts = 0, lacking_parts = 0;
    uint64_t uncounted_ns = 0;
    VEC_EACH (target, &counting->targets) {
        if (cpu != EVERY_CPU && target->cpu != cpu)
            continue;
        const struct reading *latest = &target->latest[event];
        unsigned parts = event_parts_on(its, target->cpu);
        if (!latest->reason) {
            const struct reading *earlier = &target->earlier[event];
            add_target(&sum, earlier, *latest);
            if (latest->running_ns == earlier->running_ns && !*latest->cores)
                uncounted_ns += latest->enabled_ns - earlier->enabled_ns;
            counted_parts |= parts;
        } else {
            lacking = parts || !lacking ? latest : lacking;
            lacking_parts |= parts;
        }
    }
    /* A whole kind of core may be left out, and so may the CPUs that the event's PMU does not serve. */
    if (lacking && (!counted_parts || lacking_parts & (its->core_kinds ? counted_parts : ~0U)))
        return *lacking;
    if (sum.running_ns && (double)uncounted_ns > NEGLIGIBLE_SHARE * (double)sum.enabled_ns)
        sum.reason = "on some CPUs or threads it never got a hardware counter; ask for fewer events";
    if (lacking)
        event_name_cores(its, counted_parts, sum.cores, sizeof sum.cores);
    return sum;
}
