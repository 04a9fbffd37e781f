/* Directs an event to the PMU of one kind of core. The upper half of a generic event's config can name a PMU,
 * but Arm's refuse that before Linux 6.6, and without it one kind of core alone would count. So they get
 * their own event that the kernel would have chosen, which sysfs lists only if the core has it. */
#include "launcher/perf/cores.h"

#include "common/base/text.h"
#include "launcher/perf/generic.h"

/* Where a generic event has several rows, the first that the core has is taken. */
static const struct arm_event {
    const char *generic, *own;
} arm_events[] = {
    {"cycles", "cpu_cycles"},
    {"cycles", "cycles"},
    {"instructions", "inst_retired"},
    {"instructions", "instructions"},
    {"cache-references", "l1d_cache"},
    {"cache-misses", "l1d_cache_refill"},
    {"branches", "br_retired"},
    {"branches", "pc_write_retired"},
    {"branch-misses", "br_mis_pred"},
    {"bus-cycles", "bus_cycles"},
    {"stalled-cycles-frontend", "stall_frontend"},
    {"stalled-cycles-backend", "stall_backend"},
    {"L1-dcache-loads", "l1d_cache"},
    {"L1-dcache-load-misses", "l1d_cache_refill"},
    {"L1-icache-loads", "l1i_cache"},
    {"L1-icache-load-misses", "l1i_cache_refill"},
    {"LLC-loads", "ll_cache_rd"},
    {"LLC-load-misses", "ll_cache_miss_rd"},
    {"dTLB-loads", "l1d_tlb"},
    {"dTLB-load-misses", "l1d_tlb_refill"},
    {"iTLB-loads", "l1i_tlb"},
    {"iTLB-load-misses", "l1i_tlb_refill"},
    {"branch-loads", "br_pred"},
    {"branch-load-misses", "br_mis_pred"},
};

/* The two events that the architecture asks of every core, whatever sysfs lists. */
enum { ARM_INST_RETIRED = 0x08, ARM_CPU_CYCLES = 0x11 };

static bool add_arm_event(const char *sysfs, const struct core_pmu *core, const struct perf_event_attr *attr,
                          struct event *event)
{
    for (const struct arm_event *row = arm_events; row < arm_events + COUNT_OF(arm_events); row++) {
        struct perf_event_attr generic = {0};
        struct error ignored;
        if (generic_encode(row->generic, &generic) && generic.type == attr->type &&
            generic.config == attr->config && sysfs_add_part(sysfs, core->name, row->own, event, &ignored))
            return true;
    }
    bool cycles = attr->config == PERF_COUNT_HW_CPU_CYCLES;
    if (!text_starts_with(core->name, "armv") || attr->type != PERF_TYPE_HARDWARE ||
        (!cycles && attr->config != PERF_COUNT_HW_INSTRUCTIONS))
        return false;
    struct perf_event_attr own = {.type = core->type, .config = cycles ? ARM_CPU_CYCLES : ARM_INST_RETIRED};
    sysfs_add_attr(sysfs, core->name, own, event);
    return true;
}

void cores_add_part(const char *sysfs, const struct core_pmu *core, struct perf_event_attr attr,
                    struct event *event)
{
    if (attr.type == PERF_TYPE_RAW) {
        attr.type = core->type;
    } else if (!text_starts_with(core->name, "cpu") && add_arm_event(sysfs, core, &attr, event)) {
        struct perf_event_attr *own = &event->parts[event->part_count - 1];
        own->exclude_user = attr.exclude_user;
        own->exclude_kernel = attr.exclude_kernel;
        own->exclude_hv = attr.exclude_hv;
        return;
    } else {
        attr.config |= (uint64_t)core->type << PERF_PMU_TYPE_SHIFT;
    }
    sysfs_add_attr(sysfs, core->name, attr, event);
}
