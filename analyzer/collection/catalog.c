/* Scans a recording for the bounds of its runs. */
#include "analyzer/collection/catalog.h"

#include "analyzer/collection/index.h"
#include "analyzer/recording/damage.h"
#include "analyzer/recording/settled.h"
#include "analyzer/seal/seal.h"
#include "common/base/text.h"
#include "common/wire/meta.h"

#include <sys/param.h>

enum { RELEASE_BYTES = 4 << 20, SHORTEST_ID_PREFIX = 6 };

struct scan {
    struct catalog *catalog;
    bool in_run, ended; /* of the last run */
    uint64_t records;   /* of the last run */
    struct damage damage;
};

bool record_belongs_to_run(const char *type)
{
    return !seal_is_record(type) && !index_is_record(type) && !text_equal(type, RECORD_EMPTY_SHARD);
}

static const char *pooled_member(struct catalog *catalog, const wire_value *map, const char *key)
{
    size_t size;
    const char *bytes = wire_as_bytes(wire_get(map, key), &size);
    return bytes ? string_pool_text(&catalog->texts, string_pool_add(&catalog->texts, bytes, size)) : "";
}

static struct suite_place read_place(const wire_value *meta)
{
    size_t size;
    const char *suite = wire_as_bytes(wire_get(meta, META_SUITE), &size);
    if (!suite)
        return (struct suite_place){0};
    return (struct suite_place){
        .suite = hash_bytes(suite, size) | 1,
        .benchmarks = meta_number(meta, META_SUITE_BENCHMARKS),
        .shard = meta_number(meta, META_SUITE_SHARD),
        .shards = meta_number(meta, META_SUITE_SHARDS),
        .shard_runs = meta_number(meta, META_SUITE_SHARD_RUNS),
        .position = meta_number(meta, META_SUITE_POSITION),
        .repeat = meta_number(meta, META_SUITE_REPEAT),
    };
}

static bool begin_run(struct scan *scan, const struct wire_record *record, struct error *err)
{
    struct catalog *catalog = scan->catalog;
    if (!run_header_check(record->body, err))
        return fail(err, "%s: %s", catalog->path, err->message);
    VEC_PUSH(&catalog->runs, {
                                 .id = pooled_member(catalog, record->body, "id"),
                                 .name = pooled_member(catalog, record->body, "name"),
                                 .range = {record->offset, record->size},
                                 .started_unix_ns = wire_u64(record->body, "started_unix_ns", 0),
                                 .digest = wire_u64(record->body, "crc", 0),
                                 .place = read_place(wire_get(record->body, "meta")),
                             });
    scan->in_run = true;
    scan->ended = false;
    scan->records = 1;
    return true;
}

static void extend_run(struct scan *scan, const struct wire_record *record)
{
    struct run_entry *entry = &scan->catalog->runs.items[scan->catalog->runs.count - 1];
    entry->range.size = record->offset + record->size - entry->range.offset;
    entry->digest = entry->digest * UINT64_C(0x9e3779b97f4a7c15) + wire_u64(record->body, "crc", 0);
    entry->settled |= text_equal(record->type, RECORD_SETTLED);
    if (!scan->ended && text_equal(record->type, "end")) {
        scan->ended = true;
        entry->complete = scan->records >= wire_u64(record->body, "records", UINT64_MAX);
    }
    scan->records += record->body != NULL;
}

static bool take_step(struct scan *scan, enum wire_step step, const struct wire_record *record,
                      struct error *err)
{
    damage_note(&scan->damage, step, record);
    if (step == WIRE_CUT || step == WIRE_DAMAGED) {
        /* What was lost may have opened another run. */
        scan->in_run = scan->in_run && !scan->ended;
    } else if (text_equal(record->type, "run")) {
        return begin_run(scan, record, err);
    } else if (seal_is_record(record->type)) {
        VEC_PUSH(&scan->catalog->sealed, {record->offset, record->size});
    } else if (scan->in_run && record_belongs_to_run(record->type)) {
        extend_run(scan, record);
    }
    return true;
}

static bool scan_file(struct catalog *catalog, struct error *err)
{
    struct scan scan = {.catalog = catalog};
    struct wire_reader reader;
    wire_reader_init(&reader, catalog->file.data, catalog->file.size);
    bool ok = true;
    size_t released = 0;
    struct wire_record record;
    for (enum wire_step step; ok && (step = wire_next(&reader, &record)) != WIRE_END;) {
        ok = take_step(&scan, step, &record, err);
        if (reader.offset - released > RELEASE_BYTES) {
            file_view_release(&catalog->file, released, reader.offset - released);
            released = reader.offset;
        }
    }
    wire_reader_free(&reader);
    damage_describe(&scan.damage, catalog->path, &catalog->warnings);
    return ok && (catalog->runs.count || scan.damage.empty_shard ||
                  damage_refuse(&scan.damage, catalog->path, catalog->file.data, catalog->file.size, err));
}

static struct catalog *catalog_open(const char *path, struct error *err)
{
    struct catalog *catalog = xcalloc(1, sizeof *catalog);
    catalog->path = xstrdup(path);
    if (file_view_open(&catalog->file, path, err))
        return catalog;
    catalog_free(catalog);
    return NULL;
}

