/* Writes and applies `settled` records. */
#include "analyzer/recording/settled.h"

#include "analyzer/recording/fields.h"
#include "analyzer/recording/json.h"
#include "common/base/text.h"

static struct packer *begin(struct wire_writer *out, const struct usage *usage, json_t *unavailable)
{
    struct packer *p = wire_begin(out, RECORD_SETTLED);
    pack_usage(p, "usage", usage);
    pack_map(p, "unavailable");
    const char *key;
    json_t *reason;
    json_object_foreach (unavailable, key, reason)
        pack_string(p, key, json_string_value(reason));
    pack_close(p);
    return p;
}

void settled_write_totals(struct wire_writer *out, const struct run *run, uint64_t removed_processes)
{
    struct packer *p = begin(out, &run->usage, run->unavailable);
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
    struct packer *p = begin(out, &process->usage, process->unavailable);
    pack_u64(p, "t", process->start_t);
    pack_u64(p, "pid", process->pid);
    pack_u64(p, "ppid", parent ? parent->pid : process->ppid);
    if (parent != process->parent)
        pack_program(p, run, process);
    wire_end(out);
}

static void apply_usage(const wire_value *body, struct usage *usage, json_t **unavailable)
{
    *usage = usage_from_wire(wire_get(body, "usage"));
    const wire_value *reasons = wire_get(body, "unavailable");
    json_decref(*unavailable);
    *unavailable = wire_member_count(reasons) ? json_from_wire(reasons) : json_object();
}

static void apply_totals(struct run *run, const wire_value *body)
{
    apply_usage(body, &run->usage, &run->unavailable);
    run->tree_rss_bytes = wire_u64(body, "tree_rss_bytes", UNMEASURED);
    run->tree_rss_sampled = wire_bool(body, "tree_rss_sampled");
    VEC_EACH (counter, &run->counters) {
        const wire_value *stored = wire_get(wire_get(body, "counters"), counter->name);
        counter->value = wire_u64(stored, "value", UNMEASURED);
        counter->user_only = wire_bool(stored, "user_only");
        wire_as_double(wire_get(stored, "running_share"), &counter->running_share);
    }
}

static void apply_program(const struct run *run, struct process *process, const wire_value *body)
{
    process->selected = wire_bool(body, "selected");
    string_list_free(&process->argv);
    wire_as_strings(wire_get(body, "argv"), &process->argv);
    process->exe = run_object(run, wire_u64(body, "object", UNMEASURED));
    if (process->exe) {
        free((char *)process->name);
        process->name = xstrdup(path_base_name(process->exe->path));
    }
}

static void apply_process(const struct run *run, const wire_value *body)
{
    uint64_t t = wire_u64(body, "t", 0);
    struct process *process = run_process_at(run, (uint32_t)wire_u64(body, "pid", 0), t);
    if (!process || process->start_t != t)
        return;
    apply_usage(body, &process->usage, &process->unavailable);
    process->ppid = (uint32_t)wire_u64(body, "ppid", 0);
    struct process *parent = run_process_at(run, process->ppid, t);
    process->parent = parent && parent->index < process->index ? parent : NULL;
    if (wire_get(body, "argv"))
        apply_program(run, process, body);
}

void settled_apply(struct run *run)
{
    struct wire_reader reader;
    wire_reader_init(&reader, run->bytes, run->size);
    for (struct wire_record record; wire_next_of_type(&reader, RECORD_SETTLED, &record);) {
        if (wire_get(record.body, "pid"))
            apply_process(run, record.body);
        else
            apply_totals(run, record.body);
    }
    wire_reader_free(&reader);
}
