/* Keeps count of what is wrong with a file as it is read, and puts it into words. */
#pragma once

#include "common/wire/reader.h"

struct damage {
    uint64_t records;
    size_t places, bytes, first_offset;
    size_t cut_offset;
    bool cut, empty_shard;
};

void damage_note(struct damage *damage, enum wire_step step, const struct wire_record *record);

/* Appends a warning for each kind of harm. The list owns them. */
void damage_describe(const struct damage *damage, const char *path, string_list *warnings);

/* Fails with the reason that a file held no run at all. */
MUST_CHECK bool damage_refuse(const struct damage *damage, const char *path, const char *data, size_t size,
                              struct error *err);
