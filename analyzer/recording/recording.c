/* Reads a file: scans it, decodes each run's records, and builds the run's model from them. */
#include "analyzer/recording/recording.h"

#include "analyzer/recording/decode.h"
#include "analyzer/recording/fields.h"
#include "analyzer/recording/index.h"
#include "analyzer/recording/own_usage.h"
#include "analyzer/recording/simulated.h"
#include "analyzer/recording/totals.h"

#include <string.h>
#include <sys/param.h>

enum { SHORTEST_ID_PREFIX = 6 };

struct reader {
    struct recording *recording;
    const struct run_choice *choice;
    struct record_scan scan;
    struct run_records records; /* of the run in hand, if that is wanted */
    size_t found;
    VEC(struct byte_range) indexed; /* the wanted runs, by the index */
    size_t indexed_end;             /* of the last run in the index */
};

/* Ids are dense, and a record takes over 16 bytes: a larger id is a lie that would cost memory. */
static void number_objects(struct run *run, const struct run_records *records)
{
    VEC_EACH (numbered, &records->objects) {
        if (numbered->id > records->outline.range.size / 16 + UINT16_MAX || run_object(run, numbered->id))
            continue;
        while (run->objects.count <= numbered->id)
            VEC_PUSH(&run->objects, NULL);
        run->objects.items[numbered->id] = (struct object *)xmemdup(&numbered->object, sizeof(struct object));
    }
}

static int region_order(const void *left, const void *right)
{
    const struct region *a = left, *b = right;
    return ORDER(a->first_t, b->first_t) ?: strcmp(a->name, b->name);
}

static void take_outline(struct run *run, const struct run_outline *outline)
{
    run->range = outline->range;
    run->complete = outline->complete;
    run->timed_out = outline->timed_out;
    run->exit = exit_from_status(outline->status);
    run->start_t = outline->start_t;
    run->wall_ns = outline->wall_ns;
    const char *reason =
        outline->ended ? "this kind of recording does not measure it" : "the recording was cut short";
    for (int field = 0; field < USAGE_FIELDS; field++)
        if (run->usage.of[field] == UNMEASURED)
            unavailable_note(&run->unavailable, usage_key(field), reason);
    if (run->wall_ns == UNMEASURED)
        unavailable_note(&run->unavailable, "wall_ns", reason);
    if (run->exit.code < 0 && run->exit.signal < 0)
        unavailable_note(&run->unavailable, "exit", reason);
}

/* Leaves `records` zeroed. */
static struct run *build_run(struct run_records *records)
{
    struct run *run = records->run;
    take_outline(run, &records->outline);
    number_objects(run, records);
    VEC_SORT(&run->regions, region_order);
    struct process_state *states = process_tree_build(run, &records->events);
    totals_select(run);
    own_usage_compute(run, states, records->outline.ended && !run->complete);
    if (records->outline.ended)
        totals_compute(run, states);
    free(states);
    VEC_EACH (settled, &records->settled)
        settled_apply(run, settled);
    simulated_drop_usage(run);
    VEC_FREE(&records->settled);
    VEC_FREE(&records->objects);
    int_map_free(&records->region_places);
    *records = (struct run_records){0};
    return run;
}

/* While a run that is to be kept is read, it holds the pool of all the recording's runs as its own. */
static void swap_texts(struct reader *r, struct run *run)
{
    if (r->choice->visit)
        return;
    struct string_pool shared = r->recording->run_texts;
    r->recording->run_texts = run->texts;
    run->texts = shared;
}

static void finish_run(struct reader *r)
{
    if (!r->records.run)
        return;
    struct run *run = build_run(&r->records);
    swap_texts(r, run);
    run->recording = r->recording;
    r->found++;
    if (r->choice->visit) {
        r->choice->visit(r->choice->context, run);
        run_free(run);
    } else {
        VEC_PUSH(&r->recording->runs, run);
    }
}

static bool is_wanted(const char *wanted, const struct index_row *row)
{
    size_t length = strlen(wanted);
    return (row->name && row->name_size == length && memcmp(row->name, wanted, length) == 0) ||
           (length >= SHORTEST_ID_PREFIX && row->id_size >= length && memcmp(row->id, wanted, length) == 0);
}

