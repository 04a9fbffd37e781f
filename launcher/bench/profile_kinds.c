/* A command is judged by itself, since what it will be compared with may be in another recording. */
#include "launcher/bench/profile_kinds.h"

#include "common/base/text.h"
#include "common/records/scan.h"
#include "common/wire/usage.h"

#include <math.h>

void round_figures_read(const struct file_view *recording, double round[ROUND_FIGURES])
{
    memset(round, 0, ROUND_FIGURES * sizeof *round);
    struct record_scan scan;
    for (scan_begin(&scan, recording); scan_next(&scan);) {
        if (!scan_in_run(&scan))
            continue;
        if (text_equal(scan.record.type, "runqueue"))
            round[ROUND_READY_NS] = (double)wire_u64(scan.record.body, "ready_ns", 0);
        if (!text_equal(scan.record.type, "end"))
            continue;
        const wire_value *usage = wire_get(scan.record.body, "usage");
        round[ROUND_CPU_NS] = (double)(wire_u64(usage, usage_key(USAGE_USER_NS), 0) +
                                       wire_u64(usage, usage_key(USAGE_SYS_NS), 0));
        round[ROUND_WAITS] = (double)wire_u64(usage, usage_key(USAGE_VOLUNTARY_SWITCHES), 0);
        round[ROUND_PEAK_BYTES] = (double)wire_u64(usage, usage_key(USAGE_MAX_RSS_BYTES), 0);
    }
    round[ROUND_WALL_NS] = (double)scan.run.wall_ns;
    scan_end(&scan);
}

void round_figures_add(struct round_figures *figures, const double round[ROUND_FIGURES])
{
    for (size_t i = 0; i < ROUND_FIGURES; i++)
        VEC_PUSH(&figures->of[i], round[i]);
}

void round_figures_free(struct round_figures *figures)
{
    for (size_t i = 0; i < ROUND_FIGURES; i++)
        VEC_FREE(&figures->of[i]);
}

/* Threads that work at once hide their waits from the first test. A process's exit counts as one wait. */
static void choose_waits(const double *typical, const double *first, struct run_options *options)
{
    (void)first;
    static const double notable_share = 0.03, notable_ns = 1e6, parallel = 1.05, many_waits = 100;
    double awake_ns = typical[ROUND_CPU_NS] + typical[ROUND_READY_NS], wall_ns = typical[ROUND_WALL_NS];
    bool is_blocked = wall_ns - awake_ns > notable_share * wall_ns + notable_ns;
    options->profile_wait |=
        typical[ROUND_WAITS] > many_waits ||
        (typical[ROUND_WAITS] > 1 && (is_blocked || awake_ns > parallel * wall_ns + notable_ns));
}

/* Every program allocates, so beside another command only a difference calls for it. */
static void choose_allocations(const double *typical, const double *first, struct run_options *options)
{
    static const double notable_share = 0.05, notable_bytes = 512 << 10, large_bytes = 16 << 20;
    double peak = typical[ROUND_PEAK_BYTES];
    bool is_called_for =
        first ? fabs(peak - first[ROUND_PEAK_BYTES]) > notable_share * first[ROUND_PEAK_BYTES] + notable_bytes
              : peak > large_bytes;
    if (is_called_for && !options->no_shim)
        options->profile_alloc = "";
}

static void (*const choosers[])(const double *typical, const double *first,
                                struct run_options *options) = {choose_waits, choose_allocations};

void profile_kinds_choose(const struct round_figures *figures, const struct round_figures *first,
                          struct run_options *options)
{
    double typical[ROUND_FIGURES], of_first[ROUND_FIGURES];
    for (size_t i = 0; i < ROUND_FIGURES; i++) {
        typical[i] = summary_of(figures->of[i].items, figures->of[i].count).median;
        of_first[i] = first ? summary_of(first->of[i].items, first->of[i].count).median : NAN;
    }
    for (size_t i = 0; i < COUNT_OF(choosers); i++)
        choosers[i](typical, first ? of_first : NULL, options);
}
