/* Chooses the programs whose code counts as the benchmark's. */
#include "analyzer/metrics/code_size.h"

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

struct metric_value code_read(const struct metric *metric, const struct run *run,
                              const struct process *process)
{
    if (!process->exe)
        return value_absent(VALUE_UNKNOWN, "its executable is not on record");
    const struct code_summary *code = symbols_summary(metric->symbols, run, process->exe);
    return value_of_figure(code->text_bytes, code->reason);
}
