/* Describes cut, damaged and foreign files. */
#include "analyzer/recording/damage.h"

#include "common/wire/meta.h"

#include <string.h>

void damage_note(struct damage *damage, enum wire_step step, const struct wire_record *record)
{
    damage->records += step == WIRE_RECORD;
    damage->empty_shard |= strcmp(record->type, RECORD_EMPTY_SHARD) == 0;
    if (step == WIRE_CUT) {
        damage->cut = true;
        damage->cut_offset = record->offset;
    } else if (step == WIRE_DAMAGED) {
        damage->first_offset = damage->places++ ? damage->first_offset : record->offset;
        damage->bytes += record->size;
    }
}

void damage_describe(const struct damage *damage, const char *path, string_list *warnings)
{
    if (damage->places)
        VEC_PUSH(
            warnings,
            xformat("%s is damaged: %zu bytes fail their checksum and were skipped, the first at byte %zu",
                    path, damage->bytes, damage->first_offset));
    if (damage->cut)
        VEC_PUSH(warnings, xformat("%s is cut short: its last record, at byte %zu, is not whole", path,
                                   damage->cut_offset));
}

bool damage_refuse(const struct damage *damage, const char *path, const char *data, size_t size,
                   struct error *err)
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
    if (size == 0)
        return fail(err, "%s is empty", path);
    if (damage->empty_shard)
        return fail(err, "%s has no runs: its shard was given no benchmark", path);
    if (damage->records)
        return fail(err, "%s is damaged: the record that opens its run is missing", path);
    if (damage->cut && damage->cut_offset == 0)
        return fail(err, "%s is cut short: not even its first record is whole", path);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (size >= strlen(others[i].magic) && memcmp(data, others[i].magic, strlen(others[i].magic)) == 0)
            return fail(err, "%s is not an assay recording: %s", path, others[i].advice);
    return fail(err, "%s is not an assay recording", path);
}
