/* Scales and stores counter readings. */
#include "common/wire/reading.h"

double reading_share(const struct reading *reading)
{
    return reading->running_ns >= reading->enabled_ns
               ? 1
               : (double)reading->running_ns / (double)reading->enabled_ns;
}

uint64_t reading_value(const struct reading *reading)
{
    double share = reading_share(reading);
    if (reading->scaled_sum)
        return reading->scaled_sum;
    if (share == 1 || share == 0 || *reading->cores)
        return reading->raw;
    double scaled = (double)reading->raw / share + 0.5;
    return scaled < (double)INT64_MAX ? (uint64_t)scaled : INT64_MAX;
}

const char *reading_problem(const struct reading *reading)
{
    if (reading->reason || reading->running_ns)
        return reading->reason;
    if (reading->enabled_ns && *reading->cores)
        return "only some kinds of core count it, and it never ran on those";
    return reading->enabled_ns ? "it never got a hardware counter; ask for fewer events, or smaller groups"
                               : "nothing ran while it was counting";
}

void pack_reading(struct packer *p, const char *key, const struct reading *reading)
{
    pack_map(p, key);
    if (reading_problem(reading)) {
        pack_string(p, "reason", reading_problem(reading));
    } else {
        pack_u64(p, "value", reading_value(reading));
        pack_u64(p, "raw", reading->raw);
        pack_u64(p, "enabled_ns", reading->enabled_ns);
        pack_u64(p, "running_ns", reading->running_ns);
        if (reading->user_only)
            pack_bool(p, "user_only", true);
        if (*reading->cores)
            pack_string(p, "cores", reading->cores);
        if (reading->scale > 0)
            pack_double(p, "scale", reading->scale);
        if (reading->unit)
            pack_string(p, "unit", reading->unit);
    }
    pack_close(p);
}
