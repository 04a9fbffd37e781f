/* The metrics "gc.*". */
#include "analyzer/metrics/gc.h"

#include "common/base/text.h"

#include <math.h>

/* The shim names any other runtime at the start, but "native" only at the end, which a signal can prevent. */
static bool is_native(const struct process *process)
{
    return process->runtime.name ? text_equal(process->runtime.name, "native") : process->libc != NULL;
}

void gc_parts(const struct run *run, process_list *parts)
{
    bool collects = false;
    VEC_EACH (process, &run->processes)
        collects |= (*process)->selected && (*process)->runtime.name && !is_native(*process);
    VEC_EACH (process, &run->processes)
        if ((*process)->selected && (!collects || !is_native(*process) || (*process)->gc))
            VEC_PUSH(parts, *process);
}

struct metric_value gc_read(const struct metric *metric, const struct run *run, const struct process *process)
{
    (void)run;
    const struct gc *gc = process->gc;
    if (!gc) {
        const char *reason = unavailable_reason(&process->unavailable, "gc");
        return value_absent(reason && text_equal(reason, NO_HEAP) ? VALUE_NOT_APPLICABLE : VALUE_UNKNOWN,
                            reason);
    }
    if (metric->member) {
        double number = property_number(&gc->native, metric->member);
        return isnan(number) ? value_absent(VALUE_NOT_APPLICABLE, "its runtime has no such figure")
                             : (struct metric_value){number, .scope = SCOPE_WHOLE};
    }
    const char *reason = unavailable_reason(&gc->unavailable, gc_key(metric->field));
    return gc->of[metric->field] == UNMEASURED && is_native(process)
               ? value_absent(VALUE_NOT_APPLICABLE, reason)
               : value_of_figure(gc->of[metric->field], reason);
}

void gc_list_native(const struct run *run, string_list *names)
{
    static char *const counts[] = {
        "promoted_words",   "minor_collections", "major_collections", "forced_major_collections",
        "gen0_collections", "gen1_collections",  "gen2_collections",
    };
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        VEC_EACH (process, &run->processes) {
            if ((*process)->selected && (*process)->gc && property_find(&(*process)->gc->native, counts[i])) {
                VEC_PUSH(names, counts[i]);
                break;
            }
        }
    }
}
