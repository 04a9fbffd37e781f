/* Splits a recording into runs, and describes cut, damaged and foreign files. */
#include "common/records/scan.h"

#include "common/base/text.h"
#include "common/wire/meta.h"

/* Damage may hide the first records, but not this many bytes of them: docs/format.md states the limit. */
enum { FIRST_RECORD_WITHIN_BYTES = 4 << 20 };
enum { RELEASE_BYTES = 4 << 20 };

static bool refuse_foreign(const char *path, const char *data, size_t size, struct error *err)
{
    static const struct {
        const char *magic, *advice;
    } others[] = {
        {"\177ELF", "it is an ELF file, which 'assay size' reads"},
        {"PERFILE2", "it is perf's own format"},
        {"\x1f\x8b", "it is compressed with gzip; unpack it first"},
        {"\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it first"},
        {"{", "it looks like JSON"},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (size >= strlen(others[i].magic) && memcmp(data, others[i].magic, strlen(others[i].magic)) == 0)
            return fail(err, "%s is not an assay recording: %s", path, others[i].advice);
    return fail(err, "%s is not an assay recording", path);
}

static bool check_head(const char *path, const char *data, size_t size, struct error *err)
{
    return wire_find_record(data, 0, size) < size || refuse_foreign(path, data, size, err);
}

bool scan_open_file(struct file_view *file, const char *path, struct error *err)
{
    return file_view_open_checked(file, path, FIRST_RECORD_WITHIN_BYTES, check_head, err);
}

void scan_begin(struct record_scan *scan, const struct file_view *file)
{
    *scan = (struct record_scan){.cut_offset = file->size, .file = file, .refused_version = UNMEASURED};
    wire_reader_init(&scan->reader, file->data, file->size);
}

void scan_seek(struct record_scan *scan, struct byte_range range)
{
    scan->reader.offset = scan->released_offset = range.offset;
    scan->reader.size = range.offset + range.size;
    scan->in_run = false;
}

void scan_end(struct record_scan *scan)
{
    wire_reader_free(&scan->reader);
}

static enum record_place open_run(struct record_scan *scan)
{
    const struct wire_record *record = &scan->record;
    bool ours = wire_equals(wire_get(record->body, "format"), "assay");
    uint64_t version = ours ? wire_u64(record->body, "version", 0) : 0;
    scan->in_run = version > 0 && version <= WIRE_VERSION;
    if (!scan->in_run) {
        scan->refused_version = version - (version == UNMEASURED);
        return PLACE_ELSEWHERE;
    }
    scan->runs++;
    scan->run = (struct run_outline){{record->offset, record->size}, 1, UNMEASURED, UNMEASURED, UNMEASURED};
    return PLACE_OPENS_RUN;
}

static enum record_place extend_run(struct run_outline *run, const struct wire_record *record)
{
    run->range.size = record->offset + record->size - run->range.offset;
    if (run->ended)
        return PLACE_AFTER_END;
    if (text_equal(record->type, "start")) {
        run->start_t = wire_u64(record->body, "t", UNMEASURED);
    } else if (text_equal(record->type, "end")) {
        uint64_t t = wire_u64(record->body, "t", UNMEASURED);
        run->ended = true;
        run->complete = run->records >= wire_u64(record->body, "records", UNMEASURED);
        run->wall_ns = t != UNMEASURED && t >= run->start_t ? t - run->start_t : UNMEASURED;
        run->status = wire_u64(record->body, "status", UNMEASURED);
        run->timed_out = wire_bool(record->body, "timed_out");
    }
    run->records += record->body != NULL;
    return PLACE_IN_RUN;
}

static enum record_place place_record(struct record_scan *scan)
{
    const char *type = scan->record.type;
    if (text_equal(type, "run"))
        return open_run(scan);
    if (text_starts_with(type, "sealed_"))
        return PLACE_SEALED;
    bool empty_shard = text_equal(type, RECORD_EMPTY_SHARD);
    scan->empty_shard |= empty_shard;
    if (!scan->in_run || empty_shard || text_equal(type, "index") || text_equal(type, "index_end"))
        return PLACE_ELSEWHERE;
    return extend_run(&scan->run, &scan->record);
}

bool scan_next(struct record_scan *scan)
{
    const struct wire_record *record = &scan->record;
    size_t passed_bytes = scan->reader.offset - scan->released_offset;
    if (passed_bytes > RELEASE_BYTES) {
        file_view_release(scan->file, scan->released_offset, passed_bytes);
        scan->released_offset = scan->reader.offset;
    }
    for (enum wire_step step; (step = wire_next(&scan->reader, &scan->record)) != WIRE_END;) {
        if (step == WIRE_RECORD || step == WIRE_FOREIGN) {
            scan->records += step == WIRE_RECORD;
            scan->place = place_record(scan);
            return true;
        }
        if (step == WIRE_CUT && scan->reader.size == scan->file->size) {
            scan->cut_offset = record->offset;
        } else {
            scan->first_damaged_offset = scan->damaged_bytes ? scan->first_damaged_offset : record->offset;
            scan->damaged_bytes += record->size;
        }
        /* What was lost may have opened another run. */
        scan->in_run = scan->in_run && !scan->run.ended;
    }
    return false;
}

struct run_outline scan_last_run(const struct file_view *file)
{
    struct record_scan scan;
    scan_begin(&scan, file);
    while (scan_next(&scan))
        continue;
    scan_end(&scan);
    return scan.run;
}

bool scan_check(const struct record_scan *scan, const char *path, struct error *err)
{
    if (scan->refused_version == 0)
        return fail(err, "%s: not an assay recording", path);
    if (scan->refused_version != UNMEASURED)
        return fail(err, "%s: format %llu is newer than this assay reads (%d); upgrade assay", path,
                    (unsigned long long)scan->refused_version, WIRE_VERSION);
    if (scan->runs)
        return true;
    if (scan->file->size == 0)
        return fail(err, "%s is empty", path);
    if (scan->empty_shard)
        return fail(err, "%s has no runs: its shard was given no benchmark", path);
    if (scan->records)
        return fail(err, "%s is damaged: the record that opens its run is missing", path);
    if (scan->cut_offset == 0)
        return fail(err, "%s is cut short: not even its first record is whole", path);
    return refuse_foreign(path, scan->file->data, scan->file->size, err);
}

void scan_describe_damage(const struct record_scan *scan, const char *path, string_list *warnings)
{
    if (scan->damaged_bytes)
        VEC_PUSH(
            warnings,
            xformat("%s is damaged: %zu bytes fail their checksum and were skipped, the first at byte %zu",
                    path, scan->damaged_bytes, scan->first_damaged_offset));
    if (scan->cut_offset < scan->file->size)
        VEC_PUSH(warnings, xformat("%s is cut short: its last record, at byte %zu, is not whole", path,
                                   scan->cut_offset));
}
