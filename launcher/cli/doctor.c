/* assay doctor: each check tries the real thing, and says how to get what is missing. */
#include "common/base/file.h"
#include "common/base/install.h"
#include "common/base/options.h"
#include "common/base/text.h"
#include "launcher/channel/shim_path.h"
#include "launcher/cli/commands.h"
#include "launcher/perf/counters.h"
#include "launcher/perf/open.h"
#include "launcher/perf/sysfs.h"
#include "launcher/supervise/valgrind.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

static const struct command_spec spec = {
    .name = "assay doctor",
    .operands = "",
    .about =
        "Say what this user can measure on this machine, what makes timings noisy, and how to mend each.",
    .examples = "assay doctor",
};

static bool has_perf_events(struct error *err)
{
    return counter_try("task-clock", err);
}

static bool has_hardware_counters(struct error *err)
{
    if (!sysfs_has_core_pmu(SYSFS_ROOT))
        return fail(
            err, "this machine exposes no hardware counters; use bare metal, or give the virtual machine a "
                 "PMU (QEMU: -cpu host,pmu=on)");
    return counter_try("cycles", err) &&
           (!strstr(err->message, " only") || fail(err, "cycles are counted%s", err->message));
}

static bool sees_kernel(struct error *err)
{
    return counter_try("page-faults:k", err);
}

static bool sees_whole_machine(struct error *err)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .disabled = 1};
    int fd = perf_open(&attr, -1, 0, -1, 0);
    return fd >= 0 ? close(fd) == 0 : fail(err, "%s", perf_open_failure(&attr, -1, errno).message);
}

static bool has_tracepoints(struct error *err)
{
    return counter_try("sched:sched_switch", err) ||
           fail(err, "%s; as root, 'mount -t tracefs nodev /sys/kernel/tracing'", err->message);
}

static bool has_shim(struct error *err)
{
    char *path = shim_path(SHIM_FILE, PRELOADING_HARMLESS, err);
    bool found = path != NULL;
    free(path);
    return found || fail(err, "%s; install assay again", err->message);
}

static bool has_programs(struct error *err)
{
    static const char *const programs[] = {ANALYZER_PROGRAM, SAMPLER_PROGRAM, DRIVER_PROGRAM};
    bool ok = true;
    for (size_t i = 0; i < COUNT_OF(programs) && ok; i++) {
        char *path = install_path(programs[i]);
        ok = access(path, X_OK) == 0 || fail(err, "%s: %s; install assay again", path, strerror(errno));
        free(path);
    }
    return ok;
}

static bool has_valgrind(struct error *err)
{
    char *path = valgrind_find(err);
    bool found = path != NULL;
    free(path);
    return found;
}

static bool has_locked_memory(struct error *err)
{
    struct rlimit limit;
    return geteuid() == 0 || getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur >= 4 << 20 ||
           fail(err, "only %llu KiB may be locked, so profiles may lose samples; 'ulimit -l 8192'",
                (unsigned long long)limit.rlim_cur / 1024);
}

static bool has_steady_clock(struct error *err)
{
    char governor[64];
    return !file_read_short(SYSFS_ROOT "/devices/system/cpu/cpu0/cpufreq/scaling_governor", governor,
                            sizeof governor) ||
           text_equal(governor, "performance") ||
           fail(err, "the governor is %s; as root, 'cpupower frequency-set -g performance'", governor);
}

static bool is_idle(struct error *err)
{
    double load;
    return getloadavg(&load, 1) != 1 || load < 0.5 * get_nprocs() ||
           fail(err, "the load is %.1f on %d CPUs; stop other work, or compare with 'assay bench'", load,
                get_nprocs());
}

static const struct {
    const char *name, *gives;
    bool (*passes)(struct error *err);
} checks[] = {
    {"perf events", "counters, every exec of static programs, the better sampler", has_perf_events},
    {"hardware counters", "cycles, instructions, branch and cache misses", has_hardware_counters},
    {"kernel events", "migrations, and kernel frames in profiles", sees_kernel},
    {"whole machine", "assay start -a", sees_whole_machine},
    {"tracepoints", "-e sched:sched_switch and the like", has_tracepoints},
    {"locked memory", "room for samples", has_locked_memory},
    {"shim", "each process's arguments, usage and GC figures", has_shim},
    {"programs", "reports, profiles and benches", has_programs},
    {"valgrind", "--simulate: exact instruction counts, even on a busy machine", has_valgrind},
    {"CPU frequency", "steady timings", has_steady_clock},
    {"idle machine", "steady timings", is_idle},
};

static int examine(void)
{
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        struct error why;
        bool passes = checks[i].passes(&why);
        printf("%-4s %-18s %s\n", passes ? "yes" : "no", checks[i].name, checks[i].gives);
        if (!passes)
            printf("%23s -> %s\n", "", why.message);
    }
    puts("\nTime, memory and exit status are recorded everywhere.");
    return STATUS_DONE;
}

int doctor_main(int argc, char **argv)
{
    struct operands operands;
    int status;
    if (options_read(&spec, argc, argv, NULL, &operands, &status))
        status = operands.words.count ? options_wrong(&spec, "doctor takes no arguments") : examine();
    options_free(&spec, NULL, &operands);
    return status;
}
