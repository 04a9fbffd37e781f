/* Looks things up in a run, and frees it. */
#include "analyzer/recording/model.h"

#include "common/base/text.h"

struct process *run_process_at(const struct run *run, uint32_t pid, uint64_t t)
{
    const uint64_t *last = int_map_find(&run->last_with_pid, pid);
    if (!last)
        return NULL;
    struct process *process = run->processes.items[*last];
    while (process->start_t > t && process->earlier_with_pid)
        process = process->earlier_with_pid;
    return process;
}

bool run_selects_at(const struct run *run, const struct process *process, uint64_t t)
{
    return process->selected && (!run->has_selection || t >= process->exec_t);
}

const struct object *run_object(const struct run *run, uint64_t id)
{
    return id < run->objects.count ? run->objects.items[id] : NULL;
}

uint64_t usage_cpu_ns(const struct usage *usage)
{
    uint64_t user = usage->of[USAGE_USER_NS];
    uint64_t sys = usage->of[USAGE_SYS_NS];
    return user == UNMEASURED || sys == UNMEASURED ? UNMEASURED : user + sys;
}

const struct process *run_main_process(const struct run *run)
{
    const struct process *busiest = NULL;
    VEC_EACH (each, &run->processes) {
        /* Adding one makes UNMEASURED the least. */
        if ((*each)->selected &&
            (!busiest || usage_cpu_ns(&(*each)->usage) + 1 > usage_cpu_ns(&busiest->usage) + 1))
            busiest = *each;
    }
    return busiest;
}

bool counters_alike(const struct counter *a, const struct counter *b)
{
    return a->user_only == b->user_only && a->scaled == b->scaled &&
           text_equal(a->cores ? a->cores : "", b->cores ? b->cores : "");
}

const struct counter *counter_find(const counter_list *counters, const char *name)
{
    VEC_EACH (counter, counters)
        if (text_equal(counter->name, name))
            return counter;
    return NULL;
}

void runtime_clear(struct runtime *runtime)
{
    VEC_FREE(&runtime->settings);
    VEC_FREE(&runtime->unavailable);
    *runtime = (struct runtime){0};
}

void gc_free(struct gc *gc)
{
    if (!gc)
        return;
    VEC_FREE(&gc->native);
    VEC_FREE(&gc->unavailable);
    free(gc);
}

void process_forget_program(struct process *process)
{
    process->libraries.count = 0;
    process->argv = (string_list){0};
    process->libc = NULL;
    runtime_clear(&process->runtime);
    gc_free(process->gc);
    process->gc = NULL;
}

static void process_free(struct process *process)
{
    process_forget_program(process);
    VEC_FREE(&process->earlier_exes);
    VEC_FREE(&process->libraries);
    VEC_FREE(&process->counters);
    VEC_FREE(&process->unavailable);
    free(process);
}

void run_free(struct run *run)
{
    if (!run)
        return;
    VEC_EACH (process, &run->processes)
        process_free(*process);
    VEC_EACH (cpu, &run->cpus) {
        VEC_FREE(&cpu->counters);
        VEC_FREE(&cpu->unavailable);
    }
    VEC_EACH (region, &run->regions) {
        VEC_FREE(&region->counters);
        VEC_FREE(&region->unavailable);
    }
    VEC_EACH (object, &run->objects)
        free(*object);
    VEC_EACH (array, &run->arrays)
        free(*array);
    void *lists[] = {run->tags.items,        run->meta.items,      run->options.items,  run->conditions.items,
                     run->unavailable.items, run->env_names.items, run->counters.items, run->cpus.items,
                     run->regions.items,     run->processes.items, run->objects.items,  run->arrays.items};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        free(lists[i]);
    VEC_FREE(&run->simulated);
    profile_records_free(&run->profile);
    reported_free(&run->reported);
    int_map_free(&run->last_with_pid);
    string_pool_free(&run->texts);
    free(run);
}
