/* Writes and applies `settled` records. */
#include "analyzer/recording/settled.h"

#include "common/base/text.h"

static struct packer *begin(struct wire_writer *out, const struct usage *usage,
                            const property_list *unavailable)
{
    struct packer *p = wire_begin(out, RECORD_SETTLED);
    pack_usage(p, "usage", usage);
    pack_map(p, "unavailable");
    VEC_EACH (reason, unavailable)
        pack_string(p, reason->key, reason->text);
    pack_close(p);
    return p;
}

void settled_write_totals(struct wire_writer *out, const struct run *run, uint64_t removed_processes)
{
    struct packer *p = begin(out, &run->usage, &run->unavailable);
    pack_u64(p, "removed_processes", removed_processes);
    if (run->tree_rss_bytes != UNMEASURED)
        pack_u64(p, "tree_rss_bytes", run->tree_rss_bytes);
    pack_bool(p, "tree_rss_sampled", run->tree_rss_sampled);
    pack_map(p, "counters");
    VEC_EACH (counter, &run->counters) {
        pack_map(p, counter->name);
        if (counter->value != UNMEASURED)
            pack_u64(p, "value", counter->value);
        pack_double(p, "running_share", counter->running_share);
        pack_bool(p, "user_only", counter->user_only);
        pack_bool(p, "scaled", counter->scaled);
        pack_string(p, "cores", counter->cores);
        pack_string(p, "unit", counter->unit);
        pack_double(p, "scale", counter->scale);
        pack_close(p);
    }
    wire_end(out);
}

/* A child that executed nothing had its program from its parent's records. */
static void pack_program(struct packer *p, const struct run *run, const struct process *process)
{
    for (size_t id = 0; process->exe && id < run->objects.count; id++)
        if (run->objects.items[id] == process->exe)
            pack_u64(p, "object", id);
    pack_array(p, "argv");
    VEC_EACH (word, &process->argv)
        pack_string(p, NULL, *word);
    pack_close(p);
    pack_bool(p, "selected", process->selected);
}

void settled_write_process(struct wire_writer *out, const struct run *run, const struct process *process,
                           const struct process *parent)
{
    struct packer *p = begin(out, &process->usage, &process->unavailable);
    pack_u64(p, "t", process->start_t);
    pack_u64(p, "pid", process->pid);
    pack_u64(p, "ppid", parent ? parent->pid : process->ppid);
    if (parent != process->parent)
        pack_program(p, run, process);
    wire_end(out);
}

static void apply_usage(struct settled_record *record, struct usage *usage, property_list *unavailable)
{
    *usage = record->usage;
    unavailable->count = 0;
    property_set_all(unavailable, &record->unavailable);
}

static void apply_totals(struct run *run, struct settled_record *record)
{
    apply_usage(record, &run->usage, &run->unavailable);
    run->removed_processes += record->removed_processes;
    run->tree_rss_bytes = record->tree_rss_bytes;
    run->tree_rss_sampled = record->tree_rss_sampled;
    VEC_FREE(&run->counters);
    run->counters = record->counters;
    record->counters = (counter_list){0};
}

static void apply_process(const struct run *run, struct settled_record *record)
{
    struct process *process = run_process_at(run, (uint32_t)record->pid, record->t);
    if (!process || process->start_t != record->t)
        return;
    apply_usage(record, &process->usage, &process->unavailable);
    process->ppid = record->ppid;
    struct process *parent = run_process_at(run, process->ppid, record->t);
    process->parent = parent && parent->index < process->index ? parent : NULL;
    if (!record->has_program)
        return;
    process->selected = record->selected;
    process->argv = record->argv;
    process->exe = run_object(run, record->object);
    if (process->exe)
        process->name = path_base_name(process->exe->path);
}

void settled_apply(struct run *run, struct settled_record *record)
{
    if (record->pid == UNMEASURED)
        apply_totals(run, record);
    else
        apply_process(run, record);
    VEC_FREE(&record->counters);
    VEC_FREE(&record->unavailable);
}