static bool opens_wanted_run(const struct reader *r)
{
    struct index_row row;
    row.id = wire_as_bytes(wire_get(r->scan.record.body, "id"), &row.id_size);
    row.name = wire_as_bytes(wire_get(r->scan.record.body, "name"), &row.name_size);
    return !r->choice->wanted || is_wanted(r->choice->wanted, &row);
}

static void add_sealed(struct recording *recording, const struct wire_record *record)
{
    struct sealed_record sealed = {string_pool_intern(&recording->texts, record->type),
                                   object_from_wire(&recording->texts, record->body),
                                   .crc = (uint32_t)wire_u64(record->body, "crc", 0),
                                   .range = {record->offset, record->size}};
    sealed.data = wire_as_bytes(wire_get(record->body, "data"), &sealed.data_bytes);
    VEC_PUSH(&recording->sealed, sealed);
}

static void read_range(struct reader *r, struct byte_range range)
{
    scan_seek(&r->scan, range);
    while (scan_next(&r->scan)) {
        enum record_place place = r->scan.place;
        if (place == PLACE_OPENS_RUN)
            finish_run(r);
        if (place == PLACE_OPENS_RUN && opens_wanted_run(r)) {
            r->records.run = xcalloc(1, sizeof *r->records.run);
            swap_texts(r, r->records.run);
        }
        if (r->records.run && (place == PLACE_OPENS_RUN || place == PLACE_IN_RUN))
            decode_record(&r->records, &r->scan);
        else if (place == PLACE_SEALED && !r->choice->visit)
            add_sealed(r->recording, &r->scan.record);
    }
    finish_run(r);
}

static void consider_indexed(void *context, const struct index_row *row)
{
    struct reader *r = context;
    r->indexed_end = MAX(r->indexed_end, row->offset + row->size);
    if (is_wanted(r->choice->wanted, row))
        VEC_PUSH(&r->indexed, {row->offset, row->size});
}

static bool read_runs(struct reader *r, struct error *err)
{
    struct recording *recording = r->recording;
    const char *wanted = r->choice->wanted;
    bool by_index = wanted && index_read(&recording->file, consider_indexed, r);
    for (size_t i = 0; by_index && i < r->indexed.count; i++)
        read_range(r, r->indexed.items[i]);
    /* After the runs of an index come only the sealed records. */
    size_t offset = by_index ? r->indexed_end : 0;
    if (!by_index || (r->found && !r->choice->visit))
        read_range(r, (struct byte_range){offset, recording->file.size - offset});
    recording->cut_offset = r->scan.cut_offset;
    scan_describe_damage(&r->scan, recording->path, &recording->warnings);
    bool rightly_empty = by_index ? !r->indexed.count : r->choice->visit && scan_is_empty_shard(&r->scan);
    return (rightly_empty || scan_check(&r->scan, recording->path, err)) &&
           (r->found || !wanted ||
            fail(err, "%s: no run has the name or id '%s'; 'assay ls' lists them", recording->path, wanted));
}

struct recording *recording_read(const char *path, const struct run_choice *choice, struct error *err)
{
    struct reader r = {xcalloc(1, sizeof *r.recording), choice};
    r.recording->path = xstrdup(path);
    bool ok = scan_open_file(&r.recording->file, path, err);
    scan_begin(&r.scan, &r.recording->file);
    ok = ok && read_runs(&r, err);
    scan_end(&r.scan);
    VEC_FREE(&r.indexed);
    if (!ok)
        recording_close(r.recording);
    return ok ? r.recording : NULL;
}

struct recording *recording_open(const char *path, struct error *err)
{
    return recording_read(path, &(struct run_choice){0}, err);
}

void recording_close(struct recording *recording)
{
    if (!recording)
        return;
    VEC_FREE_ALL(&recording->runs, run_free);
    VEC_FREE(&recording->sealed);
    string_list_free(&recording->warnings);
    string_pool_free(&recording->texts);
    string_pool_free(&recording->run_texts);
    file_view_close(&recording->file);
    free(recording->path);
    free(recording);
}
