/* A command is judged by itself, since what it will be compared with may be in another recording. */
#include "launcher/bench/profile_kinds.h"

#include "common/base/text.h"
#include "common/records/scan.h"
#include "common/wire/usage.h"

void round_figures_add(struct round_figures *figures, const struct file_view *recording)
{
    double round[ROUND_FIGURES] = {0};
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
    }
    round[ROUND_WALL_NS] = (double)scan.run.wall_ns;
    scan_end(&scan);
    for (size_t i = 0; i < ROUND_FIGURES; i++)
        VEC_PUSH(&figures->of[i], round[i]);
}

void round_figures_free(struct round_figures *figures)
{
    for (size_t i = 0; i < ROUND_FIGURES; i++)
        VEC_FREE(&figures->of[i]);
}

/* Threads that work at once hide their waits from the first test. A process's exit counts as one wait. */
static void choose_waits(const double *typical, struct run_options *options)
{
    static const double notable_share = 0.03, notable_ns = 1e6, parallel = 1.05, many_waits = 100;
    double awake_ns = typical[ROUND_CPU_NS] + typical[ROUND_READY_NS], wall_ns = typical[ROUND_WALL_NS];
    bool is_blocked = wall_ns - awake_ns > notable_share * wall_ns + notable_ns;
    options->profile_wait |=
        typical[ROUND_WAITS] > many_waits ||
        (typical[ROUND_WAITS] > 1 && (is_blocked || awake_ns > parallel * wall_ns + notable_ns));
}

static void (*const choosers[])(const double *typical, struct run_options *options) = {choose_waits};

void profile_kinds_choose(const struct round_figures *figures, struct run_options *options)
{
    double typical[ROUND_FIGURES];
    for (size_t i = 0; i < ROUND_FIGURES; i++)
        typical[i] = summary_of(figures->of[i].items, figures->of[i].count).median;
    for (size_t i = 0; i < COUNT_OF(choosers); i++)
        choosers[i](typical, options);
}