struct catalog *catalog_scan(const char *path, struct error *err)
{
    struct catalog *catalog = catalog_open(path, err);
    if (catalog && scan_file(catalog, err))
        return catalog;
    catalog_free(catalog);
    return NULL;
}

struct search {
    struct catalog *catalog;
    const char *wanted;
    size_t length;
    size_t runs_end; /* of the last run in the index */
};

static bool is_wanted(const struct search *search, const char *id, size_t id_size, const char *name,
                      size_t name_size)
{
    return (name_size == search->length && memcmp(name, search->wanted, name_size) == 0) ||
           (search->length >= SHORTEST_ID_PREFIX && id_size >= search->length &&
            memcmp(id, search->wanted, search->length) == 0);
}

static void consider_indexed(void *context, const struct index_row *row)
{
    struct search *search = context;
    search->runs_end = MAX(search->runs_end, row->offset + row->size);
    if (!is_wanted(search, row->id, row->id_size, row->name, row->name_size))
        return;
    struct string_pool *texts = &search->catalog->texts;
    const char *id = string_pool_text(texts, string_pool_add(texts, row->id, row->id_size));
    const char *name = string_pool_text(texts, string_pool_add(texts, row->name, row->name_size));
    VEC_PUSH(&search->catalog->runs, {id, name, {row->offset, row->size}});
}

static bool search_by_scan(const struct search *search, struct error *err)
{
    struct catalog *catalog = search->catalog;
    catalog->runs.count = 0;
    if (!scan_file(catalog, err))
        return false;
    size_t kept = 0;
    VEC_EACH (entry, &catalog->runs)
        if (is_wanted(search, entry->id, strlen(entry->id), entry->name, strlen(entry->name)))
            catalog->runs.items[kept++] = *entry;
    catalog->runs.count = kept;
    return true;
}

/* The index spares reading the other runs, not checking these. */
static void check_found(struct catalog *catalog)
{
    struct damage damage = {0};
    VEC_EACH (entry, &catalog->runs) {
        struct wire_reader reader;
        struct wire_record record;
        wire_reader_init(&reader, catalog->file.data, entry->range.offset + entry->range.size);
        reader.offset = entry->range.offset;
        for (enum wire_step step; (step = wire_next(&reader, &record)) != WIRE_END;)
            damage_note(&damage, step == WIRE_CUT ? WIRE_DAMAGED : step, &record);
        wire_reader_free(&reader);
    }
    damage_describe(&damage, catalog->path, &catalog->warnings);
}

struct catalog *catalog_find(const char *path, const char *wanted, struct error *err)
{
    struct catalog *catalog = catalog_open(path, err);
    if (!catalog)
        return NULL;
    struct search search = {catalog, wanted, strlen(wanted)};
    bool indexed = index_read(&catalog->file, consider_indexed, &search);
    catalog->sealed_offset = indexed ? search.runs_end : 0;
    if (indexed)
        check_found(catalog);
    if (indexed || search_by_scan(&search, err)) {
        if (catalog->runs.count)
            return catalog;
        error_set(err, "%s: no run has the name or id '%s'; 'assay ls' lists them", path, wanted);
    }
    catalog_free(catalog);
    return NULL;
}

void catalog_free(struct catalog *catalog)
{
    if (!catalog)
        return;
    file_view_close(&catalog->file);
    VEC_FREE(&catalog->runs);
    VEC_FREE(&catalog->sealed);
    string_list_free(&catalog->warnings);
    string_pool_free(&catalog->texts);
    free(catalog->path);
    free(catalog);
}

void catalog_unmap(struct catalog *catalog)
{
    size_t size = catalog->file.size;
    if (catalog->file.mapped)
        file_view_close(&catalog->file);
    catalog->file.size = size;
}

bool catalog_map(struct catalog *catalog, struct error *err)
{
    if (catalog->file.data)
        return true;
    size_t size = catalog->file.size;
    return file_view_open(&catalog->file, catalog->path, err) &&
           (catalog->file.size >= size || fail(err, "%s: it changed while it was being read", catalog->path));
}

struct run *catalog_read_run(const struct catalog *catalog, const struct run_entry *entry, struct error *err)
{
    struct run *run = run_parse(catalog->file.data + entry->range.offset, entry->range.size, err);
    if (!run)
        error_set(err, "%s: %s", catalog->path, err->message);
    return run;
}

struct recording *catalog_open_runs(const char *path, const char *wanted, struct error *err)
{
    struct catalog *catalog = catalog_find(path, wanted, err);
    if (!catalog)
        return NULL;
    struct recording *recording = xcalloc(1, sizeof *recording);
    bool ok = true;
    for (size_t i = 0; ok && i < catalog->runs.count; i++) {
        struct run *run = catalog_read_run(catalog, &catalog->runs.items[i], err);
        if ((ok = run != NULL)) {
            run->recording = recording;
            VEC_PUSH(&recording->runs, run);
        }
    }
    recording->path = xstrdup(path);
    recording->sealed_offset = catalog->sealed_offset;
    recording->file = catalog->file;
    recording->warnings = catalog->warnings;
    catalog->file = (struct file_view){0};
    catalog->warnings = (string_list){0};
    catalog_free(catalog);
    if (ok)
        return recording;
    recording_close(recording);
    return NULL;
}
