/* A process records one run at a time, so each part is recorded by a child of its own. */
#include "launcher/bench/duet.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/stats/work_shape.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>

enum { CACHE_LINE_BYTES = 64, LINES_BETWEEN_LOOKS = 4096, MOST_FILLER_BYTES = 32 << 20, LOOK_EVERY_MS = 100 };

/* Nothing is written to these pipes: each tells its readers that all its writers have closed it. */
struct stage {
    int cpu;
    unsigned hash_seed;
    int waiting[2]; /* for the last child to exist */
    int running[2]; /* until every command has ended */
};

/* What a child leaves in its file, followed by the recording. */
struct result {
    bool made, complete, timed_out, own_error, has_last_error;
    int status;
    uint64_t wall_ns, recording_bytes, peak_bytes, programs;
    struct harness_watch watch;
    struct error err, last_error;
};

static bool is_closed(int fd, int timeout_ms)
{
    return poll(&(struct pollfd){fd, POLLIN}, 1, timeout_ms) > 0;
}

/* The slower command would run its tail alone, with the caches to itself, and so look less slow than it is.
 * This takes the place of the one that has ended, over about as much memory. */
static void keep_company(const struct stage *stage, uint64_t peak_bytes)
{
    size_t lines = MAX(MIN(peak_bytes, MOST_FILLER_BYTES) / CACHE_LINE_BYTES, 1);
    volatile char *memory = xcalloc(lines, CACHE_LINE_BYTES);
    for (size_t line = 0; !is_closed(stage->running[0], 0);)
        for (size_t i = 0; i < LINES_BETWEEN_LOOKS; i++, line = line + 1 < lines ? line + 1 : 0)
            memory[line * CACHE_LINE_BYTES]++;
    free((char *)memory);
}

static bool pin(int cpu, struct error *err)
{
    cpu_set_t *set = CPU_ALLOC(cpu + 1);
    size_t set_bytes = CPU_ALLOC_SIZE(cpu + 1);
    if (set) {
        CPU_ZERO_S(set_bytes, set);
        CPU_SET_S(cpu, set_bytes, set);
    }
    bool pinned = (set && sched_setaffinity(0, set_bytes, set) == 0) ||
                  fail(err, "--duet cannot keep the commands to CPU %d: %s", cpu, strerror(errno));
    CPU_FREE(set);
    return pinned;
}

/* The seed that CPython draws for a process moves its time by 10% or more. So the sides share one, and each
 * round draws another. */
static void share_hash_seed(const struct stage *stage)
{
    char seed[16];
    snprintf(seed, sizeof seed, "%u", stage->hash_seed);
    setenv(DUET_SEED_VARIABLE, seed, false);
}

static _Noreturn void play(const struct stage *stage, struct single_run_request request, int result_fd)
{
    struct result result = {0};
    struct single_run run = {0};
    close(stage->waiting[1]);
    share_hash_seed(stage);
    bool pinned = pin(stage->cpu, &result.err);
    while (!is_closed(stage->waiting[0], -1))
        continue;
    result.made = pinned && !interrupt_signal() && single_run_make(&request, &run, &result.err);
    close(stage->running[1]);
    if (result.made)
        keep_company(stage, request.cache->peak_bytes);
    result.complete = run.complete;
    result.timed_out = run.timed_out;
    result.own_error = run.own_error;
    result.status = run.status;
    result.wall_ns = run.wall_ns;
    result.recording_bytes = run.recording.size;
    result.peak_bytes = request.cache->peak_bytes;
    result.programs = request.cache->programs;
    result.watch = *request.watch;
    if ((result.has_last_error = run.last_error))
        error_set(&result.last_error, "%s", run.last_error);
    _exit(!file_write_all(result_fd, &result, sizeof result) ||
          !file_write_all(result_fd, run.recording.data, run.recording.size));
}

static bool take_result(struct duet_part *part, int fd)
{
    struct result result;
    if (pread(fd, &result, sizeof result, 0) != sizeof result)
        return fail(&part->err, "%s could not be recorded", part->request->command[0]);
    char *recording = xcalloc(result.recording_bytes + 1, 1);
    *part->run =
        (struct single_run){.recording = {recording, result.recording_bytes},
                            .complete = result.complete,
                            .timed_out = result.timed_out,
                            .status = result.status,
                            .wall_ns = result.wall_ns,
                            .last_error = result.has_last_error ? xstrdup(result.last_error.message) : NULL,
                            .own_error = result.own_error};
    part->request->cache->peak_bytes = result.peak_bytes;
    part->request->cache->programs = result.programs;
    *part->request->watch = result.watch;
    part->err = result.err;
    if (pread(fd, recording, result.recording_bytes, sizeof result) != (ssize_t)result.recording_bytes)
        return fail(&part->err, "cannot read a run of %s back", part->request->command[0]);
    return result.made;
}

/* A signal that was sent to this process alone is passed on. */
static void await_commands(const struct stage *stage, const pid_t *children, size_t count)
{
    for (bool passed_on = false; !is_closed(stage->running[0], LOOK_EVERY_MS);) {
        if (passed_on || !interrupt_signal())
            continue;
        for (size_t i = 0; i < count; i++)
            kill(children[i], interrupt_signal());
        passed_on = true;
    }
}

void duet_make(struct duet_part *parts, size_t count)
{
    /* The scheduler put this process where there was room. */
    struct stage stage = {MAX(sched_getcpu(), 0), (unsigned)monotonic_ns(), {-1, -1}, {-1, -1}};
    pid_t children[DUET_MOST_RUNS];
    int result_fds[DUET_MOST_RUNS];
    size_t started = 0;
    bool can_start = pipe2(stage.waiting, O_CLOEXEC) == 0 && pipe2(stage.running, O_CLOEXEC) == 0;
    for (; can_start && started < count; started++) {
        int fd = result_fds[started] = memfd_create("assay-duet", MFD_CLOEXEC);
        if (fd < 0)
            break;
        if ((children[started] = fork()) == 0)
            play(&stage, *parts[started].request, fd);
        if (children[started] < 0) {
            close(fd);
            break;
        }
    }
    int cause = errno;
    close(stage.running[1]);
    close(stage.waiting[1]);
    if (started)
        await_commands(&stage, children, started);
    for (size_t i = 0; i < count; i++) {
        *parts[i].run = (struct single_run){0};
        parts[i].made = started == count || fail(&parts[i].err, "cannot start a duet: %s", strerror(cause));
        if (i >= started)
            continue;
        TEMP_FAILURE_RETRY(waitpid(children[i], NULL, 0));
        parts[i].made = parts[i].made && take_result(&parts[i], result_fds[i]);
        close(result_fds[i]);
    }
    close(stage.running[0]);
    close(stage.waiting[0]);
}
