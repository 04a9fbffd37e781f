/* Writes and reads the index. */
#include "analyzer/recording/index.h"

#include "common/base/text.h"
#include "common/records/scan.h"

#include <sys/param.h>

enum { ROWS_PER_RECORD = 1024, LONGEST_TRAILER_BYTES = 64 };
enum { COLUMN_ID, COLUMN_NAME, COLUMN_OFFSET, COLUMN_SIZE };

struct index_row index_row_of(const char *id, const char *name, size_t offset, size_t end)
{
    return (struct index_row){id, name, strlen(id), strlen(name), offset, end - offset};
}

void index_write(struct wire_writer *out, const struct index_row *rows, size_t count)
{
    uint64_t index_offset = out->offset;
    for (size_t first = 0; first < count; first += ROWS_PER_RECORD) {
        struct packer *p = wire_begin(out, "index");
        pack_array(p, "runs");
        for (size_t i = first; i < count && i < first + ROWS_PER_RECORD; i++) {
            pack_array(p, NULL);
            pack_text(p, NULL, rows[i].id, rows[i].id_size);
            pack_text(p, NULL, rows[i].name, rows[i].name_size);
            pack_u64(p, NULL, rows[i].offset);
            pack_u64(p, NULL, rows[i].size);
            pack_close(p);
        }
        wire_end(out);
    }
    struct packer *p = wire_begin(out, "index_end");
    pack_u64(p, "index_offset", index_offset);
    pack_u64(p, "offset", out->offset);
    wire_end(out);
}

/* The trailer names its own offset, which no longer holds once `cat` has put another file before it. */
static bool find_index(struct record_scan *scan, struct byte_range *index)
{
    size_t size = scan->file->size, tail_bytes = MIN(size, LONGEST_TRAILER_BYTES);
    const struct wire_record *record = &scan->record;
    size_t offset = wire_find_record(scan->file->data, size - tail_bytes, size);
    scan_seek(scan, (struct byte_range){offset, size - offset});
    while (scan_next(scan)) {
        if (!text_equal(record->type, "index_end") || record->offset + record->size != size)
            continue;
        index->offset = wire_u64(record->body, "index_offset", size);
        index->size = record->offset - index->offset;
        return wire_u64(record->body, "offset", 0) == record->offset && index->offset < record->offset;
    }
    return false;
}

static bool read_row(const wire_value *value, size_t limit, struct index_row *row)
{
    row->id = wire_as_bytes(wire_at(value, COLUMN_ID), &row->id_size);
    row->name = wire_as_bytes(wire_at(value, COLUMN_NAME), &row->name_size);
    return row->id && row->name && wire_as_u64(wire_at(value, COLUMN_OFFSET), &row->offset) &&
           wire_as_u64(wire_at(value, COLUMN_SIZE), &row->size) && row->offset <= limit &&
           row->size <= limit - row->offset;
}

bool index_read(const struct file_view *file, void (*visit)(void *context, const struct index_row *row),
                void *context)
{
    struct record_scan scan;
    struct byte_range index = {0};
    scan_begin(&scan, file);
    bool intact = find_index(&scan, &index);
    size_t damaged_bytes = scan.damaged_bytes;
    if (intact)
        scan_seek(&scan, index);
    while (intact && scan_next(&scan)) {
        intact = text_equal(scan.record.type, "index");
        const wire_value *rows = wire_get(scan.record.body, "runs");
        for (size_t i = 0; intact && i < wire_count(rows); i++) {
            struct index_row row;
            if ((intact = read_row(wire_at(rows, i), index.offset, &row)))
                visit(context, &row);
        }
    }
    scan_end(&scan);
    return intact && scan.damaged_bytes == damaged_bytes;
}
