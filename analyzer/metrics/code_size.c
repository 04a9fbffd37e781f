/* Chooses the programs whose code counts as the benchmark's. */
#include "analyzer/metrics/code_size.h"

#include "analyzer/symbols/owner.h"
#include "common/base/text.h"

enum program_kind { WRAPPER, OF_SYSTEM, OWN };

static enum program_kind kind_of(const struct process *process)
{
    static const char *const wrappers[] = {"sh",   "dash",    "bash",  "zsh",     "ksh", "env",
                                           "time", "timeout", "xargs", "busybox", "sudo"};
    static const char *const system_folders[] = {"/bin/",     "/sbin/",     "/lib/",        "/usr/bin/",
                                                 "/usr/lib/", "/usr/sbin/", "/usr/libexec/"};
    if (!process->exe || !text_starts_with_any(process->exe->path, system_folders, COUNT_OF(system_folders)))
        return OWN;
    return text_is_any(process->name, wrappers, COUNT_OF(wrappers)) ? WRAPPER : OF_SYSTEM;
}

void code_parts(const struct run *run, process_list *parts)
{
    enum program_kind best = WRAPPER;
    struct int_map seen = {0};
    VEC_EACH (process, &run->processes) {
        if (!(*process)->selected || (*int_map_slot(&seen, (uintptr_t)(*process)->exe))++)
            continue;
        enum program_kind kind = kind_of(*process);
        if (kind > best) {
            best = kind;
            parts->count = 0;
        }
        if (kind == best)
            VEC_PUSH(parts, *process);
    }
    int_map_free(&seen);
}

#define ONLY_INTERPRETER "its executable is only the interpreter"

/* A script's size is not that of its interpreter. One that is run as "./python" is itself the work, though.
 */
static bool is_only_interpreter(const struct process *process)
{
    const char *called = process->argv.count ? process->argv.items[0] : "";
    bool is_the_work = *called != '/' && strchr(called, '/') && !strstr(called, "venv/");
    return process->exe && object_owner(process->exe->path) == OWNER_RUNTIME && !is_the_work;
}

struct metric_value code_read(const struct metric *metric, const struct run *run,
                              const struct process *process)
{
    if (is_only_interpreter(process))
        return value_absent(VALUE_NOT_APPLICABLE, ONLY_INTERPRETER);
    if (!process->exe)
        return value_absent(VALUE_UNKNOWN, "its executable is not on record");
    const struct code_summary *code = symbols_summary(metric->symbols, run, process->exe);
    return value_of_figure(code->text_bytes, code->reason);
}

bool code_loaded_objects(const struct run *run, object_list *objects)
{
    process_list parts = {0};
    code_parts(run, &parts);
    bool all_known = true, has_runtime = false;
    VEC_EACH (process, &parts) {
        all_known &= (*process)->exe != NULL;
        if (!(*process)->exe || is_only_interpreter(*process))
            continue;
        VEC_PUSH(objects, (*process)->exe);
        has_runtime |= object_owner((*process)->exe->path) == OWNER_RUNTIME;
    }
    VEC_FREE(&parts);
    struct int_map programs = {0};
    VEC_EACH (process, &run->processes)
        *int_map_slot(&programs, (uintptr_t)(*process)->exe) = 1;
    object_list all = {0};
    benchmark_objects(run, &all);
    VEC_EACH (object, &all) {
        if (int_map_find(&programs, (uintptr_t)*object))
            continue;
        enum code_owner owner = object_owner((*object)->path);
        if (owner != OWNER_SYSTEM && (owner != OWNER_RUNTIME || has_runtime))
            VEC_PUSH(objects, *object);
    }
    VEC_FREE(&all);
    int_map_free(&programs);
    return all_known;
}

static struct metric_value sum_sections(const struct metric *metric, const struct run *run,
                                        const object_list *objects)
{
    uint64_t total = 0;
    VEC_EACH (object, objects) {
        const struct code_summary *code = symbols_summary(metric->symbols, run, *object);
        if (code->reason)
            return value_absent(VALUE_UNKNOWN, code->reason);
        if (!code->sections.count)
            return value_absent(
                VALUE_UNKNOWN,
                string_pool_take(metric->texts, xformat("%s has no table of sections", (*object)->path)));
        VEC_EACH (section, &code->sections)
            total += section->size_bytes;
    }
    return value_of_figure(total, NULL);
}

bool code_sees_libraries(const struct run *run)
{
    return !unavailable_reason(&run->unavailable, "shim") ||
           !unavailable_reason(&run->unavailable, "kernel_tree") || property_find(&run->options, "simulate");
}

struct metric_value code_read_loaded(const struct metric *metric, const struct run *run,
                                     const struct process *process)
{
    (void)process;
    object_list objects = {0};
    struct metric_value value =
        !code_loaded_objects(run, &objects) ? value_absent(VALUE_UNKNOWN, "its executable is not on record")
        : objects.count                     ? sum_sections(metric, run, &objects)
        : run_main_process(run)             ? value_absent(VALUE_NOT_APPLICABLE, ONLY_INTERPRETER)
                                            : value_absent(VALUE_NOT_APPLICABLE, "no process was selected");
    VEC_FREE(&objects);
    if (value.state == VALUE_MEASURED && !code_sees_libraries(run))
        value.scope.text = value.scope.method = "without libraries, which only the shim or perf events see";
    return value;
}
