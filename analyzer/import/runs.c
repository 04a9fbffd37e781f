/* An imported run has the records that the source has figures for, and a reason for the main ones it lacks.
 */
#include "analyzer/import/runs.h"

#include "common/base/text.h"
#include "common/harness/quantity.h"
#include "common/wire/meta.h"

#include <inttypes.h>

struct imported_run imported_run_new(const char *name)
{
    return (struct imported_run){name, .wall_ns = UNMEASURED, .status = UNMEASURED,
                                 .usage = usage_unmeasured()};
}

uint64_t imported_figure(double number, double scale)
{
    return number >= 0 && number * scale < 0x1p62 ? (uint64_t)(number * scale + 0.5) : UNMEASURED;
}

/* Of two pairs with one key, the later holds. */
static void pack_pairs(struct packer *p, const char *key, const string_list *pairs)
{
    struct string_pool keys = {0};
    pack_map(p, key);
    for (size_t i = pairs->count; i-- > 0;) {
        size_t length = strcspn(pairs->items[i], "="), known = keys.strings.count;
        if (string_pool_add(&keys, pairs->items[i], length) == known)
            pack_string(p, string_pool_text(&keys, (uint32_t)known), pairs->items[i] + length + 1);
    }
    pack_close(p);
    string_pool_free(&keys);
}

static void write_conditions(struct wire_writer *writer, const struct report_origin *origin)
{
    static const char *const keys[REPORT_FACTS] = {
        [FACT_HOST] = "host.name", [FACT_CPU] = "host.cpu", [FACT_ARCH] = "host.arch"};
    struct packer *p = wire_begin(writer, "conditions");
    pack_map(p, "values");
    for (int fact = 0; fact < REPORT_FACTS; fact++)
        if (keys[fact] && origin->facts[fact])
            pack_string(p, keys[fact], origin->facts[fact]);
    wire_end(writer);
}

static void write_reason(struct wire_writer *writer, const char *key, const char *reason)
{
    struct packer *p = wire_begin(writer, "unavailable");
    pack_string(p, "key", key);
    pack_string(p, "reason", reason);
    wire_end(writer);
}

bool imported_run_begin(struct importer *importer, struct imported_run *run, struct error *err)
{
    const char *date = importer->date ?: run->origin.facts[FACT_DATE];
    uint64_t started_unix_ns = 0;
    if (date && !quantity_date(date, &started_unix_ns)) {
        string_list_free(&run->tags);
        string_list_free(&run->meta);
        return fail(err, "'%s' is not a date such as 2024-05-31T14:30:00Z; --date can give one", date);
    }
    if (run->origin.facts[FACT_COMMIT])
        string_list_add(&run->tags, "commit=%s", run->origin.facts[FACT_COMMIT]);
    string_list_extend(&run->tags, importer->tags);
    string_list_add(&run->meta, META_SERIES "=%" PRIx64 "-%zu", importer->file_id, run->series);
    string_list_add(&run->meta, META_IMPORTED "=%s", importer->format);
    if (importer->among_others)
        string_list_add(&run->meta, META_IMPORTED_FROM "=%s", importer->path);

    run->first_record = importer->writer->records;
    /* The start of an id picks a run, so that must differ too. */
    uint64_t place[] = {importer->file_id, importer->runs++},
             id[] = {hash_bytes(place, sizeof place), importer->file_id};
    char id_text[2 * sizeof id + 1];
    text_from_bytes(id_text, id, sizeof id);
    struct packer *p = wire_begin(importer->writer, "run");
    pack_string(p, "format", "assay");
    pack_u64(p, "version", WIRE_VERSION_UNSAMPLED);
    pack_string(p, "assay", ASSAY_VERSION);
    pack_string(p, "id", id_text);
    pack_string(p, "name", importer->name ?: run->name);
    pack_strings(p, "command", (char *[]){(char *)run->command, NULL});
    pack_pairs(p, "tags", &run->tags);
    pack_pairs(p, "meta", &run->meta);
    if (date)
        pack_u64(p, "started_unix_ns", started_unix_ns);
    wire_end(importer->writer);
    write_conditions(importer->writer, &run->origin);
    if (run->wall_ns != UNMEASURED) {
        p = wire_begin(importer->writer, "start");
        pack_u64(p, "t", 0);
        if (run->has_process)
            pack_u64(p, "pid", IMPORTED_PID);
        wire_end(importer->writer);
    }
    return true;
}

void imported_run_end(struct importer *importer, struct imported_run *run)
{
    struct wire_writer *writer = importer->writer;
    char *reason = xformat("the run was imported, and %s does not give it", importer->format);
    for (int field = 0; field < USAGE_FIELDS; field++)
        if (run->usage.of[field] == UNMEASURED)
            write_reason(writer, usage_key(field),
                         field <= USAGE_SYS_NS && run->cpu_reason ? run->cpu_reason : reason);
    write_reason(writer, "tree_rss_bytes", reason);
    write_reason(writer, "runqueue_ns", reason);
    if (run->wall_ns == UNMEASURED)
        write_reason(writer, "wall_ns", reason);
    free(reason);
    uint64_t records = writer->records - run->first_record;
    struct packer *p = wire_begin(writer, "end");
    if (run->wall_ns != UNMEASURED)
        pack_u64(p, "t", run->wall_ns);
    if (run->status != UNMEASURED)
        pack_u64(p, "status", run->status);
    pack_usage(p, "usage", &run->usage);
    pack_u64(p, "records", records);
    wire_end(writer);
    string_list_free(&run->tags);
    string_list_free(&run->meta);
}
