/* Looks things up in a run, and frees it. */
#include "analyzer/recording/model.h"

#include "common/base/text.h"

struct process *run_process_at(const struct run *run, uint32_t pid, uint64_t t)
{
    const uint64_t *last = int_map_find(&run->last_with_pid, pid);
    if (!last)
        return NULL;
    size_t index = *last;
    while (run->processes.items[index]->start_t > t && run->earlier_with_pid[index] != index)
        index = run->earlier_with_pid[index];
    return run->processes.items[index];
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

const char *unavailable_reason(const json_t *unavailable, const char *key)
{
    return json_string_value(json_object_get(unavailable, key));
}

const struct counter *counter_find(const counter_list *counters, const char *name)
{
    VEC_EACH (counter, counters)
        if (text_equal(counter->name, name))
            return counter;
    return NULL;
}

void counter_list_free(counter_list *counters)
{
    VEC_EACH (counter, counters)
        free(counter->name);
    VEC_FREE(counters);
}

void region_clear(struct region *region)
{
    free(region->name);
    counter_list_free(&region->counters);
    json_decref(region->unavailable);
    *region = (struct region){0};
}

static void process_free(struct process *process)
{
    VEC_FREE(&process->earlier_exes);
    VEC_FREE(&process->libraries);
    string_list_free(&process->argv);
    counter_list_free(&process->counters);
    free((char *)process->name);
    free(process->libc);
    json_decref(process->runtime);
    json_decref(process->gc);
    json_decref(process->unavailable);
    free(process);
}

void run_free(struct run *run)
{
    if (!run)
        return;
    VEC_EACH (process, &run->processes)
        process_free(*process);
    VEC_EACH (cpu, &run->cpus) {
        counter_list_free(&cpu->counters);
        json_decref(cpu->unavailable);
    }
    VEC_FREE(&run->cpus);
    VEC_EACH (region, &run->regions)
        region_clear(region);
    VEC_EACH (object, &run->objects) {
        if (*object) {
            free((*object)->path);
            free((*object)->build_id);
        }
        free(*object);
    }
    json_t *values[] = {run->tags,       run->meta,        run->options,
                        run->conditions, run->unavailable, run->env_names};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        json_decref(values[i]);
    VEC_FREE(&run->processes);
    VEC_FREE(&run->regions);
    VEC_FREE(&run->objects);
    int_map_free(&run->last_with_pid);
    counter_list_free(&run->counters);
    string_list_free(&run->command);
    free(run->earlier_with_pid);
    free(run->id);
    free(run->name);
    free(run->cwd);
    free(run);
}
