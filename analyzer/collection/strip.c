/* Decides what becomes of each record. */
#include "analyzer/collection/strip.h"

#include "analyzer/recording/index.h"
#include "analyzer/recording/settled.h"
#include "analyzer/symbols/sealed.h"
#include "common/base/text.h"

/* What became of a program. Once one process that stays has used it, it stays. */
enum decision { UNDECIDED, REMOVED, KEPT };

struct process_decision {
    bool removed;
    bool lost_relative;                /* its parent or a child was removed */
    const struct process *kept_parent; /* the nearest ancestor that stays, or NULL */
};

struct run_cut {
    struct strip *strip;
    const struct run *run;
    struct wire_writer *out;
    struct process_decision *processes;
    uint64_t removed_count;
    struct int_map objects; /* from their addresses to their decisions */
    uint64_t first_record;  /* the writer's count before this run */
    bool ended;
};

static void decide_object(struct run_cut *cut, const struct object *object, enum decision decision)
{
    uint64_t *decided = int_map_slot(&cut->objects, (uintptr_t)object);
    *decided = decision > *decided ? decision : *decided;
}

static void remove_process(struct run_cut *cut, const struct process *process)
{
    struct strip *strip = cut->strip;
    uint32_t number = string_pool_add(&strip->names, process->name, strlen(process->name));
    if (number == strip->counts.count)
        VEC_PUSH(&strip->counts, 0);
    strip->counts.items[number]++;
    cut->removed_count++;
    function_filter_drop_process(strip->filter, process);
    decide_object(cut, process->exe, REMOVED);
    const struct process *parent = cut->processes[process->index].kept_parent;
    if (parent)
        cut->processes[parent->index].lost_relative = true;
}

static void keep_process(struct run_cut *cut, const struct process *process)
{
    decide_object(cut, process->exe, KEPT);
    VEC_EACH (object, &process->earlier_exes)
        decide_object(cut, *object, KEPT);
    VEC_EACH (object, &process->libraries)
        decide_object(cut, *object, KEPT);
}

static void decide_processes(struct run_cut *cut)
{
    VEC_EACH (each, &cut->run->processes) {
        const struct process *process = *each;
        const struct process_decision *parent =
            process->parent ? &cut->processes[process->parent->index] : NULL;
        struct process_decision *decision = &cut->processes[process->index];
        decision->removed = !selection_includes(
            cut->strip->kept, process->exe ? process->exe->path : process->name, &process->argv);
        decision->lost_relative = parent && parent->removed;
        decision->kept_parent = decision->lost_relative ? parent->kept_parent : process->parent;
        if (decision->removed)
            remove_process(cut, process);
        else
            keep_process(cut, process);
    }
}

static enum decision object_decision(const struct run_cut *cut, const struct object *object)
{
    const uint64_t *decision = object ? int_map_find(&cut->objects, (uintptr_t)object) : NULL;
    return decision && *decision == REMOVED ? REMOVED : KEPT;
}

static bool is_removed(const struct run_cut *cut, const struct wire_record *record)
{
    if (text_equal(record->type, "object"))
        return object_decision(cut, run_object(cut->run, wire_u64(record->body, "id", UNMEASURED))) ==
               REMOVED;
    /* A damaged file may have a process 0, which the records of the whole run do not belong to. */
    if (!wire_get(record->body, "pid") || text_equal(record->type, "run"))
        return false;
    uint32_t pid = (uint32_t)wire_u64(record->body, "pid", 0);
    const struct process *process = run_process_at(cut->run, pid, wire_u64(record->body, "t", UINT64_MAX));
    return process && cut->processes[process->index].removed;
}

static void write_settled(const struct run_cut *cut)
{
    if (!cut->removed_count)
        return;
    settled_write_totals(cut->out, cut->run, cut->removed_count);
    VEC_EACH (process, &cut->run->processes) {
        const struct process_decision *decision = &cut->processes[(*process)->index];
        if (decision->lost_relative && !decision->removed)
            settled_write_process(cut->out, cut->run, *process, decision->kept_parent);
    }
}

/* A run that had lost records must still show that. */
static void write_end(struct run_cut *cut, const wire_value *body)
{
    cut->ended = true;
    write_settled(cut);
    uint64_t records = cut->out->records - cut->first_record;
    struct packer *p = wire_begin(cut->out, "end");
    pack_members(p, body, (const char *[]){"type", "crc", "records", NULL});
    pack_u64(p, "records", records + !cut->run->complete);
    wire_end(cut->out);
}

static void pass_record(struct run_cut *cut, const struct wire_record *record)
{
    if (text_equal(record->type, "end")) {
        write_end(cut, record->body);
    } else if (!is_removed(cut, record)) {
        if (!function_filter_record(cut->strip->filter, cut->run, record, cut->out))
            wire_copy(cut->out, record->bytes, record->size, 1);
    } else if (text_equal(record->type, "start")) {
        pack_members(wire_begin(cut->out, "start"), record->body,
                     (const char *[]){"type", "crc", "pid", NULL});
        wire_end(cut->out);
    }
}

static uint64_t object_key(const struct object *object)
{
    const char *name = object->build_id ? object->build_id : object->path;
    return hash_bytes(name, strlen(name));
}

/* Notes in `kept` the objects that stay, whose symbol data must too. */
static void write_run(struct strip *strip, const struct run *run, struct int_map *kept,
                      struct wire_writer *out)
{
    struct run_cut cut = {strip, run, out, xcalloc(run->processes.count, sizeof *cut.processes),
                          .first_record = out->records};
    decide_processes(&cut);
    struct record_scan scan;
    scan_begin(&scan, &run->recording->file);
    scan_seek(&scan, run->range);
    while (scan_next(&scan)) {
        if (!scan.record.body)
            wire_copy(out, scan.record.bytes, scan.record.size, 0);
        else if (scan_in_run(&scan))
            pass_record(&cut, &scan.record);
    }
    scan_end(&scan);
    if (!cut.ended)
        write_settled(&cut);
    VEC_EACH (object, &run->objects)
        if (*object && object_decision(&cut, *object) == KEPT)
            *int_map_slot(kept, object_key(*object)) = true;
    int_map_free(&cut.objects);
    free(cut.processes);
}

static void write_sealed(struct strip *strip, const struct recording *recording, const struct int_map *kept,
                         struct wire_writer *out)
{
    VEC_EACH (sealed, &recording->sealed)
        if ((is_script_object(&sealed->object) || int_map_find(kept, object_key(&sealed->object))) &&
            !function_filter_sealed(strip->filter, sealed, out))
            wire_copy(out, recording->file.data + sealed->range.offset, sealed->range.size, 1);
}

void strip_write(struct strip *strip, const struct recording *recording, struct wire_writer *out)
{
    struct index_row *rows = xcalloc(recording->runs.count, sizeof *rows);
    struct int_map kept = {0};
    for (size_t i = 0; i < recording->runs.count; i++) {
        const struct run *run = recording->runs.items[i];
        size_t offset = out->offset;
        write_run(strip, run, &kept, out);
        rows[i] = index_row_of(run->id, run->name, offset, out->offset);
    }
    write_sealed(strip, recording, &kept, out);
    index_write(out, rows, recording->runs.count);
    int_map_free(&kept);
    free(rows);
}

void strip_free(struct strip *strip)
{
    string_pool_free(&strip->names);
    VEC_FREE(&strip->counts);
}
