/* Reads the state of the machine. Every run pays for this, so it is a few small files and no scan. */
#include "launcher/host/conditions.h"

#include "common/base/file.h"
#include "common/base/text.h"

#include <limits.h>
#include <sched.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#define CPU_FOLDER "/sys/devices/system/cpu/"

static const struct {
    const char *key, *path;
} settings[] = {
    {"host.smt", CPU_FOLDER "smt/active"},
    {"host.boost", CPU_FOLDER "cpufreq/boost"},
    {"host.no_turbo", CPU_FOLDER "intel_pstate/no_turbo"},
    {"host.huge_pages", "/sys/kernel/mm/transparent_hugepage/enabled"},
};

static const struct {
    const char *key;
    int resource;
} limits[] = {
    {"limit.stack", RLIMIT_STACK},
    {"limit.address_space", RLIMIT_AS},
    {"limit.data", RLIMIT_DATA},
    {"limit.cpu", RLIMIT_CPU},
    {"limit.locked_memory", RLIMIT_MEMLOCK},
    {"limit.open_files", RLIMIT_NOFILE},
};

/* `controller` is as /proc/self/cgroup lists it: "" for version 2. */
static const struct {
    const char *key, *controller, *file;
} cgroup_limits[] = {
    {"cgroup.memory_max", "", "memory.max"},
    {"cgroup.cpu_max", "", "cpu.max"},
    {"cgroup.memory_max", "memory", "memory.limit_in_bytes"},
    {"cgroup.cpu_quota_us", "cpu", "cpu.cfs_quota_us"},
};

/* Of "always [madvise] never", the choice in brackets. */
static void pack_setting(struct packer *p, const char *key, const char *path)
{
    char text[128];
    if (!file_read_short(path, text, sizeof text))
        return;
    const char *bracket = strchr(text, '[');
    const char *value = bracket ? bracket + 1 : text;
    pack_text(p, key, value, strcspn(value, "]"));
}

/* Returns the first CPU that this process may use. */
static int pack_affinity(struct packer *p)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 0;
    struct buffer list = {0};
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        int first = cpu;
        while (CPU_ISSET(cpu, &allowed) && cpu + 1 < CPU_SETSIZE && CPU_ISSET(cpu + 1, &allowed))
            cpu++;
        if (CPU_ISSET(cpu, &allowed))
            buffer_printf(&list, first < cpu ? "%s%d-%d" : "%s%d", list.size ? "," : "", first, cpu);
    }
    pack_string(p, "host.affinity", buffer_text(&list));
    int first = (int)strtol(buffer_text(&list), NULL, 10);
    buffer_free(&list);
    return first;
}

static void pack_system(struct packer *p)
{
    struct utsname names;
    if (uname(&names) == 0) {
        pack_string(p, "host.name", names.nodename);
        pack_string(p, "host.kernel", names.release);
        pack_string(p, "host.arch", names.machine);
    }
    char text[CPU_NAME_BYTES];
    cpu_name(text);
    pack_string(p, "host.cpu", text);
    pack_u64(p, "host.cpus", (uint64_t)get_nprocs());
    struct sysinfo system;
    if (sysinfo(&system) == 0) {
        pack_u64(p, "host.memory_bytes", (uint64_t)system.totalram * system.mem_unit);
        uint64_t hundredths = system.loads[0] * 100 >> SI_LOAD_SHIFT;
        pack_double(p, "host.load", (double)hundredths / 100);
    }
    pack_i64(p, "host.nice", getpriority(PRIO_PROCESS, 0));
}

static void pack_settings(struct packer *p, int cpu)
{
    char text[1024];
    const char *release =
        file_read_short("/etc/os-release", text, sizeof text) ? strstr(text, "PRETTY_NAME=\"") : NULL;
    if (release) {
        release += strlen("PRETTY_NAME=\"");
        pack_text(p, "host.os", release, strcspn(release, "\"\n"));
    }
    if (file_read_short("/proc/sys/kernel/randomize_va_space", text, sizeof text)) {
        bool off = *text == '0' || (personality(0xffffffff) & ADDR_NO_RANDOMIZE);
        pack_string(p, "host.aslr", off ? "off" : *text == '1' ? "partial" : "full");
    }
    snprintf(text, sizeof text, CPU_FOLDER "cpu%d/cpufreq/scaling_governor", cpu);
    pack_setting(p, "host.governor", text);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        pack_setting(p, settings[i].key, settings[i].path);
}

/* This process's path in the hierarchy that has `controller`, or NULL. */
static const char *cgroup_of(const char *lines, const char *controller)
{
    for (const char *line = lines; line; line = strchr(line + 1, '\n')) {
        const char *name = strchr(line, ':');
        for (size_t length; name && (length = strcspn(++name, ",:"), name[length]); name += length) {
            if (length == strlen(controller) && memcmp(name, controller, length) == 0)
                return strchr(name, ':') ? strchr(name, ':') + 1 : NULL;
            if (name[length] == ':')
                break;
        }
    }
    return NULL;
}

static bool is_a_limit(const char *text)
{
    /* Version 1 writes "no limit" as -1, or as a number near the largest. */
    return !text_starts_with(text, "max") && *text != '-' && strspn(text, "0123456789") < 19;
}

/* Takes the nearest limit, from the process's own cgroup upwards. */
static void pack_cgroup_limits(struct packer *p)
{
    char lines[2048];
    if (!file_read_short("/proc/self/cgroup", lines, sizeof lines))
        return;
    for (size_t i = 0; i < COUNT_OF(cgroup_limits); i++) {
        const char *group = cgroup_of(lines, cgroup_limits[i].controller);
        for (int length = group ? (int)strcspn(group, "\n") : -1; length >= 0; length--) {
            char path[PATH_MAX];
            char text[64];
            if ((group[length] && !strchr("/\n", group[length])) || (length == 1 && *group == '/'))
                continue;
            snprintf(path, sizeof path, "/sys/fs/cgroup/%s%.*s/%s", cgroup_limits[i].controller, length,
                     group, cgroup_limits[i].file);
            if (file_read_short(path, text, sizeof text) && is_a_limit(text)) {
                pack_string(p, cgroup_limits[i].key, text);
                break;
            }
        }
    }
}

void conditions_pack_machine(struct packer *p, bool briefly)
{
    pack_system(p);
    int cpu = pack_affinity(p);
    if (!briefly)
        pack_settings(p, cpu);
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct rlimit limit;
        if (getrlimit(limits[i].resource, &limit) != 0)
            continue;
        if (limit.rlim_cur == RLIM_INFINITY)
            pack_string(p, limits[i].key, "unlimited");
        else
            pack_u64(p, limits[i].key, limit.rlim_cur);
    }
    if (!briefly)
        pack_cgroup_limits(p);
}
