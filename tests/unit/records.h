/* Finds records in what a test has written. */
#pragma once

#include "common/base/text.h"
#include "common/wire/reader.h"

/* Moves to the next intact record of this type. Returns false at the end. */
static inline bool next_of_type(struct wire_reader *reader, const char *type, struct wire_record *record)
{
    for (enum wire_step step; (step = wire_next(reader, record)) != WIRE_END;)
        if (step == WIRE_RECORD && text_equal(record->type, type))
            return true;
    return false;
}
