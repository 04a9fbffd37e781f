/* compare_unwinders COMMAND...: samples a command, unwinds each sample both by cached rules and by
 * libunwind alone, and prints as JSON how often they differ and what each cost once warm. */
#include "common/base/clock.h"
#include "launcher/sampler/perf_source.h"
#include "launcher/session/objects.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { METHODS = 2, TIMED_WALKS = 4, TICK_MS = 20 };

struct comparison {
    struct unwinder *unwinders[METHODS];
    uint64_t samples, frames, whole, different, cpu_ns[METHODS];
};

static bool are_equal(const struct unwound *a, const struct unwound *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++)
        if (a->frames[i].address != b->frames[i].address)
            return false;
    return a->count == b->count && (a->end == UNWIND_ROOT) == (b->end == UNWIND_ROOT);
}

static void print_walk(const struct unwound *walk)
{
    for (const struct unwound_frame *frame = walk->frames; frame < walk->frames + walk->count; frame++)
        fprintf(stderr, "%" PRIx64 " ", frame->address - (frame->range ? frame->range->bias : 0));
    fprintf(stderr, "end %d\n", walk->end);
}

static void compare(void *context, const struct code_space *space, const struct snapshot *snapshot)
{
    struct comparison *comparison = context;
    struct unwound walks[METHODS];
    for (size_t i = 0; i < METHODS; i++) {
        unwinder_walk(comparison->unwinders[i], space, snapshot);
        uint64_t start = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
        for (size_t round = 0; round < TIMED_WALKS; round++)
            walks[i] = unwinder_walk(comparison->unwinders[i], space, snapshot);
        comparison->cpu_ns[i] += (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start) / TIMED_WALKS;
    }
    comparison->samples++;
    comparison->frames += walks[0].count;
    comparison->whole += walks[0].end == UNWIND_ROOT;
    if (!are_equal(&walks[0], &walks[1])) {
        comparison->different++;
        print_walk(&walks[0]);
        print_walk(&walks[1]);
    }
}

static bool sample_command(struct collector *collector, char **command, struct error *err)
{
    event_list events = {0};
    if (!events_parse("cpu-clock", SYSFS_ROOT, &events, err))
        return false;
    struct perf_settings settings = {
        .event = events.items, .rate_hz = DEFAULT_RATE_HZ, .stack_bytes = DEFAULT_STACK_BYTES};
    const struct counter_target self = {.cpu = -1, .inherit = INHERIT_ALL, .from_exec = true};
    struct perf_source *source = perf_source_open(collector, &settings, &self, 1, err);
    pid_t child;
    int status = -1;
    if (source && posix_spawnp(&child, command[0], NULL, NULL, command, environ) == 0) {
        while (waitpid(child, &status, WNOHANG) == 0) {
            poll(&(struct pollfd){perf_source_fd(source), POLLIN}, 1, TICK_MS);
            perf_source_drain(source, monotonic_ns());
        }
    }
    if (source && status != 0)
        error_set(err, "%s failed", command[0]);
    perf_source_close(source);
    events_free(&events);
    return status == 0;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return STATUS_USAGE;
    struct wire_writer writer;
    wire_writer_init(&writer, open("/dev/null", O_WRONLY | O_CLOEXEC));
    struct object_table *objects = object_table_new(&writer);
    struct collector *collector = collector_new(&writer, objects, 0);
    struct comparison comparison = {{unwinder_new(UNWIND_CACHED), unwinder_new(UNWIND_LIBUNWIND)}};
    collector_inspect(collector, compare, &comparison);
    struct error err;
    bool sampled = sample_command(collector, argv + 1, &err);
    printf("\n{\"samples\": %" PRIu64 ", \"frames\": %" PRIu64 ", \"whole\": %" PRIu64
           ", \"different\": %" PRIu64 ", \"cached_ns\": %" PRIu64 ", \"libunwind_ns\": %" PRIu64 "}\n",
           comparison.samples, comparison.frames, comparison.whole, comparison.different,
           comparison.cpu_ns[0], comparison.cpu_ns[1]);
    for (size_t i = 0; i < METHODS; i++)
        unwinder_free(comparison.unwinders[i]);
    collector_free(collector);
    object_table_free(objects);
    wire_writer_free(&writer);
    return sampled ? STATUS_DONE : error_report(&err, STATUS_FAILED);
}
