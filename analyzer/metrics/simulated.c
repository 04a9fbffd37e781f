/* Adds up the instructions of the selected processes. */
#include "analyzer/metrics/simulated.h"

#include "common/base/text.h"

static bool is_selected(const struct run *run, const struct simulated_count *count)
{
    const struct process *process = run_process_at(run, count->pid, count->t);
    return process ? run_selects_at(run, process, count->t) : !run->has_selection;
}

struct metric_value simulated_read(const struct metric *metric, const struct run *run,
                                   const struct process *process)
{
    if (!run_is_simulated(run))
        return value_absent(VALUE_UNKNOWN, "a run was made without --simulate");
    uint64_t total = 0;
    VEC_EACH (count, &run->simulated) {
        if (!is_selected(run, count))
            continue;
        process = run_process_at(run, count->pid, count->t);
        if (count->instructions == UNMEASURED)
            return value_absent(VALUE_WITHHELD,
                                string_pool_take(metric->texts, xformat("there is no count for %s: %s",
                                                                        process ? process->name : "a process",
                                                                        count->reason)));
        total += count->instructions;
    }
    if (!run->complete)
        return value_absent(VALUE_UNKNOWN, "the recording was cut short");
    return value_of_figure(total ? total : UNMEASURED,
                           run->simulated.count ? "no process was selected" : "Valgrind did not start");
}

void simulated_list(const struct run *run, string_list *names)
{
    if (run_is_simulated(run))
        VEC_PUSH(names, SIMULATED_EVENT);
}

const char *simulated_wandering(const struct run *run)
{
    VEC_EACH (count, &run->simulated)
        if (count->wanders && is_selected(run, count))
            return count->wanders;
    return NULL;
}

uint64_t simulated_leeway(const struct run *run)
{
    uint64_t leeway = 0;
    VEC_EACH (count, &run->simulated)
        leeway += is_selected(run, count) ? count->leeway : 0;
    return leeway;
}

uint64_t simulated_sleeps(const struct run *run)
{
    uint64_t sleeps = 0;
    VEC_EACH (count, &run->simulated)
        sleeps += is_selected(run, count) ? count->sleeps : 0;
    return sleeps;
}
