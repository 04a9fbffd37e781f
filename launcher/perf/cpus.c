/* Reads lists of CPUs as the kernel writes them. */
#include "launcher/perf/cpus.h"

#include "common/base/file.h"

#include <unistd.h>

enum { MOST_CPUS = 8192 };

bool cpu_list_parse(const char *text, cpu_list *cpus)
{
    for (char *end;; text = end + 1) {
        long first = strtol(text, &end, 10);
        long last = end != text && *end == '-' ? strtol(end + 1, &end, 10) : first;
        if (end == text || first < 0 || last < first || last >= MOST_CPUS || cpus->count > MOST_CPUS)
            return false;
        for (long cpu = first; cpu <= last; cpu++)
            VEC_PUSH(cpus, (int)cpu);
        if (*end != ',')
            return *end == '\0';
    }
}

void cpu_list_online(cpu_list *cpus)
{
    char text[1024];
    if (file_read_short(SYSFS_ROOT "/devices/system/cpu/online", text, sizeof text) &&
        cpu_list_parse(text, cpus))
        return;
    cpus->count = 0;
    for (int cpu = 0, count = (int)sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++)
        VEC_PUSH(cpus, cpu);
}
