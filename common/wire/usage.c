/* Resource usage. */
#include "common/wire/usage.h"

enum { RUSAGE_BLOCK_BYTES = 512 };

const char *usage_key(enum usage_field field)
{
    /* Arrays of characters, not pointers: the shim then has nothing to relocate. */
    static const char keys[USAGE_FIELDS][24] = {
        "user_ns",
        "sys_ns",
        "max_rss_bytes",
        "minor_faults",
        "major_faults",
        "voluntary_switches",
        "involuntary_switches",
        "read_bytes",
        "write_bytes",
    };
    return keys[field];
}

struct usage usage_unmeasured(void)
{
    struct usage usage;
    for (int field = 0; field < USAGE_FIELDS; field++)
        usage.of[field] = UNMEASURED;
    return usage;
}

static uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_usec * 1000U;
}

struct usage usage_from_rusage(const struct rusage *rusage)
{
    return (struct usage){{
        [USAGE_USER_NS] = timeval_ns(rusage->ru_utime),
        [USAGE_SYS_NS] = timeval_ns(rusage->ru_stime),
        [USAGE_MAX_RSS_BYTES] = (uint64_t)rusage->ru_maxrss * 1024,
        [USAGE_MINOR_FAULTS] = (uint64_t)rusage->ru_minflt,
        [USAGE_MAJOR_FAULTS] = (uint64_t)rusage->ru_majflt,
        [USAGE_VOLUNTARY_SWITCHES] = (uint64_t)rusage->ru_nvcsw,
        [USAGE_INVOLUNTARY_SWITCHES] = (uint64_t)rusage->ru_nivcsw,
        [USAGE_READ_BYTES] = (uint64_t)rusage->ru_inblock * RUSAGE_BLOCK_BYTES,
        [USAGE_WRITE_BYTES] = (uint64_t)rusage->ru_oublock * RUSAGE_BLOCK_BYTES,
    }};
}

void usage_add(struct usage *total, const struct usage *part)
{
    for (int field = 0; field < USAGE_FIELDS; field++) {
        uint64_t *sum = &total->of[field];
        uint64_t value = part->of[field];
        if (value == UNMEASURED)
            continue;
        if (*sum == UNMEASURED || (field == USAGE_MAX_RSS_BYTES && value > *sum))
            *sum = value;
        else if (field != USAGE_MAX_RSS_BYTES)
            *sum += value;
    }
}

void pack_usage(struct packer *p, const char *key, const struct usage *usage)
{
    pack_map(p, key);
    for (int field = 0; field < USAGE_FIELDS; field++)
        if (usage->of[field] != UNMEASURED)
            pack_u64(p, usage_key(field), usage->of[field]);
    pack_close(p);
}
