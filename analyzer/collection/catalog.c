/* Scans a recording for the bounds of its runs. */
#include "analyzer/collection/catalog.h"

#include "analyzer/recording/settled.h"
#include "common/base/text.h"
#include "common/wire/meta.h"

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

static void add_record(struct catalog *catalog, const struct record_scan *scan)
{
    const struct wire_record *record = &scan->record;
    if (scan->place == PLACE_SEALED)
        VEC_PUSH(&catalog->sealed, {record->offset, record->size});
    if (scan->place == PLACE_OPENS_RUN)
        VEC_PUSH(&catalog->runs, {.id = pooled_member(catalog, record->body, "id"),
                                  .name = pooled_member(catalog, record->body, "name"),
                                  .started_unix_ns = wire_u64(record->body, "started_unix_ns", 0),
                                  .place = read_place(wire_get(record->body, "meta"))});
    if (!scan_in_run(scan))
        return;
    struct run_entry *entry = &catalog->runs.items[catalog->runs.count - 1];
    entry->range = scan->run.range;
    entry->complete = scan->run.complete;
    entry->digest = entry->digest * UINT64_C(0x9e3779b97f4a7c15) + wire_u64(record->body, "crc", 0);
    entry->settled |= text_equal(record->type, RECORD_SETTLED);
}

struct catalog *catalog_scan(const char *path, struct error *err)
{
    struct catalog *catalog = xcalloc(1, sizeof *catalog);
    catalog->path = xstrdup(path);
    bool ok = scan_open_file(&catalog->file, path, err);
    struct record_scan scan;
    scan_begin(&scan, &catalog->file);
    while (scan_next(&scan))
        add_record(catalog, &scan);
    scan_describe_damage(&scan, path, &catalog->warnings);
    ok = ok && (scan_is_empty_shard(&scan) || scan_check(&scan, path, err));
    scan_end(&scan);
    if (!ok)
        catalog_free(catalog);
    return ok ? catalog : NULL;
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
